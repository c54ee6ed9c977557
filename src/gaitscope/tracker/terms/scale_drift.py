"""The walker looks nearly the same size wherever they are: ∫ (s / σ)² + (ṡ / rate)² dt, for s the logarithm of it.

Distant cameras that are a degree off make someone look a few percent smaller at one end of the room. Were that not
allowed for, the fit would bend their knees: a leg that is 3% shorter is one that is bent by 28°.
"""

import numpy as np

from gaitscope.body_model.linkage import SCALE
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage

SIGMA = 0.04  # of its mean over a second
PER_METRE = 0.01  # how far it wanders over one metre of the path
PER_SECOND = 0.0005  # and in one second


class ScaleDriftPrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        steps = np.linalg.norm(np.diff(problem.start["path"][:, :2], axis=0), axis=1, keepdims=True)
        self.weights = 1 / (PER_METRE**2 * steps + PER_SECOND**2 * stage.state.period)

    def add(self, linearisation: Linearisation) -> float:
        equations, state, column = linearisation.in_variables, linearisation.state, np.array([SCALE])
        cost = equations.add_differences(0, column, state.local[:, column], state.period / SIGMA**2)
        return cost + equations.add_differences(1, column, state.local[:, column], self.weights)
