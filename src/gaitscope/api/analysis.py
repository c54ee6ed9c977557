"""`analyze`: the gait report of any 3D recording, with its style on a motion model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import numpy as np

from gaitscope import gait
from gaitscope.api.inputs import kind_of
from gaitscope.api.reading import ReadOptions, about, read_input
from gaitscope.body_model import Motion
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.motion_model import MotionModel, style_of
from gaitscope.recognition.speed import style_speed


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(gait.GaitReport):
    """A gait report with the style's keys of gait.json, which are None for less than a step of both legs."""

    style_speed_m_s: float | None  # from style, cadence and leg length alone
    coefficients: np.ndarray | None = field(repr=False)
    model: str | None  # the id of the basis that the coefficients belong to


def analyze(walk: Motion | PathLike, *, model: MotionModel | None = None, **options: Unpack[ReadOptions]) -> Analysis:
    """Measure a Motion, a mocap file, a capture or a result folder. `model` is by default the packaged one."""
    if not isinstance(walk, Motion):
        path = Path(walk)
        motion = None if kind_of(path) == "camera" else read_input(path, **options)
        if not isinstance(motion, Motion):
            raise InputError(
                f"{path}: one camera gives no 3D motion to measure. `gaitscope identify` gives its cadence."
            )
        with about(path):
            return analyze(motion, model=model)
    measured = vars(gait.analyze(walk))
    try:
        style = style_of(walk)
    except InputError:
        return Analysis(**measured, style_speed_m_s=None, coefficients=None, model=None)
    model = model or MotionModel.packaged()
    return Analysis(
        **measured, style_speed_m_s=style_speed(style), coefficients=model.coefficients(style), model=model.id
    )
