"""Runs of Gauss-Newton steps for many windows at once, wholly on JAX's device: the same code, compiled and mapped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.tracker import windows
from gaitscope.tracker.arrays import WINDOWS
from gaitscope.tracker.compiled import BLOCK, Residuals, in_blocks, linearise_block
from gaitscope.tracker.descent import Descent, Reached
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.solver import Moments, MotionTerms, Normal, advance, bodies_seen
from gaitscope.tracker.state import State

jax.tree_util.register_dataclass(State)

_linearise = jax.jit(jax.vmap(linearise_block, (0, None, 0, 0, 0)))


@jax.jit
def _bodies_seen(moments: Moments, state: State) -> tuple[Array, list[Array]]:
    with jax.default_matmul_precision("highest"):
        sizes, poses = jax.vmap(bodies_seen)(moments, state)
    return sizes, jnp.split(poses, poses.shape[1] // BLOCK, axis=1)


@partial(jax.jit, static_argnames="free")
def _advance(
    moments: Moments, terms: MotionTerms, state: State, normals: list[Normal], slack: float, reach: float, free: tuple
) -> State:
    step = partial(advance, slack=slack, reach=reach, free=free)
    with jax.default_matmul_precision("highest"):
        return jax.vmap(step, axis_name=WINDOWS)(moments, terms, state, normals)


class Together:
    """Windows padded to the longest that there can be, and to `lanes` of them, so that no length compiles again.

    The two costly parts, the image terms and the elimination, stop at the longest that there is.
    """

    def __init__(self, problems: Sequence[Problem], lanes: int) -> None:
        self.problems, self.lanes = problems, lanes
        longest = max(len(problem.moments.times) for problem in problems)
        self.knots = windows.WINDOW_KNOTS
        self.sightings = -(-longest // self.knots) * self.knots  # more than the knots only with several views
        self.sightings += -self.sightings % BLOCK
        seen = [in_blocks(problem.seen, longest) for problem in problems]
        self.blocks = [self._stacked(block) for block in zip(*seen, strict=True)]
        self.moments = self._stacked([problem.moments.padded(self.sightings) for problem in problems])

    def descend(self, descents: Mapping[int, Descent]) -> dict[int, Reached]:
        some = next(iter(descents.values()))
        every = [descents.get(index, some) for index in range(len(self.problems))]  # what idle lanes reach is dropped
        images = self._stacked([descent.images for descent in every])
        terms, state = self._stacked([self._full_length((descent.motion, descent.state)) for descent in every])
        for slack, reach in some.stage.steps:
            sizes, poses = _bodies_seen(self.moments, state)
            found = [_linearise(images, slack, sizes, *block) for block in zip(poses, self.blocks, strict=False)]
            nothing = jax.tree.map(jnp.zeros_like, found[0][0])
            normals = [normal for normal, _ in found] + [nothing] * (len(poses) - len(found))
            state = _advance(self.moments, terms, state, normals, slack, reach, some.stage.free)

        local, shared, blocks = jax.device_get((state.local, state.shared, [block for _, block in found]))
        residuals = [np.concatenate(part, axis=1) for part in zip(*blocks, strict=True)]
        reached: dict[int, Reached] = dict.fromkeys(descents)
        for index, descent in descents.items():
            own = replace(descent.state, local=local[index, : len(descent.state.times)], shared=shared[index])
            if np.isfinite(own.local).all():
                count = len(self.problems[index].moments.times)
                reached[index] = own, Residuals(*(part[index, :count] for part in residuals))
        return reached

    def _stacked(self, trees: Sequence[Any]) -> Any:
        """On the device, with a leading axis of lanes."""
        spare = [trees[0]] * (self.lanes - len(trees))
        return jax.device_put(jax.tree.map(lambda *leaves: np.stack(leaves), *trees, *spare))

    def _full_length(self, tree: Any) -> Any:
        def pad(node: Any) -> Any:
            if not isinstance(node, State):
                return node
            return replace(node, times=_padded(node.times, self.knots), local=_padded(node.local, self.knots))

        return jax.tree.map(pad, tree, is_leaf=lambda node: isinstance(node, State))


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    return np.pad(rows, [(0, count - len(rows))] + [(0, 0)] * (rows.ndim - 1), "edge")
