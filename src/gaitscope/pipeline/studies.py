"""A study: its controls and its trials are run, and then pooled by person and condition into tables and a page."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gaitscope.errors import InputError
from gaitscope.files import PathLike, write_text
from gaitscope.gait.pooling import Group, Pool, group_of, pool_trials
from gaitscope.pipeline.jobs import Outcome, Progress
from gaitscope.pipeline.listing import Trial, gather, is_study, listed
from gaitscope.pipeline.options import OptionError
from gaitscope.pipeline.runs import Run, Written
from gaitscope.report import SIGNATURE
from gaitscope.storage.names import printable
from gaitscope.storage.results import is_result, read_result
from gaitscope.storage.sheets import check_not_open, has_columns
from gaitscope.storage.study import CONTROLS, STUDY_COLUMNS, STUDY_PAGE, write_study
from gaitscope.storage.summary import SUMMARY, SUMMARY_COLUMNS

log = logging.getLogger(__name__)

ONE_CONDITION = "all"  # of a list that names none
_PERSONAL_OPTIONS = ("start", "end", "static", "height", "walker", "masks")  # which the controls do not share


def run_study(
    run: Run,
    inputs: Iterable[PathLike],
    controls: PathLike | None,
    options: Mapping[str, Any],
    progress: Progress | None,
) -> list[Outcome[Written]]:
    """The controls, the inputs, and then what pools them. The controls' outcomes come last."""
    trials, reference = gather(inputs, run.kind), listed([Path(controls)]) if controls else []
    pooled = is_study(trial.entry for trial in trials) or bool(reference and any(trial.entry for trial in trials))
    if reference and not (pooled or run.write_page):
        raise OptionError("`controls=` has no effect without a list of people or `report=True`. Give either.")
    if pooled and options.get("walker") == "all":
        raise OptionError("a study's row is one person, so `walker=` must be a number. Choose one.")
    for folder, has_study in [(run.out, pooled), *([(run.out / CONTROLS, True)] if reference else [])]:
        _check_tables(folder, has_study, run.force)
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
            own = [each for each in reference if each not in stored and (each.kind == "mocap") == (kind == "mocap")]
            side_run = replace(run, kind=kind, out=run.out / CONTROLS, write_page=None, batch=None)
            of_controls += side_run.run(own, shared if kind == run.kind else {}, announce) if own else []
        folders = _folders(of_controls) | {trial.path: trial.path for trial in stored}
        run = replace(run, controls=_pool_controls(run.out / CONTROLS, reference, folders))
    outcomes = run.run(trials, options, announce)
    if pooled:
        _pool_study(run.out, trials, _folders(outcomes), run.controls, page=bool(run.write_page))
    return outcomes + of_controls


def _folders(outcomes: Iterable[Outcome[Written]]) -> dict[Path, Path]:
    return {outcome.input: outcome.value.folder for outcome in outcomes if outcome.value}


def _check_tables(out: Path, study: bool, force: bool) -> None:
    """Refuse now, and not after hours of work, what would keep a batch's tables from being written."""
    tables: dict[str, Sequence[str]] = {SUMMARY: SUMMARY_COLUMNS, **(STUDY_COLUMNS if study else {})}
    for name in (name for name in [*tables, *[STUDY_PAGE] * study] if (out / name).is_file()):
        check_not_open(out / name)
        ours = has_columns(out / name, tables[name]) if name in tables else _is_page(out / name)
        if not (ours or force):
            raise InputError(f"{out / name}: gaitscope did not write it. Choose another folder, or use `force=True`.")


def _pool_controls(out: Path, trials: Sequence[Trial], folders: Mapping[Path, Path]) -> Group:
    """The controls as one group, whatever their conditions. `folders` has each finished trial's result."""
    pools = _pools(trials, folders, CONTROLS)
    write_study(out, pools)
    if not (group := group_of(pools)).bands:
        raise InputError(f"{out}: no control has a whole stride to compare with. Check the list of controls.")
    return group


def _pool_study(
    out: Path, trials: Sequence[Trial], folders: Mapping[Path, Path], controls: Group | None, *, page: bool
) -> None:
    pools = _pools(trials, folders)
    write_study(out, pools)
    if page:
        from gaitscope.report.study import study_page

        write_text(out / STUDY_PAGE, study_page(printable(out.name), pools, controls))
    elif (out / STUDY_PAGE).is_file() and _is_page(out / STUDY_PAGE):
        (out / STUDY_PAGE).unlink()  # it shows an earlier run's figures
    log.info("the study is in %s.", out / (STUDY_PAGE if page else "study.csv"))


def _pools(trials: Sequence[Trial], folders: Mapping[Path, Path], condition: str | None = None) -> list[Pool]:
    """In the order of the list."""
    cells: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for entry in (trial.entry for trial in trials if trial.entry):
        cells[entry.person, condition or entry.condition or ONE_CONDITION].append(entry.path)
    pools = []
    for (person, own), paths in cells.items():
        reports = [read_result(folders[path]).gait for path in paths if path in folders]
        pools.append(pool_trials(person, own, reports, len(paths) - len(reports)))
    return pools


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(1024)
