"""The silhouette's outline lies on the body's: Σ ρ(distance from an outline pixel's ray to the skin)."""

from typing import NamedTuple

import jax.numpy as jnp

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.tracker.grazing import Linearised, cauchy, cheapest, differentiate, pass_all, passage_of, skin_miss
from gaitscope.tracker.measurements import Measurement
from gaitscope.tracker.switching import switched_on


class Outline(NamedTuple):
    weight: float = 1.0
    sigma_m: float = 0.016  # mostly the ellipsoids' own error, which neighbouring samples share
    outside_m: float = 0.017  # outline further out than this is a bag, a hem or hair
    inside_m: float = 0.012  # outline further in is a hole in the mask
    tie_m: float = 0.002  # a ray that passes two parts more alike than this fades out

    def linearise(self, body: Ellipsoids, seen: Measurement, slack: float) -> list[Linearised]:
        misses = pass_all(body, seen.eye, seen.outline_rays).miss
        (nearest, lead), values = cheapest(misses + body.radii.max()), skin_miss(misses)
        passage = passage_of(body, seen.eye, seen.outline_rays, nearest)
        _, gradients = differentiate(lambda nudge: passage(nudge).miss, len(nearest))
        # Where the mask ends at an obstacle or a shadow, the body must reach the edge but may go on past it.
        counts = (
            seen.outline_weights
            * jnp.maximum(switched_on(values), seen.outline_is_true)
            * switched_on(lead, self.tie_m)
        )
        robust = cauchy(values, self.sigma_m * slack, slack * jnp.where(values > 0, self.outside_m, self.inside_m))
        return [Linearised(nearest, values, gradients, self.weight * counts * robust)]
