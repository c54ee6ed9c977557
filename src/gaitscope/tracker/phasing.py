"""The first guess of where in the cycle each knot is: the cheapest way through a table of typical poses.

Following the table knot by knot, and not assuming one cadence, copes with starts, stops and changes of pace.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import PART_SEGMENTS, SIZE_TO_LENGTHS, body_of
from gaitscope.body_model.kinematics import point_positions, segment_orientations
from gaitscope.body_model.linkage import ForwardKinematics, local_rotations
from gaitscope.body_model.skeleton import SEGMENTS, SOLES
from gaitscope.body_model.surface import pose_body
from gaitscope.perception.keypoints import LIMBS, OPPOSITES, both
from gaitscope.perception.sightings import MASK_SIZE
from gaitscope.perception.views import View, rays
from gaitscope.tracker.keypoint_offsets import ATTACHED_KEYPOINTS
from gaitscope.tracker.placement import SKIN_TO_MIDDLE_M
from gaitscope.tracker.problem import REFERENCE_PERIOD_S
from gaitscope.tracker.variables import AMPLITUDE, LOCAL_SIZE, PHASE, RUNNING, State, about_z


class _Gait(NamedTuple):
    phases: int  # poses in the table
    amplitude: float
    running: bool
    speeds_m_s: tuple[float, float]  # at which it is likely
    cadence: float = 1.0  # as a share of the typical one at that speed
    restlessness_hz: float = 0.0  # by which its cadence may differ besides


STEPS = 24
GAITS = (
    _Gait(STEPS, 1.0, False, (0.5, 2.2)),
    _Gait(STEPS, 1.45, False, (1.0, 2.5), cadence=0.9),  # long strides and swinging arms
    _Gait(STEPS, 1.0, True, (2.0, 12)),
    _Gait(STEPS, 0.4, False, (0, 0.8), restlessness_hz=0.35),  # first and last steps; standing with one foot ahead
    _Gait(1, 0.0, False, (0, 0.15)),
)
ACROSS_M, ALONG_M = 0.07, 0.13  # how far a typical pose may be from the real one, across a ray and along it
IMAGE_WEIGHT = 14.0  # of a sighting's mean loss, against the costs below, which are in squared sigmas
CADENCE_SD, SWITCH_COST = 0.16, 4.0
RAYS = 48  # of a sighting's outline or points
KEYPOINT_M, KEYPOINT_WEIGHTS, RELABELLING_COST = 0.1, (0.8, 0.4), 3.0  # the weights are the legs' and the arms'

# One entry a pose of the table.
KINDS = np.repeat(np.arange(len(GAITS)), [gait.phases for gait in GAITS])
PHASES = np.concatenate([np.arange(gait.phases) / gait.phases for gait in GAITS])
_, AMPLITUDES, RUNS, _SPEEDS, _CADENCES, _RESTLESSNESS = (
    np.array(column)[KINDS] for column in zip(*GAITS, strict=True)
)
STANDS = AMPLITUDES == 0
_LIMBS = np.array([SEGMENTS[segment].startswith(("left", "right")) for segment in PART_SEGMENTS])


class PoseTable(NamedTuple):
    """Typical poses facing along X, each centred over the middle of its silhouette and standing on the floor."""

    balls: np.ndarray  # (poses, balls, 3) centres of spheres that fill the body
    radii: np.ndarray  # (balls,)
    paths: np.ndarray  # (poses, 3) the path variable of each
    keypoints: np.ndarray  # (poses, keypoints, 3) about the hips


def pose_table(like: State) -> PoseTable:
    local = np.zeros((len(PHASES), LOCAL_SIZE))
    local[:, PHASE], local[:, AMPLITUDE], local[:, RUNNING] = PHASES, AMPLITUDES, RUNS
    configurations = replace(like, local=local).configurations
    orientations = segment_orientations(local_rotations(configurations))
    points = point_positions(configurations[:, :3], orientations, SIZE_TO_LENGTHS @ like["body"])
    body = pose_body(body_of(like["body"]), points, orientations)
    areas = body.radii.max(1) * np.median(body.radii, 1)
    paths = -np.average(body.centres, axis=1, weights=areas)
    lowest = points[:, SOLES, 2].min(1)
    for kind in np.arange(len(GAITS))[:, None] == KINDS:
        paths[kind] = *paths[kind, :2].mean(0), -np.quantile(lowest[kind], 0.3)
    long = _LIMBS & (body.radii[:, 2] > 0.09 * like["body"][0])
    half = body.axes[..., 2][:, long] * body.radii[long, 2:] * 0.4
    balls = np.concatenate([body.centres[:, ~long], body.centres[:, long] + half, body.centres[:, long] - half], axis=1)
    radii = np.median(body.radii, 1)
    keypoints = (
        ForwardKinematics(configurations, like.shared, ATTACHED_KEYPOINTS).positions - configurations[:, None, :3]
    )
    return PoseTable(balls + paths[:, None], np.r_[radii[~long], radii[long], radii[long]], paths, keypoints)


def pose_losses(table: PoseTable, view: View, middles: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """(sightings, poses): how badly each pose, placed at these middles, explains each of a view's sightings."""
    return (_keypoint_losses if view.has_keypoints else _silhouette_losses)(table, view, middles, headings)


def _keypoint_losses(table: PoseTable, view: View, middles: np.ndarray, headings: np.ndarray) -> np.ndarray:
    camera, (pixels, confidence, _) = view.camera, view.keypoints
    hips = np.c_[middles, np.full(len(middles), table.paths[:, 2].mean())]
    looks = rays(camera, pixels[:, both("hip")].mean(1)) @ camera.rotation.T
    # In metres across the ray through the hips.
    across = (camera.rotation[:2] - looks[:, :2, None] * camera.rotation[2]) @ about_z(headings)
    typical = (table.keypoints.reshape(-1, 3) @ across.mT).reshape(len(hips), *table.keypoints.shape[:2], 2)
    seen = pixels * ((hips - camera.centre) @ camera.rotation[2] / camera.matrix[0, 0])[:, None, None]
    # Legs that are shorter than the table's would pass for bent ones, so the two are first made as long.
    reach, whole = _leg_reach(seen), confidence[:, both("ankle")].min(1) > 0.5
    if whole.any():
        seen *= np.median(_leg_reach(typical)[whole, -1]) / np.quantile(reach[whole], 0.75)
    losses = np.zeros(typical.shape[:2])
    for limbs, root, weight in zip(LIMBS, (both("hip"), both("shoulder")), KEYPOINT_WEIGHTS, strict=True):
        own, poses = (one - one[..., root, :].mean(-2, keepdims=True) for one in (seen[:, None], typical))
        straight, crossed = (
            (
                _loss(((poses[:, :, some] - own[:, :, limbs]) ** 2).sum(-1) / KEYPOINT_M**2)
                * confidence[:, None, limbs]
            ).sum(-1)
            for some in (limbs, OPPOSITES[limbs])
        )
        losses += weight * np.minimum(straight, crossed + RELABELLING_COST)
    return losses


def _leg_reach(keypoints: np.ndarray) -> np.ndarray:
    """From the hip to the ankle, on the side where that is further."""
    return np.linalg.norm(keypoints[..., both("ankle"), :] - keypoints[..., both("hip"), :], axis=-1).max(-1)


def _silhouette_losses(table: PoseTable, view: View, middles: np.ndarray, headings: np.ndarray) -> np.ndarray:
    camera, losses = view.camera, np.empty((len(middles), len(PHASES)))
    balls = table.balls.transpose(2, 1, 0).reshape(3, -1).astype(np.float32)  # ball by ball, then pose by pose
    radii = np.repeat(table.radii, len(PHASES)).astype(np.float32)
    for index, (one, turn) in enumerate(zip(view.sightings, about_z(headings).astype(np.float32), strict=True)):
        placed = turn @ balls + (np.r_[middles[index], 0] - camera.centre).astype(np.float32)[:, None]
        columns, rows, depths = (one.to_mask @ camera.matrix @ camera.rotation).astype(np.float32) @ placed
        cells = [(axis / np.maximum(depths, 0.1) + 0.5).astype(int).clip(0, MASK_SIZE - 1) for axis in (rows, columns)]
        intrusions = one.clearance()[*cells] * depths / camera.matrix[0, 0]
        intruding = _loss((intrusions / (ACROSS_M / 2)) ** 2).reshape(-1, len(PHASES)).mean(0)

        # Compare directions from the eye, at the walker's range, and ranges where there is depth.
        has_depth = len(one.points.depths) > 0
        pixels = one.points.pixels if has_depth else one.outline
        some = np.arange(RAYS) * len(pixels) // RAYS
        looks = rays(camera, pixels[some]).T
        lengthening, ranges = np.linalg.norm(looks, axis=0), np.linalg.norm(placed, axis=0)
        looks, distance = looks / lengthening, ranges.mean()
        facing, ahead = np.full(RAYS, distance), looks.mean(1, keepdims=True)
        if has_depth:
            facing = one.points.depths[some] * lengthening + (1 - one.points.rims[some]) * SKIN_TO_MIDDLE_M
        samples = np.vstack([(looks - ahead) * distance / ACROSS_M, (facing - distance) / ALONG_M]).astype(np.float32)
        model = np.vstack([(placed / ranges - ahead) * distance / ACROSS_M, (ranges - distance) * has_depth / ALONG_M])
        offsets = (model**2).sum(0) - (radii / ACROSS_M) ** 2
        squares = np.vstack([model, offsets], dtype=np.float32).T @ np.vstack([-2 * samples, 1 + 0 * samples[0]])
        nearest = squares.reshape(len(table.radii), len(PHASES), -1).min(0) + (samples**2).sum(0)
        losses[index] = intruding + _loss(np.maximum(nearest, 0)).mean(1)
    return IMAGE_WEIGHT * losses


def _loss(squares: np.ndarray) -> np.ndarray:
    return np.log1p(np.minimum(squares, 20))


def stride_rates(speeds: np.ndarray, scale: float) -> np.ndarray:
    """(knots, poses) typical strides a second. A body of another scale moves alike at an equal Froude number.

    Someone who goes backward, at a negative speed, goes through the cycle backward.
    """
    like = np.abs(speeds[:, None]) / np.sqrt(scale)
    walking, running = 0.92 * (like / 1.3) ** 0.42, 1.35 + 0.05 * (like - 3)
    return np.where(speeds[:, None] < 0, -_CADENCES, _CADENCES) * np.where(RUNS, running, walking) / np.sqrt(scale)


def cheapest_route(losses: np.ndarray, speeds: np.ndarray, scale: float, period: float) -> tuple[np.ndarray, float]:
    """The table's pose at each knot, by the Viterbi algorithm, and that route's cost."""
    like = np.abs(speeds[:, None]) / np.sqrt(scale)
    slowest, fastest = _SPEEDS.T
    unlikely = np.maximum(slowest - like, like - fastest)
    losses = (losses + np.minimum(np.maximum(unlikely, 0) / 0.25, 4) ** 2) * period / REFERENCE_PERIOD_S
    expected = stride_rates(speeds, scale) * period
    advance = (PHASES - PHASES[:, None] + 0.5) % 1 - 0.5
    switches = SWITCH_COST * (KINDS[:, None] != KINDS)
    # Speed foretells cadence only while it is steady.
    spreads = (
        CADENCE_SD * np.abs(expected) * (1 + np.abs(np.gradient(speeds, period))[:, None]) + period * _RESTLESSNESS
    )
    free = STANDS[:, None] | STANDS
    totals, came_from = losses[0], []
    for loss, due, spread in zip(losses[1:], expected[1:], spreads[1:], strict=True):
        slips = (advance - due) ** 2 / (spread**2 + (0.5 / STEPS) ** 2)
        options = totals[:, None] + np.where(free, 0, slips / 2) + switches
        came_from.append(options.argmin(0))
        totals = options.min(0) + loss
    route = [int(totals.argmin())]
    for sources in reversed(came_from):
        route.append(sources[route[-1]])
    return np.array(route[::-1]), float(totals.min())
