"""A group's frames, paired by time stamp and read a few seconds at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.perception.association import MAX_OFFSET_S
from gaitscope.perception.pictures import Picture, keyframes
from gaitscope.perception.views import nearest
from gaitscope.stereo.capture import Capture
from gaitscope.stereo.groups import Group
from gaitscope.video.ahead import read_ahead
from gaitscope.video.arena import Arena
from gaitscope.video.images import grey, halve
from gaitscope.video.streams import HalfStream, Pixels, Stream

LOWEST_RATE_HZ = 14.5  # faster video is thinned to just above this; gait has little power over 6 Hz
MAX_SKEW_S = 0.005  # between a stereo pair's frames; in this time a foot moves about two pixels
MAX_SPARE_FRAMES = 2  # cameras that were started together stop within this
STRETCH_FRAMES = 160  # frames in memory at once; each such stretch has its own background
AHEAD_FRAMES = 80  # decoded while the stretch before them is worked on
MAX_BACKGROUND_FRAMES = 9
LAG_FRAMES = 3  # long enough for a distant walker's legs to move
NO_IMAGE = np.empty((0, 0), np.uint8)


class Sizes(NamedTuple):
    """One camera's part of a frame_set. Depths are needed at only one size."""

    image: np.ndarray
    half: np.ndarray = NO_IMAGE
    thumbnail: np.ndarray = NO_IMAGE


class FrameSet(NamedTuple):
    time: float
    images: tuple[np.ndarray, ...]  # shrunk: the reference's in colour (or its depths), then the partners' in grey
    halves: tuple[np.ndarray, ...]  # the same in grey, at half that size
    thumbnail: np.ndarray  # the group's view in colour, at a quarter of its size
    mask: np.ndarray | None  # the user's, shrunk

    def picture(self, group: Group) -> Picture:
        return Picture(self.time, self.images[0], self.thumbnail, group.undistortion, self.mask)


def read_stretches(capture: Capture, group: Group) -> Iterator[list[FrameSet]]:
    """The group's frame_sets, in stretches of equal length."""
    streams = [capture.streams[camera.name] for camera in group.cameras]
    positions = _pair(streams)
    # A distant camera's clock is not known yet, so its frames are read that much earlier and later.
    start, end = capture.span + MAX_OFFSET_S * np.array([-1, 1]) * (capture.rig.cameras[0] not in group.cameras)
    positions = positions[:, (streams[0].times[positions[0]] >= start) & (streams[0].times[positions[0]] <= end)]
    times = streams[0].times[positions[0]]
    images = _read_together(capture, group, streams, positions)
    masks = _read_masks(capture, group, streams[0], positions[0])
    frame_sets = (
        FrameSet(
            float(time),
            tuple(one.image for one in each),
            tuple(one.half for one in each),
            each[0].thumbnail,
            next(masks, None),
        )
        for time, each in zip(times, images, strict=False)
    )
    for part in np.array_split(times, -(-len(times) // STRETCH_FRAMES)) if len(times) else ():
        stretch = list(islice(frame_sets, len(part)))
        if len(stretch) < len(part):
            raise InputError(f"{capture.path}: some frames cannot be decoded. Copy or export the videos again.")
        yield stretch


def read_background(capture: Capture, group: Group) -> list[np.ndarray]:
    """A few shrunk images of the empty room, if the user gave any."""
    if not capture.backgrounds:
        return []
    stream = _reference_extra(capture, capture.backgrounds, group, "background")
    frames = stream.read("raw" if capture.is_depth else "bgr", -(-len(stream) // MAX_BACKGROUND_FRAMES))
    return [_shrink(frame.image, stream, group, 0, capture.is_depth) for frame in frames]


def keyframe_pairs(frame_sets: Sequence[FrameSet]) -> list[tuple[FrameSet, FrameSet]]:
    """Each keyframe, with one from a moment earlier or later."""
    last = len(frame_sets) - 1
    return [
        (frame_sets[index], frame_sets[min(index + LAG_FRAMES, last) if index < LAG_FRAMES else index - LAG_FRAMES])
        for index in keyframes(frame_sets)
    ]


def thinning(period: float) -> int:
    """One frame in this many is used, of video whose frames are this many seconds apart."""
    return max(int(1 / period / LOWEST_RATE_HZ), 1)


def _pair(streams: list[Stream]) -> np.ndarray:
    """(cameras, frame_sets): the position in each stream of the frames that were taken together."""
    times = streams[0].times
    period = np.median(np.diff(times))
    pairs = np.array([nearest(stream.times, times) for stream in streams])
    together = np.ones(len(times), bool)
    for stream, positions in zip(streams, pairs, strict=True):
        together &= np.abs(stream.times[positions] - times) <= min(MAX_SKEW_S, period / 3)
        if np.abs(stream.times[[0, -1]] - times[[0, -1]]).max() > (MAX_SPARE_FRAMES + 0.5) * period:
            raise InputError(
                f"{stream.path} has {len(stream)} frames ({stream.times[0]:.2f} to {stream.times[-1]:.2f} s), but "
                f"{streams[0].path} has {len(times)} ({times[0]:.2f} to {times[-1]:.2f} s). Stereo cameras must "
                "record the same moments: copy the files again, or trim them alike."
            )
        if together.mean() < 0.5:
            raise InputError(
                f"{stream.path}: most frames have no partner at the same time in {streams[0].path}. "
                "Stereo needs synchronised cameras; place unsynchronised ones over half a metre apart."
            )
    return pairs[:, together][:, :: thinning(period)]


def _read_together(
    capture: Capture, group: Group, streams: list[Stream], positions: np.ndarray
) -> Iterator[tuple[Sizes, ...]]:
    arenas = [Arena() for _ in streams]

    def sizes(image: np.ndarray, index: int) -> Sizes:
        """Made at once, while the frame is in the processor's cache."""
        image, keep = _shrink(image, streams[index], group, index, capture.is_depth), arenas[index].keep
        if capture.is_depth:
            return Sizes(keep(image))
        half = halve(image)
        return Sizes(keep(image), keep(grey(half)), NO_IMAGE if index else keep(group.thumbnail(half)))

    def read(index: int) -> Iterator[Sizes]:
        pixels: Pixels = "gray" if index else "raw" if capture.is_depth else "bgr"
        return (sizes(frame.image, index) for frame in streams[index].pick(set(positions[index]), pixels))

    if len(streams) == 2 and isinstance(streams[0], HalfStream) and isinstance(streams[1], HalfStream):
        first, second = streams[0], streams[1]  # both halves come from one decoding
        wholes = (frame.image for frame in first.whole.pick(set(positions[0])))
        pairs = ((sizes(first.cut(whole), 0), sizes(grey(second.cut(whole)), 1)) for whole in wholes)
        return read_ahead(pairs, AHEAD_FRAMES)
    return zip(*(read_ahead(read(index), AHEAD_FRAMES) for index in range(len(streams))), strict=False)


def _read_masks(capture: Capture, group: Group, video: Stream, positions: np.ndarray) -> Iterator[np.ndarray]:
    if not capture.masks:
        return
    stream = _reference_extra(capture, capture.masks, group, "masks")
    if len(stream) != len(video):
        raise InputError(f"{stream.path} has {len(stream)} masks for {len(video)} frames. Give one mask a frame.")
    size = [side // group.shrink for side in group.cameras[0].size]
    for frame in stream.pick(set(positions), "gray"):
        if abs(frame.image.shape[1] / frame.image.shape[0] * size[1] / size[0] - 1) > 0.02:
            raise InputError(f"{stream.path}: the masks have another shape than {video.path}. Make them from it.")
        # Masks come as 0 and 1, as 0 and 255, or with a lossy codec's noise around those.
        top = int(frame.image.max())
        binary = cv2.threshold(frame.image, 0 if top == 1 else max(top // 2, 32), 255, cv2.THRESH_BINARY)[1]
        yield cv2.resize(binary, size, interpolation=cv2.INTER_AREA)


def _reference_extra(capture: Capture, extras: dict[str, Stream], group: Group, what: str) -> Stream:
    name = group.cameras[0].name
    if name not in extras:
        raise InputError(f"{capture.path}: --{what} has nothing for camera '{name}'. Add {name}.mp4 or {name}/*.png.")
    return extras[name]


def _shrink(image: np.ndarray, stream: Stream, group: Group, index: int, is_depth: bool) -> np.ndarray:
    camera, (height, width) = group.cameras[index], image.shape[:2]
    if (width, height) != tuple(camera.size):
        raise InputError(
            f"{stream.path}: its frames are {width}×{height}, but the rig's camera '{camera.name}' is "
            f"{camera.size[0]}×{camera.size[1]}. Give the rig that was calibrated at this size and orientation."
        )
    if is_depth and (image.ndim != 2 or image.dtype == np.uint8):
        raise InputError(f"{stream.path}: depth images must have one 16-bit channel. Export raw depth, not a preview.")
    factor = group.shrink
    if factor == 1:
        return image
    whole = image[: height // factor * factor, : width // factor * factor]
    how = cv2.INTER_NEAREST_EXACT if is_depth else cv2.INTER_AREA  # a mean of depths would lie between surfaces
    return cv2.resize(whole, (width // factor, height // factor), interpolation=how)
