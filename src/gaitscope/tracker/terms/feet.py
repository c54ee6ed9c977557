"""Feet do not sink into the floor, the lower one touches it, and a heel or toe that is down does not slide.

What is down is read from the present estimate, not from the phase, so an unusual gait keeps its own timing.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS
from gaitscope.body_model.linkage import attach, carry
from gaitscope.body_model.skeleton import POINT_OFFSETS, POINT_SEGMENTS, SOLES
from gaitscope.tracker.equations import Equations
from gaitscope.tracker.state import BELT, BODY, FLOOR, RUNNING, State
from gaitscope.tracker.switching import switched_on

_ATTACHED = attach(POINT_SEGMENTS[SOLES], POINT_OFFSETS[SOLES] @ SIZE_TO_LENGTHS)
_BONES = np.flatnonzero(_ATTACHED.reach.any(axis=(0, 1)))
# The few shared unknowns that a sole depends on.
_FOR_HEIGHTS, _FOR_SLIPS = np.r_[BODY.start + _BONES, FLOOR], np.r_[BODY.start + _BONES, BELT]


class Feet(NamedTuple):
    height_sigma_m: float = 0.025
    down_m: float = 0.015  # a sole this far above its knot's lowest counts half
    slip_sigma_m_s: float = 0.11
    planted_m_s: float = 0.25  # a sole that moves this fast counts a quarter

    def add(self, equations: Equations, state: State, slack: float) -> None:
        xp, period = state.xp, state.period
        soles = carry(state.configurations, state.sizes, _ATTACHED)
        places, by_bones = soles.positions[..., :2], soles.by_sizes[..., _BONES]
        by_floor = -xp.concat([places, xp.ones_like(places[..., :1])], axis=-1)
        heights = soles.positions[..., 2] + by_floor @ state.shared[FLOOR]

        lowest = heights.min(axis=1, keepdims=True)
        walking = 1 - state.local[:, RUNNING, None].clip(0, 1)  # a runner may have neither foot down
        is_lowest = 1 - switched_on(heights - lowest)
        touching = is_lowest * walking**2 / (1 + (lowest / (2 * self.height_sigma_m * slack)) ** 2)
        scale = (xp.sqrt(xp.maximum(touching, switched_on(-heights))) / (self.height_sigma_m * slack))[..., None]
        by_height, by_shared = soles.by_configuration[:, :, 2], xp.concat([by_bones[:, :, 2], by_floor], axis=-1)
        equations.add_residuals(scale[..., 0] * heights, scale * by_height, None, scale * by_shared, _FOR_HEIGHTS)

        slips = xp.diff(places, axis=0) / period - state.shared[BELT]
        down = 1 / (1 + (xp.maximum(heights - walking * lowest, 0) / self.down_m) ** 4)
        still = 1 / (1 + (slips**2).sum(-1) / (self.planted_m_s * slack) ** 2)
        scale = (xp.sqrt(down[1:] * down[:-1]) * still / (self.slip_sigma_m_s * slack))[..., None, None]
        by_belt = xp.broadcast_to(-np.eye(2), (*slips.shape, 2))
        by_shared = xp.concat([xp.diff(by_bones[:, :, :2], axis=0) / period, by_belt], axis=-1)
        by_position = soles.by_configuration[:, :, :2] / period
        values, by_own, by_next, by_shared = (
            (scale * part).reshape(len(slips), 2 * len(SOLES), -1)
            for part in (slips[..., None], -by_position[:-1], by_position[1:], by_shared)
        )
        equations.add_residuals(values[..., 0], by_own, by_next, by_shared, _FOR_SLIPS)
