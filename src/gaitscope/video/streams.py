"""One camera's frames: from a video file, from numbered images or from memory."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer

from gaitscope.errors import InputError
from gaitscope.files import read_bytes
from gaitscope.video.ahead import own_cores
from gaitscope.video.framing import Converter, find_framing
from gaitscope.video.timing import Stamps, read_stamps

# "bgr" and "gray" have 8 bits a channel; "raw" keeps a depth image's 16.
Pixels = Literal["bgr", "gray", "raw"]

MAX_PIXELS = 8192 * 4320
MAX_IMAGE_MB = 250
THREADED_PIXELS = 1280 * 700  # smaller frames are decoded sooner than they are looked at
_VIDEO_FORMATS = {"bgr": "bgr24", "gray": "gray", "raw": "gray16le"}
_IMAGE_FLAGS = {"bgr": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE, "raw": cv2.IMREAD_UNCHANGED}
# Cameras write tags that are not UTF-8. PyAV 19 accepts them and drops this option, which earlier ones need.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


class Frame(NamedTuple):
    number: int  # a video's frames count from 0; an image has the last number in its name
    time: float | None  # seconds; None for images with no frame rate
    image: np.ndarray  # upright


class Stream(ABC):
    path: Path  # what messages name

    def read(self, pixels: Pixels = "bgr", step: int = 1) -> Iterator[Frame]:
        """Every `step`th frame, decoded as it is asked for."""
        return self.pick(range(0, 2**62, step), pixels)

    @abstractmethod
    def pick(self, positions: Container[int], pixels: Pixels = "bgr", shrink: int = 1) -> Iterator[Frame]:
        """The frames at these positions, counted from 0, with each side divided by `shrink`."""

    @property
    @abstractmethod
    def times(self) -> np.ndarray:
        """Every frame's time in seconds; NaN for images with no frame rate."""

    @property
    def size(self) -> tuple[int, int]:
        """The first frame's width and height."""
        height, width = next(self.read("gray")).image.shape
        return width, height

    def sized(self, size: tuple[int, int]) -> "Stream":
        """The stream for a camera of this size. A video keeps its bars or its oblong pixels, if that makes it fit."""
        return self

    def __len__(self) -> int:
        return len(self.times)


@dataclass(frozen=True)
class VideoStream(Stream):
    path: Path
    recorded_fps: float | None = None  # the rate at which it was filmed, where it plays at another
    trims_bars: bool = False
    stated_size: tuple[int, int] | None = None  # see `sized`

    def pick(self, positions: Container[int], pixels: Pixels = "bgr", shrink: int = 1) -> Iterator[Frame]:
        framing, times = None, self._stamps.times(self.recorded_fps)
        with self._open() as container:
            video = container.streams.video[0]
            for number, frame in self._decode(container, positions):
                if frame.is_corrupt:
                    raise self._damaged(f"frame {number} is corrupt")
                if framing is None:
                    stretch = video.sample_aspect_ratio or video.codec_context.sample_aspect_ratio
                    framing = find_framing(frame, stretch, self.trims_bars, self.stated_size)
                    convert = Converter(framing, _VIDEO_FORMATS[pixels], shrink)
                if (frame.width, frame.height) != framing.stored:
                    raise InputError(f"{self.path}: its size changes at frame {number}. Cut it there into two videos.")
                if number in positions and number < len(times):
                    yield Frame(number, None if np.isnan(times[number]) else float(times[number]), convert(frame))
        if framing is None and 0 in positions:
            raise self._damaged("it holds no frames")

    @cached_property
    def times(self) -> np.ndarray:
        if self._stamps.is_cut:
            raise self._damaged("it is cut short")
        return self._stamps.times(self.recorded_fps)

    def sized(self, size: tuple[int, int]) -> Stream:
        return replace(self, stated_size=(size[0], size[1]))

    def _decode(self, container: InputContainer, wanted: Container[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames. An unwanted one is not even decoded, unless others are predicted from it."""
        video, ticks = container.streams.video[0], self._stamps.ticks
        numbers: dict[float | None, int] = {tick: number for number, tick in enumerate(sorted(ticks))}
        # Only B-frames can be passed over, and only where the stamps show them. AVI has none: FFmpeg guesses them.
        if container.format.name == "avi" or len(numbers) < len(ticks) or not (np.diff(ticks) < 0).any():
            yield from enumerate(container.decode(video))
            return
        for packet in container.demux(video):
            video.codec_context.skip_frame = "DEFAULT" if numbers.get(packet.pts, -1) in wanted else "NONREF"
            yield from ((numbers[frame.pts], frame) for frame in packet.decode() if frame.pts in numbers)

    @cached_property
    def _stamps(self) -> Stamps:
        with self._open() as container:
            return read_stamps(container)

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        # A playlist posing as a video must not make FFmpeg reach the network.
        # Probing need not decode anything.
        options = {"protocol_whitelist": "file", "skip_frame": "all"}
        try:
            with av.open(f"file:{self.path}", options=options, **_ANY_METADATA) as container:
                videos = container.streams.video
                if not videos or (codec := videos[0].codec_context) is None or codec.width * codec.height > MAX_PIXELS:
                    raise InputError(f"{self.path}: holds no video of up to 8K. Export it again as H.264.")
                threads = own_cores() if codec.width * codec.height > THREADED_PIXELS else 1
                codec.thread_type = "AUTO"
                codec.options = {"threads": str(threads), "max_pixels": str(MAX_PIXELS)}
                yield container
        except av.FFmpegError as error:
            raise self._damaged(error.strerror) from error

    def _damaged(self, cause: str | None) -> InputError:
        return InputError(f"{self.path}: cannot be decoded ({cause}). Copy or export the video again.")


@dataclass(frozen=True)
class ImageStream(Stream):
    path: Path
    files: tuple[tuple[int, Path], ...]  # (number, file), in order
    fps: float | None = None

    def pick(self, positions: Container[int], pixels: Pixels = "bgr", shrink: int = 1) -> Iterator[Frame]:
        for position, (number, file) in enumerate(self.files):
            if position in positions:
                image = cv2.imdecode(np.frombuffer(read_bytes(file, MAX_IMAGE_MB), np.uint8), _IMAGE_FLAGS[pixels])
                if image is None:
                    raise InputError(f"{file}: not a readable image. Copy or export it again.")
                if image.shape[0] * image.shape[1] > MAX_PIXELS:
                    raise InputError(f"{file}: has more pixels than 8K video, which is the limit. Shrink the images.")
                yield Frame(number, number / self.fps if self.fps else None, shrunk(image, shrink))

    @property
    def times(self) -> np.ndarray:
        return np.array([number for number, _ in self.files], float) / (self.fps or np.nan)


@dataclass(frozen=True, eq=False)
class ArrayStream(Stream):
    """Frames in memory: BGR or grey with 8 bits a channel, booleans, or depths."""

    path: Path
    images: Sequence[np.ndarray] | np.ndarray
    fps: float | None = None

    def pick(self, positions: Container[int], pixels: Pixels = "bgr", shrink: int = 1) -> Iterator[Frame]:
        for number, image in enumerate(self.images):
            if number in positions:
                yield Frame(
                    number, number / self.fps if self.fps else None, shrunk(self._convert(image, pixels), shrink)
                )

    @property
    def times(self) -> np.ndarray:
        return np.arange(len(self.images)) / (self.fps or np.nan)

    def _convert(self, image: np.ndarray, pixels: Pixels) -> np.ndarray:
        if pixels == "raw":
            return image
        if image.dtype not in (np.uint8, bool) or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
            raise InputError(f"{self.path}: frames must be uint8, of shape (height, width) or (height, width, 3).")
        image = image * np.uint8(255) if image.dtype == bool else np.ascontiguousarray(image)
        if (image.ndim == 3) == (pixels == "bgr"):
            return image
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if pixels == "bgr" else cv2.COLOR_BGR2GRAY)


@dataclass(frozen=True)
class HalfStream(Stream):
    """One half of a side-by-side stereo stream."""

    path: Path
    whole: Stream
    half: int  # 0 is the left

    def pick(self, positions: Container[int], pixels: Pixels = "bgr", shrink: int = 1) -> Iterator[Frame]:
        return (frame._replace(image=self.cut(frame.image, shrink)) for frame in self.whole.pick(positions, pixels))

    def cut(self, image: np.ndarray, shrink: int = 1) -> np.ndarray:
        width = image.shape[1] // 2
        return np.ascontiguousarray(shrunk(image[:, self.half * width : (self.half + 1) * width], shrink))

    def sized(self, size: tuple[int, int]) -> Stream:
        return replace(self, whole=self.whole.sized((2 * size[0], size[1])))

    @property
    def times(self) -> np.ndarray:
        return self.whole.times


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    """The mean of each square of pixels; for depths, whose mean would lie between surfaces, one of them."""
    if factor == 1:
        return image
    height, width = (max(side // factor, 1) for side in image.shape[:2])
    how = cv2.INTER_AREA if image.dtype == np.uint8 else cv2.INTER_NEAREST_EXACT
    return cv2.resize(image[: height * factor, : width * factor], (width, height), interpolation=how)
