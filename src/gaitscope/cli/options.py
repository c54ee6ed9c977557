"""The options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from gaitscope.errors import InputError

Command = Callable[..., None]


class Tracker(StrEnum):
    FULL = "full"
    PAPER = "paper"


class Detector(StrEnum):
    LEARNED = "learned"
    BACKGROUND = "background"


class Method(StrEnum):
    BEST = "best"
    STYLE = "style"
    PCA_KMEANS = "pca-kmeans"
    SSP = "ssp"


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < float("inf"):
        raise typer.BadParameter("must be above 0")
    return value


def _walker(value: str | None) -> int | str | None:
    if value is None or value.lower() == "all":
        return value and "all"
    if not value.isdecimal() or int(value) < 1:
        raise typer.BadParameter("must be a number from 1, or all")
    return int(value)


def _option(kind: Any, *flags: str, **settings: Any) -> Any:
    return Annotated[kind | None, typer.Option(*flags, show_default=False, **settings)]


DatabaseFile = Annotated[Path, typer.Argument(metavar="lab.db", help="The database.")]
Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT", help="Mocap files, captures, result folders, or one camera's videos or frames."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Inputs at a time.", show_default="one a core")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on your own Dask cluster, which sees the same paths.")
]
MethodName = Annotated[
    Method,
    typer.Option(
        case_sensitive=False,
        help="best: every cue. style: without body size and shape. pca-kmeans: the 3D paper's classifier. "
        "ssp: the self-similarity paper's, for one camera.",
    ),
]
Parameters = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="NAME=VALUE", help="Set one of the method's parameters. Repeatable."),
]

# Groups of options by the API's own keywords. One that is not given is not passed, so the API's default holds.
TIMING = {"fps": _option(float, callback=_positive, help="The frame rate of images, or of an AMC file.")}
CAPTURE = {
    "rig": _option(list[Path], metavar="FILE", help="The rig, in place of a capture's rig.toml. Repeatable."),
    "camera_names": _option(
        list[str], "--camera", metavar="NAME=STREAM", help="Which stream a rig file's camera is. Repeatable."
    ),
    "masks": _option(Path, metavar="DIR", help="The walker's masks, laid out as the capture is."),
    "background": _option(Path, metavar="DIR", help="The empty room, laid out as the capture is."),
    "depth_scale": _option(float, callback=_positive, help="Metres a unit of the depth images, if not millimetres."),
    "walker": _option(
        str, metavar="N", callback=_walker, help="Whom to follow: 1 is the nearest. `track` takes all too."
    ),
    "height": _option(float, metavar="M", callback=_positive, help="The walker's stature in metres, as filmed."),
    "detector": _option(Detector, case_sensitive=False, help="background: find people by what moves, with no network."),
    "recorded_fps": _option(
        float, metavar="N", callback=_positive, help="The rate at which a video was really filmed."
    ),
}
TRACKER = {
    "start": _option(float, metavar="S", help="Start at this time on the first camera's clock."),
    "end": _option(float, metavar="S", help="End at this time on the first camera's clock."),
    "tracker": _option(Tracker, help="paper: steady style, six components and points only."),
    "without": _option(list[str], metavar="TERM", help="Leave a term out of the fit. Repeatable."),
}
MOCAP = {
    "units": _option(str, metavar="UNIT", help="A mocap file's unit (m, cm, mm, in), if it is read wrongly."),
    "up": _option(str, metavar="AXIS", help="A mocap file's up axis (y, z, -z, ...), if it is read wrongly."),
    "static": _option(Path, metavar="FILE", help="The same person's standing trial."),
    "aliases": _option(Path, metavar="FILE", help="Your own marker or joint names."),
}
ANY_INPUT = TIMING | CAPTURE | MOCAP


def with_options(group: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Add a group to a command's own options. It receives those that were given as `**options`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: value for name in group if (value := arguments.pop(name)) is not None}
            if "camera_names" in given:
                given["camera_names"] = pairs(given["camera_names"], "--camera")
            command(**arguments, **given)

        *own, _ = inspect.signature(command).parameters.values()
        added = [inspect.Parameter(name, _.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in group.items()]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
        return run

    return decorate


def pairs(settings: list[str] | None, flag: str) -> dict[str, str]:
    """Repeated NAME=VALUE options by name."""
    parts = [setting.partition("=") for setting in settings or []]
    for name, equals, value in parts:
        if not (name.strip() and value.strip()):
            raise typer.BadParameter(f"'{name}{equals}{value}' is not of the form NAME=VALUE", param_hint=flag)
    return {name.strip(): value.strip() for name, _, value in parts}


def method_parameters(method: Method, settings: list[str] | None) -> dict[str, Any]:
    """`--param` values as numbers, true, false or null where they spell one, and as text otherwise."""
    import json

    from gaitscope.pipeline.sensors import check_method

    def typed(text: str) -> Any:
        try:
            return json.loads({"none": "null"}.get(text.lower(), text.lower()))
        except ValueError:
            return text

    parameters = {name.replace("-", "_"): typed(text) for name, text in pairs(settings, "--param").items()}
    try:
        check_method(method.value, parameters)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--param") from error
    return parameters
