"""The self-similarity paper's classifier: each unit of a probe votes for the owners of its nearest enrolled units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, get_args

import numpy as np

from gaitscope.errors import InputError
from gaitscope.recognition.scoring import PaperClassifier, ScoreCalibration
from gaitscope.recognition.ssp.gallery import CameraEstimator
from gaitscope.recognition.ssp.signatures import PassSignature
from gaitscope.recognition.ssp.subspaces import Subspace, matching_distances, resized, tally, vote_distances
from gaitscope.recognition.ssp.walks import TemplateKind

CLASSIFIERS = ("template", "pca", "lda", "subspace-lda")
DIMENSIONS = (5, 10, 15, 20, 30, 40, 60, 80)  # tried on the enrolled passes
USUAL_DIMENSION = 30  # where nobody has two passes to try them on
FOLDS = 4


@dataclass(eq=False)
class UnitClassifier(CameraEstimator, PaperClassifier):
    """The method "ssp". A distance is the share of the votes that a person did not get."""

    template: str = "binary"  # or "foreground" or "grey", which need video
    classifier: str = "lda"  # one of CLASSIFIERS
    neighbours: int = 3
    components: int | None = None  # None: chosen by cross-validation among the enrolled passes
    size: int = 16  # the side of a unit; a finer one recognises no better
    gallery: str = "view"  # a classifier for each view, or one for "all"
    min_votes: float = 0.0  # share needed to be named; the paper names everyone

    calibration: ClassVar[ScoreCalibration] = ScoreCalibration(2.2, 0.6, -0.5)
    score_spread: ClassVar[float] = 0.15

    def fit(self, X: Sequence[Any], y: Sequence[str], views: Sequence[str | None] | None = None) -> Self:
        self._check()
        passes = self._enrol(X, y, views)
        if self.gallery == "all":
            self._views, self.views_ = np.full(len(passes), "all"), {"all": 0.0}
        self.components_: dict[str, int] = {}
        self._matchers: dict[str, tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]] = {}
        for view in self.views_:
            members = np.flatnonzero(self._views == view)
            units = [self._units(passes[member]) for member in members]
            owners = np.repeat(members, [len(each) for each in units])
            self._matchers[view] = self._matcher(view, np.concatenate(units), owners), self._people[owners]
        return self

    @property
    def threshold_(self) -> float:
        return 1.0 - self.min_votes

    def threshold_at(self, false_accept_rate: float) -> float:
        """The paper's vote has no such setting."""
        return self.threshold_

    def _paper_distances(self, walk: Any) -> np.ndarray:
        tallies = []
        for one in self._probe(walk):
            matcher, people = self._matchers[self._view_of(one)]
            tallies.append(tally(matcher(self._units(one)), people, len(self.classes_), self.neighbours))
        votes, closeness = np.swapaxes(tallies, 0, 1)
        return vote_distances(votes.sum(axis=0), closeness.mean(axis=0))

    def _likeness(self, distances: np.ndarray) -> np.ndarray:
        return np.sqrt((1 - distances).clip(0))  # which evens out the variance of a count

    def _check(self) -> None:
        for name, choices in (
            ("template", get_args(TemplateKind)),
            ("classifier", CLASSIFIERS),
            ("gallery", ("view", "all")),
        ):
            self._require(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")
        self._require("neighbours", isinstance(self.neighbours, int) and self.neighbours > 0, "a whole number from 1")
        self._require("size", isinstance(self.size, int) and 4 <= self.size <= 64, "a whole number from 4 to 64")
        counted = self.components is None or (isinstance(self.components, int) and self.components > 0)
        self._require("components", counted, "a whole number from 1, or none to have it chosen")
        self._require("min_votes", isinstance(self.min_votes, int | float) and 0 <= self.min_votes <= 1, "0 to 1")

    def _units(self, one: PassSignature) -> np.ndarray:
        kind = get_args(TemplateKind).index(self.template)
        if kind >= len(one.units):
            raise InputError(f"Ready silhouettes have no {self.template} templates. Set template=binary.")
        return resized(one.units[kind], self.size)

    def _matcher(self, view: str, units: np.ndarray, owners: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from probe units to their distances from these; `owners` numbers each unit's pass."""
        from sklearn.metrics import euclidean_distances

        if self.classifier == "template":
            return lambda probes: matching_distances(probes, units)
        vectors = units.reshape(len(units), -1)
        self.components_[view] = self.components or self._best_dimension(vectors, owners)
        project = Subspace(vectors, self._people[owners]).projection(self.classifier, self.components_[view])
        enrolled = project(vectors)
        return lambda probes: euclidean_distances(project(probes.reshape(len(probes), -1)), enrolled)

    def _best_dimension(self, vectors: np.ndarray, owners: np.ndarray) -> int:
        """The dimension at which held-out enrolled walks get the most right votes. No probe has a say."""
        from sklearn.metrics import euclidean_distances

        people = self._people[owners]
        trials = self._recordings[owners]
        if len(np.unique(trials)) == len(np.unique(people)):
            trials = owners
        folds = np.empty(len(owners), int)
        for person in np.unique(people):
            folds[people == person] = np.unique(trials[people == person], return_inverse=True)[1] % FOLDS
        right = np.zeros(len(DIMENSIONS))
        for fold in np.unique(folds):
            known = folds != fold
            tested = ~known & np.isin(people, people[known])
            if not tested.any():
                continue
            subspace = Subspace(vectors[known], people[known])
            for index, dimension in enumerate(DIMENSIONS):
                project = subspace.projection(self.classifier, dimension)
                order = np.argsort(euclidean_distances(project(vectors[tested]), project(vectors[known])), axis=1)
                right[index] += np.sum(people[known][order[:, : self.neighbours]] == people[tested, None])
        return max(zip(right, DIMENSIONS, strict=True))[1] if right.any() else USUAL_DIMENSION
