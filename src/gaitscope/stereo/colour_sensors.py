"""Ordinary cameras: a lone one gives silhouettes, and a stereo group adds depth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from gaitscope.stereo.colour_change import changes, measure_light, roughly_changed
from gaitscope.stereo.floor import plane_nearness, refit_plane
from gaitscope.stereo.groups import Group, double, grey, halve
from gaitscope.stereo.matching import match
from gaitscope.stereo.observations import Points
from gaitscope.stereo.plate import paint_plate
from gaitscope.stereo.refinement import refine_cells
from gaitscope.stereo.room import KEYFRAMES, Layout, survey
from gaitscope.stereo.sensors import MARGIN_PX, Evidence, Window, cell_size, half_window, keyframe_pairs, window_around
from gaitscope.stereo.shots import Shot

NEAREST_M = 1.3  # a whole person does not fit in the image any closer
NEARER_THAN_SEEN = 1.1  # between keyframes, nobody comes much nearer than the nearest thing in them
MATCH_NOISE_PX = 0.3  # of the dense matcher's disparities
MIN_CONFIDENCE = 0.1
MAX_SIGMA_PX = 0.8  # a cell that is less sure than this adds nothing
FLOOR_CELL_PX, MIN_FLOOR_CELLS = 12, 60
EDGE_BLUR_PX = 2  # an edge's gradient reaches this far to either side


class LoneCamera:
    layout: Layout | None = None

    def __init__(self, group: Group, shots: Sequence[Shot], empty_room: Sequence[np.ndarray]) -> None:
        self.group = group
        pairs = keyframe_pairs(shots, KEYFRAMES)
        occupied = self._survey(pairs)
        if shots[0].mask is not None:
            return
        images = [group.warp(image) for image in empty_room or [shot.images[0] for shot, _ in pairs]]
        gains = [measure_light(image, images[0]).gain for image in images]
        levelled = [
            image if np.abs(gain - 1).max() < 0.002 else cv2.transform(image, np.diag(1 / gain))
            for image, gain in zip(images, gains, strict=True)
        ]
        self.plate, self.guessed = paint_plate(levelled, [] if empty_room else occupied)
        self.small_plate = halve(halve(self.plate))

    def _survey(self, pairs: list[tuple[Shot, Shot]]) -> list[np.ndarray]:
        return []

    def examine(self, shot: Shot) -> Evidence | None:
        if shot.mask is None:
            light = measure_light(shot.glance, self.small_plate)
            window = window_around(roughly_changed(shot.glance, self.small_plate, light))
        else:
            window = window_around(self.group.glance(halve(shot.mask)) > 127)
        if window is None:
            return None
        colours, inside = self.group.warp(shot.images[0], 0, window), self.group.inside[window]
        if shot.mask is None:
            changed, sure, faint = changes(colours, self.plate[window], self.guessed[window], light)
        else:
            changed = sure = self.group.warp(shot.mask, 0, window) > 127
            faint = np.zeros_like(changed)
        return Evidence(window, changed & inside, sure & inside, faint, ~inside, colours)


class StereoCameras(LoneCamera):
    def _survey(self, pairs: list[tuple[Shot, Shot]]) -> list[np.ndarray]:
        moving = [_differs(*pair) for pair in pairs]
        self.nearest = 1 / NEAREST_M
        nearness = self._keyframe_nearness([shot for shot, _ in pairs], moving)
        noise = 2 * MATCH_NOISE_PX / self.group.disparity_at_1m
        self.layout, occupied = survey(
            self.group.view, nearness, [double(mask) for mask in moving], noise, np.array([0, -1.0, 0])
        )
        if self.layout.plane is not None:
            self.layout = self._with_refined_floor(self.layout, pairs[len(pairs) // 2][0], occupied[len(pairs) // 2])
        return occupied

    def _keyframe_nearness(self, shots: list[Shot], moving: list[np.ndarray]) -> np.ndarray:
        """Only the middle keyframe is matched whole; the others, where they differ from it or move."""
        middle = shots[len(shots) // 2]
        whole = np.s_[0 : 2 * len(moving[0]), 0 : 2 * moving[0].shape[1]]
        nearness = np.array([self._nearness(middle, whole)] * len(shots))
        for shot, moved, own in zip(shots, moving, nearness, strict=True):
            if shot is not middle and (window := window_around(_differs(shot, middle) | moved)):
                own[half_window(window)] = self._nearness(shot, half_window(window))
        nearness[:, ~self.group.inside[::2, ::2]] = 0
        solid = max(cv2.erode(own, np.ones((7, 7), np.uint8)).max() for own in nearness)
        self.nearest = min(NEARER_THAN_SEEN * float(solid), self.nearest)
        return nearness

    def _with_refined_floor(self, layout: Layout, shot: Shot, occupied: np.ndarray) -> Layout:
        """The dense matcher's smoothing flattens a slanted floor by half a degree; sub-pixel cells do not."""
        at_1m, size = self.group.disparity_at_1m, self.group.view.size
        bare = (
            (np.abs(layout.nearness - layout.floor_nearness) < layout.noise)
            & (layout.floor_nearness > 0)
            & (occupied == 0)
        )
        usable = cv2.resize(cv2.erode(bare.view(np.uint8), np.ones((5, 5), np.uint8)), size) > 0
        usable[np.arange(size[1]) % (2 * FLOOR_CELL_PX) >= FLOOR_CELL_PX] = False  # every other row is plenty
        start = cv2.resize(layout.floor_nearness, size) * np.float32(at_1m)
        top = int(np.argmax(usable.any(axis=1))) // (2 * FLOOR_CELL_PX) * (2 * FLOOR_CELL_PX)
        greys, start, usable = self._greys(shot, np.s_[top:, :]), start[top:], usable[top:]
        cells = refine_cells(greys[0], greys[1:], self.group.directions, start, usable, usable, FLOOR_CELL_PX)
        cells = cells[cells[:, 3] < MATCH_NOISE_PX] + (0, top, 0, 0, 0)
        if len(cells) < MIN_FLOOR_CELLS or layout.plane is None:
            return layout
        looks = np.c_[cells[:, :2], np.ones(len(cells))] @ np.linalg.inv(self.group.view.matrix).T
        plane, _ = refit_plane(layout.plane, looks, cells[:, 2] / at_1m, layout.noise)
        return replace(layout, plane=plane, floor_nearness=plane_nearness(plane, self.group.view))

    def _greys(self, shot: Shot, window: Window) -> np.ndarray:
        """A window of every camera's image, all as bright as the reference."""
        greys = np.array([self.group.warp(grey(image), i, window) for i, image in enumerate(shot.images)], np.float32)
        means = np.array([half[::8, ::8].mean() + 1 for half in shot.halves], np.float32)
        return greys * (means[0] / means)[:, None, None]

    def examine(self, shot: Shot) -> Evidence | None:
        evidence = super().examine(shot)
        if evidence is None:
            return None
        evidence = _without_long_shadows(evidence)
        nearness = self._nearness(shot, half_window(evidence.window))
        return replace(evidence, nearness=nearness, measure=partial(self._points, shot, evidence.window))

    def _nearness(self, shot: Shot, window: Window) -> np.ndarray:
        """Inverse depth in a window of the halved view; 0 where the match is doubtful."""
        at_1m, (rows, columns) = self.group.disparity_at_1m / 2, window
        labels = int(at_1m * self.nearest) + 3
        top, left = max(rows.start - labels, 0), max(columns.start - labels, 0)
        wide = np.s_[top : rows.stop + labels, left : columns.stop + labels]
        greys = [self.group.warp_half(half, index, wide) for index, half in enumerate(shot.halves)]
        box = (columns.start - left, rows.start - top, columns.stop - columns.start, rows.stop - rows.start)
        found = match(greys[0], greys[1:], self.group.directions, range(labels), box)
        return np.where(found.confidence > MIN_CONFIDENCE, np.maximum(found.disparity, 0.01) / np.float32(at_1m), 0)

    def _points(self, shot: Shot, window: Window, walker: np.ndarray, foreign: np.ndarray, rough: np.ndarray) -> Points:
        at_1m = self.group.disparity_at_1m
        reach = np.ones((2 * EDGE_BLUR_PX + 1,) * 2, np.uint8)
        grown, core = (morph(walker.view(np.uint8), reach) > 0 for morph in (cv2.dilate, cv2.erode))
        usable = grown & (cv2.dilate(foreign.view(np.uint8), reach, iterations=2) == 0)

        # Work on the walker's box, widened by as much as the partners are shifted.
        x, y, width, height = cv2.boundingRect(grown.view(np.uint8))
        own = np.s_[y : y + height, x : x + width]
        x, y, shift = x + window[1].start, y + window[0].start, int(rough[own].max() * at_1m) + 4
        left, top = max(x - shift, 0), max(y - shift, 0)
        wide = np.s_[top : y + height + shift, left : x + width + shift]
        greys = self._greys(shot, wide)
        padding = (y - top, greys.shape[1] - (y - top) - height), (x - left, greys.shape[2] - (x - left) - width)
        start, usable, rim = (np.pad(image[own], padding) for image in (rough * np.float32(at_1m), usable, ~core))
        cells = refine_cells(greys[0], greys[1:], self.group.directions, start, usable, rim, cell_size(walker))
        cells = cells[(cells[:, 3] < MAX_SIGMA_PX) & (cells[:, 2] > 1)]
        depths = at_1m / cells[:, 2]
        typical = np.median(depths) if len(depths) else 0  # so that noise does not also weight itself
        return Points(cells[:, :2] + (left, top), depths, cells[:, 3] * typical**2 / at_1m, cells[:, 4])


def _without_long_shadows(evidence: Evidence) -> Evidence:
    """Evidence cut to the columns within a stride of a sure change, which spares matching the rest."""
    if (sure := window_around(evidence.sure[::4, ::4], margin=0)) is None:
        return evidence
    (rows, columns), (sure_rows, sure_columns) = evidence.window, sure
    reach = MARGIN_PX + max(rows.stop - rows.start - (sure_rows.stop - sure_rows.start), 0) // 4 * 2
    kept = slice(max(sure_columns.start - reach, 0), min(sure_columns.stop + reach, columns.stop - columns.start))
    images = (evidence.changed, evidence.sure, evidence.faint, evidence.blind, evidence.colours)
    changed, certain, faint, blind, colours = (image[:, kept].copy() for image in images)
    return Evidence(
        (rows, slice(columns.start + kept.start, columns.start + kept.stop)), changed, certain, faint, blind, colours
    )


def _differs(shot: Shot, other: Shot) -> np.ndarray:
    return roughly_changed(shot.glance, other.glance, measure_light(shot.glance, other.glance))
