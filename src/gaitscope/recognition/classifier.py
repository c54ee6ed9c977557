"""The default classifiers: style, with or without limb lengths, against how much one person varies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from gaitscope.motion_model import ACTIVITIES, Style
from gaitscope.recognition.comparison import Comparison
from gaitscope.recognition.estimator import StyleEstimator
from gaitscope.recognition.features import ALL_PARTS, STYLE_PARTS
from gaitscope.recognition.population import Population, learn_population
from gaitscope.recognition.scatter import Scatter
from gaitscope.recognition.speed import speed_from
from gaitscope.recognition.strangers import (
    combined,
    distances_among_strangers,
    level_and_spread,
    query_strangers,
    threshold,
    videos_among,
)
from gaitscope.recognition.templates import Kind, Templates, enrol


@dataclass(eq=False)
class StyleClassifier(StyleEstimator):
    """Recognises people by how they move. Body size and shape are left out.

    `false_accept_rate` is the intended share of strangers who are given a name, whatever the gallery's size.
    Tracked video is so much noisier that it has its own: the same rate would turn away most of the enrolled.
    Without `packaged`, everything is learnt from the gallery. `population` replaces the packaged statistics.
    """

    false_accept_rate: float = 0.02
    tracked_false_accept_rate: float = 0.2
    packaged: bool = True
    population: Population | None = None

    uses_lengths: ClassVar[bool] = False

    def fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        self._require_rate("false_accept_rate")
        self._require_rate("tracked_false_accept_rate")
        self._require("population", isinstance(self.population, Population | None), "a Population, from Python")
        self._forget_people()
        people = self._number_people(X, y)
        self._gallery: dict[Kind, Templates] = {}
        parts = ALL_PARTS if self.uses_lengths else STYLE_PARTS
        self.population_ = self.population or (Population.packaged() if self.packaged else _from_gallery(X, y, parts))
        self._comparison = Comparison(self.population_, parts, self._gallery)
        return self._enrol(X, people)

    def partial_fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        """Enrol more recordings, of new people or of known ones. Nobody else's template is touched."""
        return self._enrol(X, self._number_people(X, y)) if hasattr(self, "population_") else self.fit(X, y)

    @property
    def threshold_(self) -> float:
        return threshold(self.false_accept_rate, len(self.classes_))

    def distances(self, X: Sequence[Style]) -> np.ndarray:
        return np.array([self._distances(probe) for probe in X])

    def speeds(self, X: Sequence[Style]) -> np.ndarray:
        """From style, cadence and leg length."""
        return np.array([speed_from(style, self.population_.stride_weights[style.activity]) for style in X])

    def _enrol(self, X: Sequence[Style], people: np.ndarray) -> Self:
        enrol(self._gallery, X, people.tolist())
        return self

    def _distances(self, probe: Style) -> np.ndarray:
        own, same, other = Kind.of(probe), np.full(len(self.classes_), np.inf), np.full(len(self.classes_), np.inf)
        for kind, scores in self._comparison.scores(probe).items():
            strangers = self.population_.strangers[int(self.uses_lengths), videos_among(own.source, kind.source)]
            found = distances_among_strangers(scores, *strangers)
            np.minimum.at(same if kind.activity == own.activity else other, self._gallery[kind].people, found)
        distances = combined(same, other)
        if own.source == "video":  # so that one threshold serves every probe
            distances *= self.threshold_ / threshold(self.tracked_false_accept_rate, len(self.classes_))
        return distances


@dataclass(eq=False)
class StyleAndBuildClassifier(StyleClassifier):
    """Recognises people by how they move and by the lengths of their limbs."""

    uses_lengths: ClassVar[bool] = True


def _from_gallery(X: Sequence[Style], y: Sequence[str], parts: tuple[np.ndarray, ...]) -> Population:
    people = defaultdict(list)
    for style, person in zip(X, y, strict=True):
        people[person].append(style)
    # The gallery's repeats are counted where they are enrolled, and must not count twice.
    population = replace(learn_population(people), within=dict.fromkeys(ACTIVITIES, Scatter()))
    for videos, queries in query_strangers(population, parts, people).items():
        population.strangers[:, videos] = level_and_spread(queries, videos)
    return population
