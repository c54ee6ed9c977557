"""A run of `track` or `analyze`: each input into its result folder, and all into one summary."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitscope.body_model import Motion
from gaitscope.errors import GaitscopeError, InputError, naming
from gaitscope.files import PathLike, atomic_path
from gaitscope.gait.selection import Selection
from gaitscope.motion_model import MotionModel
from gaitscope.pipeline.analysis import analysis_of
from gaitscope.pipeline.inputs import InputKind, kind_of, worth_processes
from gaitscope.pipeline.jobs import Outcome, Task, attempt, brief
from gaitscope.pipeline.listing import Trial
from gaitscope.pipeline.options import MocapOptions, options_for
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
from gaitscope.storage.summary import Row, write_summary

if TYPE_CHECKING:
    from gaitscope.gait.pooling import Group
    from gaitscope.pipeline.tracking import PendingFit

_OTHER_KINDS = {
    "mocap": "a mocap file, which needs no tracking. Use `gaitscope analyze`, or `analyze_all` in Python.",
    "capture": "a capture, which must be tracked. Use `gaitscope track`, or `track_all` in Python.",
    "result": "a result already. `identify`, `report` and `export` take it.",
    "camera": "one camera's video, which shows no scale. Give `track` the walker's stature in metres, with `height=` "
    "or in a list's column height_m.",
}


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
    pending: "PendingFit"


@dataclass(frozen=True)
class _Walkers:
    """What became of everyone in one capture, by the names of their result folders."""

    outcomes: dict[str, Outcome[Written]]


_Stage = Written | _Halfway | _Walkers
_Runner = Callable[[list[Task[Any]]], Iterator[Outcome[Any]]]


def results_folder(out: PathLike) -> Path:
    """Its absolute path. One that cannot be written is refused now, and not after hours of tracking."""
    folder = absolute(Path(out))
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{out}: not a folder that can be written to. Name another for the results.")
    return folder


@dataclass(frozen=True)
class Run:
    """What every input of one run shares. It travels to the workers."""

    kind: InputKind
    out: Path
    model: MotionModel
    write_page: "Callable[[Result, Group | None], None] | None"  # of a result, against the controls
    force: bool
    run_tasks: Callable[..., Iterator[Outcome[Any]]]
    batch: int | None
    controls: "Group | None" = None

    def run(
        self, trials: list[Trial], options: Mapping[str, Any], announce: Callable[[Outcome[Written]], None]
    ) -> list[Outcome[Written]]:
        paths = [trial.path for trial in trials]
        given = {trial.path: {**options, **trial.options()} for trial in trials}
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
                fit_together([each.pending.tracking for each in begun.values()], lanes)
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
        from gaitscope.pipeline.tracking import begin_tracking

        with _pictured(folder):
            halfway = _Halfway(folder, origin, begin_tracking(path, model=self.model, **options)[0])
        return halfway if self.batch else self._end(halfway, path)

    def _everyone(self, folder: Path, options: dict[str, Any], path: Path) -> _Walkers:
        """Each walker in a capture, nearest first. One whose fit fails stops no other."""
        from gaitscope.pipeline.tracking import begin_tracking

        def follow(number: int, own: Path, pending: "PendingFit", path: Path) -> Written:
            origin = self._origin(options | {"walker": number}, path)
            return self._kept(own, origin) or self._end(_Halfway(own, origin, pending), path)

        with _pictured(folder):
            walkers, outcomes = begin_tracking(path, model=self.model, **options), {}
        for number, pending in enumerate(walkers, 1):
            own = folder.with_name(f"{folder.name}-walker-{number}")
            outcome = attempt(path, partial(follow, number, own, pending))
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
            motion = halfway.pending.motion()
        return self._write(halfway.folder, halfway.origin, motion)

    def _write(self, folder: Path, origin: Origin, motion: Motion) -> Written:
        gait = analysis_of(motion, model=self.model)
        return self._written(write_result(folder, motion, gait, origin=origin, force=self.force), unchanged=False)

    def _written(self, result: Result, unchanged: bool) -> Written:
        # An unchanged result keeps its page, from which someone may have had the video removed.
        if self.write_page and not (unchanged and (result.folder / REPORT).exists()):
            self.write_page(result, self.controls)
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
