"""Angles over the gait cycle, drawn with Matplotlib."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaitscope.body_model.skeleton import SIDES
from gaitscope.errors import InputError
from gaitscope.gait.angles import CURVE_PERCENT
from gaitscope.gait.display import ANGLE_LABELS, SIDE_COLOURS

if TYPE_CHECKING:
    from gaitscope.gait.report import GaitReport

SIDE_DASHES: dict[str, Any] = {"left": "-", "right": (0, (4, 1.2))}
MAX_STRIDES_DRAWN = 12
MIN_SPAN_DEG = 20  # of the vertical axis, so that a degree of wobble does not look like a finding


def drawn_angles(report: "GaitReport") -> list[str]:
    """The angles that have a curve on either side."""
    return [angle for angle in ANGLE_LABELS if any(len(report.curves[f"{side}_{angle}"]) for side in SIDES)]


def draw_cycle(axes: Axes, report: "GaitReport", angle: str) -> None:
    """Each side's strides and their mean, with an upright line at its toe-off."""
    for side in SIDES:
        if len(strides := np.degrees(report.curves[f"{side}_{angle}"])):
            style = {"color": np.divide(SIDE_COLOURS[side], 255), "ls": SIDE_DASHES[side]}
            shown = strides[:: len(strides) // MAX_STRIDES_DRAWN + 1]
            if len(strides) > 1:
                axes.plot(CURVE_PERCENT, shown.T, color=style["color"], alpha=0.3, lw=0.8)
            axes.plot(CURVE_PERCENT, strides.mean(axis=0), lw=2, label=side, **style)
            if (toe_off := getattr(report, side).stance_percent) is not None:
                axes.axvline(toe_off, lw=0.9, **style)
    frame_cycle(axes)


def frame_cycle(axes: Axes) -> None:
    """Set the limits, once everything is drawn."""
    low, high = axes.get_ylim()
    spare = max(MIN_SPAN_DEG - (high - low), 0) / 2
    axes.set(xlim=(0, 100), ylim=(low - spare, high + spare))


def cycle_figure(report: "GaitReport") -> Figure:
    if not (angles := drawn_angles(report)):
        raise InputError("there are no curves to plot: the recording holds no whole stride. Record a longer walk.")
    # Through pyplot, so that a notebook displays the figure and `pyplot.show` opens it.
    from matplotlib import pyplot

    rows = -(-len(angles) // 3)
    figure = pyplot.figure(figsize=(10, 2.3 * rows), layout="constrained")
    for place, angle in enumerate(angles, 1):
        axes = figure.add_subplot(rows, 3, place, title=ANGLE_LABELS[angle].label)
        axes.set_ylabel(f"° (+ {ANGLE_LABELS[angle].positive})")
        draw_cycle(axes, report, angle)
    figure.axes[0].legend()
    figure.supxlabel("% of the gait cycle; upright lines are toe-off")
    return figure
