"""`Course`: the hips and feet on one fine clock, so that events fall between a slow camera's frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import POINTS, SIDES
from gaitscope.errors import InputError
from gaitscope.gait.visibility import leg_measurable, measurable

RATE_HZ = 120.0
SMOOTHING_S = 0.012  # a Gaussian's width: takes out marker jitter and keeps a heel strike's shape
DIRECTION_CHORD_S = 1.0  # about a stride, over which the hips' sway cancels
FACING_M_S = 0.05  # the pelvis's facing counts as this much speed, so it gives the direction only when standing
LONGEST_GAP_S = 0.2  # frames further apart than this could hide an event
LONGEST_RECORDING_S = 6 * 3600.0
STILL_S, STILL_M = 0.5, 0.025  # hips and ankles that all move less than this far in this time are standing

OTHER_SIDE = dict(zip(SIDES, SIDES[::-1], strict=True))
_TRACED = ("pelvis", *(f"{side}_{part}" for side in SIDES for part in ("ankle", "heel", "toe")))


@dataclass(frozen=True, eq=False)
class Course:
    """Paths over the ground: on a treadmill, relative to the belt."""

    times: np.ndarray  # (n,) regular
    paths: dict[str, np.ndarray]  # point: (n, 3)
    forward: np.ndarray  # (n, 2) the unit direction of travel
    facing: np.ndarray  # (n, 2) the unit direction in which the pelvis faces
    known: dict[str, np.ndarray]  # "pelvis", "<side>_ankle" or "<side>_toe": (n,) True where it can be measured
    leg_length: float
    belt_velocity: np.ndarray

    @property
    def interval(self) -> float:
        return float(self.times[1] - self.times[0])

    @cached_property
    def velocities(self) -> dict[str, np.ndarray]:
        """point: (n, 3) in m/s."""
        return dict(
            zip(self.paths, np.gradient(np.array(list(self.paths.values())), self.interval, axis=1), strict=True)
        )

    @cached_property
    def still(self) -> np.ndarray:
        """(n,) True while the hips and both ankles stay where they are."""
        lag = round(STILL_S / self.interval)
        paths = np.array([self.paths[point][:, :2] for point in ("pelvis", "left_ankle", "right_ankle")])
        windows = np.linalg.norm(paths[:, lag:] - paths[:, :-lag], axis=2).max(axis=0) < STILL_M
        return np.convolve(windows, np.ones(lag + 1)) > 0 if len(windows) else np.zeros(len(self.times), bool)

    def reach(self, point: str, rows: slice | list[int] = slice(None)) -> np.ndarray:
        """(rows,) how far a point is ahead of the hips, in leg lengths."""
        lead = (self.paths[point][rows] - self.paths["pelvis"][rows])[:, :2]
        return np.sum(lead * self.forward[rows], axis=1) / self.leg_length

    def at(self, point: str, time: float | np.ndarray) -> np.ndarray:
        """(..., 3) a point's position at any time."""
        place = np.clip((np.asarray(time) - self.times[0]) / self.interval, 0, len(self.times) - 1)
        row = np.minimum(place.astype(int), len(self.times) - 2)
        share = (place - row)[..., None]
        return (1 - share) * self.paths[point][row] + share * self.paths[point][row + 1]

    def row(self, time: float) -> int:
        """The row nearest to a time."""
        return min(max(round((time - self.times[0]) / self.interval), 0), len(self.times) - 1)

    def hip_speed(self, start: float, end: float) -> float:
        """Along the straight line on the floor between two times, or as much of it as was recorded."""
        first, last = self.row(start), self.row(end)
        hips = self.paths["pelvis"]
        return float(np.hypot(*(hips[last] - hips[first])[:2]) / (max(last - first, 1) * self.interval))

    def is_backward(self, time: float) -> bool:
        """Whether the walker travels against the way that they face."""
        return bool(self.forward[self.row(time)] @ self.facing[self.row(time)] < 0)

    def rows(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, [start, end]))


def course_of(motion: Motion) -> Course:
    from scipy.interpolate import CubicSpline
    from scipy.ndimage import gaussian_filter1d

    duration = float(np.ptp(motion.times)) if len(motion) else 0.0
    if len(motion) < 2:
        raise InputError("a single frame shows no gait. Record at least one step.")
    if duration > LONGEST_RECORDING_S:
        raise InputError(f"the recording lasts {duration / 3600:.0f} hours. Check its frame rate, or cut it up.")
    times = np.linspace(motion.times[0], motion.times[-1], max(3, round(duration * RATE_HZ) + 1))
    traced = over_ground(motion, motion.points[:, [POINTS.index(name) for name in _TRACED]])
    fine = CubicSpline(motion.times, traced)(times)
    # Mirroring through the end points keeps the velocity there, where plain padding would invent a turning point.
    margin = int(4 * SMOOTHING_S * RATE_HZ) + 1
    padded = np.pad(fine, [(margin, margin), (0, 0), (0, 0)], mode="reflect", reflect_type="odd")
    fine = gaussian_filter1d(padded, SMOOTHING_S * RATE_HZ, axis=0)[margin:-margin]

    before = np.clip(np.searchsorted(motion.times, times, side="right") - 1, 0, len(motion) - 2)
    bridged = np.diff(motion.times)[before] < LONGEST_GAP_S
    known = {"pelvis": measurable(motion, "pelvis")}
    for side in SIDES:
        known[f"{side}_ankle"] = leg_measurable(motion, side)
        known[f"{side}_toe"] = known[f"{side}_ankle"] & measurable(motion, f"{side}_foot")
    facing = motion.orientations[before, 0, :2, 0]
    return Course(
        times=times,
        paths=dict(zip(_TRACED, np.ascontiguousarray(fine.transpose(1, 0, 2)), strict=True)),
        forward=_direction_of_travel(fine[:, 0, :2], facing),
        facing=_unit(facing),
        known={name: frames[before] & frames[before + 1] & bridged for name, frames in known.items()},
        leg_length=motion.leg_length,
        belt_velocity=motion.belt_velocity,
    )


def over_ground(motion: Motion, points: np.ndarray) -> np.ndarray:
    """(frames, points, 3) floor-frame positions, relative to the belt where there is one."""
    return points - (motion.times - motion.times[0])[:, None, None] * motion.belt_velocity


def _direction_of_travel(hips: np.ndarray, facing: np.ndarray) -> np.ndarray:
    rows, half = np.arange(len(hips)), round(DIRECTION_CHORD_S * RATE_HZ / 2)
    first, last = np.maximum(rows - half, 0), np.minimum(rows + half, len(hips) - 1)
    return _unit((hips[last] - hips[first]) * RATE_HZ / (last - first)[:, None] + FACING_M_S * facing)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def stretches(known: np.ndarray) -> list[slice]:
    """The unbroken runs of True."""
    return [slice(*edges) for edges in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2)]
