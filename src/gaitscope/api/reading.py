"""Reading any input into a `Motion` or one camera's walk, and telling whether an input has changed."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from gaitscope.api.batch import naming
from gaitscope.api.inputs import InputKind, kind_of
from gaitscope.body_model import Motion
from gaitscope.errors import GaitscopeError, InputError
from gaitscope.files import PathLike
from gaitscope.storage.codec import to_npz
from gaitscope.storage.names import absolute
from gaitscope.storage.results import read_origin, read_result

if TYPE_CHECKING:
    from gaitscope.calibration.camera import Rig
    from gaitscope.recognition.ssp import CameraWalk


class CaptureOptions(TypedDict, total=False):
    """As `track` takes them."""

    rig: "Rig | PathLike | Sequence[PathLike] | None"
    camera_names: Mapping[str, str] | None
    fps: float | None
    masks: PathLike | None
    background: PathLike | None
    depth_scale: float | None
    recorded_fps: float | None
    start: float | None
    end: float | None
    height: float | None
    detector: Literal["learned", "background"] | None
    walker: int | Literal["all"]
    tracker: Literal["full", "paper"]
    without: Sequence[str]


class MocapOptions(TypedDict, total=False):
    """As `read_motion` takes them."""

    units: str | None
    up: str | None
    static: PathLike | None
    aliases: PathLike | None
    fps: float | None


class ReadOptions(CaptureOptions, MocapOptions, total=False):
    """Each input takes those that its kind has."""


_PATH_OPTIONS = ("rig", "masks", "background", "static", "aliases")
_MAX_WALKERS = 10_000  # more people than can pass in the longest capture
_UNTIMED_MOCAP = (".amc",)


def read_input(path: PathLike, **options: Unpack[ReadOptions]) -> "Motion | CameraWalk":
    """A mocap file, a capture (which is tracked), a result folder, or one camera's video or frames.

    With `height`, one camera's pictures are tracked too. `fps` is given only to inputs that carry no time of their own.
    """
    path = Path(path)
    check_options(options)
    kind = kind_of(path)
    with about(path):
        if kind == "result":
            return read_result(path).motion
        if kind == "mocap":
            from gaitscope.mocap import read_motion

            own = _only(options, MocapOptions) | ({} if path.suffix.lower() in _UNTIMED_MOCAP else {"fps": None})
            return read_motion(path, **own)
        if kind == "capture" or options.get("height"):
            from gaitscope.api.tracking import track

            return track(path, **_only(options, CaptureOptions))
        from gaitscope.recognition.ssp import read_walk

        return read_walk(camera_stream(path), fps=options.get("fps"))


@contextmanager
def about(path: Path | None) -> Iterator[None]:
    """Make the errors of code that knows no file name this one."""
    try:
        yield
    except GaitscopeError as error:
        error.args = (naming(path, str(error)),)
        raise


def check_options(options: Mapping[str, Any], allowed: type = ReadOptions) -> None:
    if unknown := options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(allowed.__annotations__)}")


def options_for(path: Path, options: Mapping[str, Any], among_several: bool) -> dict[str, Any]:
    """One input's options, with absolute paths so that a worker in another folder can follow them.

    A folder of masks or backgrounds may hold one folder a capture, under the capture's name. Masks must, when there
    are several captures: one walk's masks would fit another's video to the wrong person.
    """
    own = {name: value for name, value in options.items() if value is not None}
    for name in own.keys() & _PATH_OPTIONS:
        if isinstance(own[name], str | os.PathLike):
            own[name] = absolute(Path(own[name]))
        elif isinstance(own[name], list | tuple):
            own[name] = [absolute(Path(file)) for file in own[name]]
    for name in own.keys() & {"masks", "background"}:
        inner = own[name] / absolute(path).name
        if inner.is_dir() or (name == "masks" and among_several):
            own[name] = inner
    return own


def source_hash(path: Path, kind: InputKind, walker: int = 1) -> str | None:
    """Names a recording by the bytes of its own files, wherever they lie and however they are read."""
    if kind == "result":
        return read_origin(path).source_hash
    return _digest([_files_digest(path), walker if kind == "capture" else 1])


def is_capture_of(path: Path, source: str) -> bool:
    """Whether this is the capture that `source_hash` named, whichever walker was followed."""
    files = _files_digest(path)
    return any(_digest([files, walker]) == source for walker in range(1, _MAX_WALKERS))


def fingerprint(path: Path, source: str | None, options: Mapping[str, Any], model_id: str) -> str:
    """Changes with anything that decides a capture's result."""
    from importlib.metadata import version

    from gaitscope.perception.detectors import choose_detector
    from gaitscope.stereo.capture import DEPTH, own_rig
    from gaitscope.video.folders import find_streams

    def content(value: Any) -> Any:
        if isinstance(value, Path):
            return _files_digest(value) if value.exists() else None
        if isinstance(value, list | tuple):
            return [content(item) for item in value]
        return hashlib.sha256(to_npz(value)).hexdigest()

    if not (path.is_dir() and DEPTH in find_streams(path)):  # weights that have come since give another result
        options = {**options, "detector": choose_detector(options.get("detector"))}
    settings = {name: content(value) for name, value in sorted(({"rig": own_rig(path)} | dict(options)).items())}
    return _digest([version("gaitscope"), model_id, source, settings])


def _only(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in kind.__annotations__}


def camera_stream(path: Path) -> Path:
    """The video or folder of frames, also where it lies alone inside `path`."""
    from gaitscope.video.folders import find_streams

    inner = [stream.path for stream in find_streams(path).values()] if path.is_dir() else []
    return inner[0] if inner and inner[0].exists() else path


def _files_digest(path: Path) -> str:
    """Of a file, or of a folder's streams under their names."""
    if not path.is_dir():
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    from gaitscope.video.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES

    streams = [*(file for file in path.glob("[!.]*") if file.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES)]
    streams += (file for file in path.glob("[!.]*/[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES)
    return _digest((file.relative_to(path).as_posix(), _files_digest(file)) for file in sorted(streams))


def _digest(parts: Iterable[Any]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()
