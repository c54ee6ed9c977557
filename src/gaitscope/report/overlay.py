"""The fitted body drawn over the first camera's frames."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.report.geometry import BONE_POINTS, COLOURS, POINT_SIDES, skin_vertices
from gaitscope.stereo.capture import DEPTH, streams_of
from gaitscope.tracker.result import TrackedMotion

_LONGEST_SIDE_PX = 640
_FAR_DEPTH_PERCENTILE = 98
_SUBPIXEL_BITS = 4
_MOMENTS_S = np.linspace(-0.45, 0.45, 5)


def overlays(motion: TrackedMotion, rows: np.ndarray, capture: Path) -> Iterator[np.ndarray]:
    """A BGR picture for each of these rows of the motion, which must increase."""
    streams = streams_of(capture)
    camera = next(iter(streams)) if len(streams) == 1 else motion.camera.name.lower()
    name = DEPTH if DEPTH in streams and (len(streams) == 1 or camera not in streams) else camera
    if name not in streams:
        raise InputError(f"{capture}: holds no stream '{name}'. Give the capture that was tracked.")
    frames = (
        streams[name]
        .sized(motion.camera.size)
        .pick(set(motion.frames[rows].tolist()), "raw" if name == DEPTH else "bgr")
    )
    far = 0.0
    for row in rows:
        frame = next(frames, None)
        if frame is None or frame.image.shape[1::-1] != tuple(motion.camera.size):
            raise InputError(f"{capture}: its frames are not those that were tracked. Track it again.")
        image = frame.image
        if name == DEPTH:
            far = far or float(np.percentile(image, _FAR_DEPTH_PERCENTILE)) or 1.0
            image = cv2.cvtColor(cv2.convertScaleAbs(image, alpha=220 / far), cv2.COLOR_GRAY2BGR)
        yield _drawn(image, motion, row)


def fit_picture(motion: TrackedMotion, capture: Path) -> np.ndarray:
    """Moments of about one stride in the middle of the walk, side by side, each cropped to the walker."""
    rows = np.unique(np.searchsorted(motion.times[:-1], motion.times[len(motion) // 2] + _MOMENTS_S))
    points = motion.camera.project(motion.source_points[rows]) * _scale(motion)
    height = int(1.3 * np.ptp(points[..., 1], axis=1).max())
    centres = np.rint((points.min(axis=1) + points.max(axis=1)) / 2)
    pictures = zip(overlays(motion, rows, capture), centres, strict=True)
    panels = [cv2.getRectSubPix(image, (height * 2 // 3, height), centre) for image, centre in pictures]
    for panel in panels[1:]:
        panel[:, :3] = 255
    return np.hstack(panels)


def _scale(motion: TrackedMotion) -> float:
    return _LONGEST_SIDE_PX / max(motion.camera.size)


def _drawn(image: np.ndarray, motion: TrackedMotion, row: int) -> np.ndarray:
    scale = _scale(motion)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)

    def pixels(points: np.ndarray) -> np.ndarray:
        exact = motion.camera.project(points @ motion.floor_to_source[:3, :3].T + motion.floor_to_source[:3, 3])
        exact += [np.interp(motion.times[row], motion.shake[:, 0], axis) for axis in motion.shake[:, 1:].T]
        return np.rint(np.clip((exact + 0.5) * scale - 0.5, -1e4, 1e4) * 2**_SUBPIXEL_BITS).astype(np.int32)

    # Only a walker in front of the camera has a picture in it.
    if (motion.camera.rotation[2] @ (motion.source_points[row] - motion.camera.centre).T).min() < 0.1:
        return image
    body = np.zeros(image.shape[:2], np.uint8)
    for ellipsoid in pixels(skin_vertices(motion, row)):
        cv2.fillConvexPoly(body, cv2.convexHull(ellipsoid), 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    rim = cv2.subtract(cv2.dilate(body, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))), body)
    white = np.maximum(rim * np.float32(0.9 / 255), body * np.float32(0.18 / 255))
    image = cv2.blendLinear(image, np.full_like(image, 255), 1 - white, white)
    joints = pixels(motion.points[row])
    for width, colour in ((3, (255, 255, 255)), (1, None)):
        for start, end in BONE_POINTS:
            bgr = colour or COLOURS[POINT_SIDES[end]][::-1]
            cv2.line(image, joints[start], joints[end], bgr, width, cv2.LINE_AA, _SUBPIXEL_BITS)
    return image
