"""Whether a stereo group's calibration fits its images: matched points must differ only along the baselines."""

from pathlib import Path

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.stereo.frame_sets import FrameSet
from gaitscope.stereo.groups import CameraGroup
from gaitscope.video.images import grey, halve

MAX_STRAY_PX = 0.75  # the median; a sound calibration leaves about 0.2, and matching degrades past 1
MAX_DISAGREEMENT = 0.2  # between the disparities along two baselines, as a share
MAX_SHIFT_PX = 0.45  # between them on average: compression leaves under 0.3, and a turn of 0.1° makes about 0.9
MEDIAN_ERROR = 1.86  # a median's standard error, in median deviations over the root of the count
MIN_MATCHES, MIN_SHARED_MATCHES = 20, 8  # a bare room has few corners but the walker's
ALIGNED_PX = 0.2  # raw images whose rows agree this well have been rectified


def check_rig(path: Path, group: CameraGroup, frame_set: FrameSet) -> None:
    raw = [grey(image) for image in frame_set.images]
    warped = [group.warp(image, index) for index, image in enumerate(raw)]
    corners = _corners(warped[0], group.undistortion.inside)
    flows = [_flow(warped[0], other, corners) for other in warped[1:]]
    for index, direction in enumerate(group.directions if len(corners) >= MIN_MATCHES else (), start=1):
        pair = f"cameras '{group.cameras[0].name}' and '{group.cameras[index].name}'"
        flow = flows[index - 1]
        stray = _stray(flow, direction)
        if stray > ALIGNED_PX and np.abs(group.maps[0][::16, ::16] - group.maps[index][::16, ::16]).max() > 1:
            raw_stray = _stray(_flow(raw[0], raw[index], _corners(raw[0], None)), np.round(direction))
            if raw_stray < min(ALIGNED_PX, stray / 2):
                raise InputError(
                    f"{path}: the images of {pair} are already rectified, but the rig describes raw lenses. Record "
                    "unrectified video, or give the rectified calibration: the rectified matrix for both cameras, "
                    "no distortion and no rotation."
                )
        if stray > MAX_STRAY_PX:
            by = f"their images are {stray:.1f} px out of line" if np.isfinite(stray) else "their images do not match"
            raise InputError(
                f"{path}: the rig does not fit {pair}: {by}, so its calibration is wrong or they are out of step. "
                "Check that the rig belongs to these videos and that the streams are not swapped; if a camera has "
                "moved, calibrate again."
            )
        if np.nanmedian(_disparities(flow, direction)) < 0.3:
            raise InputError(
                f"{path}: by this rig, {pair} see the scene behind them or at infinity. "
                "The streams are probably swapped or the same: check their names against the rig's."
            )
    _check_baselines(path, group, flows)


def _check_baselines(path: Path, group: CameraGroup, flows: list[np.ndarray]) -> None:
    """A camera that turned along its baseline leaves the rows in line, but shifts all disparities of that one pair."""
    if len(flows) < 2:
        return
    first, second = (_disparities(flow, direction) for flow, direction in zip(flows, group.directions, strict=True))
    misses = (first - second)[np.isfinite(first - second)] * np.linalg.norm(group.directions, axis=1).min()
    if len(misses) < MIN_SHARED_MATCHES:
        return
    shift = float(np.median(misses))
    error = MEDIAN_ERROR * np.median(np.abs(misses - shift)) / np.sqrt(len(misses))
    is_scattered = len(misses) >= MIN_MATCHES and np.median(np.abs(misses)) > max(
        MAX_DISAGREEMENT * np.nanmedian(first), 1
    )
    if abs(shift) > max(MAX_SHIFT_PX, 3 * error) or is_scattered:
        degrees = np.degrees(np.median(np.abs(misses)) / group.view.matrix[0, 0])
        raise InputError(
            f"{path}: the calibration no longer fits, since the two baselines disagree about the scene's depth. "
            f"A camera has turned by about {degrees:.2f}°, which would falsify every length. Calibrate the rig again."
        )


def _disparities(flow: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return flow @ direction / (direction @ direction)


def _corners(image: np.ndarray, inside: np.ndarray | None) -> np.ndarray:
    mask = None if inside is None else cv2.erode(inside[::2, ::2].astype(np.uint8), np.ones((21, 21)), borderValue=0)
    found = cv2.goodFeaturesToTrack(halve(image), 48, 0.002, 15, mask=mask, blockSize=7)
    return np.zeros((0, 2), np.float32) if found is None else 2 * found.reshape(-1, 2)


def _flow(image: np.ndarray, other: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(n, 2) how far each corner moves from one image to the other; NaN where it is not found again."""
    if not len(corners) or image.shape != other.shape:
        return np.full((len(corners), 2), np.nan)
    other = cv2.convertScaleAbs(other, alpha=(cv2.mean(image)[0] + 1) / (cv2.mean(other)[0] + 1))
    moved, found, _ = cv2.calcOpticalFlowPyrLK(image, other, corners, None, maxLevel=4, minEigThreshold=1e-5)
    back, _, _ = cv2.calcOpticalFlowPyrLK(other, image, moved, None, maxLevel=4, minEigThreshold=1e-5)
    sound = (found.ravel() > 0) & (np.linalg.norm(back.reshape(-1, 2) - corners, axis=1) < 0.5)
    return np.where(sound[:, None], moved.reshape(-1, 2) - corners, np.nan)


def _stray(flow: np.ndarray, direction: np.ndarray) -> float:
    across = np.abs(flow @ [direction[1], -direction[0]]) / max(np.linalg.norm(direction), 1e-9)
    found = across[np.isfinite(across)]
    return float(np.median(found)) if len(found) >= MIN_MATCHES / 4 else np.inf
