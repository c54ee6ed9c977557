"""Depth from a stereo group: the room's, and a person's points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from gaitscope.perception.background import MARGIN_PX, Foreground, differs, region_around
from gaitscope.perception.sightings import UNKNOWN, WALKER, Detection, Points
from gaitscope.stereo.floor import plane_inverse_depths, refit_plane
from gaitscope.stereo.frame_sets import FrameSet, keyframe_pairs
from gaitscope.stereo.groups import CameraGroup
from gaitscope.stereo.matching import match
from gaitscope.stereo.people import cell_size, near, split_by_depth
from gaitscope.stereo.refinement import refine_cells
from gaitscope.stereo.room import BODY_REACH_M, Layout, layout_of, survey
from gaitscope.video.images import Region, dilated, double, eroded, grey, half_region

NEAREST_M = 1.3  # a whole person does not fit in the image any closer
NEARER_THAN_SEEN = 1.1  # between keyframes, nobody comes much nearer than the nearest thing in them
SEEN_HEIGHTS_M = (0.7, 3.0)  # of a mask, also by a rig whose scale is somewhat off
MATCH_NOISE_PX = 0.3  # of the dense matcher's disparities
MIN_CONFIDENCE = 0.1
MAX_REFINED_PX = 3.2  # while a body's reach is within this disparity, its points need no dense match to start from
MAX_SIGMA_PX = 0.8  # a cell that is less sure than this adds nothing
FLOOR_CELL_PX, MIN_FLOOR_CELLS = 12, 60
EDGE_BLUR_PX = 2  # an edge's gradient reaches this far to either side


class StereoDepth:
    """For one stretch of frames. One of the two surveys comes first, and gives it the room's layout."""

    layout: Layout

    def __init__(self, group: CameraGroup) -> None:
        self.group, self.nearest = group, 1 / NEAREST_M
        self.noise, self.focal = 2 * MATCH_NOISE_PX / group.disparity_at_1m, group.view.matrix[0, 0]
        self._last_middle: float | None = None
        self._whole = np.s_[0 : group.view.size[1] // 2, 0 : group.view.size[0] // 2]

    def survey(self, frame_sets: Sequence[FrameSet]) -> list[np.ndarray]:
        """Learn the room, finding its people by depth and movement. Returns where they are in each keyframe."""
        pairs = keyframe_pairs(frame_sets)
        moving = [differs(now.thumbnail, then.thumbnail) for now, then in pairs]
        inverse_depths = self._keyframe_inverse_depths([now for now, _ in pairs], moving)
        layout, occupied = survey(self.group.view, inverse_depths, [double(mask) for mask in moving], self.noise)
        self.layout = self._with_refined_floor(layout, pairs[len(pairs) // 2][0], occupied[len(pairs) // 2] > 0)
        return occupied

    def survey_around(self, keyframes: Sequence[FrameSet], occupied: Sequence[np.ndarray]) -> None:
        """Learn the room from keyframes in whose thumbnails the people are known."""
        people = [double(dilated(one > 0, 1)) for one in occupied]
        first = int(np.argmin([np.count_nonzero(one) for one in people]))
        room = self._inverse_depth(keyframes[first], self._whole)
        # What they hide there is taken from the keyframe in which they are most out of the way.
        second = int(np.argmin([np.count_nonzero(one & people[first]) for one in people]))
        if region := region_around(people[first], 2):
            half = half_region(region)
            behind = self._inverse_depth(keyframes[second], half) * ~people[second][half]
            room[half] = np.where(people[first][half], behind, room[half])
        room *= self.group.undistortion.inside[::2, ::2]
        self.layout = self._with_refined_floor(
            layout_of(self.group.view, room, self.noise), keyframes[first], people[first]
        )

    def people(self, frame_set: FrameSet, foreground: Foreground) -> Iterator[Detection]:
        foreground = _without_long_shadows(foreground)
        inverse_depth = self._inverse_depth(frame_set, half_region(foreground.region))
        measure = partial(self._points, frame_set, foreground.region)
        return split_by_depth(foreground, inverse_depth, measure, self.layout, self.focal)

    def with_points(self, frame_set: FrameSet, detection: Detection) -> Detection:
        """Someone whose mask is known, with their points, and with what furniture hides of them marked unknown."""
        walker, half = detection.labels == WALKER, half_region(detection.region)
        # A sliver of someone behind a pillar cannot be matched, but is as far away as they just were.
        if (middle := self._middle(frame_set, half, walker[::2, ::2]) or self._last_middle) is None:
            return detection
        self._last_middle = middle
        reach = BODY_REACH_M * middle**2 + self.noise
        if reach * self.group.disparity_at_1m > MAX_REFINED_PX:
            matched = self._inverse_depth(frame_set, half, middle - reach, middle + reach)
            rough = double(np.where(np.abs(matched - middle) < reach, matched, np.float32(middle)))
        else:
            rough = np.full(walker.shape, middle, np.float32)
        hidden = self.layout.in_the_way(half, middle) & ~eroded(walker, EDGE_BLUR_PX)
        foreign = hidden | ~self.group.undistortion.inside[detection.region]
        points = near(self._points(frame_set, detection.region, walker, foreign, rough), middle, self.noise)
        labels = np.maximum(detection.labels, hidden * np.uint8(UNKNOWN))
        return detection._replace(labels=labels, points=points, pixels_a_metre=self.focal * middle)

    def _middle(self, frame_set: FrameSet, half: Region, walker: np.ndarray) -> float | None:
        """The one inverse depth at which the partners best show what the reference does in the walker's mask."""
        at_1m, mask = self.group.disparity_at_1m / 2, dilated(np.ascontiguousarray(walker), 1).view(np.uint8)
        # How tall they look bounds how far away they are, even if half of them is hidden.
        least, most = (at_1m * 2 * cv2.boundingRect(mask)[3] / self.focal / metres for metres in SEEN_HEIGHTS_M[::-1])
        shifts = np.arange(max(int(least) - 1, 0), int(max(min(most, at_1m * self.nearest), least)) + 3)
        count = int(shifts[-1])
        greys, (x, y, width, height) = self._halves(frame_set, half, count)
        slopes = [np.pad(cv2.Laplacian(one, cv2.CV_16S, ksize=3), count) for one in greys]
        own, costs = slopes[0][count + y :, count + x :][:height, :width], np.zeros(len(shifts))
        for partner, direction in zip(slopes[1:], self.group.directions, strict=True):
            for shift, (left, top) in enumerate(np.rint(np.outer(shifts, direction)).astype(int) + count):
                costs[shift] += cv2.norm(own, partner[top + y :, left + x :][:height, :width], cv2.NORM_L1, mask)
        best = int(costs.argmin())
        if not 0 < best < len(shifts) - 1:
            return None
        before, least, after = costs[best - 1 : best + 2]
        return float(shifts[best] + (before - after) / (2 * (max(before, after) - least) + 1e-9)) / at_1m

    def _keyframe_inverse_depths(self, keyframes: list[FrameSet], moving: list[np.ndarray]) -> np.ndarray:
        """Only the middle keyframe is matched whole; the others, where they differ from it or move."""
        middle = keyframes[len(keyframes) // 2]
        inverse_depths = np.array([self._inverse_depth(middle, self._whole)] * len(keyframes))
        for one, moved, own in zip(keyframes, moving, inverse_depths, strict=True):
            if one is not middle and (region := region_around(differs(one.thumbnail, middle.thumbnail) | moved)):
                own[half_region(region)] = self._inverse_depth(one, half_region(region))
        inverse_depths[:, ~self.group.undistortion.inside[::2, ::2]] = 0
        solid = max(cv2.erode(own, np.ones((7, 7), np.uint8)).max() for own in inverse_depths)
        self.nearest = min(NEARER_THAN_SEEN * float(solid), self.nearest)
        return inverse_depths

    def _with_refined_floor(self, layout: Layout, frame_set: FrameSet, occupied: np.ndarray) -> Layout:
        """The dense matcher's smoothing flattens a slanted floor by half a degree; sub-pixel cells do not."""
        if layout.plane is None:
            return layout
        at_1m, size = self.group.disparity_at_1m, self.group.view.size
        bare = (np.abs(layout.inverse_depth - layout.floor) < layout.noise) & (layout.floor > 0) & ~occupied
        usable = cv2.resize(eroded(bare, 2).view(np.uint8), size) > 0
        usable[np.arange(size[1]) % (2 * FLOOR_CELL_PX) >= FLOOR_CELL_PX] = False  # every other row is plenty
        start = cv2.resize(layout.floor, size) * np.float32(at_1m)
        top = int(np.argmax(usable.any(axis=1))) // (2 * FLOOR_CELL_PX) * (2 * FLOOR_CELL_PX)
        greys, start, usable = self._greys(frame_set, np.s_[top:, :]), start[top:], usable[top:]
        cells = refine_cells(greys[0], greys[1:], self.group.directions, start, usable, usable, FLOOR_CELL_PX)
        cells = cells[cells[:, 3] < MATCH_NOISE_PX] + (0, top, 0, 0, 0)
        if len(cells) < MIN_FLOOR_CELLS:
            return layout
        looks = np.c_[cells[:, :2], np.ones(len(cells))] @ np.linalg.inv(self.group.view.matrix).T
        plane, _ = refit_plane(layout.plane, looks, cells[:, 2] / at_1m, layout.noise)
        return replace(layout, plane=plane, floor=plane_inverse_depths(plane, self.group.view))

    def _greys(self, frame_set: FrameSet, region: Region) -> np.ndarray:
        """A region of every camera's image, all as bright as the reference."""
        greys = [self.group.warp(grey(image), index, region) for index, image in enumerate(frame_set.images)]
        means = np.array([cv2.mean(half)[0] + 1 for half in frame_set.halves], np.float32)
        return np.array(greys) * (means[0] / means)[:, None, None]

    def _halves(self, frame_set: FrameSet, half: Region, margin: int) -> tuple[list[np.ndarray], tuple[int, ...]]:
        """Every camera's halved view about a region, and the region's box in those images."""
        rows, columns = half
        top, left = max(rows.start - margin, 0), max(columns.start - margin, 0)
        wide = np.s_[top : rows.stop + margin, left : columns.stop + margin]
        greys = [self.group.warp_half(image, index, wide) for index, image in enumerate(frame_set.halves)]
        return greys, (columns.start - left, rows.start - top, columns.stop - columns.start, rows.stop - rows.start)

    def _inverse_depth(self, frame_set: FrameSet, half: Region, farthest: float = 0, nearest: float = 0) -> np.ndarray:
        """In a region of the halved view; 0 where the match is doubtful."""
        at_1m = self.group.disparity_at_1m / 2
        labels = range(max(int(at_1m * farthest) - 1, 0), int(at_1m * (nearest or self.nearest)) + 3)
        greys, (x, y, width, height) = self._halves(frame_set, half, labels.stop)
        found = match(greys[0], greys[1:], self.group.directions, labels, (x, y, width, height))
        return np.where(found.confidence > MIN_CONFIDENCE, np.maximum(found.disparity, 0.01) / np.float32(at_1m), 0)

    def _points(
        self, frame_set: FrameSet, region: Region, walker: np.ndarray, foreign: np.ndarray, rough: np.ndarray
    ) -> Points:
        at_1m = self.group.disparity_at_1m
        grown, core = dilated(walker, EDGE_BLUR_PX), eroded(walker, EDGE_BLUR_PX)
        usable = grown & ~dilated(foreign, 2 * EDGE_BLUR_PX)

        # Work on the walker's box, widened by as much as the partners are shifted.
        x, y, width, height = cv2.boundingRect(grown.view(np.uint8))
        own = np.s_[y : y + height, x : x + width]
        x, y, shift = x + region[1].start, y + region[0].start, int(rough[own].max() * at_1m) + 4
        left, top = max(x - shift, 0), max(y - shift, 0)
        greys = self._greys(frame_set, np.s_[top : y + height + shift, left : x + width + shift])
        padding = y - top, greys.shape[1] - (y - top) - height, x - left, greys.shape[2] - (x - left) - width
        start, usable, rim = (
            cv2.copyMakeBorder(image, *padding, cv2.BORDER_CONSTANT)
            for image in (rough[own] * np.float32(at_1m), usable[own].view(np.uint8), (~core[own]).view(np.uint8))
        )
        directions, cell = self.group.directions, cell_size(walker)
        cells = refine_cells(greys[0], greys[1:], directions, start, usable.view(bool), rim.view(bool), cell)
        cells = cells[(cells[:, 3] < MAX_SIGMA_PX) & (cells[:, 2] > 1)]
        depths = at_1m / cells[:, 2]
        typical = np.median(depths) if len(depths) else 0  # so that noise does not also weight itself
        return Points(cells[:, :2] + (left, top), depths, cells[:, 3] * typical**2 / at_1m, cells[:, 4])


def _without_long_shadows(foreground: Foreground) -> Foreground:
    """Cut to the columns within a stride of a sure change, which spares matching the rest."""
    if (sure := region_around(foreground.sure[::4, ::4], margin=0)) is None:
        return foreground
    (rows, columns), (sure_rows, sure_columns) = foreground.region, sure
    reach = MARGIN_PX + max(rows.stop - rows.start - (sure_rows.stop - sure_rows.start), 0) // 4 * 2
    kept = slice(max(sure_columns.start - reach, 0), min(sure_columns.stop + reach, columns.stop - columns.start))
    images = {name: image[:, kept].copy() for name, image in vars(foreground).items() if isinstance(image, np.ndarray)}
    return replace(foreground, region=(rows, slice(columns.start + kept.start, columns.start + kept.stop)), **images)
