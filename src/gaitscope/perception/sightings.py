"""A person in one frame: as a detector finds them, and reduced to the few kilobytes that the fit needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.perception.keypoints import Keypoints, both
from gaitscope.video.images import Region, dilated

BACKGROUND, UNKNOWN, WALKER = 0, 1, 2  # unknown: hidden, out of the image, or a shadow that may be a shoe
MASK_SIZE = 96  # cells along each side of a sighting's mask
OUTLINE_SAMPLES = 160  # one every 3 cm or so
MIN_MASK_M = 2.0  # the mask's side, so that it also covers parts that were not seen
OFF_MASK_CELLS, OFF_MASK_TRUST = 2, 0.1  # a keypoint further than this from the mask keeps this share of its confidence
WHOLE_OUTLINE = 0.8  # of someone whom nothing hides, this share of the outline borders on background
BEYOND_PX = 3  # where to look for what lies past an edge


class Points(NamedTuple):
    """A walker's points in one frame. Their error lies along the camera's rays."""

    pixels: np.ndarray  # (n, 2)
    depths: np.ndarray  # (n,) metres along the camera's axis
    sigmas: np.ndarray  # (n,) the standard error of each depth
    rims: np.ndarray  # (n,) from 0, on the surface that faces the camera, to 1, where a ray only grazes the body


NO_POINTS = Points(np.zeros((0, 2)), np.zeros(0), np.zeros(0), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Sighting:
    """One person in one frame of one view."""

    time: float
    mask: np.ndarray  # (MASK_SIZE, MASK_SIZE) of BACKGROUND, UNKNOWN and WALKER
    mask_origin: np.ndarray  # the pixel at the centre of the mask's first cell
    mask_scale: float  # pixels a cell
    outline: np.ndarray  # (n, 2) pixels on the edge of the walker's mask
    outline_is_true: np.ndarray  # (n,) background lies beyond, so the body itself ends there
    points: Points
    colours: np.ndarray  # (2, 3) the mean BGR of the upper and the lower half, which tells people apart; NaN for depth
    keypoints: Keypoints | None = None
    apparent_depth: float = np.nan  # metres, as their size in the picture suggests; the tracker sets it
    shake: tuple[float, float] = (0, 0)  # pixels from where they are here to where a hand-held camera showed them

    @cached_property
    def middle(self) -> np.ndarray:
        """The pixel between the walker's hips or, without keypoints, at their centre of area."""
        if self.keypoints:
            return self.keypoints.pixels[both("hip")].mean(0)
        return np.argwhere(self.mask == WALKER).mean(0)[::-1] * self.mask_scale + self.mask_origin

    @cached_property
    def depth(self) -> float:
        return float(np.median(self.points.depths)) if len(self.points.depths) else np.nan

    @property
    def to_mask(self) -> np.ndarray:
        """(3, 3) from the view's pixels to the mask's cells."""
        return np.r_[np.c_[np.eye(2), -self.mask_origin] / self.mask_scale, [[0, 0, 1]]]

    def clearance(self) -> np.ndarray:
        """How many pixels into the background each of the mask's cells lies."""
        cells = cv2.distanceTransform((self.mask == BACKGROUND).view(np.uint8), cv2.DIST_L2, 5)
        return np.minimum(cells, MASK_SIZE) * self.mask_scale


class Detection(NamedTuple):
    """One person in a region of the view, which starts and ends on even pixels."""

    region: Region
    labels: np.ndarray  # of BACKGROUND, UNKNOWN and WALKER
    colours: np.ndarray | None  # the region in BGR; None for a depth image
    keypoints: Keypoints | None = None  # in the view's pixels
    points: Points = NO_POINTS
    pixels_a_metre: float = 0.0  # 0 where the scale is not known


def label(walker: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    return np.maximum(walker * np.uint8(WALKER), unknown * np.uint8(UNKNOWN))


def make_sighting(time: float, detection: Detection) -> Sighting:
    region, labels, image, keypoints, points, pixels_a_metre = detection
    corner = np.array([region[1].start, region[0].start])
    walker = (labels == WALKER).view(np.uint8)
    x, y, width, height = cv2.boundingRect(walker)
    scale = max(1.15 * max(width, height), MIN_MASK_M * pixels_a_metre) / MASK_SIZE
    origin = np.array([x + width / 2, y + height / 2]) - scale * (MASK_SIZE - 1) / 2
    # Past the region nothing changed, so it is like the region's edge: the room, an obstacle or the image's end.
    mask = cv2.warpAffine(
        np.pad(labels, 1, "edge").clip(None, np.pad(np.full_like(labels, WALKER), 1, constant_values=UNKNOWN)),
        np.c_[scale * np.eye(2), origin + 1],
        (MASK_SIZE, MASK_SIZE),
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    outline, is_true = _outline(labels, walker)
    halves = np.s_[y : y + height // 2 + 1], np.s_[y + height // 2 : y + height]
    colours = np.array([[np.nan] * 3 if image is None else cv2.mean(image[rows], walker[rows])[:3] for rows in halves])
    if keypoints:
        # A detector guesses at what is hidden as surely as at what it sees, and sometimes takes the room for a limb.
        cells = np.rint((keypoints.pixels - origin - corner) / scale).astype(int).clip(0, MASK_SIZE - 1)
        on_mask = dilated(mask == WALKER, OFF_MASK_CELLS)[cells[:, 1], cells[:, 0]]
        trust = np.where(on_mask, 1, OFF_MASK_TRUST) * min(is_true.mean() / WHOLE_OUTLINE, 1) ** 4
        keypoints = keypoints._replace(confidence=keypoints.confidence * trust)
    return Sighting(time, mask, origin + corner, scale, outline + corner, is_true, points, colours, keypoints)


def _outline(labels: np.ndarray, walker: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    border = np.concatenate(cv2.findContours(walker, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]).reshape(-1, 2)
    x, y = border[np.linspace(0, len(border), min(OUTLINE_SAMPLES, len(border)), endpoint=False).astype(int)].T
    smooth = np.pad(cv2.GaussianBlur(walker * np.uint8(254), (5, 5), 1.0), 1, "edge").astype(np.float32)
    fall = np.c_[smooth[y + 1, x] - smooth[y + 1, x + 2], smooth[y, x + 1] - smooth[y + 2, x + 1]] / 2
    steepness = np.maximum(np.linalg.norm(fall, axis=1, keepdims=True), 1)
    outward = fall / steepness
    outline = np.c_[x, y] + outward * np.clip((smooth[y + 1, x + 1, None] - 127) / steepness, -1, 1)
    beyond = np.pad(labels, BEYOND_PX + 2, constant_values=UNKNOWN)
    columns, rows = np.rint(outline + BEYOND_PX * outward).astype(int).T + BEYOND_PX + 2
    return outline, beyond[rows, columns] == BACKGROUND
