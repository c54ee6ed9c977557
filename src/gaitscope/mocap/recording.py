"""`RawRecording`: what a mocap file says, before any anatomy is read into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from gaitscope.body_model.motion import Contact
from gaitscope.errors import InputError
from gaitscope.files import PathLike

Points = dict[str, np.ndarray]  # name: (frames, 3), NaN where it was not seen

MAX_TEXT_MB = 250
MAX_C3D_MB = 1000  # analog channels make these large
MAX_POINTS = 2000
MAX_FRAMES = 200_000
MAX_SAMPLES = 10_000_000  # frames times points: a quarter of an hour of 55 markers at 200 Hz
RATE_RANGE_HZ = (5.0, 5000.0)
UNITS_M = {"m": 1.0, "dm": 0.1, "cmu": 0.0254 / 0.45, "in": 0.0254, "cm": 0.01, "mm": 0.001}
_UNIT_WORDS = {"meter": "m", "centimeter": "cm", "millimeter": "mm", "inch": "in", "inche": "in"}


class MocapError(InputError):
    """A cause and its remedy, to which the caller adds the file's name."""


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except MocapError as error:
        raise InputError(f"{path}: {error}") from error


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """How the points of a skeleton file hang together."""

    parents: tuple[int, ...]  # -1 for a root; parents come first
    axes: np.ndarray  # (frames, points, 3, 3) each joint's axes, as columns


@dataclass(frozen=True, eq=False)
class RawRecording:
    """Labelled points in the file's own frame and unit."""

    labels: tuple[str, ...]
    positions: np.ndarray  # (frames, points, 3), NaN where a point was not seen
    rate_hz: float
    first_frame: float = 0  # how many frames after its clock's zero it starts
    unit_m: float | None = None  # None where the file does not say
    hierarchy: Hierarchy | None = None  # None for markers
    measurements: dict[str, float] = field(default_factory=dict)  # of the subject, in metres
    contacts: tuple[Contact, ...] = ()  # with positions in the file's frame and unit

    def __post_init__(self) -> None:
        if not self.positions.size:
            raise MocapError("holds no frames of 3D points. Export the trial again with its trajectories.")
        if not RATE_RANGE_HZ[0] <= self.rate_hz <= RATE_RANGE_HZ[1]:
            raise MocapError(
                f"its frame rate, {self.rate_hz:g} Hz, is not between {RATE_RANGE_HZ[0]:g} and {RATE_RANGE_HZ[1]:g}. "
                "Correct the header, or give the rate with `fps=`."
            )

    @property
    def duration_s(self) -> float:
        return (len(self.positions) - 1) / self.rate_hz

    @property
    def times(self) -> np.ndarray:
        return (self.first_frame + np.arange(len(self.positions))) / self.rate_hz


def check_size(frames: int, points: int) -> None:
    if points > MAX_POINTS:
        raise MocapError(f"{points:,} points are past the limit of {MAX_POINTS:,}. Export one person's alone.")
    if frames > (most := min(MAX_FRAMES, MAX_SAMPLES // max(points, 1))):
        raise MocapError(f"{frames:,} frames are past the limit of {most:,} for {points} points. Export a part of it.")


def stated_unit(word: str) -> float | None:
    """Metres in a unit as files and users spell it; None if it is not one."""
    word = word.strip().lower().replace("metre", "meter").removesuffix("s")
    return UNITS_M.get(_UNIT_WORDS.get(word, word))
