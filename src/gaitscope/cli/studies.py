"""`track` and `analyze`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gaitscope.cli import terminal
from gaitscope.cli.options import CAPTURE, MOCAP, TIMING, TRACKER, Jobs, Scheduler, with_options
from gaitscope.cli.printing import advising_flags, gait_phrase, show, with_flags

Out = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the results and summary.csv.")]
Db = Annotated[Path | None, typer.Option(metavar="lab.db", help="Extend the motion model with this lab's cycles.")]
Report = Annotated[bool, typer.Option("--report", help="Also write each result's report.html.")]
Force = Annotated[bool, typer.Option("--force", help="Do finished inputs again, and replace other inputs' results.")]
Batch = Annotated[int | None, typer.Option(metavar="N", min=1, help="Fit this many captures at once, on a GPU.")]


@with_options(TIMING | CAPTURE | TRACKER)
def track(
    captures: Annotated[list[Path], typer.Argument(metavar="CAPTURE", help="Folders with one stream a camera.")],
    out: Out,
    db: Db = None,
    report: Report = False,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    batch: Batch = None,
    **options: Any,
) -> None:
    """Track the walker in stereo, depth or multi-camera video.

    Writes a result folder for each capture. A rerun skips those whose files and options are unchanged.
    """
    from gaitscope.api.studies import track_all

    _run(
        track_all,
        "tracking",
        captures,
        out,
        db=db,
        report=report,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        batch=batch,
        **options,
    )


@with_options(TIMING | MOCAP)
def analyze(
    files: Annotated[list[Path], typer.Argument(metavar="MOCAP", help="C3D, TRC, Nexus CSV, BVH or AMC files.")],
    out: Out,
    db: Db = None,
    report: Report = False,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Measure the gait in mocap files.

    Writes the same result folders as `track`.
    """
    from gaitscope.api.studies import analyze_all

    _run(
        analyze_all,
        "analyzing",
        files,
        out,
        db=db,
        report=report,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        **options,
    )


def _run(study: Callable[..., Any], verb: str, inputs: list[Path], out: Path, **options: Any) -> None:
    def show_result(outcome: Any) -> None:
        written = outcome.value
        show(f"{out / written.folder.name}: {gait_phrase(written.figures)}{' (unchanged)' * written.unchanged}")

    with terminal.progress(verb, show_result) as progress, advising_flags():

        def report(outcome: Any, total: int) -> None:
            progress(replace(outcome, message=with_flags(outcome.message)), total)

        outcomes = study(inputs, out, progress=report, **options)
    terminal.finish(outcomes)
