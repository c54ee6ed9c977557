"""Named joint centres become a `Motion` on the one skeleton."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gaitscope.body_model.motion import Motion, Sensor
from gaitscope.body_model.skeleton import (
    LENGTHS,
    PARENTS,
    POINT_OFFSETS,
    POINTS,
    PROPORTIONS,
    SEGMENTS,
    SIDES,
    opposite,
)
from gaitscope.mocap.floor import levelling, upright_axes
from gaitscope.mocap.gaps import bridged
from gaitscope.mocap.recording import MocapError, Points
from gaitscope.mocap.segments import flat_frames, segment_axes
from gaitscope.mocap.vectors import UP, distance, dot, either, first_seen, or_unseen, seen, unit

_LEG_POINTS = tuple(f"{side}_{joint}" for side in SIDES for joint in ("hip", "knee", "ankle"))
_LEG_BONES = tuple(f"{side}_{part}" for side in SIDES for part in ("thigh", "shank"))
_MAX_UNEVEN = 3.0  # between the leg bone that is longest for its usual proportion and the one that is shortest
_FOOT_RANGE = (0.8, 1.2)  # of the usual proportion; beyond it the markers were on a shoe's tip or up the instep

# The two points that each length lies between.
_SPANS = {
    "hip_width": ("left_hip", "right_hip"),
    "trunk": ("pelvis", "neck"),
    "shoulder_width": ("left_shoulder", "right_shoulder"),
    "head": ("neck", "head"),
} | {
    f"{side}_{length}": (f"{side}_{start}", f"{side}_{end}")
    for side in SIDES
    for length, start, end in [
        ("thigh", "hip", "knee"),
        ("shank", "knee", "ankle"),
        ("foot", "heel", "toe"),
        ("upper_arm", "shoulder", "elbow"),
        ("forearm", "elbow", "wrist"),
    ]
}
_HEEL_TO_TOE = np.ptp(
    POINT_OFFSETS[[POINTS.index("left_heel"), POINTS.index("left_toe")], 0, LENGTHS.index("left_foot")]
)
_ANKLE_TO_TOE = float(np.linalg.norm(POINT_OFFSETS[POINTS.index("left_toe"), :, LENGTHS.index("left_foot")]))


def motion_from_points(
    points: Mapping[str, np.ndarray], times: np.ndarray, *, up: str | None = None, sensor: Sensor = "markers"
) -> Motion:
    """Fit the skeleton to (frames, 3) paths in metres, NaN where not seen, named as in `body_model.skeleton.POINTS`.

    Both hips, knees and ankles are needed; frames at either end that lack one are left out. A segment whose points are
    missing gets confidence 0. `up` is an axis such as "y" or "-z"; by default the legs tell.

    More kinds of point give the twist that joint centres cannot: `pelvis_front`, level with the hips and ahead of them
    in stance, and `<segment>_tag`, fixed anywhere off the axis of the pelvis, head, thigh, foot or upper arm. A bent
    knee outweighs a thigh's tag, but not a `<side>_thigh_marker`, which the thigh then follows throughout.
    """
    if missing := [name for name in _LEG_POINTS if name not in points or not seen(np.asarray(points[name])).any()]:
        raise MocapError(f"no position for {', '.join(missing)}. Check the labels, or name them with `aliases=`.")
    whole = np.flatnonzero(seen(np.stack([points[name] for name in _LEG_POINTS], axis=1)))
    if not len(whole):
        raise MocapError("no frame shows both legs whole. Fill the gaps in the capture software, and export it again.")
    frames = np.arange(whole[0], whole[-1] + 1)
    times = np.asarray(times, dtype=float)[frames]

    given = or_unseen({name: np.asarray(path, dtype=float) for name, path in points.items()})
    hips, ankles, toes = (np.array([given[f"{side}_{joint}"] for side in SIDES]) for joint in ("hip", "ankle", "toe"))
    source_axes = upright_axes(hips, ankles, toes, up)
    source = {name: path[frames] for name, path in given.items()}
    _check_legs(source)
    source_axes = source_axes @ levelling(_turned(source, source_axes))
    upright = _turned(source, source_axes)

    rotations, observed = _relative_rotations(segment_axes(upright))
    root = bridged(upright["pelvis"])
    motion = Motion(times, frames, root, rotations, _lengths(upright), observed.astype(float), sensor)

    soles = [motion.point(f"{side}_{end}")[flat_frames(upright, side), 2] for side in SIDES for end in ("heel", "toe")]
    floor = np.mean([np.median(heights) for heights in soles])
    floor_to_source = np.eye(4)
    floor_to_source[:3] = np.column_stack([source_axes, floor * source_axes[:, 2]])
    return replace(motion, root=root - floor * UP, floor_to_source=floor_to_source)


def _check_legs(points: Points) -> None:
    bones = {name: distance(*(points[end] for end in _SPANS[name])) for name in ("hip_width", *_LEG_BONES)}
    ratios = np.array([bones[name] / PROPORTIONS[LENGTHS.index(name)] for name in bones])
    if not ratios.max() < _MAX_UNEVEN * ratios.min():
        sizes = ", ".join(f"{name} {size:.3g}" for name, size in bones.items())
        raise MocapError(f"its legs are not in human proportions ({sizes}). Check which point has which label.")


def _turned(source: Points, axes: np.ndarray) -> Points:
    points = or_unseen({name: path @ axes for name, path in source.items()})
    points["pelvis"] = (points["left_hip"] + points["right_hip"]) / 2
    points["neck"] = first_seen((points["left_shoulder"] + points["right_shoulder"]) / 2, points["neck"])
    return points


def _lengths(points: Points) -> np.ndarray:
    """Measured where seen; else the other side's; else in proportion to the legs."""
    measured = {name: distance(points[start], points[end]) for name, (start, end) in _SPANS.items()}
    for side in SIDES:
        measured[f"{side}_foot"] /= _HEEL_TO_TOE
        if np.isnan(measured[f"{side}_foot"]):  # a skeleton has no heel
            measured[f"{side}_foot"] = distance(points[f"{side}_ankle"], points[f"{side}_toe"]) / _ANKLE_TO_TOE
    legs = [LENGTHS.index(name) for name in _LEG_BONES]
    own = np.array([measured[name] for name in LENGTHS])
    other = np.array([measured[opposite(name)] for name in LENGTHS])
    usual = PROPORTIONS * own[legs].sum() / PROPORTIONS[legs].sum()
    lengths = either(own, either(other, usual))
    feet = [LENGTHS.index(f"{side}_foot") for side in SIDES]
    lengths[feet] = np.clip(lengths[feet], *np.outer(_FOOT_RANGE, usual[feet]))
    return lengths


def _relative_rotations(axes: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Quaternions within each parent, and where they were observed. Elsewhere they are bridged, or left at rest."""
    from scipy.spatial.transform import Rotation

    observed = np.stack([seen(axes[segment]) for segment in SEGMENTS], axis=1)
    quaternions = np.tile([0.0, 0, 0, 1], (*observed.shape, 1))
    world: list[np.ndarray] = []
    for index, (segment, parent) in enumerate(zip(SEGMENTS, PARENTS, strict=True)):
        above = np.eye(3) if parent < 0 else world[parent]
        rows = observed[:, index]
        if rows.any():
            known = Rotation.from_matrix((above.mT @ axes[segment])[rows]).as_quat(canonical=True)
            known[1:] *= np.cumprod(np.where(dot(known[1:], known[:-1]) < 0, -1, 1))[:, None]
            quaternions[:, index] = np.nan
            quaternions[rows, index] = known
            quaternions[:, index] = unit(bridged(quaternions[:, index]))
        world.append(above @ Rotation.from_quat(quaternions[:, index]).as_matrix())
    return quaternions, observed
