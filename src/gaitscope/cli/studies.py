"""`track` and `analyze`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gaitscope.cli import terminal
from gaitscope.cli.options import CAPTURE, MOCAP, TIMING, TRACKER, Jobs, Scheduler, with_options
from gaitscope.cli.printing import gait_phrase, show

Out = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the results and summary.csv.")]
Db = Annotated[Path | None, typer.Option(metavar="lab.db", help="Extend the motion model with this lab's cycles.")]
Report = Annotated[bool, typer.Option("--report", help="Also write each result's report.html, and study.html.")]
Force = Annotated[bool, typer.Option("--force", help="Do finished inputs again, and replace other inputs' results.")]
Batch = Annotated[int | None, typer.Option(metavar="N", min=1, help="Fit this many captures at once, on a GPU.")]
Controls = Annotated[
    Path | None, typer.Option(metavar="LIST.csv", help="Your own controls, against whom the pages are drawn.")
]


class Events(StrEnum):
    AUTO = "auto"
    DETECT = "detect"


SPAN = {
    name: Annotated[float | None, typer.Option(metavar="S", help=f"{verb} at this time on the recording's own clock.")]
    for name, verb in (("start", "Start"), ("end", "End"))
}
SELECTION = SPAN | {
    "events": Annotated[
        Events | None,
        typer.Option(
            case_sensitive=False,
            show_default="auto",
            help="auto: a file's events or force plates, where the feet agree. detect: from the feet alone.",
        ),
    ]
}


@with_options(TIMING | CAPTURE | TRACKER)
def track(
    captures: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT", help="Videos, folders with one stream a camera, a folder of those, or a list."),
    ],
    out: Out,
    db: Db = None,
    report: Report = False,
    controls: Controls = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    batch: Batch = None,
    **options: Any,
) -> None:
    """Track the walker in video from one camera or several, or in depth images.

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
        controls=controls,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        batch=batch,
        **options,
    )


@with_options(TIMING | MOCAP | SELECTION)
def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="MOCAP", help="C3D, TRC, Nexus CSV, BVH or AMC files, folders of them, or a list."),
    ],
    out: Out,
    db: Db = None,
    report: Report = False,
    controls: Controls = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Measure the gait in mocap files.

    Writes the same result folders as `track`. A list with the columns path, person and condition is a study.
    """
    from gaitscope.api.studies import analyze_all

    _run(
        analyze_all,
        "analyzing",
        files,
        out,
        db=db,
        report=report,
        controls=controls,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        **options,
    )


def _run(study: Callable[..., Any], verb: str, inputs: list[Path], out: Path, **options: Any) -> None:
    from gaitscope.storage.names import absolute

    def show_result(outcome: Any) -> None:
        written = outcome.value
        folder = out / written.folder.relative_to(absolute(out))
        show(f"{folder}: {gait_phrase(written.figures)}{' (unchanged)' * written.unchanged}")

    with terminal.progress(verb, show_result) as progress:
        outcomes = study(inputs, out, progress=progress, **options)
    terminal.finish(outcomes)
