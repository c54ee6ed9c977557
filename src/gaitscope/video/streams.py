"""One camera's frames: from a video file, from numbered images or from memory."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer

from gaitscope.errors import InputError
from gaitscope.files import read_bytes

# "bgr" and "gray" have 8 bits a channel; "raw" keeps a depth image's 16.
Pixels = Literal["bgr", "gray", "raw"]

MAX_PIXELS = 8192 * 4320
MAX_IMAGE_MB = 250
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
    def pick(self, positions: Container[int], pixels: Pixels = "bgr") -> Iterator[Frame]:
        """The frames at these positions, counted from 0."""

    @property
    @abstractmethod
    def times(self) -> np.ndarray:
        """Every frame's time in seconds, without decoding; NaN for images with no frame rate."""

    def __len__(self) -> int:
        return len(self.times)


class _Packets(NamedTuple):
    stamps: np.ndarray  # in ticks, in the order that they are stored
    tick_s: float
    is_cut: bool


@dataclass(frozen=True)
class VideoStream(Stream):
    path: Path
    recorded_fps: float | None = None  # the rate at which it was filmed, where it plays at another

    def pick(self, positions: Container[int], pixels: Pixels = "bgr") -> Iterator[Frame]:
        number = -1
        try:
            with self._open() as container:
                converter = av.video.reformatter.VideoReformatter()
                for number, frame in self._decode(container, positions):
                    if frame.is_corrupt:
                        raise self._damaged(f"frame {number} is corrupt")
                    if number in positions:
                        image = converter.reformat(frame, format=_VIDEO_FORMATS[pixels], threads=1).to_ndarray()
                        upright = np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
                        yield Frame(number, frame.time, upright)
        except av.FFmpegError as error:
            raise self._damaged(error.strerror) from error
        if number < 0 and 0 in positions:
            raise self._damaged("it holds no frames")

    @cached_property
    def times(self) -> np.ndarray:
        if self._packets.is_cut:
            raise self._damaged("it is cut short")
        times = np.sort(self._packets.stamps) * self._packets.tick_s
        return (
            times / (self.recorded_fps * np.median(np.diff(times))) if self.recorded_fps and len(times) > 1 else times
        )

    def _decode(self, container: InputContainer, wanted: Container[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames. An unwanted one is not even decoded, unless others are predicted from it."""
        video, stamps = container.streams.video[0], self._packets.stamps
        numbers: dict[float | None, int] = {stamp: number for number, stamp in enumerate(sorted(stamps))}
        if len(numbers) < len(stamps) or not (np.diff(stamps) < 0).any():  # only B-frames can be passed over
            yield from enumerate(container.decode(video))
            return
        for packet in container.demux(video):
            video.codec_context.skip_frame = "DEFAULT" if numbers.get(packet.pts, -1) in wanted else "NONREF"
            yield from ((numbers[frame.pts], frame) for frame in packet.decode() if frame.pts in numbers)

    @cached_property
    def _packets(self) -> _Packets:
        try:
            with self._open() as container:
                video = container.streams.video[0]
                packets = (packet for packet in container.demux(video) if packet.size and not packet.is_discard)
                stamps = np.array([packet.dts if packet.pts is None else packet.pts for packet in packets], float)
                return _Packets(stamps, float(video.time_base or np.nan), not len(stamps) or _cut(container, stamps))
        except av.FFmpegError as error:
            raise self._damaged(error.strerror) from error

    def _open(self) -> InputContainer:
        # A playlist posing as a video must not make FFmpeg reach the network.
        # Probing need not decode anything.
        options = {"protocol_whitelist": "file", "skip_frame": "all"}
        container = av.open(f"file:{self.path}", options=options, **_ANY_METADATA)
        videos = container.streams.video
        if not videos or (codec := videos[0].codec_context) is None or codec.width * codec.height > MAX_PIXELS:
            container.close()
            raise InputError(f"{self.path}: holds no video of up to 8K. Export it again as H.264.")
        codec.options = {"threads": "1", "max_pixels": str(MAX_PIXELS)}
        return container

    def _damaged(self, cause: str | None) -> InputError:
        return InputError(f"{self.path}: cannot be decoded ({cause}). Copy or export the video again.")


def _cut(container: InputContainer, stamps: np.ndarray) -> bool:
    """Whether the frames end well before the duration that the file states."""
    video = container.streams.video[0]
    if not video.time_base or len(stamps) < 2:
        return False
    alone = len(container.streams) == 1  # otherwise the container's duration may be the sound's
    stated = video.duration or (alone and container.duration and container.duration / av.time_base / video.time_base)
    return bool(stated and stamps.max() + 5 * np.diff(np.sort(stamps)).max() < 0.95 * stated)


@dataclass(frozen=True)
class ImageStream(Stream):
    path: Path
    files: tuple[tuple[int, Path], ...]  # (number, file), in order
    fps: float | None = None

    def pick(self, positions: Container[int], pixels: Pixels = "bgr") -> Iterator[Frame]:
        for position, (number, file) in enumerate(self.files):
            if position in positions:
                image = cv2.imdecode(np.frombuffer(read_bytes(file, MAX_IMAGE_MB), np.uint8), _IMAGE_FLAGS[pixels])
                if image is None:
                    raise InputError(f"{file}: not a readable image. Copy or export it again.")
                if image.shape[0] * image.shape[1] > MAX_PIXELS:
                    raise InputError(f"{file}: has more pixels than 8K video, which is the limit. Shrink the images.")
                yield Frame(number, number / self.fps if self.fps else None, image)

    @property
    def times(self) -> np.ndarray:
        return np.array([number for number, _ in self.files], float) / (self.fps or np.nan)


@dataclass(frozen=True, eq=False)
class ArrayStream(Stream):
    """Frames in memory: BGR or grey with 8 bits a channel, booleans, or depths."""

    path: Path
    images: Sequence[np.ndarray] | np.ndarray
    fps: float | None = None

    def pick(self, positions: Container[int], pixels: Pixels = "bgr") -> Iterator[Frame]:
        for number, image in enumerate(self.images):
            if number in positions:
                yield Frame(number, number / self.fps if self.fps else None, self._convert(image, pixels))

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

    def pick(self, positions: Container[int], pixels: Pixels = "bgr") -> Iterator[Frame]:
        return (frame._replace(image=self.cut(frame.image)) for frame in self.whole.pick(positions, pixels))

    def cut(self, image: np.ndarray) -> np.ndarray:
        width = image.shape[1] // 2
        return np.ascontiguousarray(image[:, self.half * width : (self.half + 1) * width])

    @property
    def times(self) -> np.ndarray:
        return self.whole.times
