"""Ray–ellipsoid intersection, and the derivatives of anything computed from it.

The body is in the camera's frame, so every ray starts at zero.
Vectors keep X, Y and Z on their first axis, so that the compiler vectorises over rays.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.surface import BLEND_M, Ellipsoids

GRAZING = 0.2  # the least half chord, in radii: at the rim, depth changes without bound
SWITCH_M = 0.004
_ROW_BITS = 63  # the last bits of a cost, which give way to its ellipsoid's number


Vectors = Array | list[Array]  # a list is never stored whole, which saves most of the time


class Intersection(NamedTuple):
    miss: Array  # metres from the ray to the ellipsoid's outline; negative for a ray that hits it
    middle: Array  # the range at which the ray is deepest in it, or closest
    half_chord: Array  # from there to the surface, along the ray


class Perturbation(NamedTuple):
    """A small change of an ellipsoid along its own axes: the nine variables on which one residual depends."""

    shift: Array
    turn: Array
    growth: Array


class Linearised(NamedTuple):
    ellipsoids: Array | None  # (n,) the one that each residual depends on; None where each has as many, in order
    values: Array  # (n,) metres
    gradients: Array  # (9, n) by its Perturbation
    weights: Array  # (n,) 1/m², after the robust loss
    costs: Array  # (n,) the robust loss itself


def ray_slots(count: int, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly chosen indices for a fixed number of rays, and weights that count each sample at most once."""
    return np.arange(slots) * count // slots, np.full(slots, min(count / slots, 1))


def unit_rays(pixels: Array) -> Array:
    """(3, n) from (2, n) pixels as x/z and y/z."""
    return jnp.concatenate([pixels, jnp.ones_like(pixels[:1])]) / jnp.sqrt((pixels**2).sum(0) + 1)


def dot(first: Vectors, second: Vectors) -> Array:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def cross(first: Array, second: Array) -> Array:
    return jnp.stack([first[i - 2] * second[i - 1] - first[i - 1] * second[i - 2] for i in range(3)])


def intersect(eye: Vectors, ray: Vectors, shrinks: Vectors) -> Intersection:
    """A ray past an ellipsoid, in the ellipsoid's frame. `shrinks` are the reciprocals of its radii."""
    start, stride = ([vector[axis] * shrinks[axis] for axis in range(3)] for vector in (eye, ray))
    pace = 1 / dot(stride, stride)
    middle = -dot(start, stride) * pace
    closest = [start[axis] + middle * stride[axis] for axis in range(3)]
    level, normal = dot(closest, closest) + 1e-6, [closest[axis] * shrinks[axis] for axis in range(3)]
    radius = jnp.sqrt(level / (dot(normal, normal) + 1e-6 * shrinks[0] ** 2))  # toward the ray
    # Near the centre that radius changes without bound, and its slope would pin the part to one stray ray.
    miss = (jnp.sqrt(level) - 1) * jnp.where(level > 1, radius, jax.lax.stop_gradient(radius))
    return Intersection(miss, middle, jnp.sqrt(_rounded_maximum(1 - level, GRAZING**2) * pace))


def _rounded_maximum(values: Array, floor: float) -> Array:
    """With a slope that has no jump."""
    return jnp.maximum(values, floor) + jnp.maximum(floor - jnp.abs(values - floor), 0) ** 2 / (4 * floor)


def eye_in_ellipsoids(body: Ellipsoids) -> Array:
    """(3, ellipsoids)."""
    return (-body.centres[:, :, None] * body.axes).sum(1).T


def intersect_all(body: Ellipsoids, rays: Array) -> Intersection:
    """(3, n) rays past every ellipsoid, as (ellipsoids, n) arrays."""
    local = [dot(axis, rays) for axis in body.axes.T[..., None]]
    return intersect(eye_in_ellipsoids(body)[..., None], local, 1 / body.radii.T[..., None])


def skin_miss(misses: Array) -> Array:
    """The distance to the outline of the summed fields, from the (ellipsoids, n) distances to each one's."""
    return -BLEND_M * jax.nn.logsumexp(-misses / BLEND_M, axis=0)


def _bits(values: Array) -> Array:
    return values.astype(jnp.float32).view(jnp.int32)  # the user's own program may have JAX in double precision


def least(values: Array) -> Array:
    """The minimum of each column of positive values. They order as their bits do, which compiles far better."""
    return _bits(values).min(0).view(jnp.float32)


def cheapest(costs: Array) -> tuple[Array, Array]:
    """The row of each column's least positive (ellipsoids, n) cost, and its lead over the next. This outruns argmin."""
    keyed = _bits(costs) & ~_ROW_BITS | jnp.arange(len(costs), dtype=jnp.int32)[:, None]
    first = keyed.min(0)
    second = jnp.where(keyed == first, jnp.iinfo(jnp.int32).max, keyed).min(0)
    return first & _ROW_BITS, second.view(jnp.float32) - first.view(jnp.float32)


def differentiate(function: Callable[[Perturbation], Array], count: int) -> tuple[Array, Array]:
    """The values and (9, count) gradients of `count` residuals that each depend on a change of their own."""
    values, pull_back = jax.vjp(
        lambda changes: function(Perturbation(*changes.reshape(3, 3, count))), jnp.zeros((9, count))
    )
    return values, pull_back(jnp.ones(count))[0]


def intersection_of(body: Ellipsoids, rays: Array, chosen: Array) -> Callable[[Perturbation], Intersection]:
    """Each ray past its chosen ellipsoid, as a function of a change to that ellipsoid."""
    table = jnp.concatenate([eye_in_ellipsoids(body), body.radii.T, body.axes.reshape(-1, 9).T])
    picked = table @ jax.nn.one_hot(chosen, len(body.radii), axis=0)
    start, radii, ray = picked[:3], picked[3:6], dot(picked[6:].reshape(3, 3, -1), rays)

    def intersection(change: Perturbation) -> Intersection:
        moved = start - change.shift - cross(change.turn, start)
        return intersect(moved, ray - cross(change.turn, ray), 1 / (radii + change.growth))

    return intersection


def switched_on(values: Array, width: Array | float = SWITCH_M) -> Array:
    """0 up to zero, rising to 1 at `width`.

    With a jump, one rounding error would move a residual across it, and two machines would end centimetres apart.
    """
    return (values / width).clip(0, 1)
