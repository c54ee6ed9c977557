"""The ROTATION group, in which Theia3D stores each segment's pose instead of any marker."""

import numpy as np

from gaitscope.mocap.formats.c3d_parameters import BLOCK, C3dFile
from gaitscope.mocap.recording import Hierarchy, MocapError, check_size

_FLOATS = 17  # a 4×4 matrix by columns, then its reliability
# segment: its parent, with parents first. A segment's origin is at its proximal joint.
_PARENTS = {"pelvis": "", "torso": "pelvis", "head": "torso"} | {
    f"{side}_{segment}": parent.format(side)
    for side in "lr"
    for segment, parent in [
        ("thigh", "pelvis"),
        ("shank", "{}_thigh"),
        ("foot", "{}_shank"),
        ("toes", "{}_foot"),
        ("uarm", "torso"),
        ("larm", "{}_uarm"),
        ("hand", "{}_larm"),
    ]
}


def segment_poses(file: C3dFile, frames: int) -> tuple[tuple[str, ...], np.ndarray, Hierarchy]:
    """The segments' names, their (frames, segments, 3) origins, and how they hang together."""
    count, block = (int(file.number(f"ROTATION:{name}", 0)) for name in ("USED", "DATA_START"))
    per_frame = int(file.number("ROTATION:RATIO", 1))
    if min(count, block, per_frame) < 1:
        raise MocapError("its header lists no 3D points. Export the trial again with its trajectories.")
    check_size(frames * per_frame, count)
    values = file.floats((block - 1) * BLOCK, frames * per_frame * count * _FLOATS)
    values = values.reshape(frames, per_frame, count, _FLOATS)[:, 0]

    stored = [label.lower().removesuffix("_4x4") for label in file.strings("ROTATION:LABELS")[:count]]
    names = [name for name in _PARENTS if name in stored]
    if "pelvis" not in names:
        raise MocapError(
            f"it holds no 3D points, and its rotations ({', '.join(stored[:6])}, ...) are not Theia3D's segments. "
            "Export the trial again with its trajectories."
        )
    with np.errstate(invalid="ignore"):
        values = values[:, [stored.index(name) for name in names]].astype(float)
        values[~(values[..., -1] >= 0) | ~np.isfinite(values).all(axis=-1)] = np.nan
    poses = values[..., :-1].reshape(frames, len(names), 4, 4).mT
    parents = tuple(names.index(_PARENTS[name]) if _PARENTS[name] in names else -1 for name in names)
    return tuple(names), poses[..., :3, 3], Hierarchy(parents, poses[..., :3, :3])
