"""Templates: a walker's pictures, centred on the trunk and scaled to one height."""

import cv2
import numpy as np

from gaitscope.recognition.ssp.figures import Figure, mean_column
from gaitscope.recognition.ssp.walks import BODY_ROWS, CANVAS, halved

LEAN = -0.3  # of the trends toward the taller figures: a head or feet are lost more often than something is added
SEARCH = 4  # pixels of a 50-pixel walker, within which a frame's trunk is sought
SOFTNESS = 2.0  # pixels of misfit within which shifts are averaged, for a fraction of a pixel


def windows(figures: list[Figure]) -> tuple[np.ndarray, np.ndarray]:
    """Each template's centre (N, 2) and the trend of the height (N,), in the frame's pixels.

    The trend takes out the change of distance and leaves the rise and fall of each step. At a steady pace the inverse
    of the height is linear in time; a square term allows for a bend or a zoom.
    """
    x, top, height = np.array([figure[1:4] for figure in figures]).T
    heights = 1 / _trend(1 / height.clip(1), LEAN)
    centres = np.stack([heights * _trend(x / heights), heights * (_trend(top / heights, LEAN) + 0.5) - 0.5], axis=1)
    for _ in range(2):
        centres += _trunk_offsets(_silhouettes(figures, centres, heights)) * heights[:, None] / BODY_ROWS
    return centres, heights


def _trunk_offsets(silhouettes: np.ndarray) -> np.ndarray:
    """(N, 2) pixels from the pass's mean head and trunk to each frame's. Boxes jump with every lost or added piece."""
    upper = halved(silhouettes)[:, : CANVAS[0] // 4 + SEARCH].astype(np.float32)
    mean = upper.mean(axis=0)[SEARCH:-SEARCH, SEARCH:-SEARCH]
    offsets = []
    for image in upper:
        misfit = cv2.matchTemplate(image, mean, cv2.TM_SQDIFF)
        weights = np.exp((misfit.min() - misfit) / (255**2 * SOFTNESS))
        offsets.append([mean_column(weights), mean_column(weights.T)])
    return 2 * (offsets - np.median(offsets, axis=0))


def cut_templates(
    figures: list[Figure], centres: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The silhouettes, and the grey pictures if there are any, scaled so that the trend is `BODY_ROWS` tall."""
    greys = [
        _window(cutout.grey, centre - cutout.origin, height, cv2.BORDER_REPLICATE)
        for (cutout, *_), centre, height in zip(figures, centres, heights, strict=True)
        if cutout.grey is not None
    ]
    return _silhouettes(figures, centres, heights), halved(np.stack(greys)) if len(greys) == len(figures) else None


def place_keypoints(figures: list[Figure], centres: np.ndarray, heights: np.ndarray) -> np.ndarray | None:
    """(N, keypoints, 3) x and y from each template's centre, in body heights, and the confidence."""
    found = [figure.cutout.keypoints for figure in figures if figure.cutout.keypoints]
    if len(found) < len(figures):
        return None
    places = (np.array([one.pixels for one in found]) - centres[:, None]) / heights[:, None, None]
    return np.dstack([places, [one.confidence for one in found]]).astype(np.float32)


def _silhouettes(figures: list[Figure], centres: np.ndarray, heights: np.ndarray) -> np.ndarray:
    places = zip(figures, centres, heights, strict=True)
    return np.stack([_window(one.mask, centre - one.origin, height) for (one, *_), centre, height in places])


def _window(image: np.ndarray, centre: np.ndarray, height: float, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    scale = height / BODY_ROWS
    if scale > 1.5:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * scale)
    left, top = centre[0] - scale * (CANVAS[1] - 1) / 2, centre[1] - scale * (CANVAS[0] - 1) / 2
    to_image = np.array([[scale, 0, left], [0, scale, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, CANVAS[::-1], flags=flags, borderMode=border)


def _trend(values: np.ndarray, lean: float = 0.0) -> np.ndarray:
    """A parabola through the values that ignores outliers, and with a negative `lean` favours the lower ones."""
    basis = np.vander(np.linspace(-1, 1, len(values)), 3)
    weights = np.ones(len(values))
    for _ in range(5):
        fitted = basis @ np.linalg.lstsq(basis * weights[:, None], values * weights)[0]
        misses = np.abs(values - fitted)
        weights = 1 / np.hypot(1, misses / (2 * np.median(misses) + 1e-12))
        weights *= 1 + lean * np.sign(values - fitted)
    return fitted.clip(values.min(), values.max())
