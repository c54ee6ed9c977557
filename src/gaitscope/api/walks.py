"""One walk from whatever stands for it, with every option either used or refused."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitscope.api.inputs import kind_of
from gaitscope.api.reading import UNTIMED_MOCAP, CaptureOptions, MocapOptions, ReadOptions, read_input
from gaitscope.body_model import Motion
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike
from gaitscope.gait import Selection
from gaitscope.motion_model import MotionModel
from gaitscope.storage.results import Result

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk

Walk = Motion | Result | PathLike


class OptionError(InputError, TypeError):
    """An option that does not exist, or that can have no effect on this input."""


def path_of(walk: Any) -> Path | None:
    """Where a walk lies, if anywhere."""
    return walk.folder if isinstance(walk, Result) else Path(walk) if isinstance(walk, str | os.PathLike) else None


def load_motion(
    walk: Walk, selection: Selection, options: Mapping[str, Any], model: MotionModel | None = None
) -> Motion:
    """The selected part of a 3D walk. A capture is tracked, with `model` if there is one."""
    path = path_of(walk)
    flat = path is not None and not isinstance(walk, Result) and kind_of(path) == "camera" and not options.get("height")
    if flat or not isinstance(motion := load_walk(walk, selection, options, model), Motion):
        raise InputError(
            f"{path or 'the walk'}: one camera gives no 3D motion without the walker's height. Give `height=`, "
            "or a result of `track` or `analyze`."
        )
    return motion


def load_walk(
    walk: "Walk | CameraWalk", selection: Selection, options: Mapping[str, Any], model: MotionModel | None = None
) -> "Motion | CameraWalk":
    """As `load_motion`, but one camera's video without a height gives its silhouettes."""
    path, loaded = path_of(walk), walk.motion if isinstance(walk, Result) else walk
    with about(path):
        if isinstance(loaded, str | os.PathLike):
            loaded = _read(Path(loaded), selection, options, model)
        else:
            refuse_options(options, "a walk that has been read already")
        if isinstance(loaded, Motion):
            return selection.apply(loaded)
        refuse_options(chosen(selection), "one camera's silhouettes")
        return loaded


def chosen(selection: Selection) -> dict[str, Any]:
    """A selection as the options that were given for it."""
    return {name: value for name, value in vars(selection).items() if value != getattr(Selection, name)}


def refuse_options(options: Mapping[str, Any], what: str, allowed: Collection[str] = ()) -> None:
    """Raise OptionError for any option that is not `allowed` for `what`."""
    known = ReadOptions.__annotations__.keys() | Selection.__annotations__.keys()
    for name in (name for name in options if name not in allowed):
        if name not in known and name not in ("db", "capture"):
            raise OptionError(f"unknown option {name!r}; the options are {', '.join(sorted(known))}")
        if options[name] is not None:
            raise OptionError(f"{name}=... has no effect on {what}. Leave it out.")


def _read(
    path: Path, selection: Selection, options: Mapping[str, Any], model: MotionModel | None
) -> "Motion | CameraWalk":
    kind = kind_of(path)
    if kind == "capture" or (kind == "camera" and options.get("height")):
        from gaitscope.api.tracking import track

        refuse_options(options, "video", CaptureOptions.__annotations__)
        span = {name: value for name, value in chosen(selection).items() if name != "events"}
        return track(path, model=model, **_given(options), **span)
    if kind == "mocap":
        allowed = MocapOptions.__annotations__.keys() - (set() if path.suffix.lower() in UNTIMED_MOCAP else {"fps"})
        refuse_options(options, "this mocap file", allowed)
    else:
        refuse_options(
            options, *(("a stored result",) if kind == "result" else ("one camera's silhouettes", ["fps", "detector"]))
        )
    return read_input(path, **_given(options))


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
