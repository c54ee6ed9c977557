"""Which pixels differ from the empty room, and which of those are more than a change of light."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.video.kernels import kernel

SHADOW_DARKEST = 0.45  # a shadow keeps at least this share of the light
SHADOW_LIFTED = 1.7  # and the plate itself may hold a shadow that has since gone
MIN_CHANGE_GREY = 9.0  # above compression's ringing beside a moving edge
NOISE_MULTIPLE = 5.0  # a change must also be this many times the median difference, which is the camera's noise
FAINT_MULTIPLE = 2.2  # beside a change of under this many thresholds, there may be more that does not show
GUESSED_PLATE_GREY = 14  # the further allowance where the room was never seen
_NEAR = np.ones((5, 5), np.uint8)
_NEXT = np.ones((3, 3), np.uint8)


class Light(NamedTuple):
    gain: np.ndarray  # per channel, from the plate to this frame: exposure, white balance and flicker
    threshold: float  # grey levels


def measure_light(image: np.ndarray, plate: np.ndarray) -> Light:
    now, before = (
        cv2.resize(one, (32, 24), interpolation=cv2.INTER_NEAREST).reshape(-1, 3).T + np.float32(1)
        for one in (image, plate)
    )
    gain = np.sort(now / before)[:, now.shape[1] // 2].copy()
    noise = float(np.sort(np.abs(now - gain[:, None] * before), axis=None)[now.size // 2])
    return Light(gain, max(MIN_CHANGE_GREY, NOISE_MULTIPLE * noise))


def roughly_changed(image: np.ndarray, plate: np.ndarray, light: Light) -> np.ndarray:
    """A quick mask of where to look."""
    difference = cv2.absdiff(image, cv2.transform(plate, np.diag(light.gain)))
    # The two were shrunk by different routes, so the room's own edges never quite agree.
    difference = cv2.addWeighted(difference, 1, cv2.morphologyEx(plate, cv2.MORPH_GRADIENT, _NEXT), -0.2, 0)
    return cv2.transform(difference, np.full((1, 3), 0.4)) > int(light.threshold)


def changes(image: np.ndarray, plate: np.ndarray, guessed: np.ndarray, light: Light) -> tuple[np.ndarray, ...]:
    """Masks of what changed, of what changed in a way that no shadow does, and of what changed only faintly."""
    contrast, tint = np.empty((2, *guessed.shape), np.float32)
    _measure_differences(image, plate.copy(), guessed.copy(), light.gain, contrast, tint)
    changed = _to_half_height(contrast, light.threshold)
    # A blurred edge between a dark body and the room looks like a shadow, so the sure part takes its border back.
    sure = changed & (cv2.dilate(_to_half_height(tint, light.threshold).view(np.uint8), _NEXT) > 0)
    return changed, sure, changed & (cv2.dilate(contrast, _NEAR) < FAINT_MULTIPLE * light.threshold)


def _to_half_height(difference: np.ndarray, threshold: float) -> np.ndarray:
    """Where a difference passes the threshold, with blurred borders cut at half their height: the true edge."""
    over = cv2.morphologyEx(cv2.medianBlur((difference > threshold).view(np.uint8), 3), cv2.MORPH_CLOSE, _NEXT)
    return (cv2.erode(over, _NEAR) > 0) | ((over > 0) & (2 * difference >= cv2.dilate(difference, _NEAR)))


@kernel(fastmath=True)
def _measure_differences(
    image: np.ndarray, plate: np.ndarray, guessed: np.ndarray, gain: np.ndarray, contrast: np.ndarray, tint: np.ndarray
) -> None:
    """Each colour's distance from the plate's, and from the nearest shade of the plate's, in grey levels."""
    height, width = guessed.shape
    for y in range(height):
        for x in range(width):
            own = shared = room = np.float32(0)
            for channel in range(3):
                now, before = (
                    np.float32(image[y, x, channel]),
                    min(plate[y, x, channel] * gain[channel], np.float32(255)),
                )
                own, shared, room = own + now * now, shared + now * before, room + before * before
            shade = min(max(shared / (room + np.float32(1)), np.float32(SHADOW_DARKEST)), np.float32(SHADOW_LIFTED))
            allowance = np.float32(GUESSED_PLATE_GREY) * np.float32(guessed[y, x])
            contrast[y, x] = np.sqrt(abs(own - shared - shared + room) * np.float32(0.5)) - allowance
            tint[y, x] = np.sqrt(abs(own - shade * (shared + shared - shade * room)) * np.float32(0.5)) - allowance
