"""The body stays inside the silhouette: Σ ρ(how far a sample of an ellipsoid's outline lies in the background).

Unknown pixels cost nothing, so what is hidden is not taken to be absent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.surface import Ellipsoids
from gaitscope.perception.sightings import MASK_SIZE, Sighting
from gaitscope.tracker.intersection import (
    Linearised,
    Perturbation,
    cross,
    differentiate,
    dot,
    eye_in_ellipsoids,
    switched_on,
)
from gaitscope.tracker.losses import cauchy

SAMPLES = 4  # around each ellipsoid's outline
SIGMA_M, OUTLIER_M = 0.02, 0.04
TOLERANCE_M = 0.010  # half a mask's cell


class ContainmentTerm(NamedTuple):
    """Of one sighting, or of several along a leading axis."""

    projection: Array  # (3, 3) from the camera's frame to (column, row, 1) · depth in the mask
    weights: Array  # (1,)
    clearance: Array  # (MASK_SIZE, MASK_SIZE) how far into the background each cell is, in metres at a depth of 1 m

    @classmethod
    def of(cls, sighting: Sighting, matrix: np.ndarray) -> Sequence[np.ndarray]:
        return sighting.to_mask @ matrix, np.ones(1), sighting.clearance() / matrix[0, 0]

    def linearise(self, body: Ellipsoids, zoom: Array, annealing: float) -> list[Linearised]:
        projection = self.projection * jnp.stack([zoom, zoom, 1])
        owners = np.repeat(np.arange(len(body.radii)), SAMPLES)
        radii = body.radii.T[:, owners]
        sight = eye_in_ellipsoids(body)[:, owners] / radii
        first = _unit(cross(sight, jnp.array([[0.01], [0.02], [1.0]])))
        turns = 2 * np.pi * np.arange(len(owners)) / SAMPLES
        on_sphere = np.cos(turns) * first + np.sin(turns) * _unit(cross(sight, first))
        to_mask = (projection @ body.axes).transpose(2, 1, 0)[..., owners]
        centres = (projection @ body.centres.T)[:, owners]

        def project(change: Perturbation) -> Array:
            sample = on_sphere * (radii + change.growth)
            return centres + dot(to_mask, sample + change.shift + cross(change.turn, sample))

        here = project(Perturbation(*jnp.zeros((3, 3, 1))))
        depths = jnp.maximum(here[2], 0.1)

        def intrusion(change: Perturbation) -> Array:
            column, row, depth = project(change)
            return depths / zoom * _smoothly(self.clearance, row / depth, column / depth)

        values, gradients = differentiate(intrusion, len(owners))
        values = jnp.maximum(values - TOLERANCE_M, 0)
        in_mask = (jnp.abs(here[:2] / depths - MASK_SIZE / 2) < MASK_SIZE / 2).all(0)
        (costs, robust), counts = cauchy(values**2, SIGMA_M * annealing, OUTLIER_M * annealing), self.weights * in_mask
        return [Linearised(None, values, gradients, counts * robust * switched_on(values), counts * costs)]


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
