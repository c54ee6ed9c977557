"""Frames that an editor repeated to reach a standard rate: noticing them, and timing the distinct ones.

A repeat is a frame in which nothing changes, between frames in which something does. Where nothing moves at all a
repeat cannot be told, and does no harm.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from gaitscope.video.images import grey, halve
from gaitscope.video.timing import frame_period

MOVING_LEVELS = 32  # the largest change of grey in a quarter-size picture, when someone moves in it
REPEAT_LEVELS = 40  # a codec alters a repeated frame by less than this, and
REPEAT_SHARE = 0.3  # by less than this share of the movement about it; in real frames it stays over a half
LONGEST_HOLD = 9  # frames, as from 7 Hz to 60
MIN_HOLDS = 2  # a single one may be a walker who passes behind a pillar
BURST_FRAMES, BURST_PERIOD = 21, 48  # thinned video is read whole for so many frames in so many
EVENING_FRAMES = 12  # to each side; 24 Hz in 25 has one repeat in such a window
MIN_REGULAR_SHARE = 0.75  # of the repeats, which must be evenly spaced if an editor made them


class RepeatsSeen(Exception):
    """The frames that were chosen by their stamps must be chosen again."""


class RepeatWatch:
    """The positions to read: those wanted, and bursts of neighbours until one shows movement in every frame."""

    def __init__(self, wanted: np.ndarray) -> None:
        self._wanted, self._first, self._last = set(wanted.tolist()), int(wanted[0]), int(wanted[-1])
        self._is_settled = False
        self._position, self._picture = -2, np.empty(0)
        self._changes: list[float] = []
        self._holds: set[int] = set()  # where each run of repeats began

    def __contains__(self, position: object) -> bool:
        if not isinstance(position, int) or position in self._wanted or self._is_settled:
            return position in self._wanted
        return self._first < position < self._last and (position - self._first) % BURST_PERIOD < BURST_FRAMES

    def see(self, position: int, image: np.ndarray) -> None:
        """Take the next frame that was read. Raises RepeatsSeen."""
        picture = _quarter(image)
        self._changes = [*self._changes, _change(self._picture, picture)] if position == self._position + 1 else []
        self._position, self._picture = position, picture
        if len(self._changes) == BURST_FRAMES - 1:
            moving, repeated = _classify(self._changes)
            self._holds.update(position - len(repeated) + np.flatnonzero(repeated[1:] & ~repeated[:-1]))
            if len(self._holds) >= MIN_HOLDS:
                raise RepeatsSeen
            self._is_settled |= bool(moving.all() and not repeated.any())
            del self._changes[:-LONGEST_HOLD]


def distinct_frames(images: Iterable[np.ndarray], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the distinct frames, among all of a video's images, and when each was filmed."""
    changes, previous = [], None
    for picture in map(_quarter, images):
        changes.append(0.0 if previous is None else _change(previous, picture))
        previous = picture
    moving, repeated = _classify(changes)
    if not repeated.any():
        return np.arange(len(changes)), times[: len(changes)]
    fresh = np.flatnonzero(moving & ~repeated)
    holds = np.diff(fresh)[np.diff(np.cumsum(~moving)[fresh]) == 0]
    hold = holds[holds <= np.median(holds) + 1].mean()  # file frames to a filmed one
    filmed = times[: len(changes)].copy()
    if _are_regular(np.flatnonzero(repeated)):
        period = frame_period(times)
        for run in np.split(fresh, np.flatnonzero(np.diff(fresh) > np.ceil(hold)) + 1):
            filmed[run] = _evened(times[run], period)
        filmed += (hold - 1) / 2 * period  # the middle of the frames that show it
    # Where nothing moves, frames are taken at about the filmed rate.
    frames = np.arange(len(changes))
    since = frames - np.maximum.accumulate(np.where(moving & ~repeated, frames, 0))
    positions = np.flatnonzero(np.where(moving, ~repeated, since % round(hold) == 0))
    positions = positions[np.diff(filmed[positions], prepend=-np.inf) > 0]
    return positions, filmed[positions]


def _quarter(image: np.ndarray) -> np.ndarray:
    return halve(halve(grey(image))) if min(image.shape[:2]) >= 4 else image


def _change(picture: np.ndarray, other: np.ndarray) -> float:
    return cv2.norm(picture, other, cv2.NORM_INF) if picture.shape == other.shape else np.inf


def _classify(changes: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, by its change from the one before: whether something moves about then, and whether it repeats."""
    padded = np.pad(np.array(changes, np.float32), LONGEST_HOLD)
    closed = cv2.morphologyEx(padded[None], cv2.MORPH_CLOSE, np.ones((1, LONGEST_HOLD), np.uint8))[0]
    own, around = padded[LONGEST_HOLD:-LONGEST_HOLD], closed[LONGEST_HOLD:-LONGEST_HOLD]
    moving = around >= MOVING_LEVELS
    return moving, moving & (own < np.minimum(REPEAT_SHARE * around, REPEAT_LEVELS))


def _are_regular(repeats: np.ndarray) -> bool:
    """A recorder that fills in for a lost frame repeats at random, and its stamps are right as they are."""
    gaps = np.diff(repeats)
    return len(gaps) > 1 and bool(np.mean(np.abs(gaps - np.median(gaps)) <= 1) >= MIN_REGULAR_SHARE)


def _evened(stamps: np.ndarray, period: float) -> np.ndarray:
    """At a steady rate, but for a slow drift. The editor moved no frame by more than half the file's period."""
    if len(stamps) < 3:
        return stamps
    frames, width = np.arange(len(stamps)), min(2 * EVENING_FRAMES + 1, len(stamps))
    steady = np.polyval(np.polyfit(frames, stamps, 1), frames)
    drift = np.convolve(stamps - steady, np.ones(width) / width, "valid")
    evened = steady + drift[np.clip(frames - EVENING_FRAMES, 0, len(drift) - 1)]
    return np.clip(evened, stamps - period / 2, stamps + period / 2)
