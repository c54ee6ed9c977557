"""Distant cameras' poses, clocks and focal lengths, from the one walker whom they all see.

Each view is first tracked alone. Laying those walks on each other gives the clocks and the poses roughly, and one fit
of the body to all views, with the cameras free, gives them exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from gaitscope.body_model import Motion
from gaitscope.calibration.camera import Camera, Rig
from gaitscope.errors import InputError, TrackingError
from gaitscope.motion_model import MotionModel
from gaitscope.perception.association import MAX_OFFSET_S
from gaitscope.stereo.observations import Observations
from gaitscope.tracker.options import TRACKERS
from gaitscope.tracker.tracking import Tracking
from gaitscope.tracker.variables import about_z

STEP_S, MAX_SAMPLES = 0.02, 120
MIN_OVERLAP_S = 1.2  # about a stride
PATH_WEIGHT = 0.15  # one view places the whole body far less well than its limbs about the hips
STANDING_M_S = 0.3
MAX_MISFIT_M = 0.15  # between two views' walks, which are otherwise not one walk
RIVAL_MISFIT, SAME_OFFSET_S = 1.15, 0.35  # another offset that fits within this factor is as likely
UNDERSTATEMENT = 4.0  # the posterior takes residuals for independent, and the lenses for free of distortion
MIN_CROSSING_RAD = np.radians(10)  # between two cameras' lines of sight to the walker
MAX_TURN_SD_RAD, MAX_FOCAL_SD = np.radians(5), 0.25
HOW_TO_WALK = (
    "Start from standing, walk at least three metres with the whole body in every picture, turn, and walk back along "
    "another line."
)


class CameraSpread(NamedTuple):
    """How well the walk fixes one camera, as standard deviations. The first camera's pose and clock are exact."""

    turn_deg: float
    position_m: float
    focal_share: float
    clock_s: float


@dataclass(frozen=True, eq=False, repr=False)
class WalkCalibration:
    rig: Rig  # in the first camera's frame
    camera_offsets_s: dict[str, float]  # what is added to each further camera's clock
    spreads: dict[str, CameraSpread]
    keypoint_error_mm: float

    def __repr__(self) -> str:
        return f"<WalkCalibration of {', '.join(self.rig.names)}: keypoint error {self.keypoint_error_mm:.0f} mm>"

    def summary(self) -> str:
        """The figures, as lines of text."""
        lines = []
        for camera in self.rig:
            spread, focal = self.spreads[camera.name], camera.matrix[0, 0]
            lines.append(f"{camera.name}: focal length {focal:.0f} ± {focal * spread.focal_share:.0f} px")
            if camera.name in self.camera_offsets_s:
                lines[-1] += (
                    f", direction ± {spread.turn_deg:.1f}°, position ± {spread.position_m:.2f} m, "
                    f"clock {self.camera_offsets_s[camera.name]:+.3f} ± {spread.clock_s:.3f} s"
                )
        lines += [f"Baseline {a} to {b}: {length:.2f} m" for (a, b), length in self.rig.baselines_m.items()]
        return "\n".join([*lines, f"The fitted body lies {self.keypoint_error_mm:.0f} mm from its keypoints."])


class _Alone(NamedTuple):
    """One person as one camera has them."""

    observations: Observations
    motion: Motion
    camera: Camera  # of the view, in the motion's floor frame


class _Alignment(NamedTuple):
    misfit_m: float
    offset_s: float  # to add to the second walk's times
    transform: np.ndarray  # (4, 4) from the first walk's floor frame to the second's
    is_ambiguous: bool


def calibrate_from_walk(
    people: Sequence[Sequence[Observations]], stature_m: float, model: MotionModel
) -> WalkCalibration:
    """`people` holds, for each camera, what it alone saw of each person. The first camera's nearest is the walker."""
    first = _alone(people[0][0], stature_m, model)
    views, offsets = [replace(first.observations.views[0], camera=first.camera)], {}
    for candidates in people[1:]:
        others = [_alone(one, stature_m, model) for one in candidates]
        other, alignment = min(
            ((one, _align(first.motion, one.motion)) for one in others), key=lambda pair: pair[1].misfit_m
        )
        names = f"cameras '{first.camera.name}' and '{other.camera.name}'"
        if alignment.misfit_m > MAX_MISFIT_M:
            raise InputError(
                f"{names} do not show the same walk within {MAX_OFFSET_S:g} s of each other. {HOW_TO_WALK}"
            )
        if alignment.is_ambiguous:
            raise InputError(
                f"every stride of this walk is alike, so the clocks of {names} cannot be matched. {HOW_TO_WALK}"
            )
        pose = np.c_[other.camera.rotation, other.camera.translation] @ alignment.transform
        camera = replace(other.camera, rotation=pose[:, :3], translation=pose[:, 3])
        sights = [first.motion.root.mean(0) - one.centre for one in (first.camera, camera)]
        if (
            np.linalg.norm(np.cross(*sights)) < np.sin(MIN_CROSSING_RAD) * np.linalg.norm(sights, axis=1).prod()
            and np.dot(*sights) > 0
        ):
            raise InputError(
                f"{names} stand too close together for a walk to fix them. Use a board, or move them apart."
            )
        views.append(replace(other.observations.views[0].delayed(alignment.offset_s), camera=camera))
        offsets[camera.name] = alignment.offset_s
    together = replace(
        first.observations, views=tuple(views), sensor="silhouettes", floor=None, camera_offsets_s=offsets
    )
    tracking = Tracking(together, model, TRACKERS["full"], stature_m, frozenset({"turns", "shifts", "zooms"}))
    return _calibration(tracking, [one[0].first_camera for one in people])


def _alone(observations: Observations, stature_m: float, model: MotionModel) -> _Alone:
    tracking = Tracking(replace(observations, lens_is_known=True), model, TRACKERS["full"], stature_m)
    try:
        return _Alone(observations, tracking.motion(), tracking.cameras[0])
    except TrackingError as error:
        raise TrackingError(f"camera '{observations.first_camera.name}': {error}") from error


def _align(first: Motion, second: Motion) -> _Alignment:
    """The clock offset, turn about the vertical and shift that best lay the first walk on the second."""
    first, points = (
        first[:: -(-len(first) // MAX_SAMPLES)],
        make_interp_spline(second.times, second.points[..., :2], k=1),
    )
    offsets = np.arange(-MAX_OFFSET_S, MAX_OFFSET_S + STEP_S, STEP_S)
    overlaps = [
        (first.times - offset >= second.times[0]) & (first.times - offset <= second.times[-1]) for offset in offsets
    ]
    least = max(0.6 * max(map(np.sum, overlaps)), MIN_OVERLAP_S / np.median(np.diff(first.times)))
    misfits, transforms = np.full(len(offsets), np.inf), np.array([np.eye(4)] * len(offsets))
    for index, (offset, rows) in enumerate(zip(offsets, overlaps, strict=True)):
        if rows.sum() >= least:
            # As complex numbers, which turn by multiplication.
            ours, theirs = (one @ [1, 1j] for one in (first.points[rows, :, :2], points(first.times[rows] - offset)))
            # One view hardly tells which way someone faces while they stand, so their limbs then say nothing.
            speeds = np.abs(np.gradient([ours[:, 0], theirs[:, 0]], first.times[rows], axis=1))
            moving = (speeds > STANDING_M_S).any(0)[:, None]
            a, b = (
                moving * (one - one[:, :1]) + PATH_WEIGHT * (one[:, :1] - one[:, 0].mean()) for one in (ours, theirs)
            )
            turn = np.exp(1j * np.angle((a.conj() * b).sum()))
            squares = (np.abs(turn * a - b) ** 2).mean(1)
            shift, misfits[index] = theirs.mean() - turn * ours.mean(), np.sqrt(squares.sum() / moving.sum().clip(1))
            transforms[index, :3, :3], transforms[index, :2, 3] = about_z(np.angle(turn)), (shift.real, shift.imag)
    best = int(misfits.argmin())
    rivals = misfits[np.abs(offsets - offsets[best]) > SAME_OFFSET_S]
    return _Alignment(
        misfits[best], float(offsets[best]), transforms[best], bool(rivals.min() < RIVAL_MISFIT * misfits[best])
    )


def _calibration(tracking: Tracking, guesses: Sequence[Camera]) -> WalkCalibration:
    quality, state, fitted = tracking.motion().quality, tracking.reference.state, tracking.cameras
    variances = UNDERSTATEMENT**2 * np.diag(tracking.reference.covariance)
    turns, shifts, zooms, clocks = (
        np.sqrt(variances[state.blocks[name]].reshape(len(fitted), -1).sum(1))
        for name in ("turns", "shifts", "zooms", "clocks")
    )
    if turns.max() > MAX_TURN_SD_RAD or zooms.max() > MAX_FOCAL_SD:
        raise InputError(
            f"this walk fixes the cameras only to {np.degrees(turns.max()):.0f}° and {zooms.max():.0%} of their focal "
            f"length. {HOW_TO_WALK}"
        )
    cameras = []
    for guess, own, zoom in zip(guesses, fitted, np.exp(state["zooms"]), strict=True):
        rotation = own.rotation @ fitted[0].rotation.T
        translation = own.translation - rotation @ fitted[0].translation
        cameras.append(
            replace(guess, matrix=guess.matrix @ np.diag([zoom, zoom, 1]), rotation=rotation, translation=translation)
        )
    spreads = map(CameraSpread._make, np.c_[np.degrees(turns), shifts, zooms, clocks].tolist())
    names = [camera.name for camera in cameras]
    return WalkCalibration(
        Rig(tuple(cameras)),
        quality.camera_offsets_s,
        dict(zip(names, spreads, strict=True)),
        quality.keypoint_error_mm or 0,
    )
