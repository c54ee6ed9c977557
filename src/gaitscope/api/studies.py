"""`track_all` and `analyze_all`: many inputs into result folders, one summary and, from a list, a study."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from gaitscope.api.analysis import analyze
from gaitscope.api.inputs import InputKind, kind_of, worth_processes
from gaitscope.api.listing import Trial, gather, is_study, listed
from gaitscope.api.pooling import check_tables, pool_controls, pool_study
from gaitscope.api.reading import CaptureOptions, MocapOptions, check_options, options_for
from gaitscope.api.walks import OptionError, chosen
from gaitscope.body_model import Motion
from gaitscope.errors import GaitscopeError, InputError, naming
from gaitscope.files import PathLike, atomic_path
from gaitscope.gait.selection import Events, Selection
from gaitscope.jobs import Outcome, Progress, Task, attempt, brief, run_tasks
from gaitscope.motion_model import MotionModel
from gaitscope.storage.fingerprints import fingerprint, source_hash
from gaitscope.storage.names import absolute, result_names
from gaitscope.storage.results import (
    FILES,
    REPORT,
    Origin,
    Result,
    check_replaceable,
    is_result,
    read_origin,
    read_result,
    write_result,
)
from gaitscope.storage.sheets import check_not_open
from gaitscope.storage.study import CONTROLS
from gaitscope.storage.summary import Row, write_summary

if TYPE_CHECKING:
    from gaitscope.api.database import Database
    from gaitscope.api.tracking import Job
    from gaitscope.gait.pooling import Group

MAX_BATCH = 1024  # more than the largest GPU holds
_OTHER_KINDS = {
    "mocap": "a mocap file, which needs no tracking. Use `gaitscope analyze`.",
    "capture": "a capture, which must be tracked. Use `gaitscope track`.",
    "result": "a result already. `identify`, `report` and `export` take it.",
    "camera": "one camera's pictures, which `gaitscope track` takes with the walker's stature in metres as `height=` "
    "or in a list's column height_m. `gaitscope identify` needs none.",
}
_PERSONAL_OPTIONS = ("start", "end", "static", "height", "walker", "masks")  # which the controls do not share


@dataclass(frozen=True)
class Written:
    """Where an input's result lies, and its gait.json. `read_result(folder)` gives the rest."""

    folder: Path
    figures: dict[str, Any] = field(repr=False)
    unchanged: bool = False  # an earlier run had finished it


@dataclass(frozen=True)
class _Halfway:
    """A capture on its way from a worker to its batch's fit, or back."""

    folder: Path
    origin: Origin
    job: "Job"


@dataclass(frozen=True)
class _Walkers:
    """What became of everyone in one capture, by the names of their result folders."""

    outcomes: dict[str, Outcome[Written]]


_Stage = Written | _Halfway | _Walkers
_Runner = Callable[[list[Task[Any]]], Iterator[Outcome[Any]]]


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
    **options: Unpack[CaptureOptions],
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
    check_options(options, CaptureOptions)
    run = _Run.begin("capture", out, db, report, force, partial(run_tasks, jobs=jobs, scheduler=scheduler), batch)
    return _study(run, captures, controls, options, progress)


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
    check_options(options, MocapOptions)
    run = _Run.begin("mocap", out, db, report, force, partial(run_tasks, jobs=jobs, scheduler=scheduler))
    return _study(run, files, controls, dict(options) | chosen(Selection(start, end, events)), progress)


def _study(
    run: "_Run",
    inputs: Iterable[PathLike],
    controls: PathLike | None,
    options: Mapping[str, Any],
    progress: Progress | None,
) -> list[Outcome[Written]]:
    """The controls, the inputs, and then what pools them. The controls' outcomes come last."""
    trials, reference = gather(inputs, run.kind), listed([Path(controls)]) if controls else []
    pooled = is_study(trial.entry for trial in trials) or bool(reference and any(trial.entry for trial in trials))
    if reference and not (pooled or run.report):
        raise OptionError("`controls=` has no effect without a list of people or `report=True`. Give either.")
    if pooled and options.get("walker") == "all":
        raise OptionError("a study's row is one person, so `walker=` must be a number. Choose one.")
    for folder, has_study in [(run.out, pooled), *([(run.out / CONTROLS, True)] if reference else [])]:
        check_tables(folder, has_study, run.force)
    stored = [trial for trial in reference if is_result(trial.path)]
    total = len(trials) + len(reference) - len(stored)

    announced: set[Path] = set()

    def announce(outcome: Outcome[Written]) -> None:
        nonlocal total
        total += outcome.input in announced  # a further walker of one capture
        announced.add(outcome.input)
        if progress:
            progress(outcome, total)

    of_controls = []
    if reference:
        shared = {name: value for name, value in options.items() if name not in _PERSONAL_OPTIONS}
        for kind in ("mocap", "capture"):  # a tracked study may have controls from markers
            own = [each for each in reference if each not in stored and (_kind(each) == "mocap") == (kind == "mocap")]
            side_run = replace(run, kind=kind, out=run.out / CONTROLS, report=False, batch=None)
            of_controls += side_run.run(own, shared if kind == run.kind else {}, announce) if own else []
        folders = _folders(of_controls) | {trial.path: trial.path for trial in stored}
        run = replace(run, controls=pool_controls(run.out / CONTROLS, reference, folders))
    outcomes = run.run(trials, options, announce)
    if pooled:
        pool_study(run.out, trials, _folders(outcomes), run.controls, page=run.report)
    return outcomes + of_controls


def _kind(trial: Trial) -> InputKind | None:
    return attempt(trial.path, kind_of).value


def _folders(outcomes: Iterable[Outcome[Written]]) -> dict[Path, Path]:
    return {outcome.input: outcome.value.folder for outcome in outcomes if outcome.value}


@dataclass(frozen=True)
class _Run:
    """What every input of one run shares. It travels to the workers."""

    kind: InputKind
    out: Path
    db: "Database | None"
    model: MotionModel
    report: bool
    force: bool
    run_tasks: Callable[..., Iterator[Outcome[Any]]]
    batch: int | None
    controls: "Group | None" = None

    @classmethod
    def begin(
        cls,
        kind: InputKind,
        out: PathLike,
        db: "Database | PathLike | None",
        report: bool,
        force: bool,
        runner: Callable[..., Iterator[Outcome[Any]]],
        batch: int | None = None,
    ) -> Self:
        out = Path(out)
        nearest = next(folder for folder in (absolute(out), *absolute(out).parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):  # found now, and not after hours of tracking
            raise InputError(f"{out}: not a folder that can be written to. Name another for the results.")
        if db is None:
            return cls(kind, absolute(out), None, MotionModel.packaged(), report, force, runner, batch)
        from gaitscope.api.database import Database

        db = db if isinstance(db, Database) else Database.open(db)
        return cls(kind, absolute(out), db, db.model, report, force, runner, batch)

    def run(
        self, trials: list[Trial], options: Mapping[str, Any], announce: Callable[[Outcome[Written]], None]
    ) -> list[Outcome[Written]]:
        paths = [trial.path for trial in trials]
        given = {trial.path: {**options, **trial.options(_kind(trial))} for trial in trials}
        # Only recordings take part in naming, so that a skeleton file beside one does not lengthen its name.
        recordings = [path for path in paths if attempt(path, partial(self._check_kind, given[path])).status == "ok"]
        names = {path: path.name for path in paths} | dict(zip(recordings, result_names(recordings), strict=True))
        tasks: list[Task[_Stage]] = []
        for path in paths:
            own = options_for(path, given[path], len(recordings) > 1)
            tasks.append((path, partial(self._begin, self.out / names[path], own)))
        processes = worth_processes(paths)
        if self.kind == "capture" and (processes or self.batch):
            # The longest first: no worker is left alone with one, and those of a batch are alike.
            tasks.sort(
                key=lambda task: -sum(file.stat().st_size for file in (task[0], *task[0].rglob("*")) if file.is_file())
            )
        run: _Runner = partial(self.run_tasks, processes=processes, ordered=False)
        # Any table may lie in a folder of trials, and few are Nexus's.
        doubtful = {trial.path for trial in trials if trial.found and trial.path.suffix.lower() == ".csv"}
        outcomes: dict[Path, dict[str, Outcome[Written]]] = {path: {} for path in paths}
        try:
            for whole in self._in_batches(tasks, self.batch, run) if self.batch else run(tasks):
                path = whole.input
                for name, outcome in (
                    whole.value.outcomes if isinstance(whole.value, _Walkers) else {names[path]: whole}
                ).items():
                    if outcome.value is not None and not is_result(outcome.value.folder):
                        cause = "only the worker can see it. Put OUT on a disk that all share."
                        outcome = Outcome(path, "failed", message=f"{outcome.value.folder}: {cause}")
                    elif outcome.status == "failed" and path in doubtful:
                        outcome = replace(outcome, status="skipped")
                    outcomes[path][name] = replace(outcome, input=path)
                    announce(outcomes[path][name])
        finally:  # an interrupted run still lists what it finished
            finished = [pair for own in outcomes.values() for pair in own.items()]
            write_summary(self.out, [Row(each.input, name, each.status, each.message) for name, each in finished])
        return [outcome for _, outcome in finished]

    def _check_kind(self, options: Mapping[str, Any], path: Path) -> None:
        kind = kind_of(path)
        if kind != self.kind and not (kind == "camera" and self.kind == "capture" and options.get("height")):
            raise InputError(f"{path}: {_OTHER_KINDS[kind]}")

    def _in_batches(self, tasks: list[Task[_Stage]], lanes: int, run: _Runner) -> Iterator[Outcome[Any]]:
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
                fit_together([each.job.tracking for each in begun.values()], lanes)
            except (RuntimeError, MemoryError) as error:  # JAX reports a full device as the former
                message = f"its batch failed ({brief(error)}). Make the batch smaller, or do without one."
                yield from (Outcome(path, "failed", message=naming(path, message)) for path in begun)
            else:
                yield from run([(path, partial(self._end, each)) for path, each in begun.items()])

    def _begin(self, folder: Path, options: dict[str, Any], path: Path) -> _Stage:
        """One input, to its result or, in a batch, up to its fit."""
        self._check_kind(options, path)
        if options.get("walker") == "all":
            return self._everyone(folder, options, path)
        origin = self._origin(options, path)
        if kept := self._kept(folder, origin):
            return kept
        if self.kind == "mocap":
            from gaitscope.mocap import read_motion

            selection = Selection(**{name: options[name] for name in options.keys() & Selection.__annotations__})
            motion = read_motion(
                path, **{name: options[name] for name in options.keys() & MocapOptions.__annotations__}
            )
            return self._write(folder, origin, selection.apply(motion))
        from gaitscope.api.tracking import begin_tracking

        with _pictured(folder):
            halfway = _Halfway(folder, origin, begin_tracking(path, model=self.model, **options)[0])
        return halfway if self.batch else self._end(halfway, path)

    def _everyone(self, folder: Path, options: dict[str, Any], path: Path) -> _Walkers:
        """Each walker in a capture, nearest first. One whose fit fails stops no other."""
        from gaitscope.api.tracking import begin_tracking

        def follow(number: int, own: Path, job: "Job", path: Path) -> Written:
            origin = self._origin(options | {"walker": number}, path)
            return self._kept(own, origin) or self._end(_Halfway(own, origin, job), path)

        with _pictured(folder):
            jobs, outcomes = begin_tracking(path, model=self.model, **options), {}
        for number, job in enumerate(jobs, 1):
            own = folder.with_name(f"{folder.name}-walker-{number}")
            outcome = attempt(path, partial(follow, number, own, job))
            outcomes[own.name] = replace(outcome, message=outcome.message and f"{outcome.message} (walker {number})")
        return _Walkers(outcomes)

    def _origin(self, options: dict[str, Any], path: Path) -> Origin:
        source = source_hash(path, self.kind, options.get("walker", 1))
        # Reading a mocap file again costs less than knowing every file that it depends on.
        stamp = fingerprint(path, source, options, self.model.id) if self.kind == "capture" else None
        return Origin(str(absolute(path)), source, stamp)

    def _kept(self, folder: Path, origin: Origin) -> Written | None:
        """The result that an earlier run finished. Without one, it is made sure that a new one can be written."""
        check_replaceable(folder, origin, self.force)
        if not self.force and (result := _finished(folder, origin)):
            return self._written(result, unchanged=True)
        for table in folder.glob("*.csv"):
            check_not_open(table)
        return None

    def _end(self, halfway: _Halfway, path: Path) -> Written:
        with _pictured(halfway.folder):
            motion = halfway.job.motion()
        return self._write(halfway.folder, halfway.origin, motion)

    def _write(self, folder: Path, origin: Origin, motion: Motion) -> Written:
        gait = analyze(motion, model=self.model)
        return self._written(write_result(folder, motion, gait, origin=origin, force=self.force), unchanged=False)

    def _written(self, result: Result, unchanged: bool) -> Written:
        # An unchanged result keeps its page, from which someone may have had the video removed.
        if self.report and not (unchanged and (result.folder / REPORT).exists()):
            from gaitscope.api.reporting import write_result_page

            write_result_page(result, self.db, self.controls)
        return Written(result.folder, result.figures, unchanged)


@contextmanager
def _pictured(folder: Path) -> Iterator[None]:
    """Save the picture of a failure beside where its result would have been. An earlier one is removed."""
    picture = folder.with_name(f"{folder.name}-failed.jpg")
    picture.unlink(missing_ok=True)
    try:
        yield
    except GaitscopeError as error:
        if error.picture:
            with atomic_path(picture) as scratch:
                scratch.write_bytes(error.picture)
            error.args = (f"{error} {picture} shows what was seen.",)
        raise


def _finished(folder: Path, origin: Origin) -> Result | None:
    """The result that an earlier run made from the same files and options, if it is still whole."""
    if origin.fingerprint is not None and all((folder / name).is_file() for name in FILES):
        with suppress(InputError):
            if read_origin(folder) == origin:
                return read_result(folder)
    return None
