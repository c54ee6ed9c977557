"""What a camera adds to the light that reaches it, and the files that it writes."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from gaitscope.files import atomic_path

_TICKS_PER_S = 90_000
_DEPTH_NOISE_PER_M = 0.0015  # times the range squared: 24 mm at 4 m, the class of an active stereo camera
_DEPTH_RANGE_M = 10.0
_DEPTH_EDGE_M = 0.15  # no depth is returned across a step larger than this
_NOISE_SLACK = 64  # pixels by which the noise field is larger than a frame, so that each frame takes another part


class Sensor:
    """Gain, flicker and noise, in grey levels."""

    def __init__(self, size: tuple[int, int], noise: float, random: np.random.Generator) -> None:
        self._random, self._size = random, size
        shape = (size[1] + _NOISE_SLACK, size[0] + _NOISE_SLACK, 3)
        self._noise = np.rint(noise * random.standard_normal(shape, np.float32)).astype(np.int8)
        self._gain = random.normal(1, 0.03)

    def expose(self, image: np.ndarray, brightness: float) -> np.ndarray:
        x, y = self._random.integers(_NOISE_SLACK, size=2)
        noise = self._noise[y : y + self._size[1], x : x + self._size[0]]
        return cv2.add(cv2.convertScaleAbs(image, alpha=self._gain * brightness), noise, dtype=cv2.CV_8U)

    def measure_depth(self, depth: np.ndarray) -> np.ndarray:
        """16-bit millimetres, with blotchy noise, and zeros at edges, in random patches and out of range."""
        measured = depth + _DEPTH_NOISE_PER_M * depth**2 * self._blotches(3)
        step = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        holes = (step > _DEPTH_EDGE_M) | (depth > _DEPTH_RANGE_M) | (self._blotches(8) > 2)
        return np.where(holes, 0, np.rint(1000 * measured)).astype(np.uint16)

    def _blotches(self, pixels: int) -> np.ndarray:
        coarse = self._random.standard_normal((self._size[1] // pixels + 1, self._size[0] // pixels + 1), np.float32)
        return cv2.resize(coarse, self._size, interpolation=cv2.INTER_CUBIC) / np.float32(0.87)  # back to unit variance


def write_video(
    path: Path, frames: Iterable[tuple[float, np.ndarray]], size: tuple[int, int], fps: float, crf: int = 21
) -> None:
    """H.264 from (time stamp, BGR image) pairs. A higher `crf` compresses harder."""
    tick = Fraction(1, _TICKS_PER_S)
    with atomic_path(path) as scratch, av.open(f"file:{scratch}", "w") as container:
        options = {"crf": str(crf), "preset": "superfast", "threads": "1"}
        video = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        video.codec_context.width, video.codec_context.height = size
        video.time_base = video.codec_context.time_base = tick
        for time, image in frames:
            frame = av.VideoFrame.from_ndarray(
                np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8), "yuv420p"
            )
            frame.pts, frame.time_base = round(time * _TICKS_PER_S), tick
            container.mux(video.encode(frame))
        container.mux(video.encode())


def write_png(path: Path, image: np.ndarray) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(cv2.imencode(".png", image)[1].tobytes())
