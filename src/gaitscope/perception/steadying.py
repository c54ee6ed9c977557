"""Following a hand-held camera's shake, so that its sightings are those of one that stands still.

Corners of the room are followed from the first frame. A small turn of the camera moves them all alike.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from gaitscope.perception.sightings import MASK_SIZE, Sighting

CORNERS, MIN_CORNERS = 80, 12
AGREEING_PX = 1.0  # corners that move alike within this, in the small picture, belong to the room
MAX_SHAKE = 0.08  # of the picture's longer side, about 5°: a camera that turns further pans
SMALL_PX = 400  # the small picture's longer side, about


class PanError(Exception):
    """The camera turns too far to be taken for one that stands still."""


class Steadier:
    def __init__(self) -> None:
        self._first: np.ndarray | None = None
        self._corners: np.ndarray = np.zeros((0, 2), np.float32)
        self._shake: np.ndarray = np.eye(2, 3)  # from the first small picture to the latest

    def steadied(self, image: np.ndarray, view_size: tuple[int, int], sightings: Sequence[Sighting]) -> list[Sighting]:
        """The sightings in the next grey image, which shows the view at any scale, as the first one would have them."""
        while max(image.shape) > 1.4 * SMALL_PX:
            image = cv2.pyrDown(image)
        scale = image.shape[1] / view_size[0]
        room = np.full(image.shape, 255, np.uint8)
        for one in sightings:
            margin = 0.06 * one.mask_scale * MASK_SIZE
            (left, top), (right, bottom) = (
                (scale * np.array([one.outline.min(0) - margin, one.outline.max(0) + margin])).clip(0).astype(int)
            )
            room[top:bottom, left:right] = 0
        if self._first is None:
            corners = cv2.goodFeaturesToTrack(image, CORNERS, 0.01, SMALL_PX / 30, mask=room)
            self._first, self._corners = image.copy(), self._corners if corners is None else corners.reshape(-1, 2)
        else:
            self._follow(image, room)
        back = cv2.invertAffineTransform(self._shake) / [1, 1, scale]
        return [_moved(one, back) for one in sightings]

    def _follow(self, image: np.ndarray, room: np.ndarray) -> None:
        """Where too few corners agree, as before a blank wall, the camera is taken not to have moved since."""
        expected = (self._corners @ self._shake[:, :2].T + self._shake[:, 2]).astype(np.float32)
        columns, rows = expected.clip(0, np.array(image.shape[::-1]) - 1).astype(int).T
        if np.count_nonzero(free := room[rows, columns] > 0) < MIN_CORNERS:
            return
        corners, flags = self._corners[free], cv2.OPTFLOW_USE_INITIAL_FLOW
        assert self._first is not None
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            self._first, image, corners, expected[free], maxLevel=2, flags=flags
        )
        if np.count_nonzero(found := np.asarray(status).ravel() > 0) < MIN_CORNERS:
            return
        shake, agree = cv2.estimateAffinePartial2D(corners[found], moved[found], ransacReprojThreshold=AGREEING_PX)
        if shake is not None and np.count_nonzero(agree) >= max(MIN_CORNERS, len(corners) / 3):
            self._shake, centre = shake, np.array(image.shape[::-1]) / 2
            if np.linalg.norm(shake[:, :2] @ centre + shake[:, 2] - centre) > MAX_SHAKE * max(image.shape):
                raise PanError


def _moved(sighting: Sighting, transform: np.ndarray) -> Sighting:
    def move(pixels: np.ndarray) -> np.ndarray:
        return pixels @ transform[:, :2].T + transform[:, 2]

    shift, keypoints = move(sighting.middle) - sighting.middle, sighting.keypoints
    return replace(
        sighting,
        mask_origin=sighting.mask_origin + shift,
        outline=move(sighting.outline),
        keypoints=keypoints and keypoints._replace(pixels=move(keypoints.pixels)),
        shake=(-float(shift[0]), -float(shift[1])),
    )
