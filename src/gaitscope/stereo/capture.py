"""A capture: a rig, and the stream that belongs to each of its cameras."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gaitscope.calibration.camera import Rig
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.video.folders import find_stills, find_streams
from gaitscope.video.streams import ArrayStream, Stream

log = logging.getLogger(__name__)

RIG_FILE = "rig.toml"
DEPTH = "depth"
IN_MEMORY = Path("frames in memory")  # what messages call a capture that has no folder
MAX_MINUTES = 60  # sightings take about 20 MB a minute and view

Frames = PathLike | Mapping[str, Sequence[np.ndarray] | np.ndarray]  # a folder, or each camera's images by its name
RigSource = Rig | PathLike | Sequence[PathLike]


@dataclass(frozen=True, eq=False)
class Capture:
    path: Path  # what messages name
    rig: Rig
    streams: dict[str, Stream]  # by camera
    is_depth: bool = False
    masks: dict[str, Stream] = field(default_factory=dict)
    backgrounds: dict[str, Stream] = field(default_factory=dict)


def is_capture(path: Path) -> bool:
    """Whether this is a folder with a rig, a depth stream or several cameras' streams."""
    if not path.is_dir():
        return False
    return own_rig(path).exists() or DEPTH in (streams := find_streams(path)) or len(streams) > 1


def own_rig(folder: Path) -> Path:
    """Where the folder's rig file is, in whichever case it is spelt, or where it would be."""
    return max((file for file in folder.glob("*") if file.name.lower() == RIG_FILE), default=folder / RIG_FILE)


def open_capture(
    source: Frames,
    rig: RigSource | None = None,
    camera_names: Mapping[str, str] | None = None,
    fps: float | None = None,
    masks: Frames | None = None,
    background: Frames | None = None,
) -> Capture:
    """Match streams to cameras by name, and check all that can be checked without looking at the scene."""
    if fps is not None and not 1 <= fps <= 2000:
        raise InputError(f"A frame rate of {fps:g} is not between 1 and 2000. Check --fps.")
    path = IN_MEMORY if isinstance(source, Mapping) else Path(source)
    found = _streams(source, fps)
    if not found:
        raise InputError(f"{path}: holds no video or numbered images. Give a folder with one stream a camera.")
    rig = _rig(path, rig, camera_names, found)
    is_depth = DEPTH in found and len(rig) == 1
    streams = {rig.names[0]: found[DEPTH]} if is_depth else _for_cameras(path, found, rig.names)
    if len(rig) == 1 and not is_depth:
        raise InputError(
            f"{path}: one camera cannot be tracked in 3D. Add a second camera or depth images; "
            "`identify` takes a single camera's video."
        )
    if not is_depth and (unused := sorted(set(found) - set(streams))):
        log.info("%s: the rig has no camera for %s, which is left out.", path, ", ".join(unused))
    for stream in streams.values():
        _check_times(stream)
    return Capture(path, rig, streams, is_depth, *(_extras(one, rig, is_depth, fps) for one in (masks, background)))


def _streams(source: Frames, fps: float | None) -> dict[str, Stream]:
    if isinstance(source, Mapping):
        return {name.lower(): ArrayStream(Path(name), images, fps) for name, images in source.items()}
    return find_streams(Path(source), fps)


def _rig(path: Path, rig: RigSource | None, names: Mapping[str, str] | None, streams: dict[str, Stream]) -> Rig:
    from gaitscope.calibration.rig_files import read_rig

    if isinstance(rig, Rig):
        return rig
    if not rig and not own_rig(path).exists():
        raise InputError(f"{path}: has no {RIG_FILE}. Put the one from `gaitscope calibrate` there, or give --rig.")
    files = [Path(file) for file in rig] if rig and isinstance(rig, list | tuple) else [Path(str(rig or own_rig(path)))]
    size = None
    if any(file.suffix.lower() != ".toml" for file in files):  # other formats may hold several sizes, or none
        size = next(streams.get(DEPTH, next(iter(streams.values()))).read("gray")).image.shape[::-1]
    return read_rig(files, names, size)


def _for_cameras(path: Path, streams: dict[str, Stream], names: Sequence[str]) -> dict[str, Stream]:
    if missing := [name for name in names if name.lower() not in streams]:
        raise InputError(
            f"{path}: no stream for the rig's camera {', '.join(map(repr, missing))} (found: {', '.join(streams)}). "
            f"Add {missing[0]}.mp4 or {missing[0]}/*.png, map the names with --camera, or give a rig without it."
        )
    return {name: streams[name.lower()] for name in names}


def _extras(source: Frames | None, rig: Rig, is_depth: bool, fps: float | None) -> dict[str, Stream]:
    """Masks or backgrounds by camera. Those of a camera that only serves as a stereo partner may be absent."""
    if source is None:
        return {}
    found = _streams(source, fps)
    if not isinstance(source, Mapping):
        found = find_stills(Path(source)) | found
    if is_depth and DEPTH in found:
        return {rig.names[0]: found[DEPTH]}
    extras = {name: found[name.lower()] for name in rig.names if name.lower() in found}
    if not extras:
        raise InputError(f"{source}: holds nothing named after a camera ({', '.join(rig.names)}). Check the folder.")
    return extras


def _check_times(stream: Stream) -> None:
    times = stream.times
    if np.isnan(times).any():
        raise InputError(f"{stream.path}: these frames carry no time. Give the frame rate with --fps.")
    if len(times) < 2 or (np.diff(times) <= 0).any():
        raise InputError(
            f"{stream.path}: needs several frames, each with a time or number of its own. Check the files."
        )
    if times[-1] - times[0] > 60 * MAX_MINUTES:
        raise InputError(f"{stream.path}: lasts over the limit of {MAX_MINUTES} minutes. Cut it, or check --fps.")
