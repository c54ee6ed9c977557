"""BlazePose's two networks (Bazarevsky et al. 2020): one finds people, and one gives a person's keypoints and mask."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.perception.keypoints import Keypoints
from gaitscope.perception.weights import DETECTION, LANDMARKS, read_weights

DETECTION_PX, LANDMARK_PX, HEATMAP_PX = 224, 256, 64
ROI_MARGIN = 1.25  # the networks were trained on squares this much wider than the circle about the body
MASK_MARGIN, CUT_GROWTH = 1.15, 1.3  # the least square, by the mask's height; or by the last, if that cut the mask
SURE_LOGIT = 2.0
MIN_DETECTION_SCORE = 0.4
MIN_HEAT, HEAT_REACH = 0.5, 3  # a heatmap this sure moves a keypoint to its centre within this many cells
_ROWS = np.array([0, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32])  # of KEYPOINTS
_CENTRE, _CROWN = 33, 34  # the rows that describe the circle about the body
_loading = threading.Lock()
_idle: dict[str, list[Any]] = {DETECTION: [], LANDMARKS: []}  # an interpreter serves one thread at a time

# A square picture of this many pixels, whose pixels the (2, 3) matrix maps into the frame.
Crop = Callable[[np.ndarray, int], np.ndarray]


class Roi(NamedTuple):
    """A square of the frame, turned so that the person in it is upright."""

    centre: np.ndarray  # pixels
    up: np.ndarray  # from the centre to the middle of the top edge

    @property
    def side(self) -> float:
        return 2 * float(np.hypot(*self.up))

    def to_frame(self, pixels: int) -> np.ndarray:
        """The (2, 3) matrix from the pixels of its picture to the frame's."""
        x, y = 2 * self.up / pixels
        axes = np.array([[-y, -x], [x, -y]])
        return np.c_[axes, self.centre - axes.sum(1) * (pixels - 1) / 2]


class PoseEstimate(NamedTuple):
    score: float  # that the square holds a person
    keypoints: Keypoints
    logits: np.ndarray  # (LANDMARK_PX, LANDMARK_PX) of the mask
    to_frame: np.ndarray  # (2, 3) from the mask's pixels
    roi: Roi  # the square that this person should have had

    @property
    def area(self) -> float:
        """Of the mask, in the frame's pixels."""
        return float(np.count_nonzero(self.logits > 0) * abs(np.linalg.det(self.to_frame[:, :2])))


def find_people(crop: Crop, roi: Roi) -> list[Roi]:
    """The square of each person in this one, the surest first. The network looks for heads and shoulders."""
    to_frame = roi.to_frame(DETECTION_PX)
    boxes, logits = (output[0] for output in _run(DETECTION, crop(to_frame, DETECTION_PX), -1))
    scores = _sigmoid(logits[:, 0])
    rows = np.flatnonzero(scores > MIN_DETECTION_SCORE)
    rows = rows[np.argsort(-scores[rows])]
    points = (boxes[rows].reshape(-1, 6, 2) + _anchors()[rows, None] - 0.5) @ to_frame[:, :2].T + to_frame[:, 2]
    heads, sizes, scores = points[:, 0], boxes[rows, 2] * roi.side / DETECTION_PX, scores[rows]
    found, waiting = [], np.ones(len(rows), bool)
    for row in range(len(rows)):
        if waiting[row]:
            same = waiting & (np.linalg.norm(heads - heads[row], axis=1) < 0.7 * abs(sizes[row]) + 1)
            centre, crown = np.average(points[same, 2:4], axis=0, weights=scores[same])
            found.append(Roi(centre, ROI_MARGIN * (crown - centre)))
            waiting &= ~same
    return found


def estimate_pose(crop: Crop, roi: Roi) -> PoseEstimate:
    to_frame = roi.to_frame(LANDMARK_PX)
    landmarks, score, mask, heatmaps, lifted = _run(LANDMARKS, crop(to_frame, LANDMARK_PX), 0)
    landmarks = landmarks.reshape(-1, 5)
    pixels = (_refined(landmarks[:, :2], heatmaps[0]) - 0.5) @ to_frame[:, :2].T + to_frame[:, 2]
    confidence = _sigmoid(landmarks[_ROWS, 3:]).min(1)  # both unhidden and inside the picture
    lifted = lifted.reshape(-1, 3)[_ROWS]
    lifted[:, :2] = lifted[:, :2] @ to_frame[:, :2].T * (LANDMARK_PX / roi.side)
    keypoints = Keypoints(pixels[_ROWS], confidence, lifted)
    logits, wanted = (
        mask[0, :, :, 0].clip(-10, 10),
        Roi(pixels[_CENTRE], ROI_MARGIN * (pixels[_CROWN] - pixels[_CENTRE])),
    )
    # Given too small a square, the network folds a whole skeleton into what it sees. Its mask still shows the truth.
    _, top, _, height = cv2.boundingRect((logits[::4, ::4] > SURE_LOGIT).view(np.uint8))
    is_cut = height and (top == 0 or top + height == LANDMARK_PX // 4) and roi.side < 2 * wanted.side
    least = roi.side * (CUT_GROWTH if is_cut else MASK_MARGIN * 4 * height / LANDMARK_PX)
    if 0 < wanted.side < least:
        wanted = wanted._replace(up=wanted.up * least / wanted.side)
    return PoseEstimate(float(score[0, 0]), keypoints, logits, to_frame, wanted)


def _refined(pixels: np.ndarray, heatmaps: np.ndarray) -> np.ndarray:
    cell = LANDMARK_PX / HEATMAP_PX
    near = (pixels // cell).astype(int)[..., None] + np.arange(-HEAT_REACH, HEAT_REACH + 1)
    inside, near = (near >= 0) & (near < HEATMAP_PX), near.clip(0, HEATMAP_PX - 1)
    heat = _sigmoid(heatmaps[near[:, 1, :, None], near[:, 0, None], np.arange(len(pixels))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None]
    centres = (np.stack([heat.sum(1), heat.sum(2)], 1) * near).sum(2) / (heat.sum((1, 2))[:, None] + 1e-9)
    return np.where(heat.max((1, 2))[:, None] > MIN_HEAT, cell * centres, pixels)


def _run(name: str, picture: np.ndarray, black: float) -> list[np.ndarray]:
    """A network's outputs for a BGR picture, which it takes as RGB from `black` to 1."""
    try:
        network = _idle[name].pop()
    except IndexError:
        network = _load(name)
    interpreter, source, outputs = network
    scaled = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) * np.float32((1 - black) / 255)
    interpreter.set_tensor(source, (scaled + np.float32(black) if black else scaled)[None])
    interpreter.invoke()
    found = [interpreter.get_tensor(output) for output in outputs]
    _idle[name].append(network)
    return found


def _load(name: str) -> tuple[Any, int, list[int]]:
    from ai_edge_litert.interpreter import Interpreter

    if (content := read_weights(name)) is None:
        raise InputError("The detector's weights are missing or damaged. Fetch them with `gaitscope models`.")
    interpreter = Interpreter(model_content=content, num_threads=1)
    with _without_banner():
        interpreter.allocate_tensors()
    outputs = [output["index"] for output in interpreter.get_output_details()]
    return interpreter, interpreter.get_input_details()[0]["index"], outputs


@contextmanager
def _without_banner() -> Iterator[None]:
    """LiteRT announces itself on the process's standard error, and has no switch for that."""
    with _loading, Path(os.devnull).open("w") as nowhere:
        standard_error = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


@cache
def _anchors() -> np.ndarray:
    """The pixel that each of the detection network's outputs is measured from."""
    grids = ((8, 2), (16, 2), (32, 6))  # a cell's side, and its outputs
    cells = (np.indices((DETECTION_PX // side,) * 2)[::-1].reshape(2, -1).T for side, _ in grids)
    return np.concatenate(
        [np.repeat((cell + 0.5) * side, count, axis=0) for cell, (side, count) in zip(cells, grids, strict=True)]
    )


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
