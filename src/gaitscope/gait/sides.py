"""One side's measures, with their spread from stride to stride."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from gaitscope.gait.strides import Stride

# A measure's key in the report: its field in a stride.
MEASURES = {
    "speed_m_s": "speed_m_s",
    "stride_length_m": "length_m",
    "stride_time_s": "duration_s",
    "step_length_m": "step_length_m",
    "step_time_s": "step_time_s",
    "step_width_m": "step_width_m",
    "stance_percent": "stance_percent",
    "swing_percent": "swing_percent",
    "double_support_percent": "double_support_percent",
}


@dataclass(frozen=True)
class Extremes:
    """Of an angle in a stride, averaged over the strides, in degrees."""

    min: float
    max: float
    range: float


@dataclass(frozen=True)
class SideMeasures:
    """Means over one side's strides. What could not be measured is None."""

    strides: int
    steady: bool  # False where the side has no steady stride, and so all of its others are used
    speed_m_s: float | None
    cadence_steps_min: float | None
    stride_length_m: float | None
    stride_time_s: float | None
    step_length_m: float | None
    step_time_s: float | None
    step_width_m: float | None
    stance_percent: float | None
    swing_percent: float | None
    double_support_percent: float | None
    sd: dict[str, float | None] = field(repr=False)  # of each of those; None for fewer than two strides
    angles_deg: dict[str, Extremes] = field(repr=False)


def side_measures(side: str, strides: Sequence[Stride], curves: Mapping[str, np.ndarray]) -> SideMeasures:
    """`strides` are that side's, and `curves` are the (strides, 101) curves of `cycle_curves`."""
    values = {
        key: [value for stride in strides if (value := getattr(stride, name)) is not None]
        for key, name in MEASURES.items()
    }
    means = {key: fmean(each) if each else None for key, each in values.items()}
    means["cadence_steps_min"] = 120 / stride_time if (stride_time := means["stride_time_s"]) else None
    values["cadence_steps_min"] = [120 / duration for duration in values["stride_time_s"]]
    extremes = {}
    for name, own in curves.items():
        if name.startswith(f"{side}_") and len(own):
            low, high = (float(np.degrees(ends.mean())) for ends in (own.min(axis=1), own.max(axis=1)))
            extremes[name.removeprefix(f"{side}_")] = Extremes(low, high, high - low)
    return SideMeasures(
        strides=len(strides),
        steady=bool(strides) and all(stride.kind == "steady" for stride in strides),
        **means,
        sd={key: float(np.std(each, ddof=1)) if len(each) > 1 else None for key, each in values.items()},
        angles_deg=extremes,
    )


def both_sides(left: SideMeasures, right: SideMeasures, key: str) -> float | None:
    """Sides count equally, so that one stride more on a limping side does not tilt the mean."""
    measured = [value for side in (left, right) if (value := getattr(side, key)) is not None]
    return fmean(measured) if measured else None


def asymmetries(left: SideMeasures, right: SideMeasures) -> dict[str, float | None]:
    """100 · (left − right) / their mean, under the report's keys."""
    found: dict[str, float | None] = {}
    for name, key in {"step_length": "step_length_m", "step_time": "step_time_s", "stance": "stance_percent"}.items():
        own, other = getattr(left, key), getattr(right, key)
        measured = own is not None and other is not None and own + other > 0
        found[f"{name}_asymmetry_percent"] = 200 * (own - other) / (own + other) if measured else None
    return found
