"""Runs of Gauss-Newton steps, one window at a time: the image terms compiled, and the rest in NumPy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import jax
import numpy as np

from gaitscope.tracker.compiled import BLOCK, ImageTerms, Residuals, in_blocks, linearise_block
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.solver import MotionTerms, Normal, advance, bodies_seen
from gaitscope.tracker.state import State

OVERSHOOT = 1.4  # re-weighting and re-matching make a step fall short; only the last is taken as it is

# The state after the steps, and the residuals before the last; None if the equations had no solution.
Reached = tuple[State, Residuals] | None


class Stage(NamedTuple):
    slacks: tuple[float, ...]  # one a step: the factor by which it widens every tolerance
    free: tuple[int, ...]  # the knots' unknowns that move

    @property
    def steps(self) -> list[tuple[float, float]]:
        """Each one's slack and reach."""
        return [(float(slack), OVERSHOOT) for slack in self.slacks[:-1]] + [(float(self.slacks[-1]), 1.0)]


class Descent(NamedTuple):
    stage: Stage
    images: ImageTerms
    motion: MotionTerms
    state: State


class Descender(Protocol):
    def descend(self, descents: Mapping[int, Descent]) -> dict[int, Reached]:
        """Descents of one stage, by the index of their problem."""


class OneByOne:
    """Each window costs only its own length, which suits a processor."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        self.blocks = [jax.device_put(in_blocks(problem.seen, len(problem.moments.times))) for problem in problems]

    def descend(self, descents: Mapping[int, Descent]) -> dict[int, Reached]:
        return {index: self._descend(index, descent) for index, descent in descents.items()}

    def _descend(self, index: int, descent: Descent) -> Reached:
        moments, blocks, state = self.problems[index].moments, self.blocks[index], descent.state
        count, moments = len(moments.times), moments.padded(BLOCK * len(blocks))
        for slack, reach in descent.stage.steps:
            sizes, poses = bodies_seen(moments, state)
            found = [
                linearise_block(descent.images, slack, sizes, *block)
                for block in zip(poses.reshape(len(blocks), BLOCK, -1), blocks, strict=True)
            ]
            normals = [Normal(*map(np.asarray, normal)) for normal, _ in found]
            state = advance(moments, descent.motion, state, normals, slack, reach, descent.stage.free)
            if not np.isfinite(state.local).all():
                return None
        return state, jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *(residuals for _, residuals in found))
