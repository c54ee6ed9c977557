"""The command line: arguments and printing. Commands import the API inside their bodies, so that help is quick."""

import os
import sys
from typing import Annotated

import typer

from gaitscope.cli import calibration, contents, database, demo, models, recognition, reporting, studies, terminal
from gaitscope.pipeline.jobs import collect_garbage_rarely

app = typer.Typer(
    name="gaitscope",
    help="Recover how someone walks in 3D, who it is and how fast, from stereo video, mocap files or one camera.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    demo.demo,
    models.models,
    calibration.board,
    calibration.calibrate,
    database.build_db,
    database.enroll,
    database.forget,
    contents.info,
    studies.track,
    studies.analyze,
    recognition.identify,
    recognition.evaluate,
    reporting.report,
    reporting.export,
    reporting.view,
):
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"gaitscope {version('gaitscope')}")
        raise typer.Exit


@app.callback()
def _configure(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress and no notes.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of each failure.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    terminal.show_notes(quiet=quiet, debug=debug)


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Exits with 0 on success, 1 for a bad input and 2 for bad usage."""
    # Inputs run side by side and their matrices are small, so BLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_garbage_rarely()
    try:
        app(arguments, prog_name="gaitscope")
    except Exception as error:
        terminal.show_failure(error)
        sys.exit(1)
