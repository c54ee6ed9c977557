"""The people before one uncalibrated camera, each as a track of cut-outs: a mask, a picture and keypoints a frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.perception.background import Background, Foreground
from gaitscope.perception.detectors import choose_detector
from gaitscope.perception.detectors.given import are_silhouettes
from gaitscope.perception.detectors.learned import LearnedDetector
from gaitscope.perception.following import CONTINUOUS_S, link
from gaitscope.perception.keypoints import Keypoints
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture, Undistortion, keyframes
from gaitscope.perception.pieces import people_from_pieces
from gaitscope.perception.sightings import WALKER, Detection, Sighting, make_sighting
from gaitscope.video.images import grey, halve
from gaitscope.video.streams import Frame

MAX_WORKING_PIXELS = 960 * 540  # larger frames are shrunk: templates are far smaller still
MIN_WORKING_PIXELS = 200 * 150  # smaller ones are doubled, since the detectors' margins are in pixels
MIN_SIDE_PX = 24
MAX_RATE_HZ = 45.0  # faster video is thinned
USUAL_RATE_HZ = 25.0  # stands in where frames carry no time
STRETCH_FRAMES = 250  # in memory at once; each such stretch has its own background
MAX_TRACK_FRAMES = 1500  # a longer track is handed over in parts, which bounds the memory
MARGINS = np.array([0.5, 0.2])  # of a person's height: the picture that is kept beside them, and above and below


class Cutout(NamedTuple):
    """One person in one frame, with some room around them. Pixels are those of the frame at its working size."""

    number: int
    time: float | None
    origin: tuple[int, int]  # (x, y) of the mask's corner in the frame
    frame_size: tuple[int, int]  # (width, height)
    mask: np.ndarray  # 0 and 255
    grey: np.ndarray | None  # None where the frames are silhouettes
    keypoints: Keypoints | None  # in the frame's pixels, if the learned detector found them


def cutout_tracks(frames: Iterable[Frame], name: str, detector: str | None = None) -> Iterator[list[Cutout]]:
    """Each unbroken track, given out soon after it ends. `name` is what messages call the recording."""
    pending: dict[Sighting, Cutout] = {}
    for now, found in _stretch_cutouts(_stretches(_working_frames(frames, name)), detector):
        pending |= found
        for track in _linked(pending):
            if now - track[-1].time > CONTINUOUS_S or len(track) >= MAX_TRACK_FRAMES:
                yield [pending.pop(sighting) for sighting in track]
    yield from ([pending[sighting] for sighting in track] for track in _linked(pending))


def _linked(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    return link(list(together) for _, together in groupby(sightings, key=lambda sighting: sighting.time))


def _stretch_cutouts(
    stretches: Iterable[list[Frame]], detector: str | None
) -> Iterator[tuple[float, dict[Sighting, Cutout]]]:
    """For each stretch, its last moment and everyone in its frames."""
    learned, given = LearnedDetector(sparse=False), False
    for number, frames in enumerate(stretches):
        if number == 0:
            given = are_silhouettes([frames[index].image for index in keyframes(frames, 16)])
            detector = "given" if given else choose_detector(detector)
        pictures = _pictures(frames, given)
        if detector == "learned":
            learned.begin(pictures)
        found = {}
        people = learned.detections() if detector == "learned" else _by_foreground(pictures, given)
        for frame, picture, detections in zip(frames, pictures, people, strict=True):
            for detection in detections:
                found[make_sighting(picture.time, detection)] = _cut(frame, picture, detection)
        yield pictures[-1].time, found


def _by_foreground(pictures: Sequence[Picture], given: bool) -> Iterator[list[Detection]]:
    keys = [pictures[key] for key in keyframes(pictures)]
    foreground_of = _whole_mask if given else Background(keys, []).foreground
    return people_from_pieces(map(foreground_of, pictures))


def _whole_mask(picture: Picture) -> Foreground:
    """Not a region about the large patches, which would miss a small head that is cut off from its body."""
    assert picture.mask is not None
    shown, nowhere = picture.mask > 0, np.zeros(picture.mask.shape, bool)
    return Foreground(np.s_[0 : len(shown), 0 : shown.shape[1]], shown, shown, nowhere, nowhere, None)


def _cut(frame: Frame, picture: Picture, detection: Detection) -> Cutout:
    whole = np.zeros(picture.size[::-1], np.uint8)
    whole[detection.region] = (detection.labels == WALKER) * np.uint8(255)
    x, y, width, height = cv2.boundingRect(whole)
    left, top = np.maximum([x, y] - MARGINS * height, 0).astype(int).tolist()
    right, bottom = ([x + width, y + height] + MARGINS * height).astype(int)
    region = np.s_[top:bottom, left:right]
    shown = grey(picture.image[region]) if picture.mask is None else None
    return Cutout(frame.number, frame.time, (left, top), picture.size, whole[region].copy(), shown, detection.keypoints)


def _pictures(frames: Sequence[Frame], given: bool) -> list[Picture]:
    images = _masks([grey(frame.image) for frame in frames]) if given else [frame.image for frame in frames]
    height, width = images[0].shape[:2]
    if not given and height * width < MIN_WORKING_PIXELS:
        images = [cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) for image in images]
        height, width = 2 * height, 2 * width
    height, width = (side // THUMBNAIL_SCALE * THUMBNAIL_SCALE for side in (height, width))
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    unchanged, pictures = Undistortion(places, np.ones((height, width), bool)), []
    for frame, image in zip(frames, images, strict=True):
        image = np.ascontiguousarray(image[:height, :width])
        colours = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        time = frame.number / USUAL_RATE_HZ if frame.time is None else frame.time
        pictures.append(Picture(time, colours, halve(halve(colours)), unchanged, image if given else None))
    return pictures


def _masks(silhouettes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """As 0 and 255. The rarer tone is the person."""
    white = max(int(image.max()) for image in silhouettes)
    masks = (cv2.threshold(image, white // 2, 255, cv2.THRESH_BINARY)[1] for image in silhouettes)
    return [mask if 2 * cv2.countNonZero(mask) < mask.size else cv2.bitwise_not(mask) for mask in masks]


def _working_frames(frames: Iterable[Frame], name: str) -> Iterator[Frame]:
    shape, last = None, -np.inf
    for frame in frames:
        shape = shape or frame.image.shape
        if frame.image.shape != shape:
            raise InputError(f"{name}: frame {frame.number} differs in size from the first. Give frames of one size.")
        if min(shape[:2]) < MIN_SIDE_PX:
            raise InputError(f"{name}: frames of {shape[1]}x{shape[0]} pixels are too small to show a walker.")
        if frame.time is not None:
            if frame.time - last < 1 / MAX_RATE_HZ:
                continue
            last = frame.time
        factor = int(np.ceil(np.sqrt(shape[0] * shape[1] / MAX_WORKING_PIXELS)))
        if factor > 1:
            size = (shape[1] // factor, shape[0] // factor)
            frame = frame._replace(image=cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA))
        yield frame


def _stretches(frames: Iterator[Frame]) -> Iterator[list[Frame]]:
    """Runs of frames; a short remainder joins the run before it."""
    current = list(islice(frames, STRETCH_FRAMES))
    while len(ahead := list(islice(frames, STRETCH_FRAMES // 2))) == STRETCH_FRAMES // 2:
        yield current
        current = list(chain(ahead, islice(frames, STRETCH_FRAMES - len(ahead))))
    if current:
        yield current + ahead
