"""A picture of a failed fit: what was detected in each view, and the body that was fitted to it."""

from collections.abc import Collection

import cv2
import numpy as np

from gaitscope.body_model import Motion
from gaitscope.perception.views import View, nearest
from gaitscope.report.geometry import BONE_POINTS, COLOURS, POINT_SIDES
from gaitscope.stereo.capture import Capture
from gaitscope.stereo.groups import CameraGroup, find_groups

MOMENTS, MAX_ROWS, TILE_PX = 6, 4, 300
OUTLINE_BGR, KEYPOINT_BGR = (0, 255, 255), (255, 255, 255)
KEY = "yellow: the outline that was found    white: keypoints    lines: the fitted body"


def failure_picture(capture: Capture, views: Collection[View], attempt: Motion | None) -> bytes:
    """A JPEG with a row of moments for each view: about the person, or of the whole frame where nobody was found."""
    by_name = {view.camera.name: view for view in views}
    groups = find_groups(capture.rig, frozenset(capture.masks or capture.backgrounds))[:MAX_ROWS]
    sheet = np.vstack([_row(capture, group, by_name.get(group.view.name), attempt) for group in groups])
    sheet = cv2.copyMakeBorder(sheet, 0, 26, 0, 0, cv2.BORDER_CONSTANT)
    _write(sheet, KEY, (6, len(sheet) - 8))
    return cv2.imencode(".jpg", sheet)[1].tobytes()


def _row(capture: Capture, group: CameraGroup, view: View | None, attempt: Motion | None) -> np.ndarray:
    stream = capture.streams[group.view.name]
    span = attempt.times if attempt is not None else view.times if view else stream.times
    times = np.linspace(span[0], span[-1], MOMENTS + 2)[1:-1]
    sightings = [view.sightings[index] for index in nearest(view.times, times)] if view else []
    positions = nearest(stream.times, np.array([one.time - view.delay_s for one in sightings]) if view else times)
    frames = stream.pick(set(positions.tolist()), "raw" if capture.is_depth else "bgr")
    images = dict(zip(np.unique(positions), (frame.image for frame in frames), strict=False))
    tiles = []
    for index, position in enumerate(positions):
        image = _in_view(images[position], group, capture.is_depth)
        pixels = sightings[index].outline if view else np.array([(0, 0), group.view.size])
        scale = TILE_PX / (np.ptp(pixels, axis=0).max() * (1.4 if view else 1))
        to_tile = np.c_[scale * np.eye(2), TILE_PX / 2 - scale * (pixels.min(0) + pixels.max(0)) / 2]
        tiles.append(tile := cv2.warpAffine(image, to_tile, (TILE_PX, TILE_PX)))
        if view:
            one = sightings[index]
            to_tile[:, 2] += scale * np.array(one.shake)
            _dots(tile, one.outline, to_tile, 1, OUTLINE_BGR)
            if one.keypoints:
                _dots(tile, one.keypoints.pixels[one.keypoints.confidence > 0.5], to_tile, 3, KEYPOINT_BGR)
            if attempt is not None:
                joints = _placed(view.camera.project(attempt.source_points[nearest(attempt.times, one.time)]), to_tile)
                for start, end in BONE_POINTS:
                    cv2.line(tile, joints[start], joints[end], COLOURS[POINT_SIDES[end]][::-1], 2, cv2.LINE_AA)
        _write(tile, f"{group.view.name}, {stream.times[position]:.1f} s", (6, 16))
    return np.hstack(tiles)


def _in_view(image: np.ndarray, group: CameraGroup, is_depth: bool) -> np.ndarray:
    if is_depth:
        image = cv2.cvtColor(cv2.convertScaleAbs(image, alpha=220 / (np.percentile(image, 98) + 1)), cv2.COLOR_GRAY2BGR)
    return group.warp(cv2.resize(image, None, fx=1 / group.shrink, fy=1 / group.shrink, interpolation=cv2.INTER_AREA))


def _placed(pixels: np.ndarray, to_tile: np.ndarray) -> np.ndarray:
    return np.rint(np.nan_to_num(pixels @ to_tile[:, :2].T + to_tile[:, 2]).clip(-1e4, 1e4)).astype(np.int32)


def _dots(tile: np.ndarray, pixels: np.ndarray, to_tile: np.ndarray, radius: int, bgr: tuple[int, int, int]) -> None:
    for place in _placed(pixels, to_tile):
        cv2.circle(tile, place, radius, bgr, cv2.FILLED)


def _write(image: np.ndarray, text: str, corner: tuple[int, int]) -> None:
    for shift, bgr in ((1, (0, 0, 0)), (0, (255, 255, 255))):
        cv2.putText(
            image, text, (corner[0] + shift, corner[1] + shift), cv2.FONT_HERSHEY_SIMPLEX, 0.5, bgr, 1, cv2.LINE_AA
        )
