"""`Analysis`: a 3D walk's gait report, with its style on a motion model."""

from dataclasses import dataclass

import numpy as np

from gaitscope import gait
from gaitscope.body_model import Motion
from gaitscope.errors import InputError
from gaitscope.gait.selection import WHOLE, Selection
from gaitscope.motion_model import MotionModel, style_of
from gaitscope.recognition.speed import style_speed


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(gait.GaitReport):
    """A gait report with the style's keys of gait.json, which are None for less than a step of both legs."""

    style_speed_m_s: float | None  # from style, cadence and leg length alone
    coefficients: np.ndarray | None
    model: str | None  # the id of the basis that the coefficients belong to


def analysis_of(motion: Motion, selection: Selection = WHOLE, model: MotionModel | None = None) -> Analysis:
    measured = vars(gait.analyze(motion, selection))
    try:
        style = style_of(motion)
    except InputError:
        return Analysis(**measured, style_speed_m_s=None, coefficients=None, model=None)
    model = model or MotionModel.packaged()
    return Analysis(
        **measured, style_speed_m_s=style_speed(style), coefficients=model.coefficients(style), model=model.id
    )
