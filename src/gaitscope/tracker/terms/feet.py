"""Feet do not sink into the floor, the lower one touches it, and a heel or toe that is down does not slide:

Σ touching · (a sole's height / σ)² + Σ planted · |its velocity - the belt's|² / σ²

What is down is read from the estimate, not from the phase, so an unusual gait keeps its own timing.
"""

import numpy as np

from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS
from gaitscope.body_model.linkage import ForwardKinematics, attach
from gaitscope.body_model.skeleton import POINT_OFFSETS, POINT_SEGMENTS, SOLES
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.variables import BELT, State

HEIGHT_SIGMA_M = 0.025
LOWEST_M = 0.004  # a sole this far above its knot's lowest no longer has to touch
DOWN_M = 0.015  # and one this far above it is half planted
SLIP_SIGMA_M_S = 0.11
PLANTED_M_S = 0.25  # a sole that moves this fast counts a quarter
_SOLES = attach(POINT_SEGMENTS[SOLES], POINT_OFFSETS[SOLES] @ SIZE_TO_LENGTHS)


class FootPrior:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        state, annealing = stage.state, stage.annealing
        soles, slips = _soles(state)
        heights = soles.positions[..., 2]
        lowest, self.height_sigma = heights.min(axis=1, keepdims=True), HEIGHT_SIGMA_M * annealing
        walking = 1 - state["running"][:, None].clip(0, 1)  # a runner may have neither foot down
        is_lowest = 1 - ((heights - lowest) / LOWEST_M).clip(0, 1)
        self.touching = is_lowest * walking**2 / (1 + (lowest / (2 * self.height_sigma)) ** 2)
        down = 1 / (1 + (np.maximum(heights - walking * lowest, 0) / DOWN_M) ** 4)
        still = 1 / (1 + (slips**2).sum(-1) / (PLANTED_M_S * annealing) ** 2)
        self.slip_roots = (np.sqrt(down[1:] * down[:-1]) * still / (SLIP_SIGMA_M_S * annealing))[..., None, None]

    def add(self, linearisation: Linearisation) -> float:
        soles, slips = _soles(linearisation.state)
        heights = soles.positions[..., 2]
        roots = np.sqrt(np.where(heights < 0, 1, self.touching))[..., None] / self.height_sigma
        if linearisation.cost_only:
            return float(((roots[..., 0] * heights) ** 2).sum() + ((self.slip_roots[..., 0] * slips) ** 2).sum())

        equations, period = linearisation.at_knots, linearisation.state.period
        by_own, by_body = roots * soles.by_configuration[:, :, 2], roots * soles.by_parameters[:, :, 2]
        cost = equations.add_residuals(roots[..., 0] * heights, by_own, None, by_body, _SOLES.parameters)

        by_belt = np.broadcast_to(-np.eye(2), (*slips.shape, 2))
        by_shared = np.concatenate([np.diff(soles.by_parameters[:, :, :2], axis=0) / period, by_belt], axis=-1)
        by_place = soles.by_configuration[:, :, :2] / period
        values, by_own, by_next, by_shared = (
            (self.slip_roots * part).reshape(len(slips), 2 * len(SOLES), -1)
            for part in (slips[..., None], -by_place[:-1], by_place[1:], by_shared)
        )
        return cost + equations.add_residuals(
            values[..., 0], by_own, by_next, by_shared, np.r_[_SOLES.parameters, BELT]
        )


def planted_velocity(state: State) -> np.ndarray:
    """The typical velocity of the lowest sole, which is the belt's."""
    soles, slips = _soles(state)
    lowest = (soles.positions[1:, :, 2] + soles.positions[:-1, :, 2]).argmin(1)
    return state["belt"] + np.median(slips[range(len(slips)), lowest], axis=0)


def _soles(state: State) -> tuple[ForwardKinematics, np.ndarray]:
    """Heels and toes, and their velocities over the ground between knots."""
    soles = ForwardKinematics(state.configurations, state.shared, _SOLES)
    return soles, np.diff(soles.positions[..., :2], axis=0) / state.period - state["belt"]
