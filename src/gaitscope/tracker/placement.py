"""First guesses that need no pose: the floor frame, the walker's stature, and the path of their middle."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from gaitscope.perception.sightings import Sighting
from gaitscope.perception.views import View, nearest, rays
from gaitscope.stereo.observations import Floor

SKIN_TO_MIDDLE_M = 0.06  # how far the body's middle lies behind the median of its points
ACROSS_SIGMA_M, DEPTH_SIGMA_M, APPARENT_SIGMA_M = 0.04, 0.1, 0.35
SAME_MOMENT_S = 0.08
MIN_CROSSING = 0.01  # rays must cross at about 12° or more to fix a depth
LIFTED_STATURE_M = 1.66  # of the body that the detector's own guess in 3D describes, whoever walks
FEET_OFF_FLOOR_M, UPRIGHT_RAD = 0.2, np.radians(20)  # a measured floor that the walker contradicts by more is not one

Pick = Callable[[Sighting], np.ndarray]


def locate(views: Sequence[View], times: np.ndarray, pick: Pick) -> tuple[np.ndarray, np.ndarray]:
    """Where a chosen pixel of the walker is at these times, by depth or by triangulation, and how far to trust it."""
    information, pull = np.zeros((len(times), 3, 3)), np.zeros((len(times), 3))
    trust = np.zeros(len(times))
    for view in (view for view in views if view.sightings):
        own_times = view.times
        used, closest = np.unique(nearest(own_times, times), return_inverse=True)
        sightings = [view.sightings[index] for index in used]
        looks = rays(view.camera, np.array([pick(one) for one in sightings]))[closest]
        measured, apparent = np.array([(one.depth, one.apparent_depth) for one in sightings])[closest].T
        depths = np.where(np.isfinite(measured), measured + SKIN_TO_MIDDLE_M, apparent)
        sigmas = np.where(np.isfinite(measured), DEPTH_SIGMA_M, APPARENT_SIGMA_M)
        whole = np.array([one.outline_is_true.mean() for one in sightings])[closest] ** 4 + 1e-3
        whole *= np.abs(own_times[used][closest] - times) < SAME_MOMENT_S
        along = looks[:, :, None] * looks[:, None] / (looks**2).sum(1)[:, None, None]
        in_depth = (np.isfinite(depths) * (ACROSS_SIGMA_M / sigmas) ** 2)[:, None, None]
        weight = (whole > 0)[:, None, None] * (np.eye(3) - along + in_depth * along)
        information += weight
        pull += (weight @ (view.camera.centre + looks * np.nan_to_num(depths)[:, None])[..., None])[..., 0]
        trust = np.maximum(trust, whole)
    trust *= np.linalg.eigvalsh(information)[:, 0] > MIN_CROSSING
    return np.linalg.solve(information + 1e-9 * np.eye(3), pull[..., None])[..., 0], trust


def middle(sighting: Sighting) -> np.ndarray:
    return sighting.middle


def with_apparent_depths(views: Sequence[View], stature_m: float | None) -> list[View]:
    """Views in which one camera alone can place the walker, by how large their keypoints' pattern is.

    Its true size is learnt where they are placed by other means, or else from their stature.
    """
    depths = [view.camera.matrix[0, 0] / _pixels_a_metre(view) for view in views]
    ratios = []
    for view, apparent in zip(views, depths, strict=True):
        places, trust = locate(views, view.times, middle)
        ratios.append((((places - view.camera.centre) @ view.camera.rotation[2]) / apparent)[trust > 0])
    known = (every := np.concatenate(ratios))[np.isfinite(every)]
    size = np.median(known) if len(known) > 2 else (stature_m or np.nan) / LIFTED_STATURE_M
    return [
        View(
            view.camera,
            tuple(replace(one, apparent_depth=size * depth) for one, depth in zip(view.sightings, own, strict=True)),
        )
        for view, own in zip(views, depths, strict=True)
    ]


def _pixels_a_metre(view: View) -> np.ndarray:
    """The scale that best takes each sighting's lifted keypoints onto its pixels; NaN where it has none."""
    pixels, confidence, lifted = view.keypoints
    weights = confidence[..., None] + 1e-9
    flat, seen = (
        one - (one * weights).sum(1, keepdims=True) / weights.sum(1, keepdims=True) for one in (lifted[..., :2], pixels)
    )
    scales = (weights * flat * seen).sum((1, 2)) / ((weights * flat**2).sum((1, 2)) + 1e-12)
    return np.where(scales > 0, scales, np.nan)


def smooth(values: np.ndarray, weights: np.ndarray, stiffness: float, outlier: float = np.inf) -> np.ndarray:
    """The (n, k) series closest to weighted values whose second differences are small."""
    band = np.zeros((3, len(values)))
    band[0], band[1, :-1], band[2, :-2] = (
        np.convolve(np.ones(len(values) - 2), row) for row in ([1, 4, 1], [-2, -2], [1])
    )
    band *= stiffness
    kept = weights
    for _ in range(3 if np.isfinite(outlier) else 1):
        fitted = solveh_banded(band + np.outer([1, 0, 0], kept + 1e-7), kept[:, None] * values, lower=True)
        kept = weights / (1 + ((values - fitted) ** 2).sum(1) / outlier**2)
    return fitted


def floor_frame(views: Sequence[View], floor: Floor | None, times: np.ndarray) -> tuple[np.ndarray, bool] | None:
    """The (4, 4) transform from a floor frame under the walker to the rig's, and whether that is the measured floor.

    It is None if they cannot be placed.
    """
    middles, trust = locate(views, times, middle)
    if np.count_nonzero(trust) < 3:
        return None
    heads, feet = (locate(views, times, _end(sign))[0][trust > 0] for sign in (-1, 1))
    under = _floor_under(heads, feet, middles[trust > 0])
    is_measured = floor is not None and bool(
        abs(np.median(feet @ floor.up) + floor.origin_height) < FEET_OFF_FLOOR_M
        and floor.up @ under.up > np.cos(UPRIGHT_RAD)
    )
    up, height = floor if floor and is_measured else under
    origin = np.average(middles, axis=0, weights=trust)
    right = views[0].camera.rotation[np.argmin(np.abs(views[0].camera.rotation[:2] @ up))]
    right = right - up * (up @ right)
    transform = np.eye(4)
    transform[:3, :3] = np.c_[right, np.cross(up, right), up] / np.linalg.norm([right, right, up], axis=1)
    transform[:3, 3] = origin - up * (up @ origin + height)
    return transform, is_measured


def _floor_under(heads: np.ndarray, feet: np.ndarray, middles: np.ndarray) -> Floor:
    """With no floor in sight: the walker is upright, moves level, and has their lowest point on it."""
    up = np.median(heads - feet, axis=0)
    _, spreads, axes = np.linalg.svd(middles - middles.mean(0), full_matrices=False)
    if spreads[0] > 0.3 * np.sqrt(len(heads)):
        up -= axes[0] * (axes[0] @ up)
    up /= np.linalg.norm(up)
    return Floor(up, -float(np.median(feet @ up)))


def _end(sign: int) -> Pick:
    """The top or the bottom of the walker in an upright image."""

    def pick(sighting: Sighting) -> np.ndarray:
        rows = sign * sighting.outline[:, 1]
        return np.array([sighting.outline[rows > rows.max() - 0.1 * np.ptp(rows) - 1, 0].mean(), sign * rows.max()])

    return pick


def in_frame(view: View, floor_to_rig: np.ndarray) -> View:
    camera = view.camera
    moved = camera.rotation @ floor_to_rig[:3]
    return replace(view, camera=replace(camera, rotation=moved[:, :3], translation=moved[:, 3] + camera.translation))


def stature(views: Sequence[View], times: np.ndarray, path: np.ndarray) -> float:
    """The typical height at which the highest outline ray passes over the walker's path."""
    tops = []
    for view in views:
        eye = view.camera.centre
        for sighting in view.sightings[:: max(len(view.sightings) // 20, 1)]:
            looks = rays(view.camera, sighting.outline)
            distance = np.linalg.norm([np.interp(sighting.time, times, path[:, axis]) - eye[axis] for axis in (0, 1)])
            tops.append(eye[2] + distance * (looks[:, 2] / np.linalg.norm(looks[:, :2], axis=1)).max())
    return float(np.quantile(tops, 0.7))
