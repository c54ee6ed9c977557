"""`track_all` and `analyze_all`: many inputs into result folders, one summary and, from a list, a study."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Unpack

from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.gait.selection import Events, Selection
from gaitscope.motion_model import MotionModel
from gaitscope.pipeline.inputs import InputKind
from gaitscope.pipeline.jobs import Outcome, Progress, run_tasks
from gaitscope.pipeline.options import MocapOptions, TrackOptions, chosen, spelled_out
from gaitscope.pipeline.runs import Run, Written, results_folder
from gaitscope.pipeline.studies import run_study

if TYPE_CHECKING:
    from gaitscope.api.database import Database

MAX_BATCH = 1024  # more than the largest GPU holds


@spelled_out
def track_all(
    captures: Iterable[PathLike],
    out: PathLike,
    *,
    db: "Database | PathLike | None" = None,
    report: bool = False,
    controls: PathLike | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    batch: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[TrackOptions],
) -> list[Outcome[Written]]:
    """Track each capture into `out/<its name>`, and write `out/summary.csv`. A bad capture stops no other.

    A finished capture whose files and options are unchanged is not tracked again, unless `force` is set.
    `db` extends the motion model with a lab's cycles. `scheduler` is the address of a Dask cluster.
    `walker="all"` writes `<name>-walker-1`, `<name>-walker-2` and so on, nearest first, with an outcome for each.
    A folder of captures or a list stands for its captures, and `controls` is as in `analyze_all`.
    `batch` fits that many captures at once on JAX's device, which is for a GPU.
    """
    if batch is not None and not 1 <= batch <= MAX_BATCH:
        raise InputError(f"A batch of {batch} captures is not between 1 and {MAX_BATCH}. Choose another size.")
    run = _run("capture", out, db, report, force, jobs, scheduler, batch)
    return run_study(run, captures, controls, options, progress)


@spelled_out
def analyze_all(
    files: Iterable[PathLike],
    out: PathLike,
    *,
    db: "Database | PathLike | None" = None,
    report: bool = False,
    controls: PathLike | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    start: float | None = None,
    end: float | None = None,
    events: Events = "auto",
    **options: Unpack[MocapOptions],
) -> list[Outcome[Written]]:
    """The same result folders and summary as `track_all`, from mocap files, folders of them or lists.

    A list with a `condition` column is a study: `out` then also holds study.csv, curves.csv and, with `report`,
    study.html. `controls` is a list of the laboratory's own controls, against whom the pages are drawn.
    `start`, `end` and `events` are those of `analyze`.
    """
    run = _run("mocap", out, db, report, force, jobs, scheduler)
    return run_study(run, files, controls, dict(options) | chosen(Selection(start, end, events)), progress)


def _run(
    kind: InputKind,
    out: PathLike,
    db: "Database | PathLike | None",
    report: bool,
    force: bool,
    jobs: int | None,
    scheduler: str | None,
    batch: int | None = None,
) -> Run:
    folder, model, write_page = results_folder(out), MotionModel.packaged(), None
    if db is not None or report:
        from gaitscope.api.reporting import opened, write_result_page

        db = None if db is None else opened(db)
        model = model if db is None else db.model
        write_page = partial(write_result_page, db) if report else None
    return Run(kind, folder, model, write_page, force, partial(run_tasks, jobs=jobs, scheduler=scheduler), batch)
