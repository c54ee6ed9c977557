"""Departures d from the motion model are small and smooth: ∫ (d² + 2τ²ḋ² + τ⁴d̈²) / (4τσ²) dt, a Matérn process.

An angle that the images keep pulling away from the model has its σ widened, so that a stiff knee, a limp or a high
step is followed, and not averaged with a normal gait.
"""

import numpy as np
from scipy.ndimage import median_filter

from gaitscope.body_model.pose import POSE_AXES
from gaitscope.perception.keypoints import both
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.losses import recent_mean_square
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.variables import DEPARTURE

TIME_SCALE_S = 0.12
# Degrees about the forward, sideways and long axes by which a pose differs from the person's own steady cycle, and
# how much of an angle's own mean square departure is added to that variance. Legs are where a gait is abnormal.
PARTS = {
    "pelvis": ((0.7, 0.7, 1.4), (1, 1, 1)),
    "trunk": ((1, 1.4, 1.8), (1, 1, 1)),
    "head": ((1.4, 2.8, 2.8), (1, 1, 1)),
    "thigh": ((1, 2.2, 1.8), (4, 10, 4)),
    "shank": ((0, 3.5, 0), (0, 10, 0)),
    "foot": ((1.8, 3.2, 2.8), (3, 3, 3)),
    "upper_arm": ((1.8, 3.2, 4), (1, 1, 1)),
    "forearm": ((0, 4, 0), (0, 1, 0)),
}
KEYPOINT_SCATTER_M = 0.035  # a limb whose keypoints are off by no more than this, on average, is where it should be
LEVER_M = 0.2  # the further error that is worth a spread of one radian
SUSTAINED = 5  # sightings, most of which must agree that it is off
_GROUPS = both("knee", "ankle"), both("elbow", "wrist"), both("shoulder", "hip")  # legs, arms and the rest
_GROUP_OF = {"thigh": 0, "shank": 0, "foot": 0, "upper_arm": 1, "forearm": 1}
_ANGLE_GROUPS = [_GROUP_OF.get(segment.partition("_")[2], 2) for segment, _ in POSE_AXES]
_PARTS = [(PARTS[segment.removeprefix("left_").removeprefix("right_")], axis) for segment, axis in POSE_AXES]
SPREADS_RAD = np.radians([spreads["xyz".index(axis)] for (spreads, _), axis in _PARTS])
WIDENINGS = np.array([widenings["xyz".index(axis)] for (_, widenings), axis in _PARTS])


class DeparturePrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        values, period = stage.state["departure"], stage.state.period
        variances = (problem.unsteadiness * SPREADS_RAD) ** 2 + WIDENINGS * (values**2).mean(0)
        variances += recent_mean_square(values, period)  # which lets a turn or a gesture through
        variances += (_contradiction(problem, stage) / LEVER_M) ** 2
        self.steps = TIME_SCALE_S / period
        self.weights = 1 / (4 * self.steps * variances)

    def add(self, linearisation: Linearisation) -> float:
        equations, values = linearisation.in_variables, linearisation.state["departure"]
        return sum(
            equations.add_differences(order, np.r_[DEPARTURE], values, factor * self.weights[order:])
            for order, factor in enumerate((1, 2 * self.steps**2, self.steps**4))
        )


def _contradiction(problem: Problem, stage: Stage) -> np.ndarray:
    """(knots, angles) metres by which each angle's keypoints keep missing. One wild frame does not count."""
    misses = np.zeros((len(problem.knots), len(_GROUPS)))
    if "keypoints" in stage.residuals and "keypoints" not in problem.settings.without:
        errors, confidence = stage.residuals["keypoints"]
        rows = np.flatnonzero(confidence.any(axis=1))
        rows = rows[np.argsort(problem.times[rows])]
        for own, group in zip(misses.T, _GROUPS, strict=True) if len(rows) else ():
            means = (errors * confidence)[rows][:, group].sum(1) / (confidence[rows][:, group].sum(1) + 0.5)
            steady = median_filter(means, SUSTAINED, mode="mirror")
            own[:] = np.interp(problem.knots - problem.knots[0], problem.times[rows], steady)
    return (misses - KEYPOINT_SCATTER_M).clip(0)[:, _ANGLE_GROUPS]
