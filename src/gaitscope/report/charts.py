"""A page's charts, as data URIs. They hold no user's text: the page's own legend says who is who."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from gaitscope.gait import GaitReport
from gaitscope.gait.angles import CURVE_PERCENT
from gaitscope.gait.display import ANGLE_LABELS
from gaitscope.gait.plots import SIDE_DASHES, draw_cycle, frame_cycle
from gaitscope.gait.pooling import Spread
from gaitscope.report.player import data_uri

PERSON_COLOURS = [to_hex(colormaps["tab20"](index)) for index in (*range(0, 14, 2), 16, 18, *range(1, 14, 2))]
SHAPES = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}  # Matplotlib's markers, and how a page writes them
_GREY, _INK = "#c9ced6", "#3c4450"
# Neither red nor blue at first, which elsewhere mean left and right.
_CONDITION_COLOURS = ("#00866b", "#a8409f", "#b87800", "#332288", "#8c564b", "#2f8fc4", "#6b7d00", "#cc3344")
_MAX_VECTOR_POINTS = 500


@dataclass(frozen=True, eq=False)
class Scatter:
    """Recordings on a motion model's basis."""

    coefficients: np.ndarray  # (recordings, K)
    speeds: np.ndarray  # (recordings,) m/s
    people: np.ndarray  # (recordings,) numbers from 0; those past the palette are drawn grey


class ConditionStyle(NamedTuple):
    letter: str
    colour: str


def condition_style(number: int) -> ConditionStyle:
    """How the condition with this number, from 0, is shown. Past Z it goes by its number."""
    letter = ascii_uppercase[number] if number < len(ascii_uppercase) else str(number + 1)
    return ConditionStyle(letter, _CONDITION_COLOURS[number % len(_CONDITION_COLOURS)])


def cycle_chart(gait: GaitReport, angle: str, band: np.ndarray | None) -> str:
    """One angle's strides on each side, over a (2, samples) band in radians."""
    axes = _cycle_axes(angle, band)
    draw_cycle(axes, gait, angle)
    return _svg(axes)


def overlay_chart(
    angle: str,
    curves: Mapping[tuple[int, str], np.ndarray],
    toe_offs: Mapping[int, float | None],
    band: np.ndarray | None,
) -> str:
    """One angle's mean curves in radians, by a condition's number and a side, and each condition's toe-off."""
    axes = _cycle_axes(angle, band)
    for (number, side), curve in curves.items():
        axes.plot(CURVE_PERCENT, np.degrees(curve), color=condition_style(number).colour, ls=SIDE_DASHES[side], lw=1.6)
    for number, toe_off in toe_offs.items():
        if toe_off is not None:
            axes.axvline(toe_off, color=condition_style(number).colour, lw=0.7)
    frame_cycle(axes)
    return _svg(axes)


def paired_chart(people: Sequence[Sequence[float | None]], unit: str, controls: Spread | None) -> str:
    """One measure under each condition, with a line for each person."""
    axes, values = _axes("condition", unit), np.ma.masked_invalid(np.array(people, dtype=float))
    places = range(values.shape[1])
    if controls and controls.mean is not None:
        deviation = controls.sd or 0
        axes.axhspan(controls.mean - deviation, controls.mean + deviation, color=_GREY, alpha=0.55, lw=1)
    axes.plot(places, values.T, color="#8d96a3", lw=0.8)
    for place in places:
        axes.plot(np.full(len(values), place), values[:, place], "o", ms=4, color=condition_style(place).colour)
    axes.plot(places, values.mean(axis=0), "_-", color=_INK, lw=2.2, ms=16, mew=2.2)
    axes.set_xticks(places, [condition_style(place).letter for place in places])
    axes.set_xlim(-0.5, len(places) - 0.5)
    return _svg(axes)


def _cycle_axes(angle: str, band: np.ndarray | None) -> Axes:
    axes = _axes("% of the cycle", f"° (+ {ANGLE_LABELS[angle].positive})")
    if band is not None:
        axes.fill_between(np.linspace(0, 100, band.shape[1]), *np.degrees(band), color=_GREY, alpha=0.55, linewidth=1)
    return axes


def variance_chart(explained: np.ndarray) -> str:
    axes = _axes("components", "% of variance explained")
    axes.plot(np.arange(len(explained)) + 1, 100 * explained, "o-", color=PERSON_COLOURS[0], markersize=3)
    axes.set(xlim=(0, None), ylim=(0, 102))
    return _svg(axes)


def scatter_chart(enrolled: Scatter, walker: Scatter | None, across: int | None, up: int) -> str:
    """Coefficient `up` against coefficient `across`, or against speed for None. The walker is a star."""

    def places(scatter: Scatter) -> np.ndarray:
        return np.array(
            [scatter.speeds if across is None else scatter.coefficients[:, across], scatter.coefficients[:, up]]
        )

    axes = _axes("speed (m/s)" if across is None else f"coefficient {across + 1}", f"coefficient {up + 1}", 2.5)
    points = places(enrolled)
    rest = points[:, enrolled.people >= len(PERSON_COLOURS)]
    axes.plot(*rest, ".", ms=4, color=_GREY, zorder=0.7, rasterized=rest.shape[1] > _MAX_VECTOR_POINTS)
    for person, colour in enumerate(PERSON_COLOURS[: enrolled.people.max() + 1]):
        own = points[:, enrolled.people == person]
        shape = list(SHAPES)[person % len(SHAPES)]
        axes.plot(*own, shape, ms=4, color=colour, rasterized=own.shape[1] > _MAX_VECTOR_POINTS)
        if own.shape[1] > 1:
            hull = cv2.convexHull(np.ascontiguousarray(own.T, np.float32)).reshape(-1, 2)
            axes.fill(*hull.T, color=colour, alpha=0.15, zorder=0.8)
    if walker is not None:
        axes.plot(*places(walker), "*", ms=14, color="black", markerfacecolor="none")
    axes.margins(0.1)
    return _svg(axes)


def similarity_chart(plot: np.ndarray, frames: np.ndarray) -> str:
    axes = _axes("frame", "frame", height=3.0)
    low, high = frames[0] - 0.5, frames[-1] + 0.5
    axes.imshow(plot, cmap="gray", extent=(low, high, high, low), interpolation="none")
    axes.grid(False)
    return _svg(axes)


def _axes(across: str, up: str, height: float = 2.15) -> Axes:
    axes = Figure(figsize=(3.3, height)).add_axes((0.2, 0.42 / height, 0.755, 1 - 0.5 / height))
    axes.set_xlabel(across, color=_INK, fontsize=9)
    axes.set_ylabel(up, color=_INK, fontsize=9)
    axes.tick_params(colors=_INK, labelsize=8, length=0)
    axes.locator_params(nbins=5)
    axes.grid(color="#eceef2")
    axes.set_axisbelow(True)
    axes.spines[:].set_color(_GREY)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    content, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(content, format="svg", dpi=150, metadata={"Date": None})
    return data_uri(content.getvalue(), "image/svg+xml")
