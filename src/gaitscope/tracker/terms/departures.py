"""Departures from the motion model are small and smooth: a Matérn process in time for each angle.

An angle that the images keep pulling away from the model has its spread widened, so that a stiff knee or a limp is
followed, and not averaged with a normal gait.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.pose import POSE_AXES
from gaitscope.tracker.equations import Equations
from gaitscope.tracker.state import DEPARTURE, State

# Degrees about the forward, sideways and long axes by which a pose differs from the person's own steady cycle, and
# how much of an angle's own mean square departure is added to that variance. Legs are where a gait is abnormal.
PARTS = {
    "pelvis": ((0.7, 0.7, 1.4), 1),
    "trunk": ((1, 1.4, 1.8), 1),
    "head": ((1.4, 2.8, 2.8), 1),
    "thigh": ((1, 2.2, 1.8), 4),
    "shank": ((0, 3.5, 0), 5),
    "foot": ((1.8, 3.2, 2.8), 3),
    "upper_arm": ((1.8, 3.2, 4), 1),
    "forearm": ((0, 4, 0), 1),
}
_ROWS = [(PARTS[segment.removeprefix("left_").removeprefix("right_")], axis) for segment, axis in POSE_AXES]
SPREADS_RAD = np.radians([spreads["xyz".index(axis)] for (spreads, _), axis in _ROWS])
WIDENINGS = np.array([widening for (_, widening), _ in _ROWS])


class Departures(NamedTuple):
    start: State  # whose unrest widens the spreads
    time_scale_s: float = 0.12

    def add(self, equations: Equations, state: State, slack: float) -> None:
        values, steps = state.local[:, DEPARTURE], self.time_scale_s / state.period
        mean_squares = state.live @ values**2 / state.count
        weights = 1 / (4 * steps * ((self.start.unrest * SPREADS_RAD) ** 2 + WIDENINGS * mean_squares))
        for order, factor in enumerate((1, 2 * steps**2, steps**4)):
            equations.add_differences(order, DEPARTURE, values, factor * weights[order:])
