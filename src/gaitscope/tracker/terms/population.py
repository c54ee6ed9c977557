"""The body and the style are those of a plausible person, and the rest stays near its first guess."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from gaitscope.body_model.anatomy import SIZE_COVARIANCE, TYPICAL_SIZES
from gaitscope.body_model.kinematics import Array
from gaitscope.stereo.observations import MAX_VIEWS
from gaitscope.tracker.backpack import loosened
from gaitscope.tracker.equations import Equations
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.state import AMPLITUDE, BELT, RUNNING, STYLE, State, walk_and_run

_SIZE_PRECISIONS = {False: np.linalg.inv(SIZE_COVARIANCE), True: np.linalg.inv(loosened(SIZE_COVARIANCE))}
FIXED = 1e-4  # the spread of what is not to move, such as the body in later windows of a long recording
MEASURED_FLOOR_SD, GUESSED_FLOOR_SD = (0.004, 0.004, 0.015), (0.05, 0.05, 0.1)  # two slopes, and metres
BELT_SD_M_S, CLOCK_SD_S = 0.5, 0.03  # about the error of their first guesses
BODY_WEIGHT = 2.5  # the ellipsoids' own error repeats in every frame, so frames are not independent evidence
STYLE_WEIGHT = 0.15  # a few dozen people understate how much styles differ
GAIT_SD = 0.15  # of the amplitude and the running, as means over a second

_GAIT = slice(AMPLITUDE, RUNNING + 1)


class Population(NamedTuple):
    start: State
    precision: Array  # of the shared unknowns about the start's

    @classmethod
    def about(cls, problem: Problem, may_wear_pack: bool) -> "Population":
        start, settings = problem.start, problem.settings
        body = BODY_WEIGHT * _SIZE_PRECISIONS[may_wear_pack] * (TYPICAL_SIZES[0] / start.sizes[0]) ** 2
        count, running = len(start.shared[STYLE]), start.local[:, RUNNING].mean().clip(0, 1)
        walk, run = walk_and_run(settings.model)
        style = ((1 - running) * walk.covariance + running * run.covariance)[:count, :count]
        deviations = np.r_[
            MEASURED_FLOOR_SD if settings.floor_is_measured else GUESSED_FLOOR_SD,
            [BELT_SD_M_S if start.shared[BELT].any() else FIXED] * 2,
            FIXED,  # the first view's clock is the clock
            [CLOCK_SD_S] * (MAX_VIEWS - 1),
        ]
        body = np.eye(len(body)) / FIXED**2 if problem.body_is_known else body
        return cls(start, block_diag(body, np.diag(deviations**-2), STYLE_WEIGHT * np.linalg.inv(style)))

    def add(self, equations: Equations, state: State, slack: float) -> None:
        equations.add_gaussian(state.shared - self.start.shared, self.precision)
        equations.add_differences(0, _GAIT, (state.local - self.start.local)[:, _GAIT], state.period / GAIT_SD**2)
