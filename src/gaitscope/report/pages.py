"""Self-contained HTML pages: for a 3D walk, for a database and for one camera's walk."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait import GaitReport
from gaitscope.gait.angles import ANGLE_SEGMENTS
from gaitscope.gait.plots import drawn_angles
from gaitscope.gait.pooling import Group
from gaitscope.gait.strides import representative
from gaitscope.gait.visibility import filled
from gaitscope.motion_model import MotionModel
from gaitscope.report import charts
from gaitscope.report.people import People
from gaitscope.report.player import data_uri, player_data
from gaitscope.report.population import population_bands
from gaitscope.report.rendering import render

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk
    from gaitscope.recognition.ssp.walks import Pass

_MAX_PASSES = 8
_MAX_PLOT_FRAMES = 400
_MAX_UNITS = 8
_MAX_TEMPLATES = 12


def walk_page(
    title: str,
    motion: Motion,
    gait: GaitReport,
    capture: Path | None,
    people: People | None,
    notes: list[str],
    controls: Group | None = None,
) -> str:
    """With a `capture`, the page holds its video. The band is the controls' or else the packaged population's."""
    bands = controls.bands if controls else {}
    if not controls and gait.activity in ("walk", "run"):
        bands = population_bands(MotionModel.packaged(), gait.activity)
    shown = drawn_angles(gait)
    return render(
        "walk.html",
        title=title,
        motion=motion,
        gait=gait,
        quality=getattr(motion, "quality", None),
        stature=getattr(motion, "stature_m", None),
        uncertainty=getattr(motion, "uncertainty", None) or {},
        player=player_data(motion, gait, capture),
        curves={angle: charts.cycle_chart(gait, angle, bands.get(angle)) for angle in shown},
        filled={angle: _filled_percent(motion, gait, angle) for angle in shown},
        has_band=bool(bands),
        controls=controls,
        people=people,
        notes=notes,
    )


def _filled_percent(motion: Motion, gait: GaitReport, angle: str) -> dict[str, float]:
    """For each side that has any, how much of an angle's curves a tracker's motion model filled in."""
    shares = {}
    for side in SIDES:
        used = np.zeros(len(motion), bool)
        for stride in representative(gait.strides, side):
            used[slice(*np.searchsorted(motion.times, [stride.start_s, stride.end_s]))] = True
        if (marks := filled(motion, *ANGLE_SEGMENTS.get(angle) or ANGLE_SEGMENTS[f"{side}_{angle}"])[used]).any():
            shares[side] = 100 * float(marks.mean())
    return shares


def database_page(title: str, model: MotionModel, people: People, kinds: list[str]) -> str:
    """`kinds` has each recording's kind."""
    variance = charts.variance_chart(model.explained)
    return render("database.html", title=title, model=model, variance=variance, people=people, kinds=kinds, notes=[])


def camera_page(title: str, walk: "CameraWalk", people: People | None, notes: list[str], *, silhouettes: bool) -> str:
    passes = [_pass_pictures(one, silhouettes) for one in walk.passes[:_MAX_PASSES]]
    return render("camera.html", title=title, walk=walk, passes=passes, people=people, notes=notes)


def _pass_pictures(one: "Pass", silhouettes: bool) -> dict[str, Any]:
    from gaitscope.recognition.ssp.plot import similarity_plot, similarity_units

    shown = slice(_MAX_PLOT_FRAMES)
    plot = similarity_plot(one.templates("binary")[shown])
    units = similarity_units(plot, one.phases[shown])[:_MAX_UNITS] * (255 / max(plot.max(), 1))
    stride = np.unique(np.searchsorted(one.phases[:-1], one.phases[0] + np.arange(_MAX_TEMPLATES) / _MAX_TEMPLATES))
    return {
        "source": one,
        "plot": charts.similarity_chart(plot, one.frames[shown]),
        "units": [_png(unit) for unit in units],
        "stride": _png(255 - np.hstack(one.silhouettes[stride])) if silhouettes else None,
    }


def _png(image: np.ndarray) -> str:
    return data_uri(cv2.imencode(".png", image.astype(np.uint8))[1].tobytes(), "image/png")
