"""Anatomical segment axes from joint centres: X forward, Y to the left, Z up the segment. NaN where not seen."""

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.recording import Points
from gaitscope.mocap.vectors import UP, axes_from, dot, either, first_seen, seen, to_local, turns, typical, unit

# A limb's plane tells its hinge axis only when it is bent: not at all below the first angle, fully above the second.
_BENT_RAD = np.radians([12.0, 35.0])
_STRAIGHT_WEIGHT = np.sin(np.radians(6.0)) ** 4  # a limb that never bends more than this keeps its parent's Y axis
# A foot is flat while it bears weight and its ankle is this far ahead of the hips, in leg lengths.
_FLAT_LEAD = (-0.2, 0.12)
_BEARING_SHARE = 0.3  # of the frames in that range, those with the ankle lowest; in others it swings past
_STEEPEST_FOOT_RAD = np.radians(70.0)  # a bone that points straight down does not show where the toes are
_STEEPEST_HEEL_RAD = np.radians(15.0)  # a heel marker higher than this above the toe's is a heel off the floor


def segment_axes(points: Points) -> dict[str, np.ndarray]:
    """Each segment's (frames, 3, 3) axes as columns, from a mapping that gives NaN for a point that it lacks."""
    pelvis = _pelvis_axes(points)
    trunk = axes_from("z", points["neck"] - points["pelvis"], "y", points["left_shoulder"] - points["right_shoulder"])
    trunk = either(trunk, axes_from("z", points["neck"] - points["pelvis"], "y", pelvis[..., 1]))
    axes = {"pelvis": pelvis, "trunk": trunk, "head": _head_axes(points, trunk)}
    for side in SIDES:
        leg = [points[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "thigh_tag")]
        arm = [points[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "upper_arm_tag")]
        thigh, axes[f"{side}_shank"] = limb_axes(pelvis, leg, folds=-1)
        # Hip rotation is what the thigh's markers show, as in clinical models; the knee's bend only sets its zero.
        marked = axes_from("z", thigh[..., 2], "x", points[f"{side}_thigh_marker"] - leg[1])
        axes[f"{side}_thigh"] = _aligned(marked, thigh, "z")
        axes[f"{side}_upper_arm"], axes[f"{side}_forearm"] = limb_axes(either(trunk, pelvis), arm, folds=1)
        axes[f"{side}_foot"] = foot_axes(points, side, axes[f"{side}_shank"])
    return axes


def flat_frames(points: Points, side: str) -> np.ndarray:
    """The frames in which a foot is flat on the floor: early in single support, or standing."""
    left, right = points["left_hip"], points["right_hip"]
    ankle = points[f"{side}_ankle"]
    lead = dot(unit(ankle - (left + right) / 2), unit(np.cross(left - right, UP)))
    under = (lead > _FLAT_LEAD[0]) & (lead < _FLAT_LEAD[1])
    rows = np.flatnonzero(under if under.any() else seen(ankle))
    return rows[np.argsort(ankle[rows, 2])[: int(np.ceil(_BEARING_SHARE * len(rows)))]]


def _aligned(tagged: np.ndarray, plain: np.ndarray, axis: str) -> np.ndarray:
    """`tagged` turned about the axis that they share until it agrees with `plain` on average; `plain` in its gaps."""
    offset = np.nansum(tagged.mT @ plain, axis=0)
    j, k = ("xyz".index(axis) + 1) % 3, ("xyz".index(axis) + 2) % 3
    return either(tagged @ turns(axis, np.arctan2(offset[k, j], offset[j, j])), plain)


def _pelvis_axes(points: Points) -> np.ndarray:
    leftward = points["left_hip"] - points["right_hip"]
    level = axes_from("y", leftward, "z", UP)
    tagged = _aligned(axes_from("y", leftward, "x", points["pelvis_tag"] - points["pelvis"]), level, "y")
    return either(axes_from("y", leftward, "x", points["pelvis_front"] - points["pelvis"]), tagged)


def _head_axes(points: Points, trunk: np.ndarray) -> np.ndarray:
    upward = points["head"] - points["neck"]
    tagged = axes_from("z", upward, "x", points["head_tag"] - points["head"])
    return _aligned(tagged, axes_from("z", upward, "y", trunk[..., 1]), "z")


def limb_axes(parent: np.ndarray, limb: list[np.ndarray], folds: int) -> tuple[np.ndarray, np.ndarray]:
    """The two segments about a hinge, whose lower one `folds` forward (1) or backward (-1)."""
    top, middle, end, tag = limb
    upward, lower = unit(top - middle), unit(end - middle)
    # The parent's Y axis after the shortest turn of its Z onto the limb: defined even for an arm held out sideways.
    local = to_local(parent, upward)
    halfway = (upward + parent[..., 2]) / np.maximum(1 + local[:, 2:], 1e-6)
    untwisted = axes_from("z", upward, "y", parent[..., 1] - local[:, 1:2] * halfway)
    upper = _aligned(axes_from("z", upward, "x", tag - top), untwisted, "z")

    # As a complex number: the size is the sine of the bend, and the angle is the twist that makes Y the hinge.
    bend = folds * (to_local(upper, lower) @ [1, 1j, 0])
    evidence = np.nan_to_num(bend * np.abs(bend) ** 3)
    usual = np.angle(evidence.mean() + _STRAIGHT_WEIGHT * 0.1)
    departure = np.nan_to_num(bend * np.exp(-1j * usual))
    trust = np.interp(np.abs(departure), np.sin(_BENT_RAD), [0, 1]) * np.clip(3 * np.cos(np.angle(departure)), 0, 1)
    upper = upper @ turns("z", usual + trust * np.angle(departure))
    return upper, axes_from("z", -lower, "y", upper[..., 1])


def foot_axes(points: Points, side: str, shank: np.ndarray) -> np.ndarray:
    """Level wherever the foot is flat on the floor, at whatever heights its points sit."""
    heel, toe = points[f"{side}_heel"], points[f"{side}_toe"]
    rear, flat = first_seen(heel, points[f"{side}_ankle"]), flat_frames(points, side)
    steepest = np.sin(_STEEPEST_HEEL_RAD) if rear is heel else 1.0

    def levelled(sideways: np.ndarray) -> np.ndarray:
        axes = axes_from("x", toe - rear, "y", sideways)
        vertical = unit(typical(axes[flat, 2]))
        if abs(vertical[0]) > np.sin(_STEEPEST_FOOT_RAD):
            return np.full_like(axes, np.nan)
        if vertical[0] < -steepest:  # a toe walker's foot is never flat, and must not be made to look so
            vertical = np.array([-steepest, *np.sqrt(1 - steepest**2) * unit(vertical[1:])])
        return axes @ axes_from("z", vertical, "x", np.array([1.0, 0, 0]))

    return either(levelled(points[f"{side}_foot_tag"] - rear), levelled(shank[..., 1]))
