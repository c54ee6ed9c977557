"""A study's tables: `study.csv`, with a row for each person and condition, and `curves.csv`, with their mean curves."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait.angles import CENTRAL_ANGLES, CURVE_PERCENT
from gaitscope.gait.display import ANGLE_LABELS, MEASURE_LABELS
from gaitscope.gait.pooling import Pool
from gaitscope.storage.sheets import write_sheet
from gaitscope.storage.tables import plain

STUDY, CURVES, STUDY_PAGE, CONTROLS = "study.csv", "curves.csv", "study.html", "controls"
# The columns by which each table is recognised.
STUDY_COLUMNS = {STUDY: ("person", "condition", "trials"), CURVES: ("person", "condition", "percent")}
_CURVE_NAMES = (*CENTRAL_ANGLES, *(f"{side}_{angle}" for side in SIDES for angle in ANGLE_LABELS))


def write_study(out: Path, pools: Sequence[Pool]) -> None:
    rows = [plain(_row(pool)) for pool in pools]
    write_sheet(out / STUDY, list(rows[0]), rows, ("person", "condition"))
    samples = []
    for pool in (pool for pool in pools if pool.curves):
        degrees = {name: np.degrees(curve).round(2).tolist() for name, curve in pool.curves.items()}
        for index, percent in enumerate(CURVE_PERCENT):
            angles = {name: values[index] for name, values in degrees.items()}
            samples.append({"person": pool.person, "condition": pool.condition, "percent": f"{percent:g}"} | angles)
    write_sheet(out / CURVES, [*STUDY_COLUMNS[CURVES], *_CURVE_NAMES], samples, STUDY_COLUMNS[CURVES])


def _row(pool: Pool) -> dict[str, Any]:
    row: dict[str, Any] = {name: getattr(pool, name) for name in ("person", "condition", "trials", "failed", "events")}
    row |= pool.figures | {f"{key}_sd": sd for key, sd in pool.between_trials.items()}
    for side, measures in zip(SIDES, (pool.left, pool.right), strict=True):
        row[f"{side}_strides"] = measures.strides
        for key in MEASURE_LABELS:
            row |= {f"{side}_{key}": getattr(measures, key), f"{side}_{key}_sd": measures.sd[key]}
    for side, measures in zip(SIDES, (pool.left, pool.right), strict=True):
        for angle in ANGLE_LABELS:
            extremes = asdict(measures.angles_deg[angle]) if angle in measures.angles_deg else {}
            row |= {f"{side}_{angle}_{name}_deg": extremes.get(name) for name in ("min", "max", "range")}
    return row
