"""`analyze`: the gait report of any 3D recording, with its style on a motion model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitscope import gait
from gaitscope.api.walks import Walk, load_motion, path_of
from gaitscope.errors import InputError, about
from gaitscope.gait.selection import Events
from gaitscope.motion_model import MotionModel, style_of
from gaitscope.recognition.speed import style_speed


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(gait.GaitReport):
    """A gait report with the style's keys of gait.json, which are None for less than a step of both legs."""

    style_speed_m_s: float | None  # from style, cadence and leg length alone
    coefficients: np.ndarray | None
    model: str | None  # the id of the basis that the coefficients belong to


def analyze(
    walk: Walk,
    *,
    model: MotionModel | None = None,
    start: float | None = None,
    end: float | None = None,
    events: Events = "auto",
    **options: Any,
) -> Analysis:
    """Measure a Motion, a Result, a mocap file, a result folder or a capture, which is tracked.

    `model` is by default the packaged one. `start` and `end` choose a part, in seconds on the recording's own clock.
    `events="detect"` ignores the events and force plates in a file. The other options are those of `read_input` for
    that kind of input; any other is a TypeError.
    """
    selection = gait.Selection(start, end, events)
    motion = load_motion(walk, selection, options, model)
    with about(path_of(walk)):
        measured = vars(gait.analyze(motion, selection))
    try:
        style = style_of(motion)
    except InputError:
        return Analysis(**measured, style_speed_m_s=None, coefficients=None, model=None)
    model = model or MotionModel.packaged()
    return Analysis(
        **measured, style_speed_m_s=style_speed(style), coefficients=model.coefficients(style), model=model.id
    )
