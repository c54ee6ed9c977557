"""The empty room's colours, from keyframes whose people are masked out."""

from collections.abc import Sequence

import cv2
import numpy as np

DOUBTFUL, TAKEN = 1, 2  # a keyframe's pixel is beside or below a person, or on one; 0 is free
MIN_DOUBTFUL = 3  # samples, for their median to leave out a passing foot
SURROUNDINGS_PX = 40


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
