"""`Population`: how gait varies between people, within one person, and between sensors. It holds nobody's own gait."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from gaitscope.files import PathLike
from gaitscope.motion_model import ACTIVITIES, Style
from gaitscope.motion_model.archive import read_arrays, write_arrays
from gaitscope.recognition.features import BUILD, SIZE, feature_vectors
from gaitscope.recognition.scatter import Scatter, symmetric_mean
from gaitscope.recognition.speed import learn_stride_weights
from gaitscope.recognition.templates import Templates, by_kind, seen_features
from gaitscope.recognition.tracker_errors import TrackerErrors, learn_tracker_errors

FORMAT_VERSION = 1
PACKAGED = Path(__file__).with_name("packaged.npz")

UNMEASURED_STRANGERS = (0.97, 1.0)  # about what the score gives any lab
MOST_FREEDOM = 3.0  # from one person's repeats, so that someone with many trials is not the whole population


@dataclass(frozen=True, eq=False)
class Population:
    means: dict[str, np.ndarray]  # activity: (SIZE,)
    spread: dict[str, Scatter]  # activity: of recordings about that mean
    within: dict[str, Scatter]  # activity: of mocap recordings about their own person's mean
    stride_weights: dict[str, np.ndarray]  # activity: see `speed`
    tracker: TrackerErrors
    # (2, 3, 2) the level of two people's `Scores` within one lab, and their spread over the theory's: without and
    # with limb lengths, and when 0, 1 or both of the two come from video.
    strangers: np.ndarray = field(default_factory=lambda: np.tile(UNMEASURED_STRANGERS, (2, 3, 1)))

    def save(self, path: PathLike) -> None:
        arrays = {"tracker_bias": self.tracker.bias, "tracker_gain": self.tracker.gain, "strangers": self.strangers}
        scatters = {"tracker_noise": self.tracker.noise}
        for activity in ACTIVITIES:
            arrays |= {f"{activity}_mean": self.means[activity], f"{activity}_stride": self.stride_weights[activity]}
            scatters |= {f"{activity}_spread": self.spread[activity], f"{activity}_within": self.within[activity]}
        for name, scatter in scatters.items():
            arrays[name] = np.vstack([scatter.products, scatter.freedom]).astype(np.float32)
        write_arrays(Path(path), FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Population":
        with read_arrays(Path(path), FORMAT_VERSION, "population statistics") as arrays:

            def scatter(name: str) -> Scatter:
                rows = arrays[name].reshape(SIZE + 1, SIZE).astype(float)
                return Scatter(rows[:-1], rows[-1])

            return cls(
                means={activity: arrays[f"{activity}_mean"] for activity in ACTIVITIES},
                spread={activity: scatter(f"{activity}_spread") for activity in ACTIVITIES},
                within={activity: scatter(f"{activity}_within") for activity in ACTIVITIES},
                stride_weights={activity: arrays[f"{activity}_stride"] for activity in ACTIVITIES},
                tracker=TrackerErrors(arrays["tracker_bias"], arrays["tracker_gain"], scatter("tracker_noise")),
                strangers=arrays["strangers"].reshape(2, 3, 2),
            )

    @staticmethod
    @cache
    def packaged() -> "Population":
        return Population.load(PACKAGED)


def learn_population(people: Mapping[str, Sequence[Style]], tracked: Sequence[tuple[Style, Style]] = ()) -> Population:
    """From each person's recordings, and from (true, tracked) styles of mocap that was rendered and then tracked."""
    styles = [style for own in people.values() for style in own]
    numbers = np.array([number for number, own in enumerate(people.values()) for _ in own])
    vectors, seen = feature_vectors(styles), seen_features(styles)
    everyone = symmetric_mean(vectors, seen / np.bincount(numbers)[numbers, None])
    means, spread, within = {}, {}, dict.fromkeys(ACTIVITIES, Scatter())
    for activity in ACTIVITIES:
        rows = np.array([style.activity == activity for style in styles])
        rows = rows if rows.any() else ~rows  # an activity that nobody shows borrows the other's statistics
        weights = seen[rows] / np.bincount(numbers[rows])[numbers[rows], None]
        means[activity] = symmetric_mean(vectors[rows], weights)
        means[activity][BUILD] = everyone[BUILD]  # that the runners were tall says nothing of running
        spread[activity] = Scatter.of(vectors[rows] - means[activity], weights)
    for kind, members in by_kind(styles, numbers.tolist()).items():
        if kind.source != "video":
            templates = Templates()
            templates.add(kind, *members, most_freedom=MOST_FREEDOM)
            within[kind.activity] += templates.within
    return Population(means, spread, within, learn_stride_weights(people), learn_tracker_errors(tracked, means))
