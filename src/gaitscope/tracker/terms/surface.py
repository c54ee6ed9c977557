"""The terms on the body's surface, evaluated together in one compiled function of fixed shape.

Each of their residuals depends on one ellipsoid. So normal equations are summed for each ellipsoid, in its own nine
variables, and only then chained through the skeleton.

Clothes hang loosely on some parts and not on others. Each stage measures how far the outline scatters about each
ellipsoid, and trusts that one's residuals less in proportion. It leaves `residuals["surface"]`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gaitscope.body_model.anatomy import PART_NAMES, PART_SEGMENTS, SIZE_TO_CENTRES, SIZE_TO_RADII, TYPICAL_SIZES
from gaitscope.body_model.linkage import CONFIGURATION_SIZE, ForwardKinematics, attach
from gaitscope.body_model.skeleton import opposite
from gaitscope.body_model.surface import Ellipsoids
from gaitscope.perception.sightings import MASK_SIZE, NO_POINTS, Sighting
from gaitscope.tracker.cameras import by_scene_motion
from gaitscope.tracker.compilation import compiled
from gaitscope.tracker.intersection import Linearised
from gaitscope.tracker.linearisation import SEEN_SIZE, Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.terms.containment import ContainmentTerm
from gaitscope.tracker.terms.outline import OutlineTerm
from gaitscope.tracker.terms.points import PointTerm
from gaitscope.tracker.variables import BODY

TERMS: dict[str, Any] = {"outline": OutlineTerm, "containment": ContainmentTerm, "points": PointTerm}
BLOCK = 8  # sightings; fits a processor's cache
ROUNDING = 1e-5  # single precision's error in the normal equations, as a share of their diagonal
CLOSE_FIT_M = 0.008  # the outline's scatter about a part in close clothes
LOOSEST_M = 0.06  # a larger miss is not cloth, and counts as this one
COARSE_PIXEL_M = 0.025  # a sighting whose pixels are this large counts half
PARTS = attach(PART_SEGMENTS, SIZE_TO_CENTRES, all_parameters=True)
_WEIGHT, _CONFIGURATION = 13, 14  # columns of a sighting's row, which starts with its camera
_OPPOSITE_PARTS = [PART_NAMES.index(opposite(name)) for name in PART_NAMES]
_blocks: WeakKeyDictionary[Problem, list[dict[str, Any]]] = WeakKeyDictionary()  # on JAX's device


class Misses(NamedTuple):
    """One term's first set of residuals, (sightings, n)."""

    values: np.ndarray  # metres
    ellipsoids: Any  # None where each has as many, in order
    counted: np.ndarray  # its weight is above zero


class SurfaceTerms:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        settings, self.annealing = problem.settings, np.float32(stage.annealing)
        if problem not in _blocks:
            _blocks[problem] = _in_blocks(problem.sightings, problem.matrices, problem.has_points)
        self.blocks = _blocks[problem]
        left_out = {*settings.without, *["points"] * settings.summed_field}
        trust = (
            _trust(stage.residuals["surface"]["outline"]) if "surface" in stage.residuals else np.ones(len(PART_NAMES))
        )
        self.trust = {name: np.float32(name not in left_out) * trust.astype(np.float32) for name in self.blocks[0]}
        self.weights = problem.weights / (1 + (problem.metres_a_pixel / COARSE_PIXEL_M) ** 2)

    def add(self, linearisation: Linearisation) -> float:
        count, (rotations, centres, zooms, _) = len(self.weights), linearisation.cameras
        seen = np.c_[rotations.reshape(count, 9), centres, zooms, self.weights, linearisation.configurations]
        seen = np.pad(seen.astype(np.float32), [(0, -count % BLOCK), (0, 0)], "edge")
        seen[count:, _WEIGHT] = 0
        sizes = linearisation.state["body"].astype(np.float32)
        found = [
            _linearise(block, self.trust, self.annealing, sizes, own)
            for block, own in zip(self.blocks, seen.reshape(len(self.blocks), BLOCK, -1), strict=True)
        ]
        hessians, border, corner, cost, misses = jax.tree.map(lambda *parts: np.concatenate(parts), *found)
        linearisation.residuals["surface"] = {
            name: Misses._make(None if rows is None else rows[:count] for rows in own) for name, own in misses.items()
        }
        if linearisation.cost_only:
            return float(cost.sum())

        equations, corner = linearisation.at_sightings, corner.sum(0, dtype=float)
        equations.band[0] += hessians[:count] * (1 + ROUNDING * np.eye(SEEN_SIZE))
        equations.border[..., BODY] += border[:count, :, :-1]
        equations.border[..., -1] += border[:count, :, -1]
        equations.corner[BODY, BODY] += corner[:, :-1] * (1 + ROUNDING * np.eye(len(corner)))
        equations.corner[BODY, -1] += corner[:, -1]
        return float(cost.sum())


def compile_ahead(has_points: bool) -> None:
    """The program's shapes are fixed, so a blank sighting compiles it, or loads it, before there are real ones."""
    mask, pixels = np.zeros((MASK_SIZE, MASK_SIZE), np.uint8), np.zeros((1, 2))
    blank = Sighting(0, mask, pixels[0], 1, pixels, np.zeros(1, bool), NO_POINTS, np.zeros((2, 3)))
    (block,) = _in_blocks([blank], np.eye(3)[None], has_points)
    trust = dict.fromkeys(block, np.zeros(len(PART_NAMES), np.float32))
    seen = np.zeros((BLOCK, _CONFIGURATION + CONFIGURATION_SIZE), np.float32)
    _linearise(block, trust, np.float32(1), TYPICAL_SIZES.astype(np.float32), seen)


def _in_blocks(sightings: Sequence[Sighting], matrices: np.ndarray, has_points: bool) -> list[dict[str, Any]]:
    """Each term's data. The last sighting is repeated to fill the last block, so that no length compiles again."""
    data, count = {}, len(sightings)
    for name, term in TERMS.items():
        if name != "points" or has_points:
            each = zip(*map(term.of, sightings, matrices), strict=True)
            data[name] = term(*(np.array(column, np.float32) for column in each))
    blocks = np.arange(count + -count % BLOCK).clip(max=count - 1).reshape(-1, BLOCK)
    return jax.device_put([jax.tree.map(partial(np.take, indices=rows, axis=0), data) for rows in blocks])


def _trust(outline: Misses) -> np.ndarray:
    """For each ellipsoid, the weight that its scatter leaves it. Both sides wear the same clothes."""
    parts, squares = outline.ellipsoids[outline.counted], np.minimum(outline.values[outline.counted] ** 2, LOOSEST_M**2)
    sums, counts = (np.bincount(parts, weights, len(PART_NAMES)) for weights in (squares, None))
    scatter = (sums + sums[_OPPOSITE_PARTS]) / (counts + counts[_OPPOSITE_PARTS] + 20)
    return CLOSE_FIT_M**2 / np.maximum(scatter, CLOSE_FIT_M**2)


@compiled
def _linearise(terms: dict[str, Any], trust: dict[str, Array], annealing: Array, sizes: Array, seen: Array) -> tuple:
    """For a block of sightings, each with its camera's rotation, centre and zoom, its weight and its configuration."""
    rotations, centres, zooms, weights = seen[:, :9].reshape(-1, 3, 3), seen[:, 9:12], seen[:, 12], seen[:, _WEIGHT]
    parts = ForwardKinematics(seen[:, _CONFIGURATION:], sizes, PARTS)
    places = (parts.positions - centres[:, None]) @ rotations.mT
    bodies = Ellipsoids(places, rotations[:, None] @ parts.axes, SIZE_TO_RADII @ sizes)

    def one(terms: dict[str, Any], body: Ellipsoids, zoom: Array) -> tuple:
        found = {name: term.linearise(body, zoom, annealing) for name, term in terms.items()}
        products, costs = zip(*(_by_ellipsoid(found[name], trust[name]) for name in found), strict=True)
        misses = {name: (own[0].values, own[0].ellipsoids, own[0].weights > 0) for name, own in found.items()}
        return sum(products), sum(costs), misses

    local, costs, misses = jax.vmap(one, (0, Ellipsoids(0, 0, None), 0))(terms, bodies, zooms)
    scene = by_scene_motion(parts.positions, rotations, centres)
    shifts = jnp.concatenate([parts.by_configuration, scene], axis=-1)
    turns = jnp.concatenate([parts.turn_by_configuration, jnp.broadcast_to(np.eye(3, 7, 3), scene.shape)], axis=-1)
    normal = _chained(local * weights[:, None, None, None], parts.axes, shifts, turns, parts.by_parameters)
    return *normal, costs * weights, misses


def _by_ellipsoid(found: list[Linearised], trust: Array) -> tuple[Array, Array]:
    """(ellipsoids, 10, 10) [J r]ᵀ W [J r], and the cost, of a term's sets of residuals on the same ellipsoids."""
    count, costs = len(PART_NAMES), sum(each.costs for each in found)
    rows = [(jnp.concatenate([each.gradients, each.values[None]]), each.weights) for each in found]
    if found[0].ellipsoids is None:
        pairs = ((own.T.reshape(count, -1, 10), weights.reshape(count, -1, 1)) for own, weights in rows)
        products, costs = (
            sum(own.mT @ (own * weights) for own, weights in pairs),
            jnp.reshape(costs, (count, -1)).sum(1),
        )
    else:
        membership = jax.nn.one_hot(found[0].ellipsoids, count, axis=0)
        outer = jnp.reshape(sum(own[:, None] * (own * weights) for own, weights in rows), (100, -1))
        products, costs = (membership @ outer.T).reshape(count, 10, 10), membership @ costs
    return products * trust[:, None, None], costs @ trust


def _chained(local: Array, axes: Array, shifts: Array, turns: Array, by_sizes: Array) -> tuple[Array, Array, Array]:
    """From each ellipsoid's shift, turn and growth to the band, border and corner of `Linearisation.at_sightings`."""
    shift, turn, growth = slice(0, 3), slice(3, 6), slice(6, 9)
    for _ in range(2):  # rows, then columns: from the ellipsoid's axes to the floor's
        turned = [axes @ local[..., rows, :] for rows in (shift, turn)]
        local = jnp.concatenate([*turned, local[..., turn.stop :, :]], axis=-2).mT
    moves = jnp.concatenate([shifts, turns], axis=-2)
    resizes = jnp.concatenate([by_sizes, jnp.broadcast_to(SIZE_TO_RADII, by_sizes.shape)], axis=-2)
    moving, resizing = np.r_[shift, turn], np.r_[shift, growth]
    by_move, by_size = local[..., moving, :], local[..., resizing, :]

    def flat(rows: Array) -> Array:
        return rows.reshape(len(rows), -1, rows.shape[-1])

    def sized(rows: Array) -> Array:
        return flat(jnp.concatenate([rows[..., resizing] @ resizes, rows[..., -1:]], axis=-1))

    every = resizes.reshape(-1, resizes.shape[-1])
    corner = every.T @ sized(by_size).reshape(len(every), -1)
    return flat(moves).mT @ flat(by_move[..., moving] @ moves), flat(moves).mT @ sized(by_move), corner[None]
