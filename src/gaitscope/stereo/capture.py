"""A capture: a rig, and the stream that belongs to each of its cameras."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.video.folders import find_stills, find_streams, open_stream
from gaitscope.video.streams import ArrayStream, HalfStream, Stream, VideoStream

log = logging.getLogger(__name__)

RIG_FILE = "rig.toml"
DEPTH = "depth"
IN_MEMORY = Path("frames in memory")  # what messages call a capture that has no folder
MAX_MINUTES = 60  # sightings take about 20 MB a minute and view
MIN_RATE_HZ = 5.5  # three frames a step
MILLIMETRE = 0.001
TYPICAL_FOCAL_LENGTH = 0.82  # of the picture's longer side: that of phones' main cameras and of webcams, within a fifth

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
    lens_is_known: bool = True
    span: tuple[float, float] = (-np.inf, np.inf)  # the seconds to use, on the first camera's clock
    depth_scale: float = MILLIMETRE  # metres a unit of depth images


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
    recorded_fps: float | None = None,
    span: tuple[float | None, float | None] = (None, None),
    depth_scale: float | None = None,
) -> Capture:
    """Match streams to cameras by name, and check all that can be checked without looking at the scene."""
    for rate in (fps, recorded_fps):
        if rate is not None and not 1 <= rate <= 2000:
            raise InputError(f"A frame rate of {rate:g} is not between 1 and 2000. Check `fps=` and `recorded_fps=`.")
    if depth_scale is not None and not 0 < depth_scale <= 1:
        raise InputError(f"A depth scale of {depth_scale:g} is not metres a unit. Millimetres are 0.001.")
    path = IN_MEMORY if isinstance(source, Mapping) else Path(source)
    found = {name: _retimed(one, recorded_fps) for name, one in streams_of(source, fps or recorded_fps).items()}
    if not found:
        raise InputError(f"{path}: holds no video or numbered images. Give a folder with one stream a camera.")
    if fps and all(isinstance(getattr(one, "whole", one), VideoStream) for one in found.values()):
        log.warning("%s: `fps=` has no effect, since videos carry their own times. `recorded_fps=` retimes them.", path)
    lens_is_known = bool(rig) or len(found) > 1 or DEPTH in found or (path != IN_MEMORY and own_rig(path).exists())
    rig = _rig(path, rig, camera_names, found) if lens_is_known else _guessed_rig(found, bool(masks or background))
    if len(found) == len(rig) == 1 and DEPTH not in found:
        found = {rig.names[0].lower(): next(iter(found.values()))}
    is_depth = DEPTH in found and len(rig) == 1
    streams = {rig.names[0]: found[DEPTH]} if is_depth else _for_cameras(path, found, rig.names)
    if not is_depth and (unused := sorted(set(found) - set(streams))):
        log.info("%s: the rig has no camera for %s, which is left out.", path, ", ".join(unused))
    streams = {name: stream.sized(rig[name].size) for name, stream in streams.items()}
    for stream in streams.values():
        _check_times(stream)
    extras = (_extras(one, rig, is_depth, fps or recorded_fps) for one in (masks, background))
    times = streams[rig.names[0]].times
    return Capture(
        path,
        rig,
        streams,
        is_depth,
        next(extras),
        next(extras),
        lens_is_known,
        _span(path, times, *span),
        depth_scale or MILLIMETRE,
    )


def streams_of(source: Frames, fps: float | None = None) -> dict[str, Stream]:
    if isinstance(source, Mapping):
        return {name.lower(): ArrayStream(Path(name), images, fps) for name, images in source.items()}
    path = Path(source)
    if path.is_file() or (path.is_dir() and not find_streams(path) and any(find_stills(path))):
        return {path.stem.lower(): open_stream(path, fps)}  # one camera's video, or its frames
    streams = find_streams(path, fps)
    alone = len(streams) == 1 and DEPTH not in streams
    return {
        name: open_stream(one.path) if alone and isinstance(one, VideoStream) else one for name, one in streams.items()
    }


def _retimed(stream: Stream, recorded_fps: float | None) -> Stream:
    if isinstance(stream, HalfStream):
        return replace(stream, whole=_retimed(stream.whole, recorded_fps))
    return replace(stream, recorded_fps=recorded_fps) if isinstance(stream, VideoStream) else stream


def _guessed_rig(streams: dict[str, Stream], keeps_bars: bool) -> Rig:
    """Masks and backgrounds are made from the whole frame, so with them the bars stay."""
    ((name, stream),) = streams.items()
    size = stream.size
    focal = TYPICAL_FOCAL_LENGTH * max(size)
    width, height = replace(stream, trims_bars=False).size if keeps_bars and isinstance(stream, VideoStream) else size
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return Rig((Camera(name, (width, height), matrix),))


def _span(path: Path, times: np.ndarray, start: float | None, end: float | None) -> tuple[float, float]:
    start, end = -np.inf if start is None else start, np.inf if end is None else end
    if np.count_nonzero((times >= start) & (times <= end)) < 2:
        raise InputError(
            f"{path}: has no frames between the start and the end that were given. "
            f"It runs from {times[0]:.2f} to {times[-1]:.2f} s."
        )
    return start, end


def _rig(path: Path, rig: RigSource | None, names: Mapping[str, str] | None, streams: dict[str, Stream]) -> Rig:
    from gaitscope.calibration.rig_files import read_rig

    if isinstance(rig, Rig):
        return rig
    if not rig and not own_rig(path).exists():
        raise InputError(
            f"{path}: has no {RIG_FILE}. Put one there, or give `rig=`. `gaitscope calibrate` makes one from pictures "
            "of a board or, for distant cameras, from a walk."
        )
    files = [Path(file) for file in rig] if rig and isinstance(rig, list | tuple) else [Path(str(rig or own_rig(path)))]
    size = None
    if any(file.suffix.lower() != ".toml" for file in files):  # other formats may hold several sizes, or none
        size = streams.get(DEPTH, next(iter(streams.values()))).size
    return read_rig(files, names, size)


def _for_cameras(path: Path, streams: dict[str, Stream], names: Sequence[str]) -> dict[str, Stream]:
    if missing := [name for name in names if name.lower() not in streams]:
        raise InputError(
            f"{path}: no stream for the rig's camera {', '.join(map(repr, missing))} (found: {', '.join(streams)}). "
            f"Add {missing[0]}.mp4 or {missing[0]}/*.png, map the names with `camera_names=`, or give a rig without it."
        )
    return {name: streams[name.lower()] for name in names}


def _extras(source: Frames | None, rig: Rig, is_depth: bool, fps: float | None) -> dict[str, Stream]:
    """Masks or backgrounds by camera. Those of a camera that only serves as a stereo partner may be absent."""
    if source is None:
        return {}
    found = (
        streams_of(source, fps)
        if isinstance(source, Mapping)
        else find_stills(Path(source)) | find_streams(Path(source), fps)
    )
    if is_depth and DEPTH in found:
        return {rig.names[0]: found[DEPTH]}
    extras = {name: found[name.lower()].sized(rig[name].size) for name in rig.names if name.lower() in found}
    if not extras:
        raise InputError(f"{source}: holds nothing named after a camera ({', '.join(rig.names)}). Check the folder.")
    return extras


def _check_times(stream: Stream) -> None:
    times = stream.times
    if np.isnan(times).any():
        raise InputError(f"{stream.path}: these frames carry no time. Give the frame rate with `fps=`.")
    if len(times) < 2 or (np.diff(times) <= 0).any():
        raise InputError(
            f"{stream.path}: needs several frames, each with a time or number of its own. Check the files."
        )
    check_rate(stream.path, times)
    if times[-1] - times[0] > 60 * MAX_MINUTES:
        raise InputError(f"{stream.path}: lasts over the limit of {MAX_MINUTES} minutes. Cut it, or check `fps=`.")


def check_rate(path: Path, times: np.ndarray) -> None:
    if (rate := 1 / np.median(np.diff(times))) < MIN_RATE_HZ:
        raise InputError(
            f"{path}: a frame rate of {rate:.1f} is too low to follow steps, or this is slow motion. "
            "Give the rate at which it was filmed with `recorded_fps=`, or that of images with `fps=`."
        )
