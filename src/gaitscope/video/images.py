"""Small operations on images and masks that every stage uses."""

import cv2
import numpy as np

Region = tuple[slice, slice]  # rows and columns of an image


def halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def double(image: np.ndarray) -> np.ndarray:
    """Each pixel as four."""
    wide = np.empty((*image.shape, 2), image.dtype)
    wide[..., 0] = wide[..., 1] = image
    return wide.reshape(len(image), -1).repeat(2, axis=0)


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def remap(image: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The image at (rows, columns, 2) places."""
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def dilated(mask: np.ndarray, reach_px: float) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _square(reach_px)).view(bool)


def eroded(mask: np.ndarray, reach_px: float) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), _square(reach_px)).view(bool)


def opened(mask: np.ndarray, reach_px: float) -> np.ndarray:
    """The mask without what is thinner than twice the reach."""
    return dilated(eroded(mask, reach_px), reach_px)


def half_region(region: Region) -> Region:
    rows, columns = region
    return np.s_[rows.start // 2 : rows.stop // 2, columns.start // 2 : columns.stop // 2]


def _square(reach_px: float) -> np.ndarray:
    return np.ones((2 * int(reach_px) + 1,) * 2, np.uint8)
