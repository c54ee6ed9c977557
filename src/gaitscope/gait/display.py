"""A gait report in words: its measures' and angles' labels, one line for a terminal, and a table for a notebook."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from gaitscope.gait.report import GaitReport


class Measure(NamedTuple):
    label: str
    unit: str
    decimals: int
    asymmetry: str | None = None  # the key of its asymmetry


class Angle(NamedTuple):
    label: str
    positive: str  # which way is up on its chart


MEASURE_LABELS = {
    "speed_m_s": Measure("Speed", "m/s", 2),
    "cadence_steps_min": Measure("Cadence", "steps/min", 1),
    "stride_length_m": Measure("Stride length", "m", 2),
    "stride_time_s": Measure("Stride time", "s", 2),
    "step_length_m": Measure("Step length", "m", 2, "step_length_asymmetry_percent"),
    "step_time_s": Measure("Step time", "s", 2, "step_time_asymmetry_percent"),
    "step_width_m": Measure("Step width", "m", 2),
    "stance_percent": Measure("Stance", "%", 1, "stance_asymmetry_percent"),
    "swing_percent": Measure("Swing", "%", 1),
    "double_support_percent": Measure("Double support", "%", 1),
}
# In the order of a clinical report: three to a row, from the pelvis down.
ANGLE_LABELS = {
    "pelvis_tilt": Angle("Pelvic tilt", "anterior"),
    "pelvis_obliquity": Angle("Pelvic obliquity", "this side up"),
    "pelvis_rotation": Angle("Pelvic rotation", "this side forward"),
    "hip_flexion": Angle("Hip flexion", "flexion"),
    "hip_adduction": Angle("Hip adduction", "adduction"),
    "hip_rotation": Angle("Hip rotation", "internal"),
    "knee_flexion": Angle("Knee flexion", "flexion"),
    "ankle_dorsiflexion": Angle("Ankle dorsiflexion", "dorsiflexion"),
    "foot_progression": Angle("Foot progression", "toes in"),
    "trunk_lean": Angle("Trunk lean", "forward"),
    "trunk_obliquity": Angle("Trunk obliquity", "this side up"),
    "shoulder_flexion": Angle("Shoulder flexion", "flexion"),
    "elbow_flexion": Angle("Elbow flexion", "flexion"),
}
# RGB. Left is red and right is blue, as in clinical gait charts, in shades that colour-blind readers can tell apart.
SIDE_COLOURS = {"left": (213, 94, 0), "right": (0, 114, 178)}
_PHRASES = {"speed_m_s": "{:.2f} m/s", "cadence_steps_min": "{:.0f} steps/min", "stride_length_m": "stride {:.2f} m"}


def figure(value: float | None, decimals: int, unit: str = "") -> str:
    """A number as it is typeset, or a dash for what was not measured."""
    return "–" if value is None else f"{value:z.{decimals}f} {unit}".rstrip().replace("-", "−")


def gait_phrase(figures: Mapping[str, Any]) -> str:
    """Such as `walk, 1.31 m/s, 112 steps/min`, without what was not measured."""
    measured = [form.format(figures[key]) for key, form in _PHRASES.items() if figures.get(key) is not None]
    return ", ".join(filter(None, [figures.get("activity"), *measured])) or "no gait could be measured"


def html_table(report: "GaitReport") -> str:
    rows = ["<tr><th></th><th>Both</th><th>Left</th><th>Right</th></tr>"]
    for key, (label, unit, decimals, _) in MEASURE_LABELS.items():
        values = (getattr(source, key, None) for source in (report, report.left, report.right))
        rows.append(
            f"<tr><th>{label} ({unit})</th>{''.join(f'<td>{figure(value, decimals)}</td>' for value in values)}</tr>"
        )
    counts = (len(report.strides), report.left.strides, report.right.strides)
    rows.append(f"<tr><th>Strides</th>{''.join(f'<td>{count}</td>' for count in counts)}</tr>")
    return f"<table>{''.join(rows)}</table>"
