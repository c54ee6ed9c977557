"""From a mocap file to a `Motion`."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitscope.body_model.motion import Contact, Motion
from gaitscope.errors import StaticTrialError
from gaitscope.files import PathLike
from gaitscope.gait import belt_velocity
from gaitscope.mocap.aliases import Aliases, AliasSource, read_aliases
from gaitscope.mocap.floor import check_level
from gaitscope.mocap.formats import read_recording
from gaitscope.mocap.markers.centres import joint_centres
from gaitscope.mocap.markers.statics import given_static, nearby_static
from gaitscope.mocap.markers.trial import marker_trial
from gaitscope.mocap.plausibility import without_impossible_frames
from gaitscope.mocap.recording import RawRecording, naming
from gaitscope.mocap.retargeting import motion_from_points
from gaitscope.mocap.rigs import rig_centres
from gaitscope.mocap.screening import check_gait, check_pace, measure_stepping, stands_still
from gaitscope.mocap.sides import check_handedness
from gaitscope.mocap.units import choose_unit

log = logging.getLogger(__name__)

_NOTED_TILT_DEG = 4.0


def read_motion(
    path: PathLike,
    *,
    units: str | float | None = None,
    up: str | None = None,
    static: PathLike | None = None,
    aliases: AliasSource | None = None,
    fps: float | None = None,
) -> Motion:
    """Read a walk or a run from a C3D, TRC, Vicon Nexus CSV, BVH or AMC file.

    The options replace what the file or the body tells: `units` is m, dm, cm, mm, in, cmu or the metres in one unit;
    `up` is an axis such as "y" or "-z"; `static` is the person's standing trial; `aliases` is an alias file, or a
    mapping from landmarks to labels; `fps` is the frame rate.

    Raises StaticTrialError if the person only stands, and InputError for any other file that cannot be used.
    """
    path, names = Path(path), read_aliases(aliases)
    with naming(path):
        recording = read_recording(path, fps)
        if recording.hierarchy is None:
            motion, unit_m = _from_markers(path, recording, names, units, up, static)
        else:
            motion, unit_m = _from_skeleton(path, recording, names, units, up)
        check_level(motion)
        check_pace(motion, rate_given=fps is not None)
    motion = replace(motion, contacts=tuple(_on_floor(contact, unit_m, motion) for contact in recording.contacts))
    _note_tilt(path, motion)
    return replace(motion, belt_velocity=belt_velocity(motion))


def _from_skeleton(
    path: Path, recording: RawRecording, aliases: Aliases, units: str | float | None, up: str | None
) -> tuple[Motion, float]:
    points = rig_centres(recording, aliases.among(recording.labels))
    motion = motion_from_points(points, recording.times, up=up, sensor="skeleton")
    if stands_still(points.values(), motion.leg_length, recording.duration_s):
        raise _static_trial(path)
    check_handedness(points, recording.rate_hz, motion.leg_length)
    motion = without_impossible_frames(motion, points)
    check_gait(motion)
    scale = choose_unit(path, motion.leg_length, units, recording.unit_m, measure_stepping(motion))
    floor_to_source = motion.floor_to_source.copy()
    floor_to_source[:3, 3] *= scale
    motion = replace(motion, root=scale * motion.root, lengths=scale * motion.lengths, floor_to_source=floor_to_source)
    return motion, scale


def _from_markers(
    path: Path,
    recording: RawRecording,
    aliases: Aliases,
    units: str | float | None,
    up: str | None,
    static: PathLike | None,
) -> tuple[Motion, float]:
    trial = marker_trial(path, recording, aliases, units, up)
    if trial.still:
        raise _static_trial(path)
    if static is None:
        standing = nearby_static(trial.markers, path, aliases, units, up)
    else:
        standing = given_static(trial.markers, Path(static), aliases, units, up)
    centres = joint_centres(trial.markers, recording.measurements, standing)
    motion = motion_from_points(
        {name: points @ trial.source_axes.T for name, points in centres.items()}, recording.times, up=up
    )
    motion = without_impossible_frames(motion, centres)
    check_gait(motion)
    if trial.mended_s:
        names, longest = ", ".join(trial.mended_s), max(trial.mended_s.values())
        log.warning("%s: left and right were exchanged for up to %.2f s, and are put back (%s).", path, longest, names)
    return motion, trial.unit_m


def _note_tilt(path: Path, motion: Motion) -> None:
    tilt = np.degrees(np.arccos(min(1, np.abs(motion.floor_to_source[:3, 2]).max())))
    if tilt > _NOTED_TILT_DEG:
        log.warning("%s: the floor and the body are tilted by %.0f° in its axes, so they are levelled.", path, tilt)


def _on_floor(contact: Contact, unit_m: float, motion: Motion) -> Contact:
    if contact.position is None:
        return contact
    x, y, z, _ = np.linalg.solve(motion.floor_to_source, [*np.multiply(contact.position, unit_m), 1]).tolist()
    return replace(contact, position=(x, y, z))


def _static_trial(path: Path) -> StaticTrialError:
    return StaticTrialError(
        f"{path}: a static trial, not gait: the person stands still. Give it with `static=` instead."
    )
