"""One window's sightings as the fit takes them, with its first guess."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaitscope.motion_model import MotionModel
from gaitscope.stereo.observations import MAX_VIEWS, View
from gaitscope.tracker.first_guess import first_guess
from gaitscope.tracker.measurements import Measurement, measure
from gaitscope.tracker.solver import Moments
from gaitscope.tracker.state import State
from gaitscope.tracker.windows import during


@dataclass(frozen=True)
class Settings:
    model: MotionModel
    components: int
    without: Collection[str]  # of options.TERMS
    floor_is_measured: bool


class Problem(NamedTuple):
    settings: Settings
    knots: np.ndarray  # on the capture's clock. All times below count from the first, which single precision needs
    moments: Moments
    seen: Measurement
    start: State
    body_is_known: bool


def pose_problem(views: Sequence[View], knots: np.ndarray, settings: Settings, sizes: np.ndarray | None) -> Problem:
    """Given `sizes` are kept by the fit."""
    views = during(views, knots)
    times, seen = measure(views)
    owners = np.repeat(np.eye(MAX_VIEWS)[: len(views)], [len(view.sightings) for view in views], axis=0)
    start = first_guess(views, seen, times, knots, settings.model, settings.components, sizes)
    start = replace(start, times=knots - knots[0])
    return Problem(settings, knots, Moments(times - knots[0], owners), seen, start, sizes is not None)
