"""The background model: a picture of the empty room, and what differs from it in a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gaitscope.perception.change import changes, measure_light, roughly_changed
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture
from gaitscope.video.images import Region, dilated, double, grey, halve, opened

MIN_PATCH_PX = 48  # smaller patches of change are noise
MARGIN_PX = 16  # around the change: room for matching windows and for parts that blend in
PATTERN_GREY = 20  # between most neighbouring pixels of a patch
RESTLESS_KEYFRAMES = 2  # a passing shadow changes a place in one; leaves, screens and a drifting camera, in more

DOUBTFUL, TAKEN = 1, 2  # a keyframe's pixel is beside or below a person, or on one; 0 is free
MIN_DOUBTFUL = 3  # samples, for their median to leave out a passing foot
SURROUNDINGS_PX = 40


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


def paint_plate(images: Sequence[np.ndarray], occupied: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The room's colours, and where they are only guessed from their surroundings."""
    marks = occupied or [np.zeros((1, 1), np.uint8)] * len(images)
    levels = np.array([cv2.resize(one, images[0].shape[1::-1], interpolation=cv2.INTER_NEAREST) for one in marks])
    plate, unseen = median_without(images, list(levels > 0))
    if not unseen.any():
        return plate, unseen
    x, y, width, height = cv2.boundingRect(unseen.view(np.uint8))
    region = np.s_[max(y - 12, 0) : y + height + 12, max(x - 12, 0) : x + width + 12]
    known, hole, levels = plate[region], unseen[region], levels[:, *region]

    # Where no frame is free, as between the legs on a treadmill, doubtful ones do if they look like the surroundings.
    second_best, _ = median_without([image[region] for image in images], list(levels == TAKEN))
    around = np.ones((2 * SURROUNDINGS_PX + 1,) * 2, np.uint8)
    shunned = (cv2.dilate(hole.astype(np.uint8), np.ones((9, 9), np.uint8)) > 0)[..., None]  # the rim may hold a foot
    darkest = cv2.erode(np.where(shunned, np.uint8(255), known), around)
    brightest = cv2.dilate(np.where(shunned, np.uint8(0), known), around)
    fits = hole & (cv2.inRange(second_best, darkest, brightest) > 0) & ((levels == DOUBTFUL).sum(0) >= MIN_DOUBTFUL)
    known[fits], hole[fits] = second_best[fits], False
    plate[region] = cv2.inpaint(known, hole.astype(np.uint8), 2, cv2.INPAINT_NS)
    return plate, unseen


def median_without(images: Sequence[np.ndarray], masks: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's median over the images in which it is not masked, and where there is none."""
    # Sending masked samples to either extreme in turn leaves the others' median in the middle.
    odd, filled = np.zeros_like(masks[0]), []
    for image, mask in zip(images, masks, strict=True):
        filled.append(image.copy())
        cv2.copyTo(np.zeros_like(image), (mask & odd).view(np.uint8), filled[-1])
        cv2.copyTo(np.full_like(image, 255), (mask & ~odd).view(np.uint8), filled[-1])
        odd ^= mask
    return sort_pixels(filled)[(len(filled) - 1) // 2], np.logical_and.reduce(masks)


def sort_pixels(images: list[np.ndarray]) -> list[np.ndarray]:
    """Sorted pixel by pixel, in place, by whole-image exchanges: far faster than a sort a pixel."""
    spare = np.empty_like(images[0])
    for end in range(1, len(images)):
        for upper in range(end, 0, -1):
            np.minimum(images[upper - 1], images[upper], out=spare)
            np.maximum(images[upper - 1], images[upper], out=images[upper])
            images[upper - 1], spare = spare, images[upper - 1]
    return images
