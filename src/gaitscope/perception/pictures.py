"""One view's frames as the detectors take them. Only the parts that are looked at are undistorted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gaitscope.video.images import Region, remap

THUMBNAIL_SCALE = 4
KEYFRAMES = 9  # of a stretch, from which its room is learnt
WHOLE: Region = np.s_[:, :]


@dataclass(frozen=True, eq=False)
class Undistortion:
    """For each pixel of the view, whose sides are multiples of THUMBNAIL_SCALE."""

    places: np.ndarray  # (height, width, 2) where it lies in the camera's image
    inside: np.ndarray  # whether the camera sees it

    def warp(self, image: np.ndarray, region: Region = WHOLE) -> np.ndarray:
        """A region of the view, from the camera's image."""
        whole, fraction = self._fixed_point
        return cv2.remap(image, whole[region], fraction[region], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def _fixed_point(self) -> tuple[np.ndarray, np.ndarray]:
        """`places` to 1/32 of a pixel, with which colour is warped twice as fast."""
        return cv2.convertMaps(self.places, np.empty(0, np.float32), cv2.CV_16SC2)


@dataclass(frozen=True, eq=False)
class Picture:
    time: float
    image: np.ndarray  # BGR, as the camera took it
    thumbnail: np.ndarray  # the view in BGR, THUMBNAIL_SCALE times smaller
    undistortion: Undistortion
    mask: np.ndarray | None = None  # the user's, like `image`

    @property
    def size(self) -> tuple[int, int]:
        """The view's width and height."""
        height, width = self.undistortion.inside.shape
        return width, height

    def region(self, region: Region = WHOLE) -> np.ndarray:
        return self.undistortion.warp(self.image, region)

    def crop(self, to_view: np.ndarray, pixels: int) -> np.ndarray:
        """A square picture, whose pixels the (2, 3) matrix maps into the view."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        places = cv2.warpAffine(self.undistortion.places, to_view, (pixels, pixels), None, flags, cv2.BORDER_REPLICATE)
        return remap(self.image, places)


def keyframes(frames: Sequence[object], count: int = KEYFRAMES) -> list[int]:
    """Evenly spread indices."""
    return np.unique(np.linspace(0, len(frames) - 1, count).round().astype(int)).tolist()
