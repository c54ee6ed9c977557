"""The unit of a rig's translations. Anipose, Pose2Sim and OpenCV keep whichever one the board was measured in."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.calibration.rig_files.fields import FormatError, Table

log = logging.getLogger(__name__)

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
PARALLEL_RAD = np.radians(15)
# The greatest distance between two cameras, in metres. Each range spans under 1000, so one unit fits at most.
ROW_SPAN_M = (0.015, 5.0)  # cameras that look the same way
PAIR_SPAN_M = (0.015, 1.5)  # the same, from stereo tools, whose users often count in board squares
RING_SPAN_M = (0.04, 35.0)  # cameras that look different ways
MIN_RING_MM = 1000  # below it, centimetres around a walker and millimetres around a desk look alike
MAX_SPAN_M = 50.0
_REMEDY = (
    """State the unit: units = "mm" under [metadata] in TOML, units: mm in YAML (m, cm, mm, in, or metres a unit)."""
)


def stated_unit(document: Table) -> float | None:
    """Metres a unit, where the file says."""
    table = document.table("metadata") if "metadata" in document else document
    if "units" not in table:
        return None
    if (word := table.word("units", "")) in UNITS_M:
        return UNITS_M[word]
    if not word[:1].isdigit() or table.number("units") <= 0:
        raise table.wrong("units", f"{', '.join(UNITS_M)}, or the metres in one unit")
    return table.number("units")


def in_metres(cameras: Sequence[Camera], unit: float | None, label: str, stereo_tool: bool) -> list[Camera]:
    """The cameras with their translations in metres. An unstated unit is taken only where just one is likely."""
    pairs = list(combinations(cameras, 2))
    span = max((float(np.linalg.norm(a.centre - b.centre)) for a, b in pairs), default=0.0)
    if unit is None:
        parallel = all(a.rotation[2] @ b.rotation[2] > np.cos(PARALLEL_RAD) for a, b in pairs)
        likely = (PAIR_SPAN_M if stereo_tool else ROW_SPAN_M) if parallel else RING_SPAN_M
        unit = _likely_unit(span, *likely, parallel) if pairs else 1.0
        if unit != 1:
            log.warning("%s: read as millimetres, which puts the cameras %.3f m apart.", label, span * unit)
    if span * unit > MAX_SPAN_M:
        raise FormatError(f"the cameras are {span * unit:.0f} m apart, so the unit must be wrong. {_REMEDY}")
    return [replace(camera, translation=camera.translation * unit) for camera in cameras]


def _likely_unit(span: float, low: float, high: float, parallel: bool) -> float:
    if low <= span <= high:
        return 1.0
    if (RING_SPAN_M[1] if parallel else MIN_RING_MM) <= span <= 1000 * high:
        return UNITS_M["mm"]
    raise FormatError(
        f"the cameras are {span:.4g} units apart, which is not likely in metres and may be millimetres, "
        f"centimetres or board squares. {_REMEDY}"
    )
