"""The path, heading, cadence, amplitude and activity change gradually, and the walker faces the way they go.

Each rate is how far the quantity, or its slope, wanders in one second.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.linkage import HEADING
from gaitscope.tracker.equations import Equations
from gaitscope.tracker.state import AMPLITUDE, BELT, LOCAL_SIZE, PHASE, RUNNING, State

_SLOPES, _LEVELS = np.array([0, 1, HEADING, PHASE]), np.array([2, AMPLITUDE, RUNNING])
_PLACE, _HEADING = np.eye(LOCAL_SIZE)[:2], np.eye(LOCAL_SIZE)[HEADING]


class Progression(NamedTuple):
    start: State  # whose unrest widens the rates
    velocity_m_s: float = 0.2
    height_m: float = 0.03
    turn_rate_rad_s: float = 0.7
    cadence_hz: float = 0.1
    amplitude: float = 0.15
    running: float = 0.1
    sideways_m_s: float = 0.08  # the mean over a second

    def add(self, equations: Equations, state: State, slack: float) -> None:
        xp, local, period, unrest = state.xp, state.local, state.period, self.start.unrest
        rates = xp.asarray([self.velocity_m_s, self.velocity_m_s, self.turn_rate_rad_s, self.cadence_hz])
        equations.add_differences(2, _SLOPES, local[:, _SLOPES], 1 / ((rates * unrest[1:-1]) ** 2 * period**3))
        rates = xp.asarray([self.height_m, self.amplitude, self.running])
        equations.add_differences(1, _LEVELS, local[:, _LEVELS], 1 / ((rates * unrest[1:]) ** 2 * period))

        heading, scale = (local[1:, HEADING] + local[:-1, HEADING]) / 2, period**0.5 / self.sideways_m_s
        cos, sin = scale * xp.cos(heading), scale * xp.sin(heading)
        ahead, left = xp.stack([cos, sin], -1)[:, None], xp.stack([-sin, cos], -1)[:, None]
        velocity = (xp.diff(local[:, :2], axis=0) / period - state.shared[BELT])[..., None]
        by_place, by_heading = left @ _PLACE / period, -(ahead @ velocity) / 2 * _HEADING
        equations.add_residuals(
            (left @ velocity)[..., 0], by_heading - by_place, by_heading + by_place, -left, np.r_[BELT]
        )
