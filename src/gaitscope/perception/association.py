"""Whether two distant views show the same person, and how far apart their clocks are.

A plane through both cameras' centres that passes through a keypoint in one view does so in the other. So do the two
that touch the silhouette, as a rule at the head and at a foot. The angles of those planes about the baseline are
signals that both views record, with no body model.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.perception.keypoints import both
from gaitscope.perception.views import View, rays

MAX_OFFSET_S, STEP_S = 2.0, 0.01
MAX_GAP_S = 0.25  # between the two sightings that an angle is interpolated from
NOISE = 0.006  # of an angle, as a share of the body's height
MAX_BIAS_RAD = 0.05  # a camera that was knocked, or a mask that is a little fat, shifts the angles by a constant
BIAS_COST = 4.0  # for a bias of the body's height
TYPICAL_HEIGHT_M, HEIGHT_LEEWAY = 1.6, 0.3  # as the logarithm of a ratio: 1.2 to 2.2 m
DEPTH_LEEWAY = 0.05
OFFSET_COST = 0.3  # a second: of two offsets that fit alike, the smaller is the likelier
MAX_RIVALS, RIVAL_COST, SAME_OFFSET_S = 3, 1.6, 0.25  # other offsets to offer, within this factor and this far apart
MIN_SAMPLES, MAX_SAMPLES = 5, 160
_COMPARED = both("shoulder", "wrist", "hip", "knee", "ankle", "toe")


class Agreement(NamedTuple):
    offset_s: float = 0.0  # to add to the second view's times
    misfit: float = np.nan  # the angles' median disagreement as a share of the body's height; NaN if not known
    cost: float = np.inf  # by which to choose between people
    bias_rad: float = 0.0  # by which the second view is turned about the baseline
    rival_shifts_s: tuple[float, ...] = ()  # from that offset to others that fit nearly as well


class _Signals(NamedTuple):
    times: np.ndarray
    angles: np.ndarray  # (times, signals) about the baseline
    weights: np.ndarray  # (times, signals)
    spans: np.ndarray  # of the silhouette's angles: the body's height
    along: np.ndarray  # how far along the baseline the body lies, for each metre away from it
    away: np.ndarray  # metres from the baseline, by its depth; NaN with no depth


def compare_views(first: View, second: View, max_offset_s: float = MAX_OFFSET_S) -> Agreement:
    axis = second.camera.centre - first.camera.centre
    baseline = np.linalg.norm(axis)
    axis /= baseline
    toward = rays(first.camera, np.mean([sighting.outline.mean(0) for sighting in first.sightings], axis=0))
    toward -= axis * (axis @ toward)
    plane, by_keypoints = np.array([toward, np.cross(axis, toward)]), _is_dense(first) and _is_dense(second)
    ours, theirs = (_signals(view, plane, axis, by_keypoints) for view in (first, second))
    if min(len(ours.times), len(theirs.times)) < MIN_SAMPLES:
        return Agreement()
    ours = _Signals(*(column[:: -(-len(ours.times) // MAX_SAMPLES)] for column in ours))
    offsets = np.arange(-round(max_offset_s / STEP_S), round(max_offset_s / STEP_S) + 1) * STEP_S
    wanted = ours.times - offsets[:, None]
    after = np.searchsorted(theirs.times, wanted).clip(1, len(theirs.times) - 1)
    before, later = theirs.times[after - 1], theirs.times[after]
    seen = np.abs(later - wanted) + np.abs(wanted - before) < MAX_GAP_S
    share = ((wanted - before) / (later - before)).clip(0, 1).astype(np.float32)[..., None]

    weights = ours.weights * np.minimum(theirs.weights[after - 1], theirs.weights[after]) * seen[..., None] + 1e-9
    misses = theirs.angles[after - 1] * (1 - share) + theirs.angles[after] * share - ours.angles
    biases = ((misses * weights).sum(1, keepdims=True) / weights.sum(1, keepdims=True)).clip(
        -MAX_BIAS_RAD, MAX_BIAS_RAD
    )
    shares = np.abs(misses - biases) / ours.spans[:, None]
    losses = (np.log1p((shares / NOISE) ** 2) * weights).sum(2) / weights.sum(2)
    losses += BIAS_COST * np.abs(biases).mean(2) / ours.spans
    # A walk repeats itself, but an offset that is a stride out puts the walker at a depth that suits neither
    # stereo nor, without it, any body.
    crossing = ours.along - np.interp(wanted, theirs.times, theirs.along)
    away, measured = baseline / np.maximum(crossing, 1e-3), np.isfinite(ours.away)
    expected = np.where(measured, ours.away, TYPICAL_HEIGHT_M / ours.spans)
    leeway = np.where(measured, DEPTH_LEEWAY, HEIGHT_LEEWAY)
    losses += np.maximum(np.abs(np.log(away / expected)) / leeway - 1, 0) * 1.5

    overlap = seen.sum(1)
    costs = (losses * seen).sum(1) / np.maximum(overlap, 1) * (1 + OFFSET_COST * np.abs(offsets))
    costs[overlap < max(0.6 * overlap.max(), MIN_SAMPLES)] = np.inf
    if not np.isfinite(costs[best := int(np.argmin(costs))]):
        return Agreement()
    misfit = np.median(shares[best][weights[best] >= 0.5 * weights[best].max()])
    rivals = () if by_keypoints else _rivals(offsets, costs)  # keypoints say which leg is which
    return Agreement(float(offsets[best]), float(misfit), float(costs[best]), float(np.median(biases[best])), rivals)


def _is_dense(view: View) -> bool:
    """Whether its keypoints come often enough to be interpolated."""
    return bool(view.keypoints.confidence.any(axis=1).mean() > 0.8)


def _rivals(offsets: np.ndarray, costs: np.ndarray) -> tuple[float, ...]:
    found: list[int] = []
    open_costs = np.where(costs < RIVAL_COST * costs.min(), costs, np.inf)
    while len(found) <= MAX_RIVALS and np.isfinite(open_costs).any():
        found.append(int(np.argmin(open_costs)))
        open_costs[np.abs(offsets - offsets[found[-1]]) < SAME_OFFSET_S] = np.inf
    return tuple(offsets[found[1:]] - offsets[found[0]])


def _signals(view: View, plane: np.ndarray, axis: np.ndarray, by_keypoints: bool) -> _Signals:
    """At the times when the body lies wholly to one side of the baseline."""

    def turns(looks: np.ndarray) -> np.ndarray:
        return np.arctan2(looks @ plane[1], looks @ plane[0])

    rows = []
    for index, sighting in enumerate(view.sightings):
        looks = rays(view.camera, sighting.outline)
        edge, away = turns(looks), np.linalg.norm(looks @ plane.T, axis=1) / np.linalg.norm(plane[0])
        if np.ptp(edge) < 2 and sighting.outline_is_true.mean() > 0.3:
            rows.append((index, edge.min(), edge.max(), np.mean(looks @ axis / away), sighting.depth * away.mean()))
    kept, low, high, along, away = np.reshape(rows, (-1, 5)).T
    kept = kept.astype(int)
    angles, weights = np.c_[low, high], np.ones((len(kept), 2))
    if by_keypoints:
        angles = turns(rays(view.camera, view.keypoints.pixels[kept][:, _COMPARED]))
        weights = view.keypoints.confidence[kept][:, _COMPARED]
    return _Signals(view.times[kept], angles.astype(np.float32), weights.astype(np.float32), high - low, along, away)
