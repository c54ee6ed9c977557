"""From a decoded frame to the picture that was filmed: one field, square pixels, no black bars, and upright."""

from dataclasses import dataclass, replace
from fractions import Fraction

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

BAR_LEVEL = 12  # of 255: black, and a codec's noise on it
MAX_BAR_LIT = 0.1  # of a line of pixels along a bar, which may cross a caption
MIN_BAR_SHARE = 0.02  # of the frame's side; thinner bars do no harm
MAX_BAR_SHARE = 0.38  # an upright phone's picture in a wide frame leaves 0.34
BAR_SLACK_PX = 16  # two bars differ by no more than a codec's block
MIN_LIT_SHARE = 0.8  # of the picture between bars; a silhouette on black has far less
MAX_STRETCH = 3  # no format's pixels are further from square, so a tag that says so is wrong
_STUDIO_BLACK, _STUDIO_GAIN = 16, 255 / 219  # limited-range luma runs from 16 to 235
# Formats whose planes are plain arrays, which can be resampled before they are converted.
_PLANAR = {f"yuv{full}{chroma}p": np.uint8 for full in ("", "j") for chroma in (411, 420, 422, 444)} | {
    f"yuv{chroma}p10le": np.uint16 for chroma in (420, 422, 444)
}


@dataclass(frozen=True)
class Framing:
    """Sides and flips are those of the frame as it is stored, across and then down."""

    stored: tuple[int, int]
    bars: tuple[int, int] = (0, 0)  # pixels to cut from both ends of each side
    stretch: Fraction = Fraction(1)  # a pixel's width over its height
    flips: tuple[bool, bool] = (False, False)
    is_transposed: bool = False  # after the flips

    @property
    def sides(self) -> tuple[int, int]:
        width, height = (side - 2 * bar for side, bar in zip(self.stored, self.bars, strict=True))
        return width if self.stretch == 1 else 2 * max(round(width * self.stretch / 2), 1), height

    @property
    def size(self) -> tuple[int, int]:
        """The upright picture's width and height."""
        return self.sides[::-1] if self.is_transposed else self.sides


def find_framing(
    frame: av.VideoFrame, stretch: Fraction | None, trims_bars: bool, size: tuple[int, int] | None
) -> Framing:
    """The framing that gives this `size`, if one does, so that a rig may describe the picture at any stage."""
    stored = Framing((frame.width, frame.height))
    if (tag := frame.side_data.get(Type.DISPLAYMATRIX)) is not None:
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(tag), np.int32).reshape(3, 3).tolist()
        is_transposed = abs(b) > abs(a)  # it moves (x, y) to (a x + c y, b x + d y)
        stored = replace(stored, flips=(b < 0, c < 0) if is_transposed else (a < 0, d < 0), is_transposed=is_transposed)
    square = replace(stored, stretch=stretch) if stretch and 1 / MAX_STRETCH <= stretch <= MAX_STRETCH else stored
    for framing in (square, stored):
        if framing.size == size:
            return framing
    if not trims_bars and not size:
        return square
    trimmed = replace(square, bars=_bars(frame.to_ndarray(format="gray", threads=1)))
    return trimmed if size in (None, trimmed.size) else square


class Converter:
    """Turns one video's frames into arrays in an FFmpeg pixel format, shrunk by a whole factor."""

    def __init__(self, framing: Framing, pixel_format: str, shrink: int) -> None:
        self._framing, self._format, self._reformatter = framing, pixel_format, VideoReformatter()
        self._sides = (max(framing.sides[0] // shrink, 1), max(framing.sides[1] // shrink, 1))
        # What is left over by the shrinking goes from the upright picture's right and bottom.
        spare = np.array(framing.sides) % shrink / (float(framing.stretch), 1)
        start = framing.bars + spare * framing.flips
        self._window = np.array([start, start + framing.stored - 2 * np.array(framing.bars) - spare]) / framing.stored

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        name, is_interlaced = frame.format.name, bool(frame.interlaced_frame)
        if self._format == "gray" and _PLANAR.get(name) is np.uint8:
            image = self._resampled(_array(frame.planes[0], np.uint8), self._sides, is_interlaced)
            gain, black = (1, 0) if frame.color_range == ColorRange.JPEG else (_STUDIO_GAIN, _STUDIO_BLACK)
            image = cv2.addWeighted(image, gain, image, 0, -gain * black)
        elif name in _PLANAR and (is_interlaced or self._sides != self._framing.stored):
            small = av.VideoFrame(*self._sides, name)
            small.colorspace, small.color_range = frame.colorspace, frame.color_range
            for source, target in zip(frame.planes, small.planes, strict=True):
                plane = self._resampled(_array(source, _PLANAR[name]), (target.width, target.height), is_interlaced)
                _array(target, _PLANAR[name])[:] = plane
            image = self._converted(small)
        else:
            image = self._resampled(self._converted(frame), self._sides, is_interlaced)
        return self._upright(image)

    def _converted(self, frame: av.VideoFrame) -> np.ndarray:
        return self._reformatter.reformat(frame, format=self._format, threads=1).to_ndarray()

    def _resampled(self, plane: np.ndarray, sides: tuple[int, int], is_interlaced: bool) -> np.ndarray:
        if is_interlaced:
            plane = plane[::2]  # the other field shows another moment
        (left, top), (right, bottom) = np.rint(self._window * plane.shape[1::-1]).astype(int)
        plane = plane[top:bottom, left:right]
        if plane.shape[1::-1] == sides:
            return plane
        grows = sides[0] > plane.shape[1] or sides[1] > plane.shape[0]
        how = cv2.INTER_LINEAR if grows else cv2.INTER_AREA
        return cv2.resize(plane, sides, interpolation=cv2.INTER_NEAREST_EXACT if self._format == "gray16le" else how)

    def _upright(self, image: np.ndarray) -> np.ndarray:
        across, down = self._framing.flips
        if across or down:
            image = cv2.flip(image, -1 if across and down else int(across))
        return cv2.transpose(image) if self._framing.is_transposed else np.ascontiguousarray(image)


def _array(plane: VideoPlane, dtype: type) -> np.ndarray:
    return np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]


def _bars(grey: np.ndarray) -> tuple[int, int]:
    """The widths of the black bars that lie on both sides of a lit picture, across and down."""
    lit, bars = grey > BAR_LEVEL, []
    for is_picture in (lit.mean(axis=0) > MAX_BAR_LIT, lit.mean(axis=1) > MAX_BAR_LIT):
        before, after = int(is_picture.argmax()), int(is_picture[::-1].argmax())
        share = min(before, after) / len(is_picture)
        is_barred = MIN_BAR_SHARE <= share <= MAX_BAR_SHARE and abs(before - after) <= BAR_SLACK_PX
        bars.append(-(-max(before, after) // 2) * 2 * is_barred)  # even, to hold whole samples of colour
    inner = lit[bars[1] : lit.shape[0] - bars[1], bars[0] : lit.shape[1] - bars[0]]
    return (bars[0], bars[1]) if inner.size and inner.mean() >= MIN_LIT_SHARE else (0, 0)
