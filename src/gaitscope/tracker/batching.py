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

STRAGGLERS_ONE_IN = 8  # about this few windows need a descent more, for a skirt or a limb that is yet to be found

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
    """Descents in `lanes` lanes, or in a few where only stragglers are left. Each of the two is compiled once."""

    def __init__(self, problems: Sequence[Problem], lanes: int) -> None:
        self.problems, self.widths = problems, (-(-lanes // STRAGGLERS_ONE_IN), lanes)
        self.batches: dict[tuple[int, ...], _Batch] = {}

    def descend(self, descents: Mapping[int, Descent]) -> dict[int, Reached]:
        if (members := tuple(sorted(descents))) not in self.batches:
            lanes = min(width for width in self.widths if width >= len(members))
            self.batches[members] = _Batch([self.problems[index] for index in members], lanes)
        return dict(zip(members, self.batches[members].descend([descents[index] for index in members]), strict=True))


class _Batch:
    """Windows on the device, padded to the longest that there can be, so that no length compiles again.

    The two costly parts, the image terms and the elimination, stop at the longest that there is.
    """

    def __init__(self, problems: Sequence[Problem], lanes: int) -> None:
        self.lanes, self.counts = lanes, [len(problem.moments.times) for problem in problems]
        longest = max(self.counts)
        sightings = longest + -longest % windows.WINDOW_KNOTS  # more than the knots only with several views
        seen = [in_blocks(problem.seen, longest) for problem in problems]
        self.blocks = [self._stacked(block) for block in zip(*seen, strict=True)]
        self.moments = self._stacked([problem.moments.padded(sightings + -sightings % BLOCK) for problem in problems])

    def descend(self, descents: Sequence[Descent]) -> list[Reached]:
        stage, images = descents[0].stage, self._stacked([descent.images for descent in descents])
        terms, state = self._stacked([_full_length((descent.motion, descent.state)) for descent in descents])
        for slack, reach in stage.steps:
            sizes, poses = _bodies_seen(self.moments, state)
            found = [_linearise(images, slack, sizes, *block) for block in zip(poses, self.blocks, strict=False)]
            normals = [normal for normal, _ in found]
            normals += [jax.tree.map(jnp.zeros_like, normals[0])] * (len(poses) - len(found))
            state = _advance(self.moments, terms, state, normals, slack, reach, stage.free)

        local, shared, blocks = jax.device_get((state.local, state.shared, [block for _, block in found]))
        residuals = [np.concatenate(part, axis=1) for part in zip(*blocks, strict=True)]
        reached: list[Reached] = []
        for lane, (descent, count) in enumerate(zip(descents, self.counts, strict=True)):
            own = replace(descent.state, local=local[lane, : len(descent.state.times)], shared=shared[lane])
            found_own = Residuals(*(part[lane, :count] for part in residuals))
            reached.append((own, found_own) if np.isfinite(own.local).all() else None)
        return reached

    def _stacked(self, trees: Sequence[Any]) -> Any:
        """On the device, with a leading axis of lanes. Spare lanes repeat the first."""
        spare = [trees[0]] * (self.lanes - len(trees))
        return jax.device_put(jax.tree.map(lambda *leaves: np.stack(leaves), *trees, *spare))


def _full_length(tree: Any) -> Any:
    """With every state in it padded to a whole window."""

    def pad(node: Any) -> Any:
        if not isinstance(node, State):
            return node
        rows = np.arange(windows.WINDOW_KNOTS).clip(max=len(node.times) - 1)
        return replace(node, times=node.times[rows], local=node.local[rows])

    return jax.tree.map(pad, tree, is_leaf=lambda node: isinstance(node, State))
