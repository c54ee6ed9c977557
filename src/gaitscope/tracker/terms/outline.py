"""The silhouette's outline lies on the body's: Σ ρ(distance from an outline pixel's ray to the skin)."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.perception.sightings import Sighting
from gaitscope.tracker.intersection import (
    Linearised,
    cheapest,
    differentiate,
    intersect_all,
    intersection_of,
    ray_slots,
    skin_miss,
    switched_on,
    unit_rays,
)
from gaitscope.tracker.losses import cauchy

RAYS = 80
SIGMA_M = 0.0113  # mostly the ellipsoids' own error, which neighbouring samples share
OUTSIDE_M = 0.017  # outline further out than this is a bag, a hem or hair
INSIDE_M = 0.012  # outline further in is a hole in the mask
TIE_M = 0.002  # a ray that passes two parts more alike than this fades out


class OutlineTerm(NamedTuple):
    """Of one sighting, or of several along a leading axis."""

    pixels: Array  # (2, RAYS) as x/z and y/z
    weights: Array  # (RAYS,)
    is_true: Array  # (RAYS,) background lies beyond

    @classmethod
    def of(cls, sighting: Sighting, matrix: np.ndarray) -> Sequence[np.ndarray]:
        chosen, weights = ray_slots(len(sighting.outline), RAYS)
        return (sighting.outline[chosen] - matrix[:2, 2]).T / matrix[0, 0], weights, sighting.outline_is_true[chosen]

    def linearise(self, body: Ellipsoids, zoom: Array, annealing: float) -> list[Linearised]:
        rays = unit_rays(self.pixels / zoom)
        misses = intersect_all(body, rays).miss
        (nearest, lead), values = cheapest(misses + body.radii.max()), skin_miss(misses)
        intersection = intersection_of(body, rays, nearest)
        _, gradients = differentiate(lambda change: intersection(change).miss, RAYS)
        # Where the mask ends at an obstacle or a shadow, the body must reach the edge but may go on past it.
        counts = self.weights * jnp.maximum(switched_on(values), self.is_true)
        costs, robust = cauchy(values**2, SIGMA_M * annealing, annealing * jnp.where(values > 0, OUTSIDE_M, INSIDE_M))
        return [Linearised(nearest, values, gradients, counts * robust * switched_on(lead, TIE_M), counts * costs)]
