"""A depth camera: the walker is what stands in front of the room's depths."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from gaitscope.perception.background import Foreground, region_around
from gaitscope.perception.sightings import Detection, Points
from gaitscope.stereo.frame_sets import FrameSet, keyframe_pairs
from gaitscope.stereo.groups import CameraGroup
from gaitscope.stereo.people import cell_size, split_by_depth
from gaitscope.stereo.room import Layout, heights, survey
from gaitscope.video.images import Region, half_region, opened

INVERSE_DEPTH_NOISE = 0.003  # 1/m: 2% of the range at 6 m, with the room's own slope over a pixel or two
MIN_SIGMA_M = 0.004
SOLE_M = 0.03  # what is lower than this may be the floor


class DepthCamera:
    layout: Layout

    def __init__(
        self, group: CameraGroup, frame_sets: Sequence[FrameSet], empty_room: Sequence[np.ndarray], scale: float
    ) -> None:
        self.group, self.scale = group, scale
        keyframes = [(now.images[0], then.images[0]) for now, then in keyframe_pairs(frame_sets)]
        images = [(image, image) for image in empty_room] or keyframes
        pairs = [[self._inverse_depth(image)[::2, ::2] for image in pair] for pair in images]
        moving = [opened((now > then + 5 * INVERSE_DEPTH_NOISE) & (then > 0), 1) for now, then in pairs]
        inverse_depth = np.array([now for now, _ in pairs])
        self.layout, _ = survey(group.view, inverse_depth, moving, INVERSE_DEPTH_NOISE)
        # A pixel on an object's edge flickers between it and what is behind, so take the nearest around.
        self.room, self.floor = (
            cv2.resize(half, group.view.size)
            for half in (cv2.dilate(self.layout.inverse_depth, np.ones((3, 3), np.uint8)), self.layout.floor)
        )

    def people(self, frame_set: FrameSet) -> Iterator[Detection]:
        inverse_depth = self._inverse_depth(frame_set.images[0])
        if frame_set.mask is None:
            raised = heights(inverse_depth, self.floor, self.layout.plane) > SOLE_M
            changed = opened(raised & (inverse_depth > self.room + 2 * INVERSE_DEPTH_NOISE), 1)
        else:
            changed = self.group.warp(frame_set.mask) > 127
        region = region_around(changed[::2, ::2], 2)
        if region is None:
            return
        changed, holes = changed[region], inverse_depth[region] == 0
        doubtful = inverse_depth[region] > self.room[region] + INVERSE_DEPTH_NOISE  # a sole, or a limb too thin to keep
        filled = changed | (holes & (cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7))) > 0))
        foreground = Foreground(region, filled, filled, np.zeros_like(filled), (holes | doubtful) & ~filled, None)
        measure = partial(self._points, inverse_depth[region], region)
        halved = inverse_depth[::2, ::2][half_region(region)]
        yield from split_by_depth(foreground, halved, measure, self.layout, self.group.view.matrix[0, 0])

    def _inverse_depth(self, image: np.ndarray) -> np.ndarray:
        """Inverse depth in the view. Cameras write 0, or the largest value, where they measured nothing."""
        depths = cv2.remap(image.astype(np.float32), self.group.maps[0], None, cv2.INTER_NEAREST)
        measured = (depths > 0) & (depths < np.iinfo(np.uint16).max)
        return np.divide(np.float32(1 / self.scale), depths, out=np.zeros_like(depths), where=measured)

    def _points(
        self, inverse_depth: np.ndarray, region: Region, walker: np.ndarray, foreign: np.ndarray, rough: np.ndarray
    ) -> Points:
        """The median of each 3×3 patch on a grid; patches on the rim mix in what is behind, and are skipped."""
        step = cell_size(walker)
        solid = cv2.erode((walker & (inverse_depth > 0)).view(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)
        rows, columns = (axis * step for axis in np.nonzero(solid[::step, ::step]))
        around = np.indices((3, 3)).reshape(2, 9, 1) - 1
        patches = 1 / inverse_depth[rows + around[0], columns + around[1]]
        spread = patches.std(0)
        sigmas = np.hypot(np.maximum(spread, np.median(spread) if len(spread) else 0), MIN_SIGMA_M)
        pixels = np.c_[columns + region[1].start, rows + region[0].start].astype(float)
        return Points(pixels, np.median(patches, axis=0), sigmas, np.zeros(len(rows)))
