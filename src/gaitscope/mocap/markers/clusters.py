"""Markers that move together, taken as a rigid body."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.recording import Points
from gaitscope.mocap.vectors import axes_from, norm, seen, to_local, to_world

# Markers on a joint's axis belong to the segments on both sides. The shank, whose skin moves least, comes first.
_MEMBERS = {
    "shank": ("knee_lateral", "knee_medial", "fibula_head", "tibial_tuberosity", "ankle_lateral", "ankle_medial"),
    "foot": ("heel", "toe", "toe_tip", "metatarsal_1", "metatarsal_2", "metatarsal_5", "ankle_lateral", "ankle_medial"),
    "thigh": ("hip", "trochanter", "knee_lateral", "knee_medial"),
    "forearm": ("elbow_lateral", "elbow_medial", "wrist_radial", "wrist_ulnar", "wrist_back"),
    "upper_arm": ("acromion", "elbow_lateral", "elbow_medial"),
}
_PAIRED_MEMBERS = {
    "pelvis": ("asis", "psis", "waist_front", "waist_back", "iliac_crest"),
    "head": ("head_front", "head_back"),
}
SEGMENT_MARKERS = {
    segment: tuple(f"{side}_{name}" for side in SIDES for name in names) for segment, names in _PAIRED_MEMBERS.items()
} | {
    f"{side}_{segment}": tuple(f"{side}_{name}" for name in names)
    for segment, names in _MEMBERS.items()
    for side in SIDES
}
SEGMENT_MARKERS["pelvis"] += ("sacrum",)

_THINNEST_M = 0.015  # three markers nearer than this to one line do not fix a turn about it
_MAX_MEMBERS = 8
_SKIN_M = 0.006  # how far skin markers stray from a rigid body


def members(points: Points, segment: str) -> list[str]:
    """The landmarks and cluster markers that a recording has on a segment."""
    names = [name for name in SEGMENT_MARKERS[segment] if name in points]
    return [*names, *(name for name in points if name.startswith(f"{segment}#"))][:_MAX_MEMBERS]


@dataclass(frozen=True)
class ClusterPose:
    """A rigid body's place in each frame."""

    origin: np.ndarray  # (frames, 3)
    axes: np.ndarray  # (frames, 3, 3)

    def local(self, path: np.ndarray) -> np.ndarray:
        return to_local(self.axes, path - self.origin)

    def world(self, local: np.ndarray) -> np.ndarray:
        return self.origin + to_world(self.axes, local)


def triangles(points: Points, names: list[str]) -> list[tuple[str, str, str]]:
    """The triples of markers that fix a pose, the least slender first."""
    heights = {}
    for triple in combinations(names, 3):
        a, b, c = (points[name][:: max(1, len(points[name]) // 50)] for name in triple)
        height = norm(np.cross(b - a, c - a)) / (np.maximum.reduce([norm(a - b), norm(b - c), norm(c - a)]) + 1e-9)
        if seen(height).any() and np.nanmean(height) > _THINNEST_M:
            heights[triple] = np.nanmean(height)
    return sorted(heights, key=lambda triple: -heights[triple])


def triangle_pose(points: Points, triple: tuple[str, str, str]) -> ClusterPose:
    a, b, c = (points[name] for name in triple)
    return ClusterPose((a + b + c) / 3, axes_from("x", b - a, "y", c - a))


def fitted_pose(points: Points, names: list[str]) -> ClusterPose | None:
    """The least-squares pose of all the markers that are mostly seen; None if they do not fix one."""
    coverage = {name: seen(points[name]).mean() for name in names}
    names = [name for name in names if coverage[name] > 0.8 * max(coverage.values())]
    best = triangles(points, names)[:1]
    if not best:
        return None
    paths = np.stack([points[name] for name in names], axis=1)
    rows = seen(paths)
    if not rows.any():
        return None
    origin = paths.mean(axis=1)
    spread = (paths - origin[:, None])[rows]
    shape = np.nanmean(spread @ triangle_pose(points, best[0]).axes[rows], axis=0)
    left, _, right = np.linalg.svd(spread.mT @ shape)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    axes = np.full((len(paths), 3, 3), np.nan)
    axes[rows] = left @ right
    return ClusterPose(origin, axes)


def pivot(upper: ClusterPose, lower: ClusterPose, guess: np.ndarray, doubt_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The point that two segments share (Ehrig et al. 2006), as each of them carries it.

    It is drawn toward `guess` wherever their motion does not fix it, as along a hinge's axis.
    """
    rows = seen(upper.axes) & seen(lower.axes) & seen(guess)
    if not rows.any():
        return guess, guess
    system = np.concatenate([upper.axes, -lower.axes], axis=2)[rows]
    apart = (lower.origin - upper.origin)[rows]
    prior = np.concatenate([body.local(guess)[rows].mean(axis=0) for body in (upper, lower)])
    # Skin movement repeats with every stride, so more frames are no more evidence: the frames are averaged.
    normal, pull = (system.mT @ system).mean(axis=0), to_local(system, apart).mean(axis=0)
    centre = prior
    for _ in range(2):
        misfit = np.mean(norm(system @ centre - apart) ** 2)
        weight = max(misfit, _SKIN_M**2) / doubt_m**2 / 2
        centre = np.linalg.solve(normal + weight * np.eye(6), pull + weight * prior)
    return upper.world(centre[:3]), lower.world(centre[3:])
