"""Knees and elbows bend one way: Σ (the angle past the joint's limit / σ)².

A picture alone often cannot tell a limb that bends toward the camera from one that bends away.
"""

import numpy as np

from gaitscope.body_model.linkage import POSE
from gaitscope.body_model.pose import POSE_AXES
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage

# Degrees of rotation about the sideways axis, a little past what a lax joint allows.
_LIMITS = {"shank": (-8, 160), "forearm": (-160, 8)}
SIGMA_RAD = np.radians(2)
_HINGES = [index for index, (segment, _) in enumerate(POSE_AXES) if segment.endswith(tuple(_LIMITS))]
_LOW, _HIGH = np.radians([_LIMITS[POSE_AXES[index][0].partition("_")[2]] for index in _HINGES]).T


class JointLimitPrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        self.columns = POSE.start + np.array(_HINGES)

    def add(self, linearisation: Linearisation) -> float:
        angles = linearisation.state.configurations[:, self.columns]
        excess = angles - angles.clip(_LOW, _HIGH)
        return linearisation.at_knots.add_differences(0, self.columns, excess, (excess != 0) / SIGMA_RAD**2)
