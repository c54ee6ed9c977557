"""Tables that people open in a spreadsheet, add columns to and save, and that the next run writes again."""

import csv
import io
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gaitscope.errors import InputError
from gaitscope.files import atomic_path, read_text
from gaitscope.storage.lists import MAX_LIST_MB, SEPARATORS
from gaitscope.storage.tables import as_text

_MAX_HEADER_BYTES = 32_000


def has_columns(path: Path, columns: Collection[str]) -> bool:
    """Whether a file's first line names these columns, in any order and under any separator."""
    with path.open("rb") as file:
        line = file.readline(_MAX_HEADER_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    return _separator(line, columns) is not None


def read_sheet(path: Path, columns: Collection[str]) -> list[dict[str, str]]:
    """The rows of a table with these columns, cell by cell as written; none if there is no such table.

    A column whose heading is empty or repeated is named by its place.
    """
    if not path.is_file() or not has_columns(path, columns):
        return []
    text = read_text(path, MAX_LIST_MB)
    try:
        header, *rows = csv.reader(io.StringIO(text, newline=None), delimiter=_separator(text, columns) or ",")
    except csv.Error as error:
        raise InputError(f"{path}: not a readable table ({error}). Mend it, or move it away.") from error
    names: list[str] = []
    for place in range(max(map(len, [header, *rows]))):
        name = "".join(header[place : place + 1]).strip()
        if name and name not in names:
            names.append(name)
        else:
            names.append(f"{name or 'column'} {place + 1}" if any(any(row[place : place + 1]) for row in rows) else "")
    return [{name: cell for name, cell in zip(names, [*row, *[""] * len(names)], strict=False) if name} for row in rows]


def write_sheet(
    path: Path, header: Sequence[str], rows: Sequence[Mapping[str, Any]], key: Sequence[str], ours: Collection[str] = ()
) -> None:
    """Write the table, and keep the columns that someone added to it, each cell beside its row's `key`.

    An added cell whose row is gone keeps a row of its own. `ours` are columns that an earlier run may have written.
    """
    earlier = read_sheet(path, key)
    added = [name for name in (earlier[0] if earlier else ()) if name not in header and name not in ours]
    cells = [{name: as_text(row.get(name)) for name in header} for row in rows]
    unclaimed = {_identity(row, key): row for row in cells}
    for old in (old for old in earlier if any(old[name] for name in added)):
        if (row := unclaimed.pop(_identity(old, key), None)) is None:
            cells.append(row := {name: old[name] for name in key})
        row |= {name: old[name] for name in added}
    text = io.StringIO()
    writer = csv.DictWriter(text, [*header, *added], lineterminator="\n")
    writer.writeheader()
    writer.writerows(cells)
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.getvalue().encode())


def check_not_open(path: Path) -> None:
    """Windows lets nothing write a table while Excel has it open, nor rename its folder."""
    try:
        with suppress(FileNotFoundError), path.open("r+b"):
            pass
    except PermissionError as error:
        raise InputError(
            f"{path}: is open in another program, such as Excel, or is read-only. Close it, and run again."
        ) from error


def _separator(text: str, columns: Collection[str]) -> str | None:
    line = text.partition("\n")[0]
    return next(
        (each for each in SEPARATORS if set(columns) <= {cell.strip('" \r') for cell in line.split(each)}), None
    )


def _identity(row: Mapping[str, Any], key: Sequence[str]) -> tuple[str, ...]:
    """A row's key as it survives a spreadsheet, which drops a number's leading zeros and may drop a text's `'`."""
    cells = (str(row[name] or "").removeprefix("'") for name in key)
    return tuple(cell.lstrip("0") if cell.isdigit() else cell for cell in cells)
