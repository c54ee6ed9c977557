"""The background model: a picture of the empty room, and what differs from it in a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gaitscope.perception.change import changes, measure_light, roughly_changed
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture
from gaitscope.perception.plate import paint_plate
from gaitscope.video.images import Region, dilated, double, grey, halve, opened

MIN_PATCH_PX = 48  # smaller patches of change are noise
MARGIN_PX = 16  # around the change: room for matching windows and for parts that blend in
PATTERN_GREY = 20  # between most neighbouring pixels of a patch
RESTLESS_KEYFRAMES = 2  # a passing shadow changes a place in one; leaves, screens and a drifting camera, in more


@dataclass(frozen=True, eq=False)
class Foreground:
    """Images of one region of the view, which starts and ends on even pixels."""

    region: Region
    changed: np.ndarray  # differs from the room
    sure: np.ndarray  # and is no shadow
    faint: np.ndarray  # but hardly, so that more of the same may go unseen
    blind: np.ndarray  # nothing can be said: beyond the image, or a hole in the depths
    colours: np.ndarray | None


class Background:
    """Learnt from a few keyframes, less what is `occupied` in each (see `plate`), or from images of the empty room."""

    def __init__(
        self, keyframes: Sequence[Picture], occupied: Sequence[np.ndarray], empty_room: Sequence[np.ndarray] = ()
    ) -> None:
        self._keyframes, self._occupied = [picture.thumbnail for picture in keyframes], occupied
        images = list(empty_room) or [picture.image for picture in keyframes]
        images = [keyframes[0].undistortion.warp(image) for image in images]
        gains = [measure_light(image, images[0]).gain for image in images]
        levelled = [
            image if np.abs(gain - 1).max() < 0.002 else cv2.transform(image, np.diag(1 / gain))
            for image, gain in zip(images, gains, strict=True)
        ]
        self.plate, self.guessed = paint_plate(levelled, [] if empty_room else occupied)
        self._small_plate = halve(halve(self.plate))

    def foreground(self, picture: Picture, region: Region | None = None) -> Foreground | None:
        """In a region, or else in one about all that has changed, if anything has."""
        light = measure_light(picture.thumbnail, self._small_plate)
        region = region or region_around(roughly_changed(picture.thumbnail, self._small_plate, light))
        if region is None:
            return None
        colours, inside = picture.region(region), picture.undistortion.inside[region]
        changed, sure, faint = changes(colours, self.plate[region], self.guessed[region], light)
        return Foreground(region, changed & inside, sure & inside, faint, ~inside, colours)

    @cached_property
    def patterned(self) -> np.ndarray:
        """Where the room has a pattern that no clothes would match by chance."""
        slopes = cv2.morphologyEx(grey(halve(self.plate)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return double(cv2.medianBlur(slopes, 5) > PATTERN_GREY)

    @cached_property
    def unreliable(self) -> np.ndarray:
        """Where a change says nothing of people: the room was never seen there, or it changes by itself."""
        count = np.zeros(self._small_plate.shape[:2], np.uint8)
        for thumbnail, occupied in zip(self._keyframes, self._occupied, strict=True):
            free = cv2.resize(occupied, count.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0
            count += differs(thumbnail, self._small_plate) & free
        restless = dilated(opened(count >= RESTLESS_KEYFRAMES, 1), 2)
        return self.guessed | restless.repeat(THUMBNAIL_SCALE, 0).repeat(THUMBNAIL_SCALE, 1)


def differs(thumbnail: np.ndarray, other: np.ndarray) -> np.ndarray:
    return roughly_changed(thumbnail, other, measure_light(thumbnail, other))


def region_around(changed: np.ndarray, scale: int = THUMBNAIL_SCALE, margin: int = MARGIN_PX) -> Region | None:
    """The region that holds every sizeable patch of a mask whose pixels are `scale` times the view's."""
    contours = cv2.findContours(changed.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    patches = [one for one in contours if cv2.contourArea(one) * scale**2 >= MIN_PATCH_PX]
    if not patches:
        return None
    x, y, width, height = (scale * side for side in cv2.boundingRect(np.concatenate(patches)))
    rows, columns = (scale * side for side in changed.shape)
    return np.s_[
        max(y - margin, 0) : min(y + height + margin, rows), max(x - margin, 0) : min(x + width + margin, columns)
    ]
