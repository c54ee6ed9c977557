"""People from ready masks: the user's, or frames that are silhouettes themselves."""

from collections.abc import Sequence

import numpy as np

from gaitscope.perception.background import Foreground, region_around
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture
from gaitscope.video.images import grey, remap

TWO_TONE = 0.97  # share of pixels near black or white in silhouettes, lossy ones included


def given_foreground(picture: Picture) -> Foreground | None:
    assert picture.mask is not None
    places, inside = picture.undistortion.places, picture.undistortion.inside
    some = np.ascontiguousarray(places[::THUMBNAIL_SCALE, ::THUMBNAIL_SCALE])
    if (region := region_around(remap(picture.mask, some) > 127)) is None:
        return None
    shown = (remap(picture.mask, places[region]) > 127) & inside[region]
    return Foreground(region, shown, shown, np.zeros_like(shown), ~inside[region], picture.region(region))


def are_silhouettes(images: Sequence[np.ndarray]) -> bool:
    """Two tones, the darker of them black: 0 and 255, or the 0 and 1 of label images."""
    sample = np.stack([grey(np.ascontiguousarray(image[::4, ::4])) for image in images])
    margin = int(sample.max()) // 6
    return bool(np.mean((sample <= margin) | (sample >= sample.max() - margin)) >= TWO_TONE)
