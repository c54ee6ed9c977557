"""The hips are as far from the camera as the middle of the points: Σ ρ(their depth - the sighting's).

It stands in for the points while the body is still too rough to be matched with them.
"""

import numpy as np

from gaitscope.body_model.linkage import ROOT
from gaitscope.tracker.cameras import by_scene_motion
from gaitscope.tracker.linearisation import SEEN_SIZE, Linearisation
from gaitscope.tracker.losses import cauchy
from gaitscope.tracker.placement import SKIN_TO_MIDDLE_M
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage

SIGMA_M, OUTLIER_M = 0.03, 0.1


class DistanceTerm:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        depths = np.array([sighting.depth for sighting in problem.sightings]) + SKIN_TO_MIDDLE_M
        self.depths, self.weights = np.nan_to_num(depths), problem.weights * np.isfinite(depths)

    def add(self, linearisation: Linearisation) -> float:
        if not self.weights.any():
            return 0.0
        (rotations, centres, _, _), hips = linearisation.cameras, linearisation.configurations[:, ROOT]
        misses = ((hips - centres) * rotations[:, 2]).sum(1) - self.depths
        costs, robust = cauchy(misses**2, SIGMA_M, OUTLIER_M)
        roots, by_seen = np.sqrt(self.weights * robust)[:, None], np.zeros((len(hips), 1, SEEN_SIZE))
        by_seen[..., ROOT] = rotations[:, 2:]
        by_seen[..., -7:-1] = rotations[:, 2:] @ by_scene_motion(hips[:, None], rotations, centres)[:, 0, :, :-1]
        linearisation.at_sightings.add_residuals(roots * misses[:, None], roots[..., None] * by_seen)
        return float(self.weights @ costs)
