"""Vicon Nexus's ASCII export: sections one after another, of which Trajectories holds the markers."""

from pathlib import Path

from gaitscope.mocap.formats.text import by_frame_number, find_table, number, read_lines
from gaitscope.mocap.recording import MocapError, RawRecording, check_size, stated_unit

_SECTIONS = {"devices", "events", "joints", "model outputs", "segments", "trajectories"}


def read_nexus_csv(path: Path, fps: float | None = None) -> RawRecording:
    lines = read_lines(path)
    table = find_table(lines, "frame", "sub ?frame")
    if table is None:
        raise MocapError("not a Vicon Nexus export: it has no 'Frame, Sub Frame' row. Export the trial as C3D or TRC.")
    titles = {index: "".join(table.cells(line[:20])[:1]).lower() for index, line in enumerate(lines)}
    sections = {index: title for index, title in titles.items() if title in _SECTIONS}
    starts = [index for index, title in sections.items() if title == "trajectories"]
    if len(starts) != 1:
        raise MocapError(
            f"has {len(starts) or 'no'} Trajectories sections; it holds {', '.join(sections.values()) or 'none'}. "
            "Export one trial from Nexus, with its marker trajectories selected."
        )
    end = min((index for index in sections if index > starts[0]), default=len(lines))
    filled = list(table.filled(lines, range(starts[0] + 1, end)))
    if len(filled) < 5:
        raise MocapError("its Trajectories section has no frames. Export the trial again.")
    (rate, names, axes, units), body = (table.cells(lines[index]) for index in filled[:4]), filled[4:]

    # Velocities, accelerations and magnitudes may follow, under other headings.
    columns = [at for at, name in enumerate(names) if name and [*map(str.upper, axes[at : at + 3])] == ["X", "Y", "Z"]]
    check_size(len(body), len(columns))
    cells = table.numbers(lines, body, [0, *(at + axis for at in columns for axis in range(3))])
    return RawRecording(
        tuple(names[at] for at in columns),
        by_frame_number(cells[:, 0], cells[:, 1:].reshape(len(cells), len(columns), 3)),
        fps or number(rate[0], f"line {filled[0] + 1}"),
        max(cells[0, 0] - 1, 0),
        unit_m=stated_unit(next(filter(None, units), "")),
    )
