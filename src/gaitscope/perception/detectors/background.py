"""People as patches that differ from the room. Where there is depth, `stereo.people` splits them better."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitscope.perception.background import Foreground
from gaitscope.perception.sightings import Detection, label
from gaitscope.video.images import dilated, opened

BODY_AREA_M2 = 0.5  # what a whole adult shows
MIN_AREA_SHARE = 0.003  # of the image
BLEND_REACH_M = 0.045  # how much of a limb may be missing beside a part that barely shows
SHADOWED_SHARE = 0.12  # of a person's height in the image: the floor between their feet
MAX_PEOPLE = 5


def split_by_outline(foreground: Foreground, image_pixels: int) -> Iterator[Detection]:
    """Each large patch of change is a person, and what may be their shadow stays unknown."""
    least = MIN_AREA_SHARE * image_pixels
    count, parts = cv2.connectedComponents((dilated(foreground.sure, 6) | foreground.changed).view(np.uint8))
    areas = np.bincount(parts[foreground.sure], minlength=count)
    for part in [part for part in np.argsort(-areas)[:MAX_PEOPLE] if areas[part] >= least]:
        sure = foreground.sure & (parts == part)
        walker = sure | (foreground.changed & above_the_feet(sure))
        blending_in = dilated(walker & foreground.faint, BLEND_REACH_M * np.sqrt(walker.sum() / BODY_AREA_M2))
        labels = label(walker, foreground.changed | foreground.blind | blending_in)
        yield Detection(foreground.region, labels, foreground.colours)


def above_the_feet(sure: np.ndarray) -> np.ndarray:
    """The hull of a person's sure parts, less its foot. Change in there is a limb of the room's hue, not a shadow."""
    hull = np.zeros(sure.shape, np.uint8)
    if contours := cv2.findContours(opened(sure, 1).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = np.concatenate(contours)
        cv2.fillConvexPoly(hull, cv2.convexHull(corners), 1)
        _, top, _, height = cv2.boundingRect(corners)
        hull[top + int((1 - SHADOWED_SHARE) * height) :] = 0
    return hull > 0
