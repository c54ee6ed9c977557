"""The empty room's depths, from a few frames that all have people in them.

A plain median over time keeps whoever stands still or walks along the camera's axis, so each frame's people are
first found by their depth and left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.perception.background import DOUBTFUL, TAKEN, median_without, sort_pixels
from gaitscope.stereo.floor import find_plane, plane_inverse_depths
from gaitscope.stereo.groups import shrunk_matrix
from gaitscope.video.images import Region, dilated, double, opened

BODY_REACH_M = 0.55  # from the middle of a walker to a foot or a hand
CLEAR_OF_FLOOR_M = 0.12  # lower points cannot be told from the floor by their depth
FEET_M = 0.3
MIN_MOVING_M2 = 0.012  # less change between two frames is noise
_IMAGE_UP = np.array([0, -1.0, 0])
_GROW = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Layout:
    """The room's geometry, at half the view's size. Inverse depths are in 1/m, and 0 where it is not known."""

    inverse_depth: np.ndarray
    floor: np.ndarray  # of the floor's plane along each ray; negative above the horizon
    plane: np.ndarray | None
    noise: float  # of an inverse depth

    def in_the_way(self, half: Region, inverse_depth: float) -> np.ndarray:
        """At full size, the part of a region of the halved view in which furniture hides someone this far away."""
        room = self.inverse_depth[half]
        raised = heights(room - self.noise, self.floor[half], self.plane) > CLEAR_OF_FLOOR_M
        return double(dilated(opened(raised & (room > inverse_depth + self.noise), 3), 1))


def heights(inverse_depth: np.ndarray, floor: np.ndarray, plane: np.ndarray | None) -> np.ndarray:
    """Metres above the floor. With no floor found, everything counts as clear of it."""
    if plane is None:
        return np.ones_like(inverse_depth)
    return (1 - floor / np.maximum(inverse_depth, 1e-3)) / np.float32(np.linalg.norm(plane))


def layout_of(view: Camera, inverse_depth: np.ndarray, noise: float) -> Layout:
    """Of a room whose people are already left out."""
    some = inverse_depth[::3, ::3]
    known = some > 0
    pixels = np.c_[3 * np.argwhere(known)[:, ::-1], np.ones(known.sum())]
    plane = find_plane(pixels @ np.linalg.inv(shrunk_matrix(view.matrix, 2)).T, some[known], noise, _IMAGE_UP)
    return Layout(inverse_depth, plane_inverse_depths(plane, view), plane, noise)


def survey(
    view: Camera, inverse_depth: np.ndarray, moving: Sequence[np.ndarray], noise: float
) -> tuple[Layout, list[np.ndarray]]:
    """The layout, and where people are in each keyframe, from its inverse depth and what moved a moment later."""
    matrix = shrunk_matrix(view.matrix, 2)
    ordered = sort_pixels([np.where(one > 0, one, np.float32(np.inf)) for one in inverse_depth])
    farthest = ordered[min(1, len(ordered) - 1)]  # the very farthest is too often a mismatch
    typical = layout_of(view, np.nan_to_num(ordered[len(ordered) // 2], posinf=0), noise)
    plane, floor = typical.plane, typical.floor

    raised = (heights(inverse_depth - noise, floor, plane) > CLEAR_OF_FLOOR_M) & (inverse_depth > 0)
    occupied = _people(
        inverse_depth, raised, raised & (inverse_depth > farthest + 3 * noise), moving, noise, matrix[0, 0]
    )
    room, unseen = median_without(
        list(inverse_depth), [(taken > 0) | (one <= 0) for one, taken in zip(inverse_depth, occupied, strict=True)]
    )
    return Layout(np.where(unseen, np.maximum(floor, 0), room), floor, plane, noise), occupied


def _people(
    inverse_depth: np.ndarray,
    raised: np.ndarray,
    nearer: np.ndarray,
    moving: Sequence[np.ndarray],
    noise: float,
    focal: float,
) -> list[np.ndarray]:
    """Each keyframe's pixels as free, DOUBTFUL or TAKEN by what moves or is nearer than at other times."""
    arrived = [cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _GROW) > 0 for mask in nearer]
    keyframes = range(len(inverse_depth))
    movers = [
        _mover(inverse_depth[k], raised[k], (moving[k] & raised[k]) | arrived[k], noise, focal) for k in keyframes
    ]
    # Someone who stands quite still is found where the keyframe before or after has them.
    for known, k in [*pairwise(keyframes), *pairwise(reversed(keyframes))]:
        if movers[known].any() and not movers[k].any():
            alike = (
                np.abs(inverse_depth[k] - inverse_depth[known]) < 2 * BODY_REACH_M * inverse_depth[known] ** 2 + noise
            )
            if 3 * (seeds := movers[known] & raised[k] & alike).sum() > movers[known].sum():
                movers[k] = _mover(inverse_depth[k], raised[k], seeds, noise, focal)

    occupied = []
    for k in keyframes:
        people = arrived[k] | movers[k]
        people |= moving[k] & (cv2.dilate(people.view(np.uint8), _GROW, iterations=4) > 0)
        # Feet and ankles are too close to the floor to stand out by depth, so take what lies below a person too.
        down = np.ones(
            (int(FEET_M * focal * np.median(inverse_depth[k][people])) + 1 if people.any() else 1, 1), np.uint8
        )
        people |= ~raised[k] & (cv2.dilate(people.view(np.uint8), down, anchor=(0, len(down) - 1)) > 0)
        near = cv2.dilate(people.view(np.uint8), _GROW) > 0
        occupied.append(np.where(arrived[k] | movers[k], np.uint8(TAKEN), near * np.uint8(DOUBTFUL)))
    return occupied


def _mover(inverse_depth: np.ndarray, raised: np.ndarray, seeds: np.ndarray, noise: float, focal: float) -> np.ndarray:
    """All that is joined to the moving pixels, and at their depth."""
    if not seeds.any():
        return seeds
    middle = float(np.quantile(inverse_depth[seeds], 0.7))  # the rest are where the room has just come into view
    level = raised & (np.abs(inverse_depth - middle) < BODY_REACH_M * middle**2 + noise)
    if (seeds & level).sum() < MIN_MOVING_M2 * (focal * middle) ** 2:
        return np.zeros_like(seeds)
    # Furniture at the walker's depth may touch them in the image, so stay within reach of what moves.
    rows, columns = np.nonzero(seeds & level)
    stature = int(1.8 * focal * middle)
    reach = int(BODY_REACH_M * focal * middle)
    (top, bottom), (left, right) = (np.quantile(axis, [0.05, 0.95]).astype(int) for axis in (rows, columns))
    region = np.zeros_like(level)
    region[max(top - stature, 0) : bottom + stature, max(left - reach, 0) : right + reach] = True
    count, parts = cv2.connectedComponents((level & region).view(np.uint8))
    return (np.bincount(parts[seeds & level & region], minlength=count) > 10)[parts]
