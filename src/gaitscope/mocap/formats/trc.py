"""Track row column files, as Motion Analysis and OpenSim write them."""

import logging
from pathlib import Path

import numpy as np

from gaitscope.mocap.formats.text import by_frame_number, find_table, number, read_lines
from gaitscope.mocap.recording import MocapError, RawRecording, check_size, stated_unit

log = logging.getLogger(__name__)

_TRIMMED_SHARE = 0.9  # tools that trim a trial's ends leave NumFrames as it was, so a small shortfall is usual
_ROUNDING_S = 0.011  # the time column may have as few as two decimals


def read_trc(path: Path, fps: float | None = None) -> RawRecording:
    lines = read_lines(path)
    table = find_table(lines, r"frame ?#?", "time")
    if table is None:
        raise MocapError("has no 'Frame#  Time' row, so it is cut short or is not a TRC file. Export it again.")
    above = [table.cells(line) for line in lines[: table.header] if any(table.cells(line))]
    keys, values = ([cell for row in rows for cell in " ".join(row).split()] for rows in (above[-2:-1], above[-1:]))
    header = dict(zip(map(str.lower, keys), values, strict=False))

    body = list(table.filled(lines, range(table.header + 1, len(lines))))
    headings = table.cells(lines[table.header])
    axes = table.cells(lines[body[0]]) if body else []
    first = 2
    if "".join(axes).lower().startswith("x"):
        first = _first_coordinate(headings, axes)
        del body[0]
    names = headings[first:]
    labels = [name for name in names if name] if any(names[1::3] + names[2::3]) else names[::3]
    while labels and not labels[-1]:
        labels.pop()
    check_size(len(body), len(labels))
    cells = table.numbers(lines, body, [0, 1, *range(first, first + 3 * len(labels))])

    positions = by_frame_number(cells[:, 0], cells[:, 2:].reshape(len(cells), len(labels), 3))
    if header.get("numframes", "").isdecimal() and len(positions) < float(header["numframes"]) - 1:
        shortfall = f"holds {len(positions)} frames where its header says {header['numframes'][:12]}"
        if lines[-1]:
            raise MocapError(f"{shortfall}, and stops in mid-line, so it is cut short. Copy or export it again.")
        if len(positions) < _TRIMMED_SHARE * float(header["numframes"]):
            log.warning("%s: %s.", path, shortfall)
    steps, times = cells[:, 0] - cells[0, 0], cells[:, 1]
    rate = fps or _rate(path, number(header.get("datarate", "0"), "DataRate"), steps, times)
    start = np.nan_to_num(times[0]) * rate if fps is None else max(cells[0, 0] - 1, 0)
    return RawRecording(tuple(labels), positions, rate, float(start), unit_m=stated_unit(header.get("units", "")))


def _first_coordinate(headings: list[str], axes: list[str]) -> int:
    """Some systems put a time stamp before it. Others only indent the `X1 Y1 Z1` row too far, with no such column."""
    indent = next(column for column, cell in enumerate(axes) if cell)
    names = headings[indent:]
    name_each = sum(map(bool, names)) >= sum(cell.lower().startswith("x") for cell in axes)
    spaced = any(names[3::3]) and not any(names[1::3] + names[2::3])
    return indent if indent > 2 and all(headings[2:indent]) and (name_each or spaced) else 2


def _rate(path: Path, stated: float, steps: np.ndarray, times: np.ndarray) -> float:
    """The header's rate, unless the time column, which resampling tools keep right, says otherwise."""
    elapsed = times - times[0]
    if not elapsed[-1] > 0:
        return stated
    for rate in stated, steps[-1] / elapsed[-1]:
        if rate > 0 and np.nanmax(np.abs(elapsed - steps / rate)) < max(_ROUNDING_S, 0.6 / rate):
            if rate != stated:
                log.warning("%s: its times run at %.4g Hz, not at its DataRate; the times are used.", path, rate)
            return float(rate)
    raise MocapError("its times are not evenly spaced. Resample it, or give a rate with `fps=`.")
