"""The image terms' normal equations for a block of sightings, in one compiled function of fixed shape."""

import os
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from platformdirs import user_cache_path

from gaitscope.body_model.anatomy import PART_SEGMENTS, SIZE_TO_CENTRES, SIZE_TO_RADII
from gaitscope.body_model.kinematics import Array
from gaitscope.body_model.linkage import CONFIGURATION_SIZE, attach, carry
from gaitscope.body_model.surface import Ellipsoids
from gaitscope.tracker.measurements import Measurement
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


def _linearise_one(
    terms: ImageTerms, slack: float, sizes: Array, configuration: Array, seen: Measurement
) -> tuple[Array, Residuals]:
    parts = carry(configuration, sizes, attach(PART_SEGMENTS, SIZE_TO_CENTRES))
    body = Ellipsoids(parts.positions, parts.axes, SIZE_TO_RADII @ sizes)
    found = [residuals for term in terms[:-1] for residuals in term.linearise(body, seen, slack)]
    owners, values, gradients, weights = (jnp.concatenate(column, axis=-1) for column in zip(*found, strict=True))

    # Sum each ellipsoid's residuals in its own nine variables, and only then chain through the kinematics.
    rows, count = jnp.concatenate([gradients, values[None]]), len(PART_SEGMENTS)
    membership = jax.nn.one_hot(owners, count, axis=0)
    local = (membership @ (rows[:, None] * (rows * weights)).reshape(100, -1).T).reshape(count, 10, 10)
    local *= terms.trust[:, None, None]
    to_local = parts.axes.mT
    width = CONFIGURATION_SIZE + len(sizes) + 1
    chain = jnp.concatenate(
        [
            jnp.pad(to_local @ jnp.concatenate([parts.by_configuration, parts.by_sizes], -1), ((0, 0), (0, 0), (0, 1))),
            jnp.pad(to_local @ parts.turn_by_configuration, ((0, 0), (0, 0), (0, len(sizes) + 1))),
            np.pad(SIZE_TO_RADII, ((0, 0), (0, 0), (CONFIGURATION_SIZE, 1))),
            np.broadcast_to(np.eye(width)[-1], (count, 1, width)),
        ],
        axis=1,
    )
    normal = chain.reshape(-1, width).T @ (local @ chain).reshape(-1, width)
    evidence = slice(-len(found[-1].values))  # containment, which comes last, only says where the body is not
    support = membership[:, evidence] @ (weights[evidence] > 0)
    along, _, outline, containment = found
    return normal, Residuals(support, along.values, outline.values, containment.values)


@jax.jit
def linearise_block(
    terms: ImageTerms, slack: float, sizes: Array, configurations: Array, block: Measurement
) -> tuple[Array, Residuals]:
    """Each sighting's [J r]ᵀ W [J r], with J by the configuration and then the sizes: Hessian, gradient and cost."""
    with jax.default_matmul_precision("highest"):  # a GPU would otherwise round to ten bits
        return jax.vmap(_linearise_one, (None, None, None, 0, 0))(terms, slack, sizes, configurations, block)


def in_blocks(sightings: Any) -> list[Any]:
    """An array, or a tuple of them, cut into blocks. The last is padded, so no new length compiles again."""
    count = len(jax.tree.leaves(sightings)[0])
    blocks = np.arange(count + -count % BLOCK).clip(max=count - 1).reshape(-1, BLOCK)
    return [jax.tree.map(itemgetter(rows), sightings) for rows in blocks]
