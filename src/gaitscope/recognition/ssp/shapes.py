"""A pass's shape through the stride: what its silhouette covers, and where its edges run."""

import cv2
import numpy as np

from gaitscope.recognition.ssp.walks import Pass, halved

HARMONICS = 4  # of the stride; higher ones are mostly the outline's noise
WINDOW = np.s_[..., 4:-4, 4:-4]  # the templates' border is empty
SMOOTHING = 0.5  # pixels
LEVEL_REACH = 10.0  # rows over which the middle of the body is averaged
BLACK_LEVEL = 24.0  # grey levels added before the logarithm, so that noise in the dark makes no edges
FAINT_EDGE = 0.02  # log brightness a pixel, under which a slope is noise or shading
EDGE_SCALE = 0.3  # brings edges to the range of the cover

# A shape is a stack of images. First the cover's Fourier terms: mean, cos μ, sin μ, cos 2μ, ... Then the even
# terms up to sin 4μ for each of the edges' strength, their being upright or level, and their slant.
COVER_MEAN, COVER_STEP, COVER_STRIDE = (0,), (3, 4, 7, 8), (1, 2)
EDGE_MEAN, EDGE_STEP, EDGE_HALF_STEP = (9, 14, 19), (10, 11, 15, 16, 20, 21), (12, 13, 17, 18, 22, 23)
_SLANT = slice(19, 24)


def cycle_shape(one: Pass) -> np.ndarray:
    """(terms, rows, columns) Fourier series in phase, scaled so that distances are those between whole cycles."""
    cover = halved(one.silhouettes).astype(np.float32) / 255
    angles = 2 * np.pi * np.outer(one.phases, np.arange(1, HARMONICS + 1))
    waves = np.sqrt(2) * np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(cover), -1)
    # The cut-off drops harmonics that a low frame rate cannot tell apart.
    fit = np.linalg.pinv(np.c_[np.ones(len(cover)), waves], rcond=0.2).astype(np.float32)
    picture = cover if one.greys is None else np.log(one.greys + np.float32(BLACK_LEVEL))
    edges = (np.tensordot(fit[[*COVER_MEAN, *COVER_STEP]], each, axes=1) for each in _edges(picture, cover))
    return _straightened(np.concatenate([np.tensordot(fit, cover, axes=1), *edges])[WINDOW])


def mirrored(shape: np.ndarray) -> np.ndarray:
    """The same walk, going the other way."""
    flipped = shape[..., ::-1].copy()
    flipped[_SLANT] *= -1
    return flipped


def _edges(pictures: np.ndarray, cover: np.ndarray) -> list[np.ndarray]:
    """Strength and direction of the edges on and around the walker, whatever their contrast and whichever side is dark.

    Averaged over a pass they show the outline where clothes match the scene and the silhouette has holes. Soft shadows
    have none, and the scene's own edges slide by and blur.
    """
    down, across = np.gradient(pictures, axis=(1, 2))
    energy = across**2 + down**2
    around = np.stack([cv2.GaussianBlur(image, (0, 0), 2) for image in energy])
    near = np.stack([cv2.GaussianBlur(cv2.dilate(image, np.ones((3, 3))), (0, 0), 1.5) for image in cover])
    weight = EDGE_SCALE * np.minimum(2 * near, 1) / np.sqrt((energy + 1e-9) * (around + FAINT_EDGE**2))
    return [weight * energy, weight * (across**2 - down**2), weight * 2 * across * down]


def _straightened(shape: np.ndarray) -> np.ndarray:
    """With each level of the body moved onto the middle line, and lightly smoothed.

    A camera that is not level tilts a walker, and a backpack draws the template's centre away from the legs.
    """
    cover = shape[0].clip(0)
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in cover.shape[::-1]))
    near = np.exp(-0.5 * ((y[:, :1] - y[:, 0]) / LEVEL_REACH) ** 2)
    offsets = near @ (cover * (x - x.mean())).sum(axis=1) / (near @ cover.sum(axis=1) + 1e-6)
    moved = (cv2.remap(term, x + offsets[:, None], y, cv2.INTER_LINEAR) for term in shape)
    return np.stack([cv2.GaussianBlur(term, (0, 0), SMOOTHING) for term in moved])
