"""Enrolled people's feature vectors, by the kind of recording."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.gait.visibility import MOCAP_SENSORS
from gaitscope.motion_model import Style
from gaitscope.recognition.features import CURVE_SEGMENTS, GIRTHS, SCALED_BY_HEIGHT, SIZE, has_body, pace, per_feature

MIN_CYCLES = 0.15  # a segment that was seen for less is left out of comparisons
MAX_CYCLES = 2.0  # more in one recording do not make it more like the next recording
PACE_WIDTH = 0.06  # the share by which speeds differ before gaits do, more than from trial to trial
FAR_PACE_WEIGHT = 0.2  # what a recording at quite another speed still counts for

_COMPARED = np.isin(np.arange(len(SEGMENTS)), CURVE_SEGMENTS)  # all but the head

Source = Literal["markers", "skeleton", "video", "one camera", "other tracker"]


class RecordingKind(NamedTuple):
    """Recordings of one kind share their errors and their missing parts."""

    activity: str
    source: Source
    seen: tuple[bool, ...]  # by segment

    @classmethod
    def of(cls, style: Style) -> "RecordingKind":
        source: Source = "one camera" if style.sensor == SCALED_BY_HEIGHT else "video"
        if style.sensor in MOCAP_SENSORS:
            source = "markers" if style.sensor == "markers" else "skeleton"
        elif source == "video" and (style.knee_sd_deg is None or not has_body(style)):
            source = "other tracker"  # such as that of an earlier release, which erred in other ways
        return cls(style.activity, source, tuple(((style.cycles_seen >= MIN_CYCLES) & _COMPARED).tolist()))

    @property
    def is_tracked(self) -> bool:
        return self.source not in MOCAP_SENSORS

    @property
    def features(self) -> np.ndarray:
        """(SIZE,) True where seen."""
        seen = per_feature(np.array(self.seen))
        seen[GIRTHS] &= self.source == "video"
        return seen


class Templates:
    """The recordings of one kind, as departures from the average person at their pace."""

    def __init__(self) -> None:
        self.people = np.empty(0, int)  # in the order of `at_pace`'s rows
        self.noise_levels = np.empty(0)  # of each recording
        self._owners, self._paces = np.empty(0, int), np.empty(0)
        self._recordings = np.empty((0, 2 * SIZE), np.float32)  # weighted departures, then the weights

    def add(self, styles: Sequence[Style], people: np.ndarray, departures: np.ndarray, noise: Sequence[float]) -> None:
        weights = per_feature(np.clip([style.cycles_seen for style in styles], MIN_CYCLES, MAX_CYCLES))
        weights /= np.reshape(noise, (-1, 1))
        self._recordings = np.vstack([self._recordings, np.hstack([departures * weights, weights])], dtype=np.float32)
        self._owners, self._paces = np.append(self._owners, people), np.append(self._paces, list(map(pace, styles)))
        self.people, self.noise_levels = np.unique(self._owners), np.append(self.noise_levels, noise)

    def at_pace(self, probe: Style) -> np.ndarray:
        """(people, SIZE) means in which each person's recordings near the probe's pace count most."""
        if len(self.people) == len(self._owners):
            sums = self._recordings[np.argsort(self._owners)]
        else:
            from scipy.sparse import csr_array

            shares = np.exp(-0.5 * ((self._paces - pace(probe)) / PACE_WIDTH) ** 2) + FAR_PACE_WEIGHT
            places = np.searchsorted(self.people, self._owners), np.arange(len(self._owners))
            sums = csr_array((shares.astype(np.float32), places)) @ self._recordings
        return sums[:, :SIZE] / sums[:, SIZE:]
