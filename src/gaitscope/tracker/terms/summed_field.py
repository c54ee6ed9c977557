"""The paper's term: the points lie on the level set of the summed fields, Σ ρ(-k log Σᵢ exp(-dᵢ/k)).

Every ellipsoid has a share in each point's distance, by its field there (Urtasun and Fua 2004).
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.anatomy import SIZE_TO_RADII
from gaitscope.body_model.kinematics import cross_matrices
from gaitscope.body_model.linkage import ForwardKinematics
from gaitscope.body_model.surface import Ellipsoids, skin_distance
from gaitscope.tracker.cameras import by_scene_motion
from gaitscope.tracker.compilation import compiled
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.losses import cauchy
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.terms.points import INDEPENDENCE, SKIN_SIGMA_M, PointTerm
from gaitscope.tracker.terms.surface import PARTS
from gaitscope.tracker.variables import BODY

OUTLIER_SIGMAS = 1.5


class SummedFieldTerm:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        each = zip(*map(PointTerm.of, problem.sightings, problem.matrices), strict=True)
        pixels, weights, depths, sigmas, _ = (np.array(column, np.float32) for column in each)
        self.points = np.concatenate([pixels, np.ones_like(pixels[:, :1])], axis=1).mT * depths[..., None]
        self.weights = INDEPENDENCE * weights * problem.weights[:, None]
        self.sigmas = np.hypot(
            sigmas / 2, SKIN_SIGMA_M * stage.annealing
        )  # half of an error in depth is along the skin

    def add(self, linearisation: Linearisation) -> float:
        rotations, centres, _, _ = linearisation.cameras
        columns = self.points, rotations, centres, linearisation.configurations
        sizes = linearisation.state["body"].astype(np.float32)
        found = [_linearise(sizes, *(one.astype(np.float32) for one in own)) for own in zip(*columns, strict=True)]
        distances, by_seen, by_sizes = (np.array(column, float) for column in zip(*found, strict=True))
        costs, robust = cauchy(distances**2, self.sigmas, OUTLIER_SIGMAS * self.sigmas)
        roots = np.sqrt(self.weights * robust)[..., None]
        equations = linearisation.at_sightings
        equations.add_residuals(roots[..., 0] * distances, roots * by_seen, None, roots * by_sizes, np.r_[BODY])
        return float((self.weights * costs).sum())


@compiled
def _linearise(sizes: Array, points: Array, rotation: Array, centre: Array, configuration: Array) -> tuple[Array, ...]:
    """One sighting's distances, and their Jacobians by what it sees and by the sizes."""
    parts, radii = ForwardKinematics(configuration, sizes, PARTS), SIZE_TO_RADII @ sizes

    def distance(change: Array, point: Array) -> Array:
        shifts, turns, growths = change
        body = Ellipsoids(parts.positions + shifts, parts.axes + cross_matrices(turns) @ parts.axes, radii + growths)
        return skin_distance(body, point[None])[0]

    unchanged = jnp.zeros((3, *radii.shape))
    values, slopes = jax.vmap(jax.value_and_grad(distance), (None, 0))(unchanged, points @ rotation + centre)
    scene = by_scene_motion(parts.positions[None], rotation[None], centre[None])[0]
    scene = scene.at[..., -1].set(0)  # points with a depth come from known lenses
    shifts = jnp.concatenate([parts.by_configuration, scene], axis=-1)
    turns = jnp.concatenate([parts.turn_by_configuration, jnp.broadcast_to(np.eye(3, 7, 3), scene.shape)], axis=-1)
    by_seen = jnp.tensordot(slopes[:, :2], jnp.stack([shifts, turns]), 3)
    return values, by_seen, jnp.tensordot(slopes[:, ::2], jnp.stack([parts.by_parameters, SIZE_TO_RADII]), 3)
