"""The points lie on the skin: Σ ρ(error along the ray / its own sigma) + ρ(error across the ray).

At 4 m, depth is several times less sure than direction, so the two parts are weighted apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.perception.sightings import Sighting
from gaitscope.tracker.intersection import (
    Intersection,
    Linearised,
    cheapest,
    differentiate,
    intersect_all,
    intersection_of,
    least,
    ray_slots,
    switched_on,
    unit_rays,
)
from gaitscope.tracker.losses import cauchy

RAYS = 160
INDEPENDENCE = 0.85  # neighbouring points share the model's error
SKIN_SIGMA_M = 0.012  # the ellipsoids' own error in depth
DEPTH_OUTLIER = 1.5  # in sigmas
ACROSS_SIGMA_M, ACROSS_OUTLIER_M = 0.025, 0.02
CLAIM_M = 0.025  # how far outside a limb a point may lie and still be that limb's
HIDDEN_COST = 2.0  # in squared sigmas, for matching a point to a part that another hides
CLEARING = 30.0  # a part that a ray misses hides only what lies this many times as far behind it
TIE = 0.15  # in squared sigmas: a point that suits two parts more alike than this fades out


class PointTerm(NamedTuple):
    """Of one sighting, or of several along a leading axis."""

    pixels: Array  # (2, RAYS) as x/z and y/z
    weights: Array  # (RAYS,)
    depths: Array
    sigmas: Array
    rims: Array

    @classmethod
    def of(cls, sighting: Sighting, matrix: np.ndarray) -> Sequence[np.ndarray]:
        if not len(sighting.points.depths):
            return np.zeros((2, RAYS)), np.zeros(RAYS), *np.ones((3, RAYS))
        chosen, weights = ray_slots(len(sighting.points.depths), RAYS)
        pixels, *rest = (column[chosen] for column in sighting.points)
        return (pixels - matrix[:2, 2]).T / matrix[0, 0], weights, *rest

    def linearise(self, body: Ellipsoids, zoom: Array, annealing: float) -> list[Linearised]:
        rays, skin_sigma = unit_rays(self.pixels / zoom), SKIN_SIGMA_M * annealing

        def excess(intersection: Intersection) -> Array:
            return intersection.middle - (1 - self.rims) * intersection.half_chord - self.depths / rays[2]

        every, sigmas = intersect_all(body, rays), jnp.hypot(self.sigmas / rays[2], skin_sigma)
        entry = every.middle - every.half_chord
        behind = jnp.maximum(entry - least(entry + CLEARING * jnp.maximum(every.miss + 0.01 * self.rims, 0)), 0)
        # A point on the rim belongs to a part whose outline is near; any other, to a part that its ray hits.
        across = jnp.maximum(every.miss, -0.5 * self.rims * every.miss) / (CLAIM_M * annealing)
        hidden = jnp.minimum((behind / skin_sigma) ** 2, HIDDEN_COST)
        chosen, lead = cheapest(across**2 + hidden + (excess(every) / sigmas) ** 2)

        intersection = intersection_of(body, rays, chosen)
        along, along_gradients = differentiate(lambda change: excess(intersection(change)), RAYS)
        miss, miss_gradients = differentiate(lambda change: intersection(change).miss, RAYS)
        # On a slanted surface, a small sideways error of the model is a large one in depth.
        slope = jnp.maximum((along_gradients[:3] ** 2).sum(0) - 1, 0)
        sigmas = jnp.sqrt(sigmas**2 + slope * (skin_sigma / 2) ** 2)
        across_sigma, counts = ACROSS_SIGMA_M * annealing, INDEPENDENCE * self.weights
        across_costs, on_body = cauchy(jnp.maximum(miss, 0) ** 2, across_sigma, ACROSS_OUTLIER_M * annealing)
        along_costs, at_depth = cauchy(along**2, sigmas, DEPTH_OUTLIER * sigmas)
        # A point that is an outlier in either direction is not this part's, and pulls in neither.
        weights = counts * switched_on(lead, TIE / annealing) * on_body * at_depth
        return [
            Linearised(chosen, along, along_gradients, weights * across_sigma**2, counts * along_costs),
            Linearised(chosen, miss, miss_gradients, weights * sigmas**2 * switched_on(miss), counts * across_costs),
        ]
