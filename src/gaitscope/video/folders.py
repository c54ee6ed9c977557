"""Finding each camera's stream in a folder: `left.mp4`, `left/*.png` or `left01.jpg`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gaitscope.errors import InputError
from gaitscope.video.streams import HalfStream, ImageStream, Stream, VideoStream

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".mkv", ".avi", ".m4v", ".webm", ".mpg", ".mpeg", ".mts", ".wmv"})
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"})
_NUMBERED = re.compile(r"(?P<name>.*?)[-_. (]*(?P<number>\d+)\D*")


def open_stream(path: Path, fps: float | None = None) -> Stream:
    """One camera's video file, without any black bars, or its folder of numbered images."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        return VideoStream(path, trims_bars=True)
    images = _numbered_images(path)
    if not images:
        raise InputError(f"{path}: holds no numbered images. Name the frames like 0001.png.")
    return _image_stream(path, images, fps)


def find_streams(folder: Path, fps: float | None = None) -> dict[str, Stream]:
    """The folder's streams by lower-case name. One named `stereo` comes back as `left` and `right`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Give a folder with one video, or set of images, a camera.")
    found: list[tuple[str, Stream]] = []
    for entry in _visible(folder):
        if entry.is_dir() and (images := _numbered_images(entry)):
            found.append((entry.name, _image_stream(entry, images, fps)))
        elif entry.suffix.lower() in VIDEO_SUFFIXES:
            found.append((entry.stem, VideoStream(entry)))
    loose = defaultdict(list)
    for match, file in _numbered_images(folder):
        loose[match["name"].lower()].append((match, file))
    found += [(name, _image_stream(folder / f"{name}*", images, fps)) for name, images in loose.items() if name]
    return _by_camera(found)


def find_stills(folder: Path) -> dict[str, Stream]:
    """Each image of a folder as a stream of one frame, by its lower-case stem: `left.png` for an empty room."""
    images = (file for file in _visible(folder) if file.suffix.lower() in IMAGE_SUFFIXES)
    return _by_camera((file.stem, ImageStream(file, ((0, file),))) for file in images)


def _by_camera(found: Iterable[tuple[str, Stream]]) -> dict[str, Stream]:
    streams: dict[str, Stream] = {}
    for name, stream in found:
        halves = {side: HalfStream(stream.path, stream, half) for half, side in enumerate(("left", "right"))}
        for camera, part in (halves if name.lower() == "stereo" else {name.lower(): stream}).items():
            if camera in streams:
                raise InputError(f"{stream.path} and {streams[camera].path} are both camera '{camera}'. Remove one.")
            streams[camera] = part
    return dict(sorted(streams.items()))


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _numbered_images(folder: Path) -> list[tuple[re.Match[str], Path]]:
    images = (file for file in _visible(folder) if file.suffix.lower() in IMAGE_SUFFIXES)
    return [(match, file) for file in images if (match := _NUMBERED.fullmatch(file.stem))]


def _image_stream(path: Path, images: Iterable[tuple[re.Match[str], Path]], fps: float | None) -> ImageStream:
    return ImageStream(path, tuple(sorted((int(match["number"]), file) for match, file in images)), fps)
