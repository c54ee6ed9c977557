"""`OUT/summary.csv`: one row an input, failures included, over every run that wrote into OUT."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from gaitscope.body_model.skeleton import SIDES
from gaitscope.errors import InputError
from gaitscope.gait import GaitReport, SideMeasures
from gaitscope.storage.names import absolute, printable
from gaitscope.storage.results import is_result, read_figures, read_origin
from gaitscope.storage.sheets import has_columns, read_sheet, write_sheet

SUMMARY = "summary.csv"
SUMMARY_COLUMNS = ("name", "status", "input")  # by which it is recognised
_LEADING = ("name", "status", "activity", "speed_m_s", "style_speed_m_s", "cadence_steps_min", "stride_length_m")
_TRAILING = ("message", "input")


class Row(NamedTuple):
    input: Path
    name: str  # of its result folder
    status: str  # "ok", "skipped" or "failed"
    message: str


def write_summary(out: Path, rows: Sequence[Row]) -> None:
    """This run's rows with their results' figures, after those of other inputs that earlier runs wrote into `out`."""
    own = {
        _source(absolute(row.input), row.name): (_figures(out / row.name) if row.status == "ok" else {})
        | {"name": printable(row.name), "status": row.status, "message": printable(row.message)}
        for row in rows
    }
    earlier = dict(_earlier_results(out, {row.name for row in rows if row.status == "ok"}))
    earlier |= _earlier_failures(out / SUMMARY)  # an input that last failed may still have an older result
    merged = {source: row for source, row in earlier.items() if source not in own} | own
    table = [row | {"input": source} for source, row in merged.items()]
    measures = dict.fromkeys(key for row in table for key in row if key not in _LEADING + _TRAILING)
    write_sheet(out / SUMMARY, [*_LEADING, *measures, *_TRAILING], table, ["input"], _own_columns())


def is_summary(path: Path) -> bool:
    """Whether a file has a summary's columns, however a spreadsheet has saved it."""
    return has_columns(path, SUMMARY_COLUMNS)


def _source(path: Path, name: str) -> str:
    """What tells a row from the others: its input and, where several people were followed in that, the walker."""
    walker = re.search(r"-walker-(\d+)$", name)
    return printable(path) + (f" (walker {walker[1]})" if walker and not path.stem.endswith(walker[0]) else "")


def _figures(folder: Path) -> dict[str, Any]:
    """The single figures of gait.json, with each side's and each uncertainty under a name of its own."""
    figures = read_figures(folder)
    figures |= figures.pop("quality", None) or {}
    for side in SIDES:
        figures |= {f"{side}_{key}": value for key, value in (figures.pop(side, None) or {}).items()}
    figures |= {f"{key}_uncertainty": value for key, value in (figures.pop("uncertainty", None) or {}).items()}
    return {
        key: value for key, value in figures.items() if key != "coefficients" and not isinstance(value, list | dict)
    }


def _own_columns() -> set[str]:
    """Every column that `_figures` can give, so that a stale figure is not kept as if a user had added it."""
    from gaitscope.tracker.result import Quality

    figures = {each.name for kind in (GaitReport, Quality) for each in fields(kind)} | {"sensor", "stature_m", "model"}
    sides = {f"{side}_{each.name}" for side in SIDES for each in fields(SideMeasures)}
    return figures | sides | {f"{name}_uncertainty" for name in (*figures, "knee_flexion_deg")}


def _earlier_results(out: Path, rewritten: set[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for folder in sorted(out.iterdir()) if out.is_dir() else ():
        if folder.name not in rewritten and is_result(folder):
            with suppress(InputError):
                source = _source(Path(read_origin(folder).input or absolute(folder)), folder.name)
                yield source, _figures(folder) | {"name": printable(folder.name), "status": "ok"}


def _earlier_failures(summary: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for row in read_sheet(summary, SUMMARY_COLUMNS):
        if row["status"] in ("failed", "skipped") and row["input"]:
            yield row["input"], {key: row.get(key) for key in ("name", "status", "message")}
