"""Synthetic people, drawn from the packaged motion model, and their walks."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Motion
from gaitscope.body_model.pose import POSE_AXES, POSE_SIZE, rotation_vectors
from gaitscope.body_model.skeleton import LENGTHS, POINTS, PROPORTIONS, SEGMENTS, SIDES
from gaitscope.errors import InputError
from gaitscope.gait.activity import GRAVITY_M_S2
from gaitscope.motion_model import MotionModel, fourier_terms
from gaitscope.motion_model.channels import mirror_curves, typical_points
from gaitscope.simulation.footing import plant_feet

Side = Literal["left", "right"]

# activity: (its usual speed in m/s, the share of a stride that a foot bears weight, and a, b of the rule
# stride / leg = a * (speed / sqrt(g * leg)) ** b, which gives the usual cadences of adults)
_GAITS = {"walk": (1.3, 0.54, 2.55, 0.55), "run": (3.2, 0.27, 2.62, 0.80)}
_INDIVIDUALITY = 0.7  # of the model's spread, the share between people rather than between speeds and labs
_TRIAL_VARIATION = 0.12  # and the share between one person's trials
_ASYMMETRY = 0.3  # of a random style's: the model's own holds marker placement too, and would make everyone limp
_START_S = 1.0  # from standing to full speed
_TURN_S = 2.0
_STIFF_FLEXION = 0.5  # of the usual knee flexion, what a stiff knee keeps
_MARCH_DUTY = 0.56  # the share of a marching stride that a foot bears weight
_MARCH_SHANK_RAD, _MARCH_ARM_RAD = 0.25, 0.45  # how far a raised shank hangs back, and an arm swings


@dataclass(frozen=True, eq=False)
class Person:
    lengths: np.ndarray  # in the order of LENGTHS
    style: np.ndarray  # standard scores on the motion model's components
    stride_factor: float  # their stride, beside the usual one for their legs and speed


def make_person(seed: int) -> Person:
    random = np.random.default_rng(seed)
    stature = np.clip(random.normal(1.71, 0.09), 1.5, 1.95)
    parts = [name.removeprefix("left_").removeprefix("right_") for name in LENGTHS]
    build = {part: random.normal(1, 0.03) for part in dict.fromkeys(parts)}
    lengths = stature * PROPORTIONS * [build[part] for part in parts]
    stride_factor = random.normal(1, 0.04)
    return Person(lengths, random.standard_normal(len(MotionModel.packaged().variances)), stride_factor)


def walk(
    person: Person,
    *,
    activity: Literal["walk", "run"] = "walk",
    speed: float | None = None,
    duration: float = 3.5,
    stand_first: float = 0.0,
    stand_last: float = 0.0,
    turn_deg: float = 0.0,
    circle_m: float | None = None,
    treadmill: bool = False,
    stiff_knee: Side | None = None,
    uneven_steps: float = 0.0,
    fps: float = 100.0,
    seed: int = 0,
) -> Motion:
    """One trial, which sets off along +X.

    `duration` includes the seconds spent standing. `turn_deg` is a turn to the left in mid-trial, and `circle_m` the
    radius of an endless one. `uneven_steps` is the share, up to about 0.2, by which left steps are longer and slower
    than the mean. `seed` sets the starting phase and the trial's small departure from the person's style.
    """
    if activity not in _GAITS or duration <= stand_first + stand_last or (speed is not None and speed <= 0):
        raise InputError("Cannot simulate this trial. Choose walk or run, a positive speed, and time left to move in.")
    if treadmill and (stand_first or stand_last or turn_deg or circle_m):
        raise InputError("A simulated treadmill runs straight, at one speed. Leave out the standing and the turns.")
    model, random = MotionModel.packaged(), np.random.default_rng(seed)
    usual_speed, duty, factor, exponent = _GAITS[activity]
    speed = speed or usual_speed
    leg = person.lengths[[name.endswith(("thigh", "shank")) for name in LENGTHS]].sum() / 2
    stride = person.stride_factor * leg * factor * (speed / np.sqrt(GRAVITY_M_S2 * leg)) ** exponent
    scores = _INDIVIDUALITY * person.style + _TRIAL_VARIATION * random.standard_normal(len(person.style))
    curves = _curves_for_stride(model, activity, scores, stride / leg)

    # A stride of margin at both ends, so that the first and last footfalls are whole.
    margin = int(stride / speed * fps)
    frames = np.arange(-margin, round(duration * fps) + 1 + margin)
    times = frames / fps
    vigour = np.ones(len(times))
    for standing, elapsed in ((stand_first, times), (stand_last, duration - times)):
        vigour *= _ease((elapsed - standing) / _START_S) if standing else 1
    even_phase = random.random() + np.cumsum(np.sqrt(vigour)) * speed / stride / fps
    phase = even_phase + uneven_steps / 4 * (1 - np.cos(2 * np.pi * even_phase))
    amplitude = np.sqrt(vigour)[:, None]
    channels = model.standing + amplitude * (fourier_terms(phase) @ curves.T - model.standing)
    cycle = (phase[:, None] - (0, 0.5)) % 1
    swing = amplitude * np.sin(np.pi * np.maximum(cycle - duty, 0) / (1 - duty))
    _impair(channels, swing, stiff_knee, uneven_steps * stride / leg / 4 * amplitude[:, 0])

    steps = vigour * speed / fps
    heading = np.radians(turn_deg) * _ease((times - duration / 2) / _TURN_S + 0.5) + np.cumsum(steps) / (
        circle_m or np.inf
    )
    facing = Rotation.from_euler("z", (heading - heading[margin])[:, None])
    path = np.cumsum(facing.apply([1, 0, 0]) * steps[:, None], axis=0)
    rotations = Rotation.from_rotvec(rotation_vectors(channels[:, :POSE_SIZE])).as_quat()
    rotations[:, 0] = (facing * Rotation.from_quat(rotations[:, 0])).as_quat()
    root = path - path[margin] + facing.apply(leg * channels[:, POSE_SIZE:])
    motion = Motion(times, frames, root, rotations, person.lengths, np.ones((len(times), len(SEGMENTS))), "skeleton")

    planted = (cycle < duty) | (amplitude == 0)
    motion = plant_feet(_grounded(motion, planted), planted, swing, stiff_knee)[margin : len(times) - margin]
    if not treadmill:
        return motion
    belt = np.array([-speed, 0, 0])
    return replace(motion, root=motion.root + motion.times[:, None] * belt, belt_velocity=belt)


def march(
    person: Person,
    *,
    speed: float = 0.0,
    cadence: float = 100.0,
    lift_deg: float = 80.0,
    duration: float = 3.5,
    fps: float = 100.0,
) -> Motion:
    """Marching with high knees, in place or along +X. `lift_deg` is how far each thigh is raised.

    The motion model has no such gait, so only the standing pose comes from it.
    """
    if speed < 0 or min(cadence, duration) <= 0 or not 0 < lift_deg <= 110:
        raise InputError("Cannot simulate this march. Choose a positive cadence and duration, and a lift up to 110°.")
    leg = person.lengths[[name.endswith(("thigh", "shank")) for name in LENGTHS]].sum() / 2
    stride_s = 120 / cadence
    margin = int(stride_s * fps)
    frames = np.arange(-margin, round(duration * fps) + 1 + margin)
    times = frames / fps
    cycle = (times[:, None] / stride_s - (0, 0.5)) % 1
    progress = np.maximum(cycle - _MARCH_DUTY, 0) / (1 - _MARCH_DUTY)
    swing = np.sin(np.pi * progress) ** 2
    ahead = speed * stride_s * (_MARCH_DUTY / 2 - cycle + _ease(progress)) / leg  # of each foot, before the hips

    channels = np.tile(MotionModel.packaged().standing, (len(times), 1))
    for index, side in enumerate(SIDES):
        lift, reach = swing[:, index], np.arcsin(np.clip(ahead[:, index], -0.9, 0.9)) * (1 - swing[:, index])
        turns = {
            "thigh": -np.radians(lift_deg) * lift - reach,
            "shank": (np.radians(lift_deg) + _MARCH_SHANK_RAD) * lift,
            "foot": reach,
            "upper_arm": _MARCH_ARM_RAD * (lift - swing[:, 1 - index]),
            "forearm": -_MARCH_ARM_RAD * (1 + swing[:, 1 - index]),
        }
        for segment, turn in turns.items():
            channels[:, POSE_AXES.index((f"{side}_{segment}", "y"))] += turn
    rotations = Rotation.from_rotvec(rotation_vectors(channels[:, :POSE_SIZE])).as_quat()
    root = np.outer(times, (speed, 0, 0)) + leg * channels[:, POSE_SIZE:]
    motion = Motion(times, frames, root, rotations, person.lengths, np.ones((len(times), len(SEGMENTS))), "skeleton")
    planted = cycle < _MARCH_DUTY
    return plant_feet(_grounded(motion, planted), planted, swing)[margin : len(times) - margin]


def _ease(progress: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * np.clip(progress, 0, 1)) ** 2


def _curves_for_stride(model: MotionModel, activity: str, scores: np.ndarray, stride: float) -> np.ndarray:
    """The likeliest style near these scores whose feet, while down, pass under the body at the pace of this stride."""
    gaussian, duty = model.activities[activity], _GAITS[activity][1]
    stance = np.array([0.05, 0.85]) * duty
    terms = fourier_terms(np.concatenate([stance, stance + 0.5]))
    sides = np.array([POINTS.index(f"{side}_ankle") for side in SIDES for _ in stance])
    toes = np.array([POINTS.index(f"{side}_toe") for side in SIDES for _ in stance])

    def own_stride(coefficients: np.ndarray) -> np.ndarray:
        points = typical_points(terms @ model.curves(coefficients).mT)
        ahead = (points[..., np.arange(4), sides, 0] + 3 * points[..., np.arange(4), toes, 0]) / 4
        return ahead @ [1, -1, 1, -1] / (2 * np.diff(stance)[0])

    coefficients = gaussian.mean + np.linalg.cholesky(gaussian.covariance) @ scores
    for _ in range(2):
        slope = (own_stride(coefficients + 1e-4 * np.eye(len(scores))) - own_stride(coefficients)) / 1e-4
        direction = gaussian.covariance @ slope
        coefficients = coefficients + direction * (stride - own_stride(coefficients)) / (slope @ direction)
    curves = model.curves(coefficients)
    curves += (1 - _ASYMMETRY) / 2 * (mirror_curves(curves) - curves)
    for side, mid_stance in zip(SIDES, (0.4 * duty, 0.4 * duty + 0.5), strict=True):
        points = typical_points(curves @ fourier_terms(mid_stance))
        sole = points[POINTS.index(f"{side}_toe")] - points[POINTS.index(f"{side}_heel")]
        curves[POSE_AXES.index((f"{side}_foot", "y")), 0] += np.arctan2(sole[2], sole[0])  # flat in mid-stance
    return curves


def _impair(channels: np.ndarray, swing: np.ndarray, stiff_knee: Side | None, lead: np.ndarray) -> None:
    """Stiffen a knee, and carry the left foot `lead` leg lengths further ahead and the right as far behind."""

    def angle(segment: str, axis: str) -> np.ndarray:
        return channels[:, POSE_AXES.index((segment, axis))]

    angle("left_thigh", "y")[:] -= lead
    angle("right_thigh", "y")[:] += lead
    if stiff_knee:
        lost = (1 - _STIFF_FLEXION) * angle(f"{stiff_knee}_shank", "y")
        angle(f"{stiff_knee}_shank", "y")[:] -= lost
        angle(f"{stiff_knee}_thigh", "y")[:] += lost / 2  # which keeps the ankle where it was along the path
        # The hip hikes and the leg swings out, to clear the floor.
        outward = swing[:, SIDES.index(stiff_knee)] * (1 if stiff_knee == "left" else -1)
        angle(f"{stiff_knee}_thigh", "x")[:] += 0.08 * outward
        angle("pelvis", "x")[:] += 0.06 * outward
        for segment in ("trunk", f"{SIDES[stiff_knee == 'left']}_thigh"):
            angle(segment, "x")[:] -= 0.06 * outward


def _grounded(motion: Motion, planted: np.ndarray) -> Motion:
    """Raised until the planted feet are, on average, on the floor."""
    soles = [np.minimum(motion.point(f"{side}_heel"), motion.point(f"{side}_toe"))[:, 2] for side in SIDES]
    return replace(motion, root=motion.root - (0, 0, np.transpose(soles)[planted].mean()))
