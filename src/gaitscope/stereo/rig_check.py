"""Whether a stereo group's calibration fits its images: matched points must differ only along the baselines."""

from pathlib import Path

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.stereo.frame_sets import FrameSet
from gaitscope.stereo.groups import Group
from gaitscope.video.images import grey, halve

MAX_STRAY_PX = 0.75  # the median; a sound calibration leaves about 0.2, and matching degrades past 1
MAX_DISAGREEMENT = 0.2  # between the disparities along two baselines, as a share
MIN_MATCHES = 20
ALIGNED_PX = 0.2  # raw images whose rows agree this well have been rectified


def check_rig(path: Path, group: Group, frame_set: FrameSet) -> None:
    raw = [grey(image) for image in frame_set.images]
    warped = [group.warp(image, index) for index, image in enumerate(raw)]
    corners = _corners(warped[0], group.undistortion.inside)
    if len(corners) < MIN_MATCHES:
        return
    disparities = []
    for index, direction in enumerate(group.directions, start=1):
        pair = f"cameras '{group.cameras[0].name}' and '{group.cameras[index].name}'"
        flow = _flow(warped[0], warped[index], corners)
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
                f"{path}: the rig does not fit {pair}: {by}. Check that the rig belongs to these videos and that "
                "the streams are not swapped; if a camera has moved, calibrate again."
            )
        disparities.append(flow @ direction / (direction @ direction))
        if np.nanmedian(disparities[-1]) < 0.3:
            raise InputError(
                f"{path}: by this rig, {pair} see the scene behind them or at infinity. "
                "The streams are probably swapped or the same: check their names against the rig's."
            )
    both = np.array(disparities)[:, np.isfinite(disparities).all(0)]
    if both.shape[1] >= MIN_MATCHES and np.median(np.ptp(both, axis=0)) > max(MAX_DISAGREEMENT * np.median(both), 1):
        raise InputError(f"{path}: the rig's two baselines disagree about the scene's depth. Calibrate the rig again.")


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
