"""Joint and segment angles in radians: zero in anatomical stance, and NaN where the recording does not show them."""

from collections.abc import Mapping, Sequence

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import PARENTS, SEGMENTS, SIDES
from gaitscope.gait.course import over_ground
from gaitscope.gait.strides import Stride
from gaitscope.gait.visibility import MOCAP_SENSORS, measurable

CURVE_PERCENT = np.linspace(0, 100, 101)
RIGID_RAD = 1e-4  # an angle that varies less than this was fixed by the file's reader or its skeleton, not measured
MIN_PROGRESS_M = 0.05  # in a stride; less gives no direction

# angle: (the segment that moves, the sign of its turn about the parent's leftward axis)
_FLEXIONS = {
    "hip_flexion": ("thigh", -1),
    "knee_flexion": ("shank", 1),
    "ankle_dorsiflexion": ("foot", -1),
    "shoulder_flexion": ("upper_arm", -1),
    "elbow_flexion": ("forearm", -1),
}
# The angles that belong to no side, each with its sign as the right side sees it.
CENTRAL_ANGLES = {
    "pelvis_tilt": 1,
    "pelvis_obliquity": -1,
    "pelvis_rotation": -1,
    "trunk_lean": 1,
    "trunk_obliquity": -1,
}
# These turns move no joint and hardly change an outline, so in video they are the motion model's and not the walker's.
_MOCAP_ONLY = ("pelvis_tilt", "left_hip_rotation", "right_hip_rotation")
# angle: the segments that it is read from
ANGLE_SEGMENTS = {
    f"{side}_{name}": (f"{side}_{part}", SEGMENTS[PARENTS[SEGMENTS.index(f"{side}_{part}")]])
    for side in SIDES
    for name, part in [
        *((name, part) for name, (part, _) in _FLEXIONS.items()),
        ("hip_adduction", "thigh"),
        ("hip_rotation", "thigh"),
    ]
}
ANGLE_SEGMENTS |= {f"{side}_foot_progression": (f"{side}_foot",) * 2 for side in SIDES}
ANGLE_SEGMENTS |= {name: (name.partition("_")[0],) * 2 for name in CENTRAL_ANGLES}


def joint_angles(motion: Motion) -> dict[str, np.ndarray]:
    """`<side>_<angle>`: (frames,). Cardan angles about the parent's side-to-side axis, then forward, then along."""
    angles = {}
    for side, inward in zip(SIDES, (1, -1), strict=True):
        for name, (part, sign) in _FLEXIONS.items():
            segment = SEGMENTS.index(f"{side}_{part}")
            axes = motion.orientations[:, PARENTS[segment]].mT @ motion.orientations[:, segment]
            flexion, adduction, rotation = _cardan(axes)
            angles[f"{side}_{name}"] = sign * flexion
            if part == "thigh":
                angles[f"{side}_hip_adduction"] = -inward * adduction
                angles[f"{side}_hip_rotation"] = -inward * rotation
    return _masked(motion, angles)


def segment_angles(motion: Motion, strikes: Mapping[str, Sequence[float]]) -> dict[str, np.ndarray]:
    """The pelvis's, the trunk's and the feet's angles to the floor and to the line of progression: (frames,) each."""
    heading = _line_of_progression(motion, strikes)
    cos, sin, zero = np.cos(heading), np.sin(heading), np.zeros(len(motion))
    to_heading = np.array([[cos, sin, zero], [-sin, cos, zero], [zero, zero, zero + 1]]).transpose(2, 0, 1)
    axes = {
        name: to_heading @ motion.orientations[:, SEGMENTS.index(name)]
        for name in ("pelvis", "trunk", "left_foot", "right_foot")
    }
    angles = {}
    for side, inward in zip(SIDES, (1, -1), strict=True):
        # The long axis's angle out of the plane of progression, which stays defined while the toes point down.
        angles[f"{side}_foot_progression"] = -inward * np.arcsin(np.clip(axes[f"{side}_foot"][:, 1, 0], -1, 1))
    tilt, obliquity, rotation = _turn_first(axes["pelvis"])
    angles |= {"pelvis_tilt": tilt, "pelvis_obliquity": obliquity, "pelvis_rotation": -rotation}
    angles["trunk_lean"], angles["trunk_obliquity"], _ = _turn_first(axes["trunk"])
    if np.ptp(tilt) < RIGID_RAD:  # hip centres alone give no tilt, and the reader then holds the pelvis level
        angles["pelvis_tilt"] = zero + np.nan
    return _masked(motion, angles)


def cycle_curves(
    times: np.ndarray, angles: Mapping[str, np.ndarray], strides: Sequence[Stride]
) -> dict[str, np.ndarray]:
    """Each angle over its own side's strides: (strides, 101), from heel strike to heel strike.

    A central angle is given for each side, as that side sees it, and under its own name for both together.
    """
    curves = {}
    for side in SIDES:
        spans = np.array([(stride.start_s, stride.end_s) for stride in strides if stride.side == side]).reshape(-1, 2)
        at = spans[:, :1] + np.diff(spans) * CURVE_PERCENT / 100
        own = {name: values for name, values in angles.items() if name.startswith(side)}
        for name in (name for name in CENTRAL_ANGLES if name in angles):
            own[f"{side}_{name}"] = angles[name] * (CENTRAL_ANGLES[name] if side == "right" else 1)
        for name, values in own.items():
            sampled = np.interp(at, times, values)
            curves[name] = sampled[np.isfinite(sampled).all(axis=1)]
    for name in (name for name in CENTRAL_ANGLES if name in angles):
        curves[name] = np.concatenate([curves[f"{side}_{name}"] for side in SIDES])
    return curves


def _cardan(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(frames, 3, 3) rotations as right-handed turns about Y, then the new X, then the new Z."""
    about_x = -np.arcsin(np.clip(axes[:, 1, 2], -1, 1))
    return np.arctan2(axes[:, 0, 2], axes[:, 2, 2]), about_x, np.arctan2(axes[:, 1, 0], axes[:, 1, 1])


def _turn_first(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The turns about Y, X and Z, applied from Z to Y (Baker 2001), so that the heading changes only the last."""
    about_x = np.arcsin(np.clip(axes[:, 2, 1], -1, 1))
    return np.arctan2(-axes[:, 2, 0], axes[:, 2, 2]), about_x, np.arctan2(-axes[:, 0, 1], axes[:, 1, 1])


def _line_of_progression(motion: Motion, strikes: Mapping[str, Sequence[float]]) -> np.ndarray:
    """(frames,) the way that the hips travel over a stride, turned about if they go backward. NaN while they stand."""
    durations = np.concatenate([np.diff(times) for times in strikes.values()])
    first, last = motion.times[[0, -1]]
    window = min(float(np.median(durations)) if len(durations) else np.inf, last - first)
    starts = np.clip(motion.times - window / 2, first, last - window)
    hips = over_ground(motion, motion.root[:, None])[:, 0, :2] @ [1, 1j]
    chords = np.interp(starts + window, motion.times, hips) - np.interp(starts, motion.times, hips)
    facing = motion.orientations[:, 0, :2, 0] @ [1, 1j]
    chords = np.where((chords * facing.conj()).real < 0, -chords, chords)
    return np.where(np.abs(chords) > MIN_PROGRESS_M, np.angle(chords), np.nan)


def _masked(motion: Motion, angles: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    unseen = () if motion.sensor in MOCAP_SENSORS else _MOCAP_ONLY
    return {
        name: np.where(measurable(motion, *ANGLE_SEGMENTS[name]) & (name not in unseen), values, np.nan)
        for name, values in angles.items()
    }
