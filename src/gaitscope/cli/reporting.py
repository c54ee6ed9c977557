"""`report`, `export` and `view`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaitscope.cli.options import ANY_INPUT, with_options
from gaitscope.cli.printing import show
from gaitscope.cli.studies import SELECTION, SPAN

Result = Annotated[Path, typer.Argument(metavar="RESULT", help="A result folder, a mocap file or a capture.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that holds something else.")]


@with_options(SELECTION | ANY_INPUT)
def report(
    source: Annotated[Path, typer.Argument(metavar="RESULT", help="A result folder, a database or any recording.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", show_default="RESULT/report.html", help="The page.")
    ] = None,
    db: Annotated[Path | None, typer.Option(metavar="lab.db", help="Show the walker among these people.")] = None,
    names: Annotated[bool, typer.Option("--names", help="Name the other enrolled people.")] = False,
    video: Annotated[bool, typer.Option(help="Include pictures of the walker.")] = True,
    capture: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the capture is, if it has moved.")] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write one HTML page that works offline.

    For anything but a result folder, the page is <name>-report.html in the current folder.
    """
    from gaitscope.api.reporting import write_report

    show(str(write_report(source, output, db=db, names=names, video=video, capture=capture, force=force, **options)))


@with_options(SELECTION | ANY_INPUT)
def export(
    result: Result,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=".bvh, .trc, .c3d, .mot or .ply")],
    frame: Annotated[int | None, typer.Option(help="For .ply: this frame alone, with the body's surface.")] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a walk for Blender, OpenSim and other programs."""
    from gaitscope.api import reporting

    show(str(reporting.export(result, output, frame=frame, force=force, **options)))


@with_options(SPAN | ANY_INPUT)
def view(result: Result, **options: Any) -> None:
    """Play the points and the body in an Open3D window.

    Space plays or pauses, the arrows step, B and C hide the body and the cloud, and Q quits.
    """
    from gaitscope.api import reporting

    reporting.view(result, **options)
