"""A result's plain files: joints.csv, angles.csv, strides.csv and gait.json."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import POINT_SEGMENTS, POINTS
from gaitscope.gait import GaitReport, Stride
from gaitscope.gait.angles import ANGLE_SEGMENTS
from gaitscope.gait.visibility import MOCAP_SENSORS, filled

_DECIMALS = 6  # a microsecond, or a thousandth of a millimetre
_NOT_FIGURES = ("strides", "angles", "curves", "selection")
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def joints_csv(motion: Motion) -> str:
    """Points in the source's frame. A tracked walk's hidden frames are marked; what mocap did not see is empty."""
    points = motion.source_points
    hidden = motion.confidence.max(axis=1) == 0
    if motion.sensor in MOCAP_SENSORS:
        points = np.where(motion.confidence[:, POINT_SEGMENTS, None] > 0, points, np.nan)
        hidden[:] = False
    names = [f"{point}_{axis}" for point in POINTS for axis in "xyz"]
    columns = dict(zip(names, points.reshape(len(motion), -1).T, strict=True))
    return _per_frame_csv(
        motion, {name: (values, "%.5f") for name, values in columns.items()} | {"filled": (hidden, "%d")}
    )


def angles_csv(motion: Motion, gait: GaitReport) -> str:
    """Degrees, and then for each angle whether a tracker's motion model stood in for a segment that it is read from."""
    columns = {name: (np.degrees(values), "%.2f") for name, values in gait.angles.items()}
    marks = {f"{name}_filled": (filled(motion, *ANGLE_SEGMENTS[name]), "%d") for name in gait.angles}
    return _per_frame_csv(motion, columns | marks)


def strides_csv(gait: GaitReport) -> str:
    return rows_csv([field.name for field in fields(Stride)], map(plain, gait.strides))


def gait_figures(motion: Motion, gait: GaitReport) -> dict[str, Any]:
    """gait.json's keys: the report without its tables, the sensor, and what a tracker knows of its fit."""
    figures = {field.name: getattr(gait, field.name) for field in fields(gait) if field.name not in _NOT_FIGURES}
    tracked = {name: getattr(motion, name, None) for name in ("stature_m", "uncertainty", "quality")}
    return plain(figures | {"sensor": motion.sensor} | tracked)


def json_text(content: Mapping[str, Any]) -> str:
    """One key a line."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in content.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def rows_csv(header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """A table in which None is an empty cell, and text stays text when a spreadsheet opens it."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([as_text(row.get(name)) for name in header] for row in rows)
    return table.getvalue()


def plain(value: Any) -> Any:
    """The value in JSON's types, with numbers rounded and None for those that are not finite."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return round(value, _DECIMALS) if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def as_text(cell: Any) -> Any:
    """The cell, with a mark before text that a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def _per_frame_csv(motion: Motion, columns: Mapping[str, tuple[np.ndarray, str]]) -> str:
    """`columns` gives each one's values and their format."""
    columns = {"frame": (motion.frames, "%d"), "time": (motion.times, "%.6f"), **columns}
    line = ",".join(form for _, form in columns.values()) + "\n"
    rows = np.column_stack([values for values, _ in columns.values()]).tolist()
    return ",".join(columns) + "\n" + "".join(line % tuple(row) for row in rows).replace("nan", "")
