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
from gaitscope.stereo.capture import Capture, check_rate
from gaitscope.stereo.groups import CameraGroup
from gaitscope.video.ahead import read_ahead
from gaitscope.video.arena import Arena
from gaitscope.video.images import grey, halve
from gaitscope.video.repeats import RepeatsSeen, RepeatWatch, distinct_frames
from gaitscope.video.streams import HalfStream, Pixels, Stream

LOWEST_RATE_HZ = 14.5  # faster video is thinned to just above this; gait has little power over 6 Hz
MAX_SKEW_S = 0.005  # between a stereo pair's frames; in this time a foot moves about two pixels
MAX_SPARE_FRAMES = 2  # cameras that were started together stop within this
STRETCH_FRAMES = 160  # frames in memory at once; each such stretch has its own background
STRETCH_BYTES = 220 * 2**20  # and fewer of large frames, so that ten minutes of them fit in 2 GB
AHEAD_FRAMES, AHEAD_BYTES = 80, 100 * 2**20  # decoded while the stretch before them is worked on
MAX_BACKGROUND_FRAMES = 9
LAG_FRAMES = 3  # long enough for a distant walker's legs to move
NO_IMAGE = np.empty((0, 0), np.uint8)


class Sizes(NamedTuple):
    """One camera's part of a frame set. Depths are needed at only one size."""

    image: np.ndarray
    half: np.ndarray = NO_IMAGE
    thumbnail: np.ndarray = NO_IMAGE


class FrameSet(NamedTuple):
    time: float
    images: tuple[np.ndarray, ...]  # shrunk: the reference's in colour (or its depths), then the partners' in grey
    halves: tuple[np.ndarray, ...]  # the same in grey, at half that size
    thumbnail: np.ndarray  # the group's view in colour, at a quarter of its size
    mask: np.ndarray | None  # the user's, shrunk

    def picture(self, group: CameraGroup) -> Picture:
        return Picture(self.time, self.images[0], self.thumbnail, group.undistortion, self.mask)


class _Schedule(NamedTuple):
    positions: np.ndarray  # (cameras, frame sets): in each stream, the frames that were taken together
    times: np.ndarray

    def where(self, chosen: np.ndarray | slice) -> "_Schedule":
        return _Schedule(self.positions[:, chosen], self.times[chosen])


def read_stretches(capture: Capture, group: CameraGroup) -> Iterator[list[FrameSet]]:
    """The group's frame sets, in stretches of equal length. Only video that repeats frames is decoded twice."""
    streams, done = [capture.streams[camera.name] for camera in group.cameras], -np.inf
    try:
        for stretch in _stretches(capture, group, _pair(streams), watches=not capture.is_depth):
            done = stretch[-1].time
            yield stretch
        return
    except RepeatsSeen:
        pass  # leaving the handler frees the frames that were read
    schedule = _pair_distinct(streams, group)
    yield from _stretches(capture, group, schedule.where(schedule.times > done), watches=False)


def _stretches(capture: Capture, group: CameraGroup, schedule: _Schedule, watches: bool) -> Iterator[list[FrameSet]]:
    # A distant camera's clock is not known yet, so its frames are read that much earlier and later.
    start, end = capture.span + MAX_OFFSET_S * np.array([-1, 1]) * (capture.rig.cameras[0] not in group.cameras)
    positions, times = schedule.where((schedule.times >= start) & (schedule.times <= end))
    if not len(times):
        return
    images = _read_together(capture, group, positions, watches)
    masks = _read_masks(capture, group, capture.streams[group.cameras[0].name], positions[0])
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
    longest = min(STRETCH_FRAMES, STRETCH_BYTES // _frame_set_bytes(capture, group))
    for part in np.array_split(times, -(-len(times) // longest)):
        stretch = list(islice(frame_sets, len(part)))
        if len(stretch) < len(part):
            raise InputError(f"{capture.path}: some frames cannot be decoded. Copy or export the videos again.")
        yield stretch


def _frame_set_bytes(capture: Capture, group: CameraGroup) -> int:
    """Each camera has a grey image and its half; the reference has two more colours, a thumbnail and perhaps a mask."""
    pixels = [np.prod(camera.size) / group.shrink**2 for camera in group.cameras]
    return int(1.25 * sum(pixels) + (2 + 3 / 16 + bool(capture.masks)) * pixels[0])


def read_background(capture: Capture, group: CameraGroup) -> list[np.ndarray]:
    """A few shrunk images of the empty room, if the user gave any."""
    if not capture.backgrounds:
        return []
    stream = _reference_extra(capture, capture.backgrounds, group, "background")
    positions = range(0, len(stream), -(-len(stream) // MAX_BACKGROUND_FRAMES))
    frames = stream.pick(positions, "raw" if capture.is_depth else "bgr", group.shrink)
    return [_checked(frame.image, stream, group, 0, capture.is_depth) for frame in frames]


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


def _pair(streams: list[Stream]) -> _Schedule:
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
    return _Schedule(pairs, times).where(together).where(np.s_[:: thinning(period)])


def _pair_distinct(streams: list[Stream], group: CameraGroup) -> _Schedule:
    """The same without repeated frames, and at the times when the others were filmed."""
    distinct = []
    for stream in streams:
        images = (frame.image for frame in stream.pick(range(len(stream)), "gray", group.shrink))
        distinct.append(distinct_frames(images, stream.times))
        check_rate(stream.path, distinct[-1][1])
    times = distinct[0][1]
    period = float(np.diff(times).mean())
    pairs, together = [], np.ones(len(times), bool)
    for positions, own_times in distinct:
        partners = nearest(own_times, times)
        pairs.append(positions[partners])
        together &= np.abs(own_times[partners] - times) < period / 2
        together[1:] &= np.diff(partners) > 0
    return _Schedule(np.array(pairs), times).where(together).where(np.s_[:: thinning(period)])


def _read_together(
    capture: Capture, group: CameraGroup, positions: np.ndarray, watches: bool
) -> Iterator[tuple[Sizes, ...]]:
    streams = [capture.streams[camera.name] for camera in group.cameras]
    ahead = min(AHEAD_FRAMES, AHEAD_BYTES // _frame_set_bytes(capture, group))
    arenas = [Arena() for _ in streams]

    def sizes(image: np.ndarray, index: int) -> Sizes:
        """Made at once, while the frame is in the processor's cache."""
        image, keep = _checked(image, streams[index], group, index, capture.is_depth), arenas[index].keep
        if capture.is_depth:
            return Sizes(keep(image))
        half = halve(image)
        return Sizes(keep(image), keep(grey(half)), NO_IMAGE if index else keep(group.thumbnail(half)))

    def read(index: int) -> Iterator[Sizes]:
        pixels: Pixels = "gray" if index else "raw" if capture.is_depth else "bgr"
        images = _pick(streams[index], positions[index], pixels, group.shrink, watches)
        return (sizes(image, index) for image in images)

    if len(streams) == 2 and isinstance(streams[0], HalfStream) and isinstance(streams[1], HalfStream):
        first, second, shrink = streams[0], streams[1], group.shrink  # both halves come from one decoding
        wholes = _pick(first.whole, positions[0], "bgr", 1, watches)
        pairs = ((sizes(first.cut(whole, shrink), 0), sizes(grey(second.cut(whole, shrink)), 1)) for whole in wholes)
        return read_ahead(pairs, ahead)
    return zip(*(read_ahead(read(index), ahead) for index in range(len(streams))), strict=False)


def _pick(stream: Stream, positions: np.ndarray, pixels: Pixels, shrink: int, watches: bool) -> Iterator[np.ndarray]:
    """The images at these positions. If it `watches`, a repeated frame raises RepeatsSeen."""
    wanted, times = set(positions.tolist()), stream.times
    watch = RepeatWatch(positions) if watches else None
    for frame in stream.pick(watch or wanted, pixels, shrink):
        position = int(np.searchsorted(times, frame.time or 0))
        if watch:
            watch.see(position, frame.image)
        if position in wanted:
            yield frame.image


def _read_masks(capture: Capture, group: CameraGroup, video: Stream, positions: np.ndarray) -> Iterator[np.ndarray]:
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


def _reference_extra(capture: Capture, extras: dict[str, Stream], group: CameraGroup, what: str) -> Stream:
    name = group.cameras[0].name
    if name not in extras:
        raise InputError(f"{capture.path}: `{what}=` has nothing for camera '{name}'. Add {name}.mp4 or {name}/*.png.")
    return extras[name]


def _checked(image: np.ndarray, stream: Stream, group: CameraGroup, index: int, is_depth: bool) -> np.ndarray:
    """A shrunk image, if it is what the rig describes."""
    camera, (height, width) = group.cameras[index], image.shape[:2]
    if [width, height] != [side // group.shrink for side in camera.size]:
        raise InputError(
            f"{stream.path}: its frames are {width * group.shrink}×{height * group.shrink}, but the rig's camera "
            f"'{camera.name}' is {camera.size[0]}×{camera.size[1]}. Give the rig that was calibrated at this size and "
            "orientation."
        )
    if is_depth and (image.ndim != 2 or image.dtype == np.uint8):
        raise InputError(f"{stream.path}: depth images must have one 16-bit channel. Export raw depth, not a preview.")
    return image
