"""What is kept of one camera's recording: each pass's normalised templates and their timing."""

from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np

from gaitscope.errors import InputError

TemplateKind = Literal["binary", "foreground", "grey"]

USUAL_CADENCES = (80, 145)  # steps a minute: the paper's range for walking
BODY_ROWS = 100  # a stored silhouette's mean height in pixels: twice the paper's, so that shape keeps its detail
CANVAS = (120, 96)  # rows and columns around it: room for a long stride, and an empty border for shifts


@dataclass(frozen=True, eq=False, repr=False)
class Pass:
    """One walk through the picture in one direction, over the evenly spaced frames that show the whole walker."""

    frames: np.ndarray  # (N,) numbers in the recording
    times: np.ndarray | None  # (N,) seconds; None without a frame rate
    phases: np.ndarray  # (N,) strides; the feet are furthest apart at multiples of 0.5
    silhouettes: np.ndarray  # (N, 120, 96) uint8, the share of each pixel that the walker covers; not mirrored
    greys: np.ndarray | None  # (N, 60, 48) uint8, the same window of the picture; None for ready silhouettes
    centres: np.ndarray  # (N, 2) the window's centre (x, y) from the picture's centre, in picture heights
    heights: np.ndarray  # (N,) the trend of the walker's height, in picture heights
    # (N, keypoints, 3) x and y from the window's centre in body heights, and confidence; from the learned detector
    keypoints: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<Pass: frames {self.frames[0]} to {self.frames[-1]}, {self.strides:.1f} strides>"

    @property
    def strides(self) -> float:
        return float(self.phases[-1] - self.phases[0])

    @property
    def cadence_steps_min(self) -> float | None:
        return None if self.times is None else 120 * self.strides / float(self.times[-1] - self.times[0])

    def templates(self, kind: TemplateKind = "binary") -> np.ndarray:
        """(N, 60, 48) templates of a walker 50 pixels tall: bool if binary, else uint8."""
        if kind not in get_args(TemplateKind):
            raise InputError(f"Unknown template '{kind}'. Choose from: {', '.join(get_args(TemplateKind))}.")
        binary = halved(self.silhouettes) > 127
        if kind == "binary":
            return binary
        if self.greys is None:
            raise InputError(f"Ready silhouettes have no {kind} templates. Use the binary ones, or give the video.")
        return self.greys * binary if kind == "foreground" else self.greys


@dataclass(frozen=True, eq=False, repr=False)
class CameraWalk:
    """One person's passes before one camera."""

    passes: tuple[Pass, ...]

    def __repr__(self) -> str:
        strides = sum(one.strides for one in self.passes)
        return f"<CameraWalk: {len(self.passes)} pass{'es' * (len(self.passes) != 1)}, {strides:.1f} strides>"

    @property
    def activity(self) -> str | None:
        """ "walk" at a cadence that only walkers have. One camera cannot tell a run from a very quick walk."""
        return None if (self.cadence_steps_min or 0) > USUAL_CADENCES[1] else "walk"

    @property
    def cadence_steps_min(self) -> float | None:
        """The mean over all strides; None without a frame rate."""
        cadences = [one.cadence_steps_min for one in self.passes]
        if None in cadences:
            return None
        return float(np.average(np.array(cadences, float), weights=[one.strides for one in self.passes]))


def halved(images: np.ndarray) -> np.ndarray:
    """A stack of images at half the size, by averaging."""
    count, rows, columns = images.shape
    sheet = cv2.resize(images.reshape(-1, columns), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return sheet.reshape(count, rows // 2, columns // 2)
