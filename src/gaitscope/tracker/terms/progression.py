"""The path, heading, cadence, amplitude and activity change gradually, and the walker faces the way they go:

∫ (ẍ / rate)² dt for the path, heading and phase, ∫ (ẋ / rate)² dt for the rest, and ∫ (sideways velocity / σ)² dt

Each rate is how far the quantity, or its slope, wanders in one second. It widens where the walker does more.
"""

import numpy as np

from gaitscope.body_model.linkage import HEADING
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.losses import recent_mean_square
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.variables import AMPLITUDE, BELT, LOCAL_SIZE, PHASE, RUNNING, State

# By the order of the difference: the variables, and their rates in m/s, rad/s and Hz, or in metres and shares.
RATES = {2: {0: 0.2, 1: 0.2, HEADING: 0.7, PHASE: 0.1}, 1: {2: 0.03, AMPLITUDE: 0.15, RUNNING: 0.1}}
SIDEWAYS_M_S = 0.08  # the mean over a second
GAIT_SD = 0.15  # of the amplitude and the running about their first guess, as means over a second
_PLACE, _HEADING = np.eye(LOCAL_SIZE)[:2], np.eye(LOCAL_SIZE)[HEADING]
_GAIT = np.array([AMPLITUDE, RUNNING])


class ProgressionPrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        state, period = stage.state, stage.state.period
        self.start, self.weights = problem.start.local[:, _GAIT], {}
        for order, rates in RATES.items():
            variances = (np.array([*rates.values()]) * problem.unsteadiness[1 : len(state.local) + 1 - order]) ** 2
            recent = recent_mean_square(np.diff(state.local[:, [*rates]], order, axis=0), period)
            self.weights[order] = 1 / (variances * period ** (2 * order - 1) + recent)
        recent = recent_mean_square(_velocities(state)[2], period)
        self.sideways_roots = np.sqrt(period / ((SIDEWAYS_M_S * stage.annealing) ** 2 + recent))[..., None]

    def add(self, linearisation: Linearisation) -> float:
        equations, state = linearisation.in_variables, linearisation.state
        cost = equations.add_differences(0, _GAIT, state.local[:, _GAIT] - self.start, state.period / GAIT_SD**2)
        for order, rates in RATES.items():
            cost += equations.add_differences(order, np.array([*rates]), state.local[:, [*rates]], self.weights[order])
        (left, forward, sideways), roots = _velocities(state), self.sideways_roots
        by_place, by_heading = roots * left @ _PLACE / state.period, -roots * forward[..., None] / 2 * _HEADING
        return cost + equations.add_residuals(
            roots[..., 0] * sideways, by_heading - by_place, by_heading + by_place, -roots * left, np.r_[BELT]
        )


def _velocities(state: State) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Between knots: the (n, 1, 2) direction of the walker's left, and their (n, 1) speeds forward and leftward."""
    heading = (state["heading"][1:] + state["heading"][:-1]) / 2
    velocity = np.diff(state["path"][:, :2], axis=0) / state.period - state["belt"]
    ahead, left = np.c_[np.cos(heading), np.sin(heading)], np.c_[-np.sin(heading), np.cos(heading)]
    return left[:, None], (ahead * velocity).sum(1, keepdims=True), (left * velocity).sum(1, keepdims=True)
