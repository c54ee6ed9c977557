"""The image terms' normal equations for a block of sightings, in one compiled function of fixed shape."""

import os
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from platformdirs import user_cache_path

from gaitscope.body_model.anatomy import PART_SEGMENTS, SIZE_TO_CENTRES, SIZE_TO_RADII
from gaitscope.body_model.kinematics import Array
from gaitscope.body_model.linkage import Carried, attach, carry
from gaitscope.body_model.surface import Ellipsoids
from gaitscope.tracker.grazing import Linearised
from gaitscope.tracker.measurements import Measurement
from gaitscope.tracker.solver import Normal
from gaitscope.tracker.terms.containment import Containment
from gaitscope.tracker.terms.outline import Outline
from gaitscope.tracker.terms.points import Points

BLOCK = 8  # sightings; fits a processor's cache

if not jax.config.values["jax_compilation_cache_dir"]:
    jax.config.update("jax_compilation_cache_dir", os.fspath(user_cache_path("gaitscope") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


class ImageTerms(NamedTuple):
    points: Points
    outline: Outline
    containment: Containment
    trust: np.ndarray  # (ellipsoids,) scales the weights of each one's residuals


class Residuals(NamedTuple):
    """A leading axis runs over sightings."""

    support: Array  # (ellipsoids,) how many residuals rest on each
    depth_errors: Array  # (POINT_RAYS,) metres
    outline_misses: Array
    intrusions: Array


@jax.jit
def linearise_block(
    terms: ImageTerms, slack: float, sizes: Array, poses: Array, block: Measurement
) -> tuple[Normal, Residuals]:
    """`poses` holds each sighting's configuration and then its weight."""
    with jax.default_matmul_precision("highest"):  # a GPU would otherwise round to ten bits
        parts = carry(poses[:, :-1], sizes, attach(PART_SEGMENTS, SIZE_TO_CENTRES))
        bodies = Ellipsoids(parts.positions, parts.axes, SIZE_TO_RADII @ sizes)
        local, residuals = jax.vmap(_by_ellipsoid, (None, None, Ellipsoids(0, 0, None), 0))(terms, slack, bodies, block)
        return _chained(local * poses[:, -1, None, None, None], parts), residuals


def _by_ellipsoid(terms: ImageTerms, slack: float, body: Ellipsoids, seen: Measurement) -> tuple[Array, Residuals]:
    """(ellipsoids, 10, 10): [J r]ᵀ W [J r] of each one's residuals, with J by its own nine variables."""
    points, outline, containment = (term.linearise(body, seen, slack) for term in terms[:-1])
    sums, support = zip(*map(_summed, (points, outline, containment)), strict=True)
    # Containment only says where the body is not, and so supports nothing.
    residuals = Residuals(support[0] + support[1], points[0].values, outline[0].values, containment[0].values)
    return sum(sums) * terms.trust[:, None, None], residuals


def _summed(found: list[Linearised]) -> tuple[Array, Array]:
    """For each ellipsoid, the products and the number of a term's residuals, whose sets share their ellipsoids."""
    count, counted = len(PART_SEGMENTS), sum(each.weights > 0 for each in found)
    rows = [(jnp.concatenate([each.gradients, each.values[None]]), each.weights) for each in found]
    if found[0].ellipsoids is None:
        pairs = ((own.T.reshape(count, -1, 10), weights.reshape(count, -1, 1)) for own, weights in rows)
        return sum(own.mT @ (own * weights) for own, weights in pairs), jnp.reshape(counted, (count, -1)).sum(1)
    membership = jax.nn.one_hot(found[0].ellipsoids, count, axis=0)
    products = jnp.reshape(sum(own[:, None] * (own * weights) for own, weights in rows), (100, -1))
    return (membership @ products.T).reshape(count, 10, 10), membership @ counted


def _chained(local: Array, parts: Carried) -> Normal:
    """From each ellipsoid's shift, turn and growth, through the kinematics, to the configuration and the sizes."""
    shift, turn, growth = slice(0, 3), slice(3, 6), slice(6, 9)
    for _ in range(2):  # rows, then columns: from the ellipsoid's axes to the floor's
        turned = [parts.axes @ local[..., rows, :] for rows in (shift, turn)]
        local = jnp.concatenate([*turned, local[..., turn.stop :, :]], axis=-2).mT
    moves = jnp.concatenate([parts.by_configuration, parts.turn_by_configuration], axis=-2)
    resizes = jnp.concatenate([parts.by_sizes, jnp.broadcast_to(SIZE_TO_RADII, parts.by_sizes.shape)], axis=-2)
    moving, resizing = np.r_[shift, turn], np.r_[shift, growth]
    moved, resized = local[..., moving][..., moving, :] @ moves, local[..., resizing]

    def flat(rows: Array) -> Array:
        return rows.reshape(len(rows), -1, rows.shape[-1])

    every, gradients = resizes.reshape(-1, resizes.shape[-1]), local[..., -1]
    return Normal(
        flat(moves).mT @ flat(moved),
        flat(moves).mT @ flat(resized[..., moving, :] @ resizes),
        (gradients[..., moving].reshape(len(local), 1, -1) @ flat(moves))[:, 0],
        every.T @ (resized[..., resizing, :] @ resizes).reshape(every.shape),
        gradients[..., resizing].ravel() @ every,
    )


def in_blocks(seen: Measurement, count: int) -> list[Measurement]:
    """Enough blocks for `count` sightings. The last one is repeated to fill them, so no new length compiles again."""
    blocks = np.arange(count + -count % BLOCK).clip(max=len(seen.eye) - 1).reshape(-1, BLOCK)
    return [Measurement(*(part[rows] for part in seen)) for rows in blocks]
