"""Enrolled people: each one's mean feature vector, for each kind of recording."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.gait.visibility import MOCAP_SENSORS
from gaitscope.motion_model import Style
from gaitscope.recognition.features import CURVE_SEGMENTS, SIZE, feature_vectors, per_feature
from gaitscope.recognition.scatter import Scatter

LEAST_CYCLES = 0.15  # a segment that was seen for less is left out of comparisons
MOST_CYCLES = 2.0  # more in one recording do not make it more like the next recording
SPEED_WIDTH = 0.06  # the share by which speeds differ before gaits do, more than from trial to trial
FAR_SPEED_WEIGHT = 0.02  # what a recording at quite another speed still counts for

_COMPARED = np.isin(np.arange(len(SEGMENTS)), CURVE_SEGMENTS)  # all but the head


class Kind(NamedTuple):
    """Recordings of one kind share their noise and their missing parts."""

    activity: str
    source: str  # "markers", "skeleton" or "video"
    seen: tuple[bool, ...]  # by segment

    @classmethod
    def of(cls, style: Style) -> "Kind":
        source = style.sensor if style.sensor in MOCAP_SENSORS else "video"
        return cls(style.activity, source, tuple(((style.cycles_seen >= LEAST_CYCLES) & _COMPARED).tolist()))

    @property
    def features(self) -> np.ndarray:
        """(SIZE,) True where seen."""
        return per_feature(np.array(self.seen))


@dataclass(eq=False)
class Templates:
    """The people who have recordings of one kind. Adding a recording touches only its own person."""

    rows: dict[int, int] = field(default_factory=dict)  # person: their row
    people: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    means: np.ndarray = field(default_factory=lambda: np.empty((0, SIZE), dtype=np.float32))
    weights: np.ndarray = field(default_factory=lambda: np.empty((0, SIZE), dtype=np.float32))
    # For each recording: its person's row, the logarithm of its speed, and its (weighted features, weights).
    owners: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    paces: np.ndarray = field(default_factory=lambda: np.empty(0))
    recordings: np.ndarray = field(default_factory=lambda: np.empty((0, 2 * SIZE), dtype=np.float32))
    within: Scatter = field(default_factory=Scatter)  # of recordings about their own person's mean
    # The sum over people of m mᵀ, for each one's mean m with a 1 appended.
    moments: np.ndarray = field(default_factory=lambda: np.zeros((SIZE + 1, SIZE + 1)))

    def add(self, kind: Kind, styles: Sequence[Style], people: Sequence[int], most_freedom: float = np.inf) -> None:
        """One person adds at most `most_freedom` degrees of freedom to `within`."""
        vectors = feature_vectors(styles)
        weights = per_feature(np.clip([style.cycles_seen for style in styles], LEAST_CYCLES, MOST_CYCLES))
        rows = np.array([self.rows.setdefault(person, len(self.rows)) for person in people])
        self.people = np.fromiter(self.rows, dtype=int)
        self.owners, self.paces = np.append(self.owners, rows), np.append(self.paces, [_pace(each) for each in styles])
        self.recordings = np.vstack([self.recordings, np.hstack([vectors * weights, weights])], dtype=np.float32)
        self.moments -= self._moments_of(rows[rows < len(self.means)])
        growth = [(0, len(self.rows) - len(self.means)), (0, 0)]
        self.means, self.weights = np.pad(self.means, growth), np.pad(self.weights, growth)

        deviations = np.zeros_like(vectors)
        for index, (row, vector, weight) in enumerate(zip(rows, vectors, weights, strict=True)):
            # Welford's update: these deviations' products sum to the scatter about the final mean, in any order.
            deviation, before = vector - self.means[row], self.weights[row].copy()
            self.weights[row] += weight
            self.means[row] += deviation * weight / self.weights[row]
            deviations[index] = deviation * np.sqrt(before / self.weights[row] * weight / MOST_CYCLES)
        self.moments += self._moments_of(rows)
        repeated = deviations.any(axis=1)
        shares = np.minimum(1, most_freedom / np.maximum(np.bincount(rows, repeated)[rows], 1))
        self.within += Scatter.of(deviations[repeated], np.outer(shares[repeated], kind.features))

    def between(self, kind: Kind) -> Scatter:
        """Of people's means about their average."""
        sums, count, seen = self.moments[-1, :-1], len(self.means), kind.features
        products = self.moments[:-1, :-1] - np.outer(sums, sums) / count
        return Scatter(products * np.outer(seen, seen), (count - 1.0) * seen)

    def _moments_of(self, rows: np.ndarray) -> np.ndarray:
        means = np.pad(self.means[np.unique(rows)].astype(float), [(0, 0), (0, 1)], constant_values=1)
        return means.T @ means

    def at_speed_of(self, probe: Style) -> np.ndarray:
        """(people, SIZE) means in which each person's recordings near the probe's speed count most."""
        from scipy.sparse import csr_array

        if len(self.owners) == len(self.means):
            return self.means
        nearness = np.exp(-0.5 * ((self.paces - _pace(probe)) / SPEED_WIDTH) ** 2) + FAR_SPEED_WEIGHT
        sums = csr_array((nearness.astype(np.float32), (self.owners, np.arange(len(self.owners))))) @ self.recordings
        return sums[:, :SIZE] / sums[:, SIZE:]


def _pace(style: Style) -> float:
    return float(np.log(max(style.speed_m_s, 0.01)))


def by_kind(styles: Sequence[Style], people: Sequence[int]) -> dict[Kind, tuple[list[Style], list[int]]]:
    groups: dict[Kind, tuple[list[Style], list[int]]] = defaultdict(lambda: ([], []))
    for style, person in zip(styles, people, strict=True):
        own_styles, own_people = groups[Kind.of(style)]
        own_styles.append(style)
        own_people.append(person)
    return groups


def enrol(gallery: dict[Kind, Templates], styles: Sequence[Style], people: Sequence[int]) -> None:
    for kind, members in by_kind(styles, people).items():
        gallery.setdefault(kind, Templates()).add(kind, *members)


def seen_features(styles: Sequence[Style]) -> np.ndarray:
    """(n, SIZE) 1 where seen, else 0."""
    return np.array([Kind.of(style).features for style in styles], dtype=float)
