"""`Population`: how gait varies between people, within one person, and between sensors. It holds nobody's own gait."""

from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gaitscope.codec import read_arrays, write_arrays
from gaitscope.files import PathLike
from gaitscope.motion_model import ACTIVITIES
from gaitscope.recognition.features import SIZE

FORMAT_VERSION = 2
PACKAGED = Path(__file__).with_name("packaged.npz")


@dataclass(frozen=True, eq=False, repr=False)
class GaitStatistics:
    """Of one activity: features = mean + pace · slope + a person's departure + a recording's."""

    mean: np.ndarray  # (SIZE,)
    slope: np.ndarray  # (SIZE,)
    between: np.ndarray  # (SIZE, SIZE) the covariance of people
    within: np.ndarray  # (SIZE, SIZE) of one person's recordings
    stride_weights: np.ndarray  # see `speed`


@dataclass(frozen=True, eq=False, repr=False)
class TrackerErrors:
    """tracked − average = bias + gain · (true − average) + errors.

    Where the cameras show little, the tracker leans on its prior, and the gain is below 1. The errors have three
    (SIZE, SIZE) covariances.
    """

    bias: np.ndarray = field(default_factory=lambda: np.zeros(SIZE))
    gain: np.ndarray = field(default_factory=lambda: np.ones(SIZE))
    personal: np.ndarray = field(default_factory=lambda: np.zeros((SIZE, SIZE)))  # alike in all of a person's videos
    noise: np.ndarray = field(default_factory=lambda: np.zeros((SIZE, SIZE)))  # new in each
    bias_spread: np.ndarray = field(default_factory=lambda: np.zeros((SIZE, SIZE)))  # between kinds of rendered body
    knee_sd_deg: float = 2.0  # the uncertainty of the tracks that these errors describe


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    activities: dict[str, GaitStatistics]
    tracker: TrackerErrors

    def save(self, path: PathLike) -> None:
        parts: dict[str, Any] = {"tracker": self.tracker, **self.activities}
        arrays = {
            f"{prefix}_{name}": np.float32(value) for prefix in parts for name, value in vars(parts[prefix]).items()
        }
        write_arrays(Path(path), FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Population":
        with read_arrays(Path(path), FORMAT_VERSION, "population statistics") as arrays:

            def part(kind: Any, prefix: str) -> Any:
                return kind(*(arrays[f"{prefix}_{each.name}"].astype(float)[()] for each in fields(kind)))

            return cls({name: part(GaitStatistics, name) for name in ACTIVITIES}, part(TrackerErrors, "tracker"))

    @staticmethod
    @cache
    def packaged() -> "Population":
        return Population.load(PACKAGED)
