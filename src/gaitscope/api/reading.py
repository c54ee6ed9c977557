"""Reading any input into a `Motion` or one camera's walk."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from gaitscope.api.inputs import kind_of
from gaitscope.body_model import Motion
from gaitscope.errors import about
from gaitscope.files import PathLike
from gaitscope.storage.names import absolute
from gaitscope.storage.results import read_result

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
UNTIMED_MOCAP = (".amc",)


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

            own = _only(options, MocapOptions) | ({} if path.suffix.lower() in UNTIMED_MOCAP else {"fps": None})
            return read_motion(path, **own)
        if kind == "capture" or options.get("height"):
            from gaitscope.api.tracking import track

            return track(path, **_only(options, CaptureOptions))
        from gaitscope.recognition.ssp import read_walk

        return read_walk(camera_stream(path), fps=options.get("fps"), detector=options.get("detector"))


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


def _only(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in kind.__annotations__}


def camera_stream(path: Path) -> Path:
    """The video or folder of frames, also where it lies alone inside `path`."""
    from gaitscope.video.folders import find_streams

    inner = [stream.path for stream in find_streams(path).values()] if path.is_dir() else []
    return inner[0] if inner and inner[0].exists() else path
