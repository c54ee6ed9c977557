"""The body and the style are those of a plausible person: (x - mean)ᵀ Σ⁻¹ (x - mean), and a given stature is kept."""

import numpy as np

from gaitscope.body_model.anatomy import SIZE_COVARIANCE, SIZE_TO_STATURE, TYPICAL_SIZES
from gaitscope.tracker.keypoint_offsets import OFFSET_SD_M
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.variables import BODY, OFFSETS, walk_and_run

BODY_WEIGHT = 2.5  # the ellipsoids' own error repeats in every frame, so frames are not independent evidence
STYLE_WEIGHT = 0.15  # a few dozen people understate how much styles differ
WITH_POINTS = 7.0  # points on the skin place the joints better than keypoints, whose offsets are then this much freer
GIVEN_STATURE_SD_M = 0.003
_SIZE_PRECISION = np.linalg.inv(SIZE_COVARIANCE)


class PopulationPrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        start, settings = problem.start, problem.settings
        self.mean, self.precision = start.shared, np.zeros((len(start.shared),) * 2)
        self.precision[BODY, BODY] = BODY_WEIGHT * _SIZE_PRECISION * (TYPICAL_SIZES[0] / start["body"][0]) ** 2
        if settings.stature_m is not None:  # which the first guess has
            self.precision[BODY, BODY] += np.outer(SIZE_TO_STATURE, SIZE_TO_STATURE) / GIVEN_STATURE_SD_M**2
        self.precision[OFFSETS, OFFSETS] = BODY_WEIGHT * np.diag(
            (OFFSET_SD_M * (WITH_POINTS if problem.has_points else 1)) ** -2
        )
        (walk, run), running = walk_and_run(settings.model), start["running"].mean().clip(0, 1)
        covariance = ((1 - running) * walk.covariance + running * run.covariance)[: settings.components]
        style = start.blocks["style"]
        self.precision[style, style] = STYLE_WEIGHT * np.linalg.inv(covariance[:, : settings.components])

    def add(self, linearisation: Linearisation) -> float:
        return linearisation.in_variables.add_gaussian(linearisation.state.shared - self.mean, self.precision)
