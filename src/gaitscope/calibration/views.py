"""The board's corners in every camera, paired by moment."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from gaitscope.calibration.boards import Board
from gaitscope.calibration.detection import BoardCorners, BoardFinder
from gaitscope.calibration.suggestions import suggest_board
from gaitscope.errors import InputError
from gaitscope.video.streams import Stream

log = logging.getLogger(__name__)

MAX_MOMENTS = 120  # searched, evenly spread; a video's neighbouring frames add little
MAX_CAMERAS = 32
MIN_VIEWS = 5  # a camera; three fix a lens in theory, and leave nothing to check it with
BLUR_RATIO, BLUR_EXCESS_PX = 2.0, 1.0  # a view is blurred when past both, against its camera's median
SUGGESTION_PICTURES = 6


@dataclass(frozen=True)
class DroppedView:
    cameras: tuple[str, ...]
    number: int  # the image's, or the video frame's
    reason: str

    def __str__(self) -> str:
        return f"view {self.number} of {' and '.join(self.cameras)}: {self.reason}"


@dataclass(frozen=True, eq=False)
class BoardViews:
    board: Board  # as it was really printed
    names: tuple[str, ...]
    sizes: tuple[tuple[int, int], ...]  # width, height
    numbers: np.ndarray  # (views,)
    pixels: np.ndarray  # (cameras, views, corners, 2), NaN where not seen
    dropped: tuple[DroppedView, ...] = ()

    @property
    def seen(self) -> np.ndarray:
        """(cameras, views): where a camera found the board."""
        return np.isfinite(self.pixels[..., 0]).any(axis=-1)

    def without(self, cameras: Sequence[int], view: int, reason: str) -> "BoardViews":
        pixels = self.pixels.copy()
        pixels[list(cameras), view] = np.nan
        dropped = DroppedView(tuple(self.names[camera] for camera in cameras), int(self.numbers[view]), reason)
        return replace(self, pixels=pixels, dropped=tuple(sorted((*self.dropped, dropped), key=lambda one: one.number)))


def find_views(streams: Mapping[str, Stream], board: Board) -> BoardViews:
    """Search each stream for the board. Images pair by their numbers, and videos by their time stamps."""
    if len(streams) > MAX_CAMERAS:
        raise InputError(f"{len(streams)} streams are past the limit of {MAX_CAMERAS} cameras. Remove the others.")
    finder = BoardFinder(board)
    found: dict[str, dict[int, BoardCorners]] = {}
    sizes, dropped = [], []
    for (name, stream), pictures in zip(streams.items(), _pictures(list(streams.values())), strict=True):
        shapes, sightings = {}, {}
        for number, image in pictures:
            shapes[number] = image.shape[::-1]
            sightings[number] = finder.find(image)
        size = Counter(shapes.values()).most_common(1)[0][0] if shapes else (0, 0)
        usable = {number: sighting for number, sighting in sightings.items() if sighting}
        reasons = _blurred(usable) | {
            number: f"its size is {width}×{height}, the others' {size[0]}×{size[1]}"
            for number, (width, height) in shapes.items()
            if (width, height) != size
        }
        found[name] = {number: sighting for number, sighting in usable.items() if number not in reasons}
        if len(found[name]) < MIN_VIEWS:
            raise _too_few(name, stream, finder.board, len(found[name]), len(shapes))
        if missed := [number for number in sightings if number not in usable]:
            log.info("%s: no board in %s (hidden, cut off or blurred).", name, _listed(missed))
        sizes.append(size)
        dropped += [DroppedView((name,), number, reason) for number, reason in sorted(reasons.items())]
    _note_printing(board, finder.board)

    numbers = sorted(set(chain.from_iterable(found.values())))
    unseen = BoardCorners(np.full((len(board.corners), 2), np.nan), 0)
    pixels = np.array([[camera.get(number, unseen).pixels for number in numbers] for camera in found.values()])
    return BoardViews(finder.board, tuple(streams), tuple(sizes), np.array(numbers), pixels, tuple(dropped))


def _pictures(streams: Sequence[Stream]) -> list[Iterator[tuple[int, np.ndarray]]]:
    """For each stream, the pictures to search, each with the number of its moment."""
    if all(np.isfinite(stream.times).all() for stream in streams):
        clock = min((stream.times for stream in streams), key=len)
        numbers = np.arange(0, len(clock), _step(len(clock)))
        return [_at_times(stream, numbers, clock[numbers]) for stream in streams]
    longest = max(streams, key=len)
    step = _step(len(longest))
    wanted = {frame.number for frame in longest.read("gray", step)} if step > 1 else None
    return [
        ((frame.number, frame.image) for frame in stream.read("gray") if wanted is None or frame.number in wanted)
        for stream in streams
    ]


def _step(frames: int) -> int:
    return max(1, -(-frames // MAX_MOMENTS))


def _at_times(stream: Stream, numbers: np.ndarray, times: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The frame nearest to each time; none where this camera dropped it."""
    own = stream.times
    reach = 0.51 * np.median(np.diff(own)) if len(own) > 1 else 0
    gaps = np.abs(own - times[:, None])
    moments = {int(row.argmin()): int(number) for number, row in zip(numbers, gaps, strict=True) if row.min() <= reach}
    for position, frame in zip(sorted(moments), stream.pick(moments, "gray"), strict=False):
        yield moments[position], frame.image


def _blurred(sightings: dict[int, BoardCorners]) -> dict[int, str]:
    usual = float(np.median([sighting.blur_px for sighting in sightings.values()] or 0))
    return {
        number: f"blurred by {sighting.blur_px:.1f} px, where {usual:.1f} is usual"
        for number, sighting in sightings.items()
        if sighting.blur_px > max(BLUR_RATIO * usual, usual + BLUR_EXCESS_PX)
    }


def _too_few(name: str, stream: Stream, board: Board, usable: int, searched: int) -> InputError:
    if usable:
        cause = f"too few views: camera '{name}' shows {board} clearly in {usable} of {searched} pictures"
        remedy = f"It needs at least {MIN_VIEWS}; take about 20, with the board whole, large, sharp and evenly lit."
    else:
        cause = f"no board {board} was found in the {searched} pictures of camera '{name}'"
        remedy = "Check the board's description, and keep all of it in view, sharp and evenly lit."
    if usable <= searched / 2:
        pictures = stream.read("gray", step=max(1, len(stream) // SUGGESTION_PICTURES))
        other = suggest_board([frame.image for frame in pictures], board)
        if other and _pattern(other) != _pattern(board):
            counted = "squares" if other.dictionary else "inner corners, not squares"
            remedy = f"The pictures fit the board {other} (the size counts {counted})."
    return InputError(f"{stream.path}: {cause}. {remedy}")


def _pattern(board: Board) -> tuple[set[int], str]:
    """What a picture can tell: the size either way round, and the markers' family."""
    return {board.columns, board.rows}, (board.dictionary or "").rstrip("0123456789")


def _note_printing(named: Board, printed: Board) -> None:
    differences = {
        "with rows and columns swapped": printed.columns != named.columns,
        "inverted": printed.inverted != named.inverted,
        "in the layout of OpenCV before 4.6": printed.legacy and not named.legacy,
    }
    if any(differences.values()):
        how = ", ".join(difference for difference, holds in differences.items() if holds)
        log.info("The board is printed %s, and was read that way.", how)


def _listed(numbers: Sequence[int], most: int = 12) -> str:
    more = f" and {len(numbers) - most} more" if len(numbers) > most else ""
    return f"view{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{more}"
