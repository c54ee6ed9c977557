"""A study's trials, pooled by person and condition into its tables and its page."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from gaitscope.api.listing import Trial
from gaitscope.errors import InputError
from gaitscope.gait.pooling import Group, Pool, group_of, pool_trials
from gaitscope.report import SIGNATURE
from gaitscope.storage.names import printable
from gaitscope.storage.results import read_result
from gaitscope.storage.sheets import check_not_open, has_columns
from gaitscope.storage.study import CONTROLS, STUDY_COLUMNS, STUDY_PAGE, write_study
from gaitscope.storage.summary import SUMMARY, SUMMARY_COLUMNS

log = logging.getLogger(__name__)

ONE_CONDITION = "all"  # of a list that names none


def check_tables(out: Path, study: bool, force: bool) -> None:
    """Refuse now, and not after hours of work, what would keep a batch's tables from being written."""
    tables: dict[str, Sequence[str]] = {SUMMARY: SUMMARY_COLUMNS, **(STUDY_COLUMNS if study else {})}
    for name in (name for name in [*tables, *[STUDY_PAGE] * study] if (out / name).is_file()):
        check_not_open(out / name)
        ours = has_columns(out / name, tables[name]) if name in tables else _is_page(out / name)
        if not (ours or force):
            raise InputError(f"{out / name}: gaitscope did not write it. Choose another folder, or use `force=True`.")


def pool_controls(out: Path, trials: Sequence[Trial], folders: Mapping[Path, Path]) -> Group:
    """The controls as one group, whatever their conditions. `folders` has each finished trial's result."""
    pools = _pools(trials, folders, CONTROLS)
    write_study(out, pools)
    if not (group := group_of(pools)).bands:
        raise InputError(f"{out}: no control has a whole stride to compare with. Check the list of controls.")
    return group


def pool_study(
    out: Path, trials: Sequence[Trial], folders: Mapping[Path, Path], controls: Group | None, *, page: bool
) -> None:
    pools = _pools(trials, folders)
    write_study(out, pools)
    if page:
        from gaitscope.api.reporting import write_page
        from gaitscope.report.study import study_page

        write_page(out / STUDY_PAGE, study_page(printable(out.name), pools, controls))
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
