"""`track_all` and `analyze_all`: many inputs into result folders and one summary."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from gaitscope.api.analysis import analyze
from gaitscope.api.batch import Outcome, Progress, Task, attempt, brief, distinct, naming, run_tasks, worth_processes
from gaitscope.api.inputs import InputKind, kind_of
from gaitscope.api.reading import CaptureOptions, MocapOptions, check_options, fingerprint, options_for, source_hash
from gaitscope.body_model import Motion
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.motion_model import MotionModel
from gaitscope.storage.names import absolute, result_names
from gaitscope.storage.results import (
    FILES,
    Origin,
    Result,
    check_replaceable,
    is_result,
    read_origin,
    read_result,
    write_result,
)
from gaitscope.storage.summary import SUMMARY, Row, is_summary, write_summary

if TYPE_CHECKING:
    from gaitscope.api.database import Database
    from gaitscope.tracker.tracking import Tracking

MOST_IN_A_BATCH = 1024  # more than the largest GPU holds
_OTHER_KINDS = {
    "mocap": "a mocap file, which needs no tracking. Use `gaitscope analyze`.",
    "capture": "a capture, which must be tracked. Use `gaitscope track`.",
    "result": "a result already. `identify`, `report` and `export` take it.",
    "camera": "one camera's pictures. 3D needs the folder of a capture: two cameras or a depth stream, and their rig. "
    "`gaitscope identify` takes a single camera.",
}


@dataclass(frozen=True)
class Written:
    """Where an input's result lies, and its gait.json. `read_result(folder)` gives the rest."""

    folder: Path
    figures: dict[str, Any]
    unchanged: bool = False  # an earlier run had finished it


@dataclass(frozen=True)
class _Halfway:
    """A capture on its way from a worker to its batch's fit, or back."""

    folder: Path
    origin: Origin
    tracking: "Tracking"


_Stage = Written | _Halfway
_Run = Callable[[list[Task[Any]]], Iterator[Outcome[Any]]]


def track_all(
    captures: Iterable[PathLike],
    out: PathLike,
    *,
    db: "Database | PathLike | None" = None,
    report: bool = False,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    batch: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[CaptureOptions],
) -> list[Outcome[Written]]:
    """Track each capture into `out/<its name>`, and write `out/summary.csv`. A bad capture stops no other.

    A finished capture whose files and options are unchanged is not tracked again, unless `force` is set.
    `db` extends the motion model with a lab's cycles. `scheduler` is the address of a Dask cluster.
    `batch` fits that many captures at once on JAX's device, which is for a GPU.
    """
    if batch is not None and not 1 <= batch <= MOST_IN_A_BATCH:
        raise InputError(f"A batch of {batch} captures is not between 1 and {MOST_IN_A_BATCH}. Check --batch.")
    check_options(options, CaptureOptions)
    return _Study.begin("capture", out, db, report, force).run(captures, options, jobs, scheduler, progress, batch)


def analyze_all(
    files: Iterable[PathLike],
    out: PathLike,
    *,
    db: "Database | PathLike | None" = None,
    report: bool = False,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[MocapOptions],
) -> list[Outcome[Written]]:
    """The same result folders and summary as `track_all`, from mocap files."""
    check_options(options, MocapOptions)
    return _Study.begin("mocap", out, db, report, force).run(files, options, jobs, scheduler, progress)


@dataclass(frozen=True)
class _Study:
    """What every input of one run shares. It travels to the workers."""

    kind: InputKind
    out: Path
    db: "Database | None"
    model: MotionModel
    report: bool
    force: bool

    @classmethod
    def begin(cls, kind: InputKind, out: PathLike, db: "Database | PathLike | None", report: bool, force: bool) -> Self:
        out = Path(out)
        nearest = next(folder for folder in (absolute(out), *absolute(out).parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):  # found now, and not after hours of tracking
            raise InputError(f"{out}: not a folder that can be written to. Name another for the results.")
        if (out / SUMMARY).is_file() and not force and not is_summary(out / SUMMARY):
            raise InputError(f"{out / SUMMARY}: gaitscope did not write it. Choose another folder, or use --force.")
        if db is None:
            return cls(kind, absolute(out), None, MotionModel.packaged(), report, force)
        from gaitscope.api.database import Database

        db = db if isinstance(db, Database) else Database.open(db)
        return cls(kind, absolute(out), db, db.model, report, force)

    def run(
        self,
        inputs: Iterable[PathLike],
        options: Mapping[str, Any],
        jobs: int | None,
        scheduler: str | None,
        progress: Progress | None,
        batch: int | None = None,
    ) -> list[Outcome[Written]]:
        paths = distinct(inputs)
        # Only recordings take part in naming, so that a skeleton file beside one does not lengthen its name.
        recordings = [path for path in paths if attempt(path, self._check_kind).status == "ok"]
        names = {path: path.name for path in paths} | dict(zip(recordings, result_names(recordings), strict=True))
        tasks: list[Task[_Stage]] = []
        for path in paths:
            own = options_for(path, options, len(recordings) > 1)
            tasks.append((path, partial(self._begin, self.out / names[path], own, bool(batch))))
        processes = worth_processes(paths)
        if self.kind == "capture" and (processes or batch):
            # The longest first: no worker is left alone with one, and those of a batch are alike.
            tasks.sort(key=lambda task: -sum(file.stat().st_size for file in task[0].rglob("*") if file.is_file()))
        run: _Run = partial(run_tasks, jobs=jobs, scheduler=scheduler, processes=processes, ordered=False)
        outcomes: dict[Path, Outcome[Written]] = {}
        try:
            for outcome in self._in_batches(tasks, batch, run) if batch else run(tasks):
                if outcome.value is not None and not is_result(outcome.value.folder):
                    message = f"{outcome.value.folder}: only the worker can see it. Put OUT on a disk that all share."
                    outcome = Outcome(outcome.input, "failed", message=message)
                outcomes[outcome.input] = outcome
                if progress:
                    progress(outcome, len(paths))
        finally:  # an interrupted run still lists what it finished
            finished = [outcomes[path] for path in paths if path in outcomes]
            write_summary(
                self.out, [Row(each.input, names[each.input], each.status, each.message) for each in finished]
            )
        return finished

    def _check_kind(self, path: Path) -> None:
        if (kind := kind_of(path)) != self.kind:
            raise InputError(f"{path}: {_OTHER_KINDS[kind]}")

    def _in_batches(self, tasks: list[Task[_Stage]], lanes: int, run: _Run) -> Iterator[Outcome[Written]]:
        """The workers do all but the fit, so that this process alone holds the GPU."""
        from gaitscope.tracker.tracking import fit_together

        for start in range(0, len(tasks), lanes):
            begun: dict[Path, _Halfway] = {}
            for outcome in run(tasks[start : start + lanes]):
                if isinstance(outcome.value, _Halfway):
                    begun[outcome.input] = outcome.value
                else:
                    yield outcome
            try:
                fit_together([each.tracking for each in begun.values()], lanes)
            except (RuntimeError, MemoryError) as error:  # JAX reports a full device as the former
                message = f"its batch failed ({brief(error)}). Lower --batch, or leave it out."
                yield from (Outcome(path, "failed", message=naming(path, message)) for path in begun)
            else:
                yield from run([(path, partial(self._end, each)) for path, each in begun.items()])

    def _begin(self, folder: Path, options: dict[str, Any], batched: bool, path: Path) -> _Stage:
        """One input, to its result or, if it is `batched`, up to its fit."""
        self._check_kind(path)
        source = source_hash(path, self.kind, options.get("walker", 1))
        # Reading a mocap file again costs less than knowing every file that it depends on.
        stamp = fingerprint(path, source, options, self.model.id) if self.kind == "capture" else None
        origin = Origin(str(absolute(path)), source, stamp)
        check_replaceable(folder, origin, self.force)
        if not self.force and (result := _finished(folder, origin)):
            return self._written(result, unchanged=True)
        if self.kind == "mocap":
            from gaitscope.mocap import read_motion

            return self._write(folder, origin, read_motion(path, **options))
        from gaitscope.api.tracking import begin_tracking, track

        if batched:
            return _Halfway(folder, origin, begin_tracking(path, model=self.model, **options))
        return self._write(folder, origin, track(path, model=self.model, **options))

    def _end(self, fitted: _Halfway, path: Path) -> Written:
        from gaitscope.api.tracking import end_tracking

        return self._write(fitted.folder, fitted.origin, end_tracking(path, fitted.tracking))

    def _write(self, folder: Path, origin: Origin, motion: Motion) -> Written:
        gait = analyze(motion, model=self.model)
        return self._written(write_result(folder, motion, gait, origin=origin, force=self.force), unchanged=False)

    def _written(self, result: Result, unchanged: bool) -> Written:
        if self.report:
            from gaitscope.api.reporting import write_report

            write_report(result.folder, db=self.db)
        return Written(result.folder, result.figures, unchanged)


def _finished(folder: Path, origin: Origin) -> Result | None:
    """The result that an earlier run made from the same files and options, if it is still whole."""
    if origin.fingerprint is not None and all((folder / name).is_file() for name in FILES):
        with suppress(InputError):
            if read_origin(folder) == origin:
                return read_result(folder)
    return None
