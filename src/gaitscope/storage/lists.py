"""`LIST.csv`: recordings and who walks in them, as spreadsheets and people really save it."""

import csv
import io
import logging
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from gaitscope.errors import InputError
from gaitscope.files import PathLike, read_text
from gaitscope.storage.names import normalized, person_name

MAX_LIST_MB = 50  # half a million rows
SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 50
_OPTIONAL_COLUMNS = ("speed_m_s", "activity", "view", "fps", "session", "condition", "height_m")
_BLANKS = frozenset({"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"})
_ACTIVITIES = {"walk": "walk", "walking": "walk", "run": "run", "running": "run", "mixed": "mixed"}
# column: (min, max). Wide enough for any real value, narrow enough to catch another unit.
_RANGES = {"speed_m_s": (0.0, 13.0), "fps": (1.0, 2000.0), "height_m": (0.5, 2.6)}
_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One row of a list."""

    path: Path
    person: str
    speed_m_s: float | None = None
    activity: str | None = None
    view: str | None = None
    fps: float | None = None
    session: str | None = None
    columns: dict[str, str] = field(default_factory=dict, compare=False)  # every cell, by `column_name`
    condition: str | None = None  # of a study: a visit, a speed, a treatment
    height_m: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))


def read_list(path: PathLike) -> list[Entry]:
    """A list's rows. Paths are relative to the list; a row that cannot be understood refuses the whole list."""
    path = Path(path)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: a workbook is not a list. Save its sheet as CSV.")
    try:
        header, rows = _table(path, read_text(path, MAX_LIST_MB))
        _warn_of_near_misses(path, header)
        entries = []
        spellings: dict[str, str] = {}
        conditions: dict[str, str] = {}
        for line, cells in rows:
            if not any(cells) or [column_name(cell) for cell in cells] == header or _is_comment(path, cells[0]):
                continue
            try:
                entry = _entry(path.parent, header, cells)
                if (first := spellings.setdefault(entry.person.casefold(), entry.person)) != entry.person:
                    raise InputError(f"'{entry.person}' and '{first}' differ only in case. Use one spelling a person.")
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from error
            if entry.condition:
                entry = replace(entry, condition=conditions.setdefault(entry.condition.casefold(), entry.condition))
            entries.append(entry)
    except csv.Error as error:
        raise InputError(f"{path}: not a readable CSV file ({error}). Check its quotation marks.") from error
    if not entries:
        raise InputError(f"{path}: lists no recordings. Add a row for each, below the header.")
    return entries


def column_name(heading: str) -> str:
    """A heading in its one spelling: `Speed (m/s)` is `speed_m_s`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def is_list(path: Path) -> bool:
    """Whether a file starts as a list does. Only its start is read: the other CSV files are large recordings."""
    with path.open("rb") as file:
        lines = file.read(4096).replace(b"\0", b"").lower().splitlines()
    return any({b"path", b"person"} <= set(re.split(rb"\W+", line)) for line in lines)


def _table(path: Path, text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, and the numbered rows below it, under whichever separator yields `path` and `person`."""
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        with suppress(csv.Error):  # quotation marks pair up otherwise under the wrong separator
            for _, cells in islice(rows, _MAX_TITLE_ROWS):
                header = [column_name(cell) for cell in cells]
                if {"path", "person"} <= set(header):
                    if twice := [name for name in header if name and header.count(name) > 1]:
                        raise InputError(f"{path}: two columns are called '{twice[0]}'. Remove or rename one.")
                    return header, rows
    raise InputError(f"{path}: has no header with the columns 'path' and 'person'. Start the list with: path,person")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    # The added empty line is the last row, unless an open quotation mark has swallowed it with the rows before it.
    lines = io.StringIO(text.rstrip("\x1a") + "\n\n\n", newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, cells = 1, list[str]()
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        start, line = line, reader.line_num + 1
    if cells:
        raise csv.Error(f"a quotation mark in line {start} is never closed")


def _warn_of_near_misses(path: Path, header: list[str]) -> None:
    """A misspelt `session` would silently let `evaluate` split one."""
    for column in _OPTIONAL_COLUMNS:
        alike = [name for name in header if name.startswith(column[0])]  # `weight_kg` is no `height_m`
        for near in [] if column in header else get_close_matches(column, alike, n=1, cutoff=0.7):
            log.warning("%s: the column '%s' is not used. If it is meant as '%s', rename it.", path, near, column)


def _is_comment(path: Path, first_cell: str) -> bool:
    return first_cell.startswith("# ") and not os.path.exists(path.parent / first_cell)  # noqa: PTH110


def _entry(folder: Path, header: list[str], cells: list[str]) -> Entry:
    named = max(index for index, name in enumerate(header) if name) + 1
    if any(cells[named:]):
        raise InputError("has more cells than the header. Put quotation marks around a cell that holds the separator.")
    columns = {name: cell for name, cell in zip(header, cells + [""] * len(header), strict=False) if name}
    for name in ("path", "person"):
        if not columns[name]:
            raise InputError(f"'{name}' is empty. Fill it in, or remove the row.")
        if "\n" in columns[name] or "\0" in columns[name]:
            raise InputError(f"'{name}' is not one line of text. Check the quotation marks.")
    given = {name: cell for name, cell in columns.items() if cell.casefold() not in _BLANKS}
    activity = given.get("activity", "").casefold()
    if activity and activity not in _ACTIVITIES:
        raise InputError(f"the activity '{given['activity']}' is unknown. Use walk, run or mixed.")
    return Entry(
        path=_locate(folder, columns["path"]),
        person=person_name(columns["person"]),
        speed_m_s=_number("speed_m_s", given.get("speed_m_s")),
        activity=_ACTIVITIES.get(activity),
        view=given.get("view"),
        fps=_number("fps", given.get("fps")),
        session=given.get("session"),
        columns=columns,
        condition=normalized(columns.get("condition", "")) or None,  # "none" is a condition like any other
        height_m=_number("height_m", given.get("height_m")),
    )


def _number(column: str, text: str | None) -> float | None:
    if text is None:
        return None
    low, high = _RANGES[column]
    if _NUMBER.fullmatch(text) and low <= (value := float(text.replace(",", "."))) <= high:
        return value
    raise InputError(f"{column} is '{text}'. Give a plain number from {low:g} to {high:g}, or leave it empty.")


def _locate(folder: Path, written: str) -> Path:
    """The path as written or, if only that exists, with Windows' separators or macOS's accents translated."""
    portable = written.replace("\\", "/")
    spellings = (written, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD")))
    candidates = [folder / os.path.expanduser(spelling) for spelling in spellings]  # noqa: PTH111
    return next((path for path in candidates if os.path.exists(path)), candidates[0])  # noqa: PTH110
