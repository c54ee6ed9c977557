"""The points lie on the skin: Σ ρ(error along the ray / its own sigma) + ρ(error across the ray).

At 4 m, depth is several times less sure than direction, so the two parts are weighted apart.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.tracker.grazing import Linearised, Passage, cauchy, cheapest, differentiate, least, pass_all, passage_of
from gaitscope.tracker.measurements import Measurement
from gaitscope.tracker.switching import switched_on


class Points(NamedTuple):
    weight: float = 1.0
    independence: float = 0.7  # neighbouring points share the model's error
    skin_sigma_m: float = 0.012  # the ellipsoids' own error in depth
    depth_outlier: float = 1.5  # in sigmas
    across_sigma_m: float = 0.025
    across_outlier_m: float = 0.02
    claim_m: float = 0.025  # how far outside a limb a point may lie and still be that limb's
    hidden_cost: float = 2.0  # in squared sigmas, for matching a point to a part that another hides
    clearing: float = 30.0  # a part that a ray misses hides only what lies this many times as far behind it
    tie: float = 0.15  # in squared sigmas: a point that suits two parts more alike than this fades out

    def linearise(self, body: Ellipsoids, seen: Measurement, slack: float) -> list[Linearised]:
        def excess(passage: Passage) -> Array:
            return passage.middle - (1 - seen.rims) * passage.half_chord - seen.ranges

        every = pass_all(body, seen.eye, seen.point_rays)
        sigmas = jnp.hypot(seen.sigmas, self.skin_sigma_m * slack)
        entry = every.middle - every.half_chord
        behind = jnp.maximum(entry - least(entry + self.clearing * jnp.maximum(every.miss + 0.01 * seen.rims, 0)), 0)
        # A point on the rim belongs to a part whose outline is near; any other, to a part that its ray hits.
        across = jnp.maximum(every.miss, -0.5 * seen.rims * every.miss) / (self.claim_m * slack)
        hidden = jnp.minimum((behind / (self.skin_sigma_m * slack)) ** 2, self.hidden_cost)
        chosen, lead = cheapest(across**2 + hidden + (excess(every) / sigmas) ** 2)

        passage = passage_of(body, seen.eye, seen.point_rays, chosen)
        along, along_gradients = differentiate(lambda nudge: excess(passage(nudge)), len(chosen))
        miss, miss_gradients = differentiate(lambda nudge: passage(nudge).miss, len(chosen))
        # On a slanted surface, a small sideways error of the model is a large one in depth.
        slope = jnp.maximum((along_gradients[:3] ** 2).sum(0) - 1, 0)
        sigmas = jnp.sqrt(sigmas**2 + slope * (self.skin_sigma_m * slack / 2) ** 2)
        on_body = self.weight * self.independence * seen.point_weights * switched_on(lead, self.tie / slack)
        on_body *= cauchy(jnp.maximum(miss, 0), 1.0, self.across_outlier_m * slack)
        at_depth = cauchy(along, 1.0, self.depth_outlier * sigmas)
        return [
            Linearised(chosen, along, along_gradients, on_body * at_depth / sigmas**2),
            Linearised(
                chosen,
                miss,
                miss_gradients,
                on_body * at_depth * switched_on(miss) / (self.across_sigma_m * slack) ** 2,
            ),
        ]
