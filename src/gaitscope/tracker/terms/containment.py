"""The body stays inside the silhouette: Σ ρ(how far a sample of an ellipsoid's outline lies in the background).

Unknown pixels cost nothing, so what is hidden is not taken to be absent.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.stereo.observations import MASK_SIZE
from gaitscope.tracker.grazing import Linearised, Nudge, cauchy, cross, differentiate, dot, eye_in_ellipsoids
from gaitscope.tracker.measurements import Measurement
from gaitscope.tracker.switching import switched_on

SAMPLES = 4  # around each ellipsoid's outline


class Containment(NamedTuple):
    weight: float = 1.0
    sigma_m: float = 0.02
    outlier_m: float = 0.04
    tolerance_m: float = 0.010  # half a mask's cell

    def linearise(self, body: Ellipsoids, seen: Measurement, slack: float) -> list[Linearised]:
        owners = np.repeat(np.arange(len(body.radii)), SAMPLES)
        radii = body.radii.T[:, owners]
        sight = eye_in_ellipsoids(body, seen.eye)[:, owners] / radii
        first = _unit(cross(sight, jnp.array([[0.01], [0.02], [1.0]])))
        turns = 2 * np.pi * np.arange(len(owners)) / SAMPLES
        on_sphere = np.cos(turns) * first + np.sin(turns) * _unit(cross(sight, first))
        to_mask = (seen.mask_projection @ body.axes).transpose(2, 1, 0)[..., owners]
        centres = (seen.mask_projection @ (body.centres - seen.eye).T)[:, owners]

        def project(nudge: Nudge) -> Array:
            sample = on_sphere * (radii + nudge.growth)
            return centres + dot(to_mask, sample + nudge.shift + cross(nudge.turn, sample))

        here = project(Nudge(*jnp.zeros((3, 3, 1))))
        depths = jnp.maximum(here[2], 0.1)

        def intrusion(nudge: Nudge) -> Array:
            column, row, depth = project(nudge)
            return depths * _smoothly(seen.clearance, row / depth, column / depth)

        values, gradients = differentiate(intrusion, len(owners))
        values = jnp.maximum(values - self.tolerance_m, 0)
        in_mask = (jnp.abs(here[:2] / depths - MASK_SIZE / 2) < MASK_SIZE / 2).all(0)
        robust = cauchy(values, self.sigma_m * slack, self.outlier_m * slack)
        return [Linearised(None, values, gradients, self.weight * robust * in_mask * switched_on(values))]


def _smoothly(image: Array, *places: Array) -> Array:
    """An image at (n,) rows and columns, by quadratic B-splines: the slope of a linear blend jumps at every cell."""
    place = jnp.clip(jnp.stack(places), 1, MASK_SIZE - 2)
    middle = jnp.rint(place)
    off = place - middle
    weights = jnp.stack([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2], axis=1)
    rows, columns = middle.astype(int)[:, None] + np.arange(-1, 2)[:, None]
    cells = image.ravel().at[MASK_SIZE * rows[:, None] + columns].get(mode="clip")
    return dot(dot(cells, weights[0][:, None]), weights[1])


def _unit(vectors: Array) -> Array:
    return vectors / jnp.sqrt(dot(vectors, vectors) + 1e-12)
