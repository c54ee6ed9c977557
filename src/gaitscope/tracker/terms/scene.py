"""The floor, the belt and the cameras stay near their first guesses: Σ ((x - its guess) / σ)²."""

import numpy as np

from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage

MEASURED_FLOOR_SD, GUESSED_FLOOR_SD = (0.004, 0.004, 0.015), (0.15, 0.15, 0.3)  # two tilts in radians, and metres
# About the error of each first guess: m/s, seconds, radians, metres, and the logarithm of a ratio.
SPREADS = {"belt": 0.5, "clocks": 0.03, "turns": 0.1, "shifts": 0.5, "zooms": 0.15}
UNSEEN_TURN_SD = 1e-4


class ScenePrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        start = problem.start
        self.mean, variances = start.shared, np.full(len(start.shared), np.inf)
        for block, spread in SPREADS.items():
            variances[start.blocks[block]] = spread**2
        if len(problem.views) == 2 and not problem.settings.scale_is_known:
            # To turn one of two cameras toward the other is much the same as to film a smaller walker from nearer.
            variances[start.blocks["turns"]][2::3] = UNSEEN_TURN_SD**2
        floor = np.array(MEASURED_FLOOR_SD if problem.settings.floor_is_measured else GUESSED_FLOOR_SD)
        # A blank or a glossy floor is sometimes measured quite wrongly, and then the feet must win.
        variances[start.blocks["floor"]] = (stage.annealing * floor) ** 2 + (
            stage.state["floor"] - start["floor"]
        ) ** 2 / 4
        self.precision = np.diag(1 / variances)

    def add(self, linearisation: Linearisation) -> float:
        return linearisation.in_variables.add_gaussian(linearisation.state.shared - self.mean, self.precision)
