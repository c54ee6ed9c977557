"""From a mocap file to a `Motion`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitscope.body_model.motion import Contact, Motion
from gaitscope.errors import StaticTrialError
from gaitscope.files import PathLike
from gaitscope.gait import belt_velocity
from gaitscope.mocap.aliases import Aliases, AliasSource, read_aliases
from gaitscope.mocap.formats import read_recording
from gaitscope.mocap.markers.centres import joint_centres
from gaitscope.mocap.markers.statics import given_static, nearby_static
from gaitscope.mocap.markers.trial import marker_trial
from gaitscope.mocap.recording import Recording, naming
from gaitscope.mocap.retargeting import motion_from_points
from gaitscope.mocap.rigs import rig_centres
from gaitscope.mocap.screening import check_gait, measure_stepping, stands_still
from gaitscope.mocap.units import choose_unit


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
        if recording.rig is None:
            motion = _from_markers(path, recording, names, units, up, static)
        else:
            motion = _from_skeleton(path, recording, names, units, up)
    return replace(motion, belt_velocity=belt_velocity(motion))


def _from_skeleton(
    path: Path, recording: Recording, aliases: Aliases, units: str | float | None, up: str | None
) -> Motion:
    points = rig_centres(recording, aliases.among(recording.labels))
    motion = motion_from_points(points, recording.times, up=up, sensor="skeleton")
    if stands_still(points.values(), motion.leg_length, recording.duration_s):
        raise _static_trial(path)
    check_gait(motion)
    scale = choose_unit(path, motion.leg_length, units, recording.unit_m, measure_stepping(motion))
    floor_to_source = motion.floor_to_source.copy()
    floor_to_source[:3, 3] *= scale
    return replace(motion, root=scale * motion.root, lengths=scale * motion.lengths, floor_to_source=floor_to_source)


def _from_markers(
    path: Path,
    recording: Recording,
    aliases: Aliases,
    units: str | float | None,
    up: str | None,
    static: PathLike | None,
) -> Motion:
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
    check_gait(motion)
    return replace(motion, contacts=tuple(_on_floor(contact, trial.unit_m, motion) for contact in recording.contacts))


def _on_floor(contact: Contact, unit_m: float, motion: Motion) -> Contact:
    if contact.position is None:
        return contact
    x, y, z, _ = np.linalg.solve(motion.floor_to_source, [*np.multiply(contact.position, unit_m), 1]).tolist()
    return replace(contact, position=(x, y, z))


def _static_trial(path: Path) -> StaticTrialError:
    return StaticTrialError(
        f"{path}: a static trial, not gait: the person stands still. Give it with --static instead."
    )
