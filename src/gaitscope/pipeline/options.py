"""The options for reading an input, and which of them each kind of input has. None is silently passed over."""

import inspect
import logging
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, TypeVar, cast, get_args

from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.gait.selection import Selection
from gaitscope.pipeline.inputs import kind_of
from gaitscope.pipeline.jobs import attempt
from gaitscope.storage.names import absolute

if TYPE_CHECKING:
    from gaitscope.calibration.camera import Rig

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)


class OptionError(InputError, TypeError):
    """An option that does not exist, or that can have no effect on this input."""


class RigOptions(TypedDict, total=False):
    """As `observe` takes them."""

    rig: "Rig | PathLike | Sequence[PathLike] | None"
    camera_names: Mapping[str, str] | None
    fps: float | None


class ObserveOptions(RigOptions, total=False):
    """As `observe` takes them, apart from `start` and `end`."""

    masks: PathLike | None
    background: PathLike | None
    depth_scale: float | None
    recorded_fps: float | None
    detector: Literal["learned", "background"] | None
    walker: int | Literal["all"] | None


class CaptureOptions(ObserveOptions, total=False):
    """As `track` takes them, apart from `start` and `end`."""

    height: float | None
    tracker: Literal["full", "paper"] | None
    without: Sequence[str] | None


class SpanOptions(TypedDict, total=False):
    """Seconds on the recording's own clock."""

    start: float | None
    end: float | None


class MocapOptions(TypedDict, total=False):
    """As `read_motion` takes them."""

    units: str | None
    up: str | None
    static: PathLike | None
    aliases: PathLike | None
    fps: float | None


class InputOptions(CaptureOptions, MocapOptions, total=False):
    """Of any input, for a function that has a `start` and an `end` of its own."""


class ReadOptions(InputOptions, SpanOptions, total=False):
    """Of any input. Only video has a `start` and an `end`."""


class CloudOptions(ObserveOptions, SpanOptions, total=False):
    """All of `observe`'s."""


class TrackOptions(CaptureOptions, SpanOptions, total=False):
    """All of `track`'s, apart from the model."""


class InfoOptions(RigOptions, MocapOptions, total=False):
    """Those that matter when nothing is tracked."""


class Reading(NamedTuple):
    """How a path is read."""

    noun: str  # for messages
    options: Collection[str]


VIDEO = Reading("video", tuple(TrackOptions.__annotations__))
SILHOUETTES = Reading("one camera's silhouettes", ("fps", "detector"))
UNTIMED_MOCAP = Reading("this mocap file", tuple(MocapOptions.__annotations__))
TIMED_MOCAP = Reading("a mocap file that has a rate of its own", tuple(set(UNTIMED_MOCAP.options) - {"fps"}))
RESULT = Reading("a stored result", ())
IN_MEMORY = Reading("a walk that has been read already", ())
OBSERVATIONS = Reading("Observations, which have been read from the video already", ())
_PATH_OPTIONS = ("rig", "masks", "background", "static", "aliases")


def reading_of(path: Path, options: Mapping[str, Any]) -> Reading:
    """With a `height`, one camera's pictures are tracked like a capture."""
    kind = kind_of(path)
    if kind == "mocap":
        return UNTIMED_MOCAP if path.suffix.lower() == ".amc" else TIMED_MOCAP
    return RESULT if kind == "result" else VIDEO if kind == "capture" or options.get("height") else SILHOUETTES


def spelled_out(function: Function) -> Function:
    """Show a function's `**options: Unpack[...]` by name in its signature, and refuse any other.

    An option that is None is not passed on, so that its default holds.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    names = {parameter.name for parameter in own}
    declared = get_args(rest.annotation)[0].__annotations__
    kinds = {name: getattr(kind, "__forward_arg__", kind) for name, kind in declared.items()}

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if unknown := keywords.keys() - names - kinds.keys():
            raise OptionError(f"{function.__name__}() has no option {min(unknown)!r}. Choose from: {', '.join(kinds)}.")
        return function(*arguments, **{key: each for key, each in keywords.items() if key in names or each is not None})

    added = [inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in kinds.items()]
    checked.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return cast("Function", checked)


def refuse_options(options: Mapping[str, Any], reading: Reading) -> None:
    """For a call on one input."""
    for name, value in options.items():
        if value is not None and name not in reading.options:
            raise OptionError(f"`{name}=` has no effect on {reading.noun}. Leave it out.")


def usable_options(path: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Among inputs of several kinds, each takes the options that its own kind has."""
    usable = reading_of(path, options).options if options else ()
    return {name: value for name, value in options.items() if name in usable}


def warn_of_unused(paths: Sequence[Path], options: Mapping[str, Any]) -> None:
    for name in options:
        usable = (attempt(path, lambda each: usable_options(each, options)).value for path in paths)
        if not any(own is None or name in own for own in usable):  # one that cannot be read might have had it
            log.warning("`%s=` has no effect on any of these inputs.", name)


def chosen(selection: Selection) -> dict[str, Any]:
    """A selection as the options that were given for it."""
    return {name: value for name, value in vars(selection).items() if value != getattr(Selection, name)}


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
