"""Which way is up in a file's frame."""

from dataclasses import dataclass

import numpy as np

from gaitscope.body_model.motion import Motion
from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.recording import MocapError, Points
from gaitscope.mocap.vectors import UP, across, axes_from, dot, first_seen, norm, seen, typical, unit

_UP_AXES = {sign + axis: float(f"{sign}1") * np.eye(3)[index] for index, axis in enumerate("xyz") for sign in ("", "-")}
_MAX_LEAN_RAD = np.radians(35.0)  # of the legs' mean direction from an up axis that was given
_MIN_TILT_RAD = np.radians(4.0)  # along the footfalls; less is left to `levelling`
_MIN_ROLL_RAD = np.radians(7.0)  # across them, where only the legs tell, and a limp leans those by a few degrees
_MAX_SLOPE_RAD = np.radians(15.0)  # past the steepest treadmills
_BELOW_GROUND = 0.1  # the share of the feet's positions that the fitted ground leaves under it
_GROUND_PASSES = 20
_FORWARD_LEAN = 0.09  # the hips are ahead of the ankles on average, by this share of their height in a walk

# Lengths here are in hip heights, so that the unit need not be known.
_ABREAST = 0.15  # while one ankle leads the other by less, the lower one is planted
_VISIBLE_RISE = 0.035  # over the whole walk; less may be the ankles' own error
_SHORTEST_PATH = 0.7  # hips that travel less show no slope
_FOOT_RISE = 0.1  # a planted foot rolls up by less, which over a short way looks like a slope
_NARROWEST_SPREAD = 0.25  # footfalls spread less than this say little about the slope in that direction
_STEEPEST_SLANT = 0.07  # more is a tilt that `upright_axes` has removed, or else a ramp or stairs


def upright_axes(hips: np.ndarray, ankles: np.ndarray, toes: np.ndarray, up: str | None) -> np.ndarray:
    """The floor frame's axes, as columns, in the source's frame, from (2, frames, 3) left and right paths.

    Z is the nearest of the source's axes, unless both the floor and the body are tilted away from that.
    """
    standing = unit(typical((hips - ankles).reshape(-1, 3)))
    nearest = up or max(_UP_AXES, key=lambda name: _UP_AXES[name] @ standing)
    vertical = _UP_AXES.get(nearest.lower().removeprefix("+"))
    if vertical is None:
        raise MocapError(f"{up!r} is not an up axis. Choose one of {', '.join(_UP_AXES)}.")
    if not dot(vertical, standing) > (np.cos(_MAX_LEAN_RAD) if up else 0):
        raise MocapError(
            f"the legs do not stand along the {nearest} axis, so this is not gait, or that axis is not up."
        )
    reference = np.eye(3)[1 if vertical[0] else 0]
    return axes_from("z", _untilted(vertical, hips, ankles, toes), "x", reference)


def check_level(motion: Motion) -> None:
    """The measures take the floor for level, and on stairs or a steep ramp they are wrong."""
    feet = np.array([motion.point(f"{side}_toe") for side in SIDES]) / motion.leg_length
    ground = _ground(feet, UP)
    slope = np.arccos(min(1, ground.normal[2]))
    if slope > _MAX_SLOPE_RAD and ground.slopes(UP, motion.root / motion.leg_length):
        raise MocapError(
            f"its floor slopes by {np.degrees(slope):.0f}° under an upright body, as stairs or a steep ramp do. "
            "Give a recording on level ground."
        )


def _untilted(vertical: np.ndarray, hips: np.ndarray, ankles: np.ndarray, toes: np.ndarray) -> np.ndarray:
    """The floor's normal, if the body stands along it. On a ramp or stairs the body keeps to `vertical` instead."""
    legs = (hips - ankles).mean(axis=0)
    if not (height := norm(typical(legs))) > 0:
        return vertical
    forward = np.nan_to_num(unit(np.cross(hips[0] - hips[1], typical(legs))))
    body = unit((legs / height - _FORWARD_LEAN * forward)[seen(legs)].mean(axis=0))
    feet = first_seen(toes.swapaxes(0, 1), ankles.swapaxes(0, 1)).swapaxes(0, 1)
    ground = _ground(feet / height, body)

    roll = abs(dot(vertical, np.cross(ground.way, ground.normal)))
    if roll > np.sin(_MIN_ROLL_RAD):
        return ground.normal
    leans_with_floor = abs(dot(body, ground.way)) < abs(dot(body - vertical, ground.way))
    if leans_with_floor and ground.slopes(vertical, hips.mean(axis=0) / height):
        return unit(across(vertical, ground.way))
    return vertical


@dataclass(frozen=True)
class _Ground:
    normal: np.ndarray
    way: np.ndarray  # the direction of the steps, in the plane
    length: float  # of the footfalls' spread that way

    def slopes(self, vertical: np.ndarray, hips: np.ndarray) -> bool:
        """Whether it clearly rises along the steps, and the hips' path with it unless that stays on a treadmill."""
        pitch, hips = abs(dot(vertical, self.way)), hips[seen(hips)]
        path = hips[np.argmax(hips @ self.way)] - hips[np.argmin(hips @ self.way)]
        followed = norm(path) < _SHORTEST_PATH or abs(dot(path, self.normal)) < abs(dot(path, vertical))
        return bool(pitch > np.sin(_MIN_TILT_RAD) and pitch * self.length > _FOOT_RISE and followed)


def _ground(feet: np.ndarray, up: np.ndarray) -> _Ground:
    """The plane under (2, frames, 3) paths, by quantile regression. Across the steps it keeps nearly square to `up`."""
    steps = across(np.nan_to_num(feet[0] - feet[1]), up)
    way = np.linalg.eigh(np.cov(steps.T, bias=True) - np.outer(up, up))[1][:, -1]
    axes = axes_from("z", up, "x", way)
    points = feet.reshape(-1, 3)[seen(feet.reshape(-1, 3))] @ axes
    weights = np.ones(len(points))
    for _ in range(_GROUND_PASSES):
        weights /= weights.sum()
        points -= weights @ points
        moments = (weights * points.T) @ points
        slope = np.linalg.solve(moments[:2, :2] + np.diag([_VISIBLE_RISE, 2 * _NARROWEST_SPREAD]) ** 2, moments[:2, 2])
        heights = points[:, 2] - points[:, :2] @ slope
        weights = np.where(heights < 0, 1 - _BELOW_GROUND, _BELOW_GROUND) / np.maximum(np.abs(heights), _VISIBLE_RISE)
    normal = unit(axes @ np.append(-slope, 1))
    return _Ground(normal, unit(across(way, normal)), float(np.ptp(points[heights <= heights.min() + _FOOT_RISE, 0])))


def levelling(points: Points) -> np.ndarray:
    """Axes with Z square to the ground under the footfalls, where a calibration left that visibly aslant."""
    height = typical(points["pelvis"] - points["left_ankle"])[2]
    left, right = (points[f"{side}_ankle"] / height for side in SIDES)
    forward = unit(np.cross(points["left_hip"] - points["right_hip"], UP))
    abreast = np.abs(dot(left - right, forward)) < _ABREAST
    planted = [ankle[abreast & (ankle[:, 2] < other[:, 2])] for ankle, other in [(left, right), (right, left)]]
    # Each side about its own mean: the two ankles need not be at one height.
    spread = np.concatenate([np.zeros((1, 3)), *(ankles - ankles.mean(axis=0) for ankles in planted if len(ankles))])
    moments = spread.T @ spread / len(spread)
    slope = np.linalg.solve(moments[:2, :2] + _NARROWEST_SPREAD**2 * np.eye(2), moments[:2, 2])
    if np.ptp(spread[:, :2] @ slope) < _VISIBLE_RISE or np.hypot(*slope) > _STEEPEST_SLANT:
        return np.eye(3)
    return axes_from("z", np.append(-slope, 1), "x", np.array([1.0, 0, 0]))
