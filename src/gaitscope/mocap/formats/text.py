"""Tables and numbers in text files, with any usual separator and a decimal point or comma."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitscope.files import read_text
from gaitscope.mocap.recording import MAX_SAMPLES, MAX_TEXT_MB, MocapError, check_size

_LARGEST = 1e9  # no coordinate in any unit comes near it, and its square is still safe
_GAPS = {"", "nan", "-nan", "-nan(ind)", "1.#qnan", "na", "n/a", "#n/a", "null"}


def read_lines(path: Path) -> list[str]:
    """The last one is empty if the file ends with a line break."""
    text = read_text(path, MAX_TEXT_MB).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_SAMPLES:
        raise MocapError(f"has more than the limit of {MAX_SAMPLES:,} lines. Export a shorter stretch.")
    return text.split("\n")


@dataclass(frozen=True)
class TextTable:
    header: int  # the index of the line that names the columns
    separator: str | None  # None for runs of spaces

    def cells(self, line: str) -> list[str]:
        if '"' in line:
            try:
                return [cell.strip() for cell in next(csv.reader([line], delimiter=self.separator or " "))]
            except csv.Error as error:
                raise MocapError(f"a row is damaged ({error}). Export the file again.") from error
        cells = line.split(self.separator)
        return [cell.strip() for cell in cells] if " " in line else cells

    def filled(self, lines: list[str], indices: range) -> Iterator[int]:
        """Those of the lines that have anything but separators."""
        return (index for index in indices if lines[index].strip(f' \t"{self.separator or ""}'))

    def numbers(self, lines: list[str], indices: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        """(rows, columns), NaN for an empty cell. Writers leave off the cells of a row's last markers if unseen."""
        if not indices:
            raise MocapError("holds no frames. Export the trial again with its trajectories.")
        table, width = np.empty((len(indices), len(columns))), max(columns) + 1
        for values, index in zip(table, indices, strict=True):
            row = self.cells(lines[index])
            if len(row) < width and (index == len(lines) - 1 or self.separator is None):
                raise MocapError(
                    f"line {index + 1} has {len(row)} of {width} values, so the file is cut short or damaged. "
                    "Copy or export it again."
                )
            row += [""] * (width - len(row))
            values[:] = row_numbers([row[column] for column in columns], index + 1, gaps=True)
        return table


def find_table(lines: list[str], first: str, second: str) -> TextTable | None:
    """The table whose first two columns have these headings, with the separator between them."""
    pattern = re.compile(f'[ "]*{first}"?( *[\t,;|] *| +)"?{second}', re.IGNORECASE)
    for index, line in enumerate(lines):
        if found := pattern.match(line):
            return TextTable(index, found[1].strip(" ") or None)
    return None


def by_frame_number(numbers: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`positions` with unseen frames put in where the numbers skip."""
    steps = np.diff(numbers)
    if not np.isfinite(numbers).all() or (steps < 1).any() or (steps % 1).any():
        raise MocapError("its frame numbers do not rise from row to row. Remove repeated rows, or export it again.")
    rows = (numbers - numbers[0]).astype(int)
    check_size(int(rows[-1]) + 1, positions.shape[1])
    spread = np.full((rows[-1] + 1, *positions.shape[1:]), np.nan)
    spread[rows] = positions
    return spread


def number(word: str, where: str) -> float:
    """One finite number; `where` names its place for the error."""
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        raise MocapError(f"{where}: {word[:30]!r} is not a usable number. Correct it, or export the file again.")
    return value


def row_numbers(cells: Sequence[str], line: int, *, gaps: bool = False) -> list[float]:
    """With `gaps`, an empty or NaN cell is NaN; without, it is an error."""
    with suppress(ValueError):
        values = list(map(float, cells))
        if math.hypot(*values) < _LARGEST:
            return values
    return [math.nan if gaps and cell.lower() in _GAPS else number(cell, f"line {line}") for cell in cells]
