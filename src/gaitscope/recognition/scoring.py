"""From any method's scores to a name or "unknown", and to a probability. Every sensor takes this one path.

1. A method gives standard scores: about 0 ± 1 for a stranger to the probe, and higher for the same person.
2. Cohort normalisation (T-norm, Auckenthaler et al. 2000) measures them against the other enrolled people.
3. The open-set threshold is the score that the best of N strangers' scores passes at the false-accept rate.
4. Logistic calibration turns a score into a likelihood ratio, and Bayes's rule turns those into probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gaitscope.recognition.estimator import Estimator

FALSE_ACCEPT_RATE = 0.01
MEASURED_RATE = 0.02  # the lowest that two hundred probes can show; lower ones are extrapolated
SPREAD_HALF_TRUST = 100.0  # enrolled people at which the cohort's own spread counts as much as the expected one
WALK_CORRELATION = 0.7  # between a stranger's scores from two of their walks
SMALLEST_GALLERY = 10  # a smaller one has a poor cohort, so it gets no looser threshold
DISTANCE_PER_SCORE = 0.15  # a distance is exp(-0.15 score): about 1 for a stranger
MAX_PROBABILITY = 0.999  # a calibration on a few dozen people supports no more
_WORDS = ((0.99, "almost certain"), (0.9, "very likely"), (0.67, "likely"), (0.33, "uncertain"), (0.0, "unlikely"))


class ScoreCalibration(NamedTuple):
    """Of normalised scores z. The log likelihood ratio of "the same person" is slope · z + intercept."""

    stranger_spread: float  # the standard deviation of the normal distribution whose tail the strangers' scores have
    slope: float
    intercept: float

    def threshold(self, false_accept_rate: float, people: int) -> float:
        """A stranger has a chance with every enrolled person, so the score that is needed rises with their number."""
        each = -np.expm1(np.log1p(-false_accept_rate) / max(people, SMALLEST_GALLERY))
        return -self.stranger_spread * NormalDist().inv_cdf(each)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """That each person is the walker, who beforehand is as likely to be a stranger as to be enrolled."""
        odds = self.slope * scores + self.intercept - np.log(len(scores))
        return np.minimum(np.exp(odds - np.logaddexp.reduce([0, *odds])), MAX_PROBABILITY)


def in_words(probability: float) -> str:
    """Such as "very likely, 96%"."""
    words = next(words for least, words in _WORDS if probability >= least)
    percent = "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{int(100 * probability)}%"
    return f"{words}, {percent}"


def fit_calibration(genuine: Sequence[float], strangers: Sequence[np.ndarray]) -> ScoreCalibration:
    """From probes' normalised scores with their own person, and with each person of a gallery that lacks them."""
    from sklearn.linear_model import LogisticRegression

    impostor = np.concatenate(strangers)
    same = np.repeat([True, False], [len(genuine), len(impostor)])
    model = LogisticRegression(class_weight="balanced").fit(np.r_[genuine, impostor][:, None], same)
    unit = ScoreCalibration(1.0, 0.0, 0.0)
    spread = np.quantile([row.max() / unit.threshold(MEASURED_RATE, len(row)) for row in strangers], 1 - MEASURED_RATE)
    return ScoreCalibration(float(spread), float(model.coef_[0, 0]), float(model.intercept_[0]))


def cohort_normalised(scores: np.ndarray) -> np.ndarray:
    """Everyone but the best match is a stranger to the probe. Where they are all like it, a likeness means less."""
    cohort = np.sort(scores[np.isfinite(scores)])[:-1]
    if not len(cohort):
        return scores
    mean = max(cohort.mean(), 0)  # that the others are unlike the probe is no evidence for the best
    variance = (len(cohort) * cohort.var() + SPREAD_HALF_TRUST) / (len(cohort) + SPREAD_HALF_TRUST)
    return (scores - mean) / np.sqrt(variance)


def joined(scores: np.ndarray) -> np.ndarray:
    """(people,) standard scores from the (walks, people) ones of one walker."""
    walks = np.isfinite(scores).sum(axis=0)
    total = np.where(np.isfinite(scores), scores, 0).sum(axis=0)
    return np.where(walks, total / np.sqrt(np.maximum(walks + walks * (walks - 1) * WALK_CORRELATION, 1)), -np.inf)


class Comparison(NamedTuple):
    """A walker beside each enrolled person, in the order of `classes_`."""

    scores: np.ndarray  # normalised; minus infinity where the two cannot be compared
    distances: np.ndarray
    probabilities: np.ndarray  # what they leave of 1 is the chance of a stranger


@dataclass(eq=False)
class OpenSetClassifier(Estimator):
    """A classifier that may answer "unknown". A method gives `_standard_scores` and has a `false_accept_rate`."""

    calibration: ClassVar[ScoreCalibration]  # each method's benchmark fits it, and prints it

    def compare(self, walks: Sequence[Any]) -> Comparison:
        """One answer for walks that are all of one person."""
        scores = cohort_normalised(joined(np.array([self._standard_scores(walk) for walk in walks])))
        return Comparison(scores, np.exp(-DISTANCE_PER_SCORE * scores), self.calibration.probabilities(scores))

    def distances(self, X: Sequence[Any]) -> np.ndarray:
        return np.reshape([self.compare([walk]).distances for walk in X], (len(X), len(self.classes_)))

    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        """(probes, people). What a row leaves of 1 is the chance of a stranger."""
        return np.reshape([self.compare([walk]).probabilities for walk in X], (len(X), len(self.classes_)))

    def accepts(self, X: Sequence[Any]) -> np.ndarray:
        """Whether each probe is near enough to its nearest person to be named."""
        return self.distances(X).min(axis=1) <= self.threshold_

    @property
    def threshold_(self) -> float:
        """The nearest person is named at this distance or less."""
        return self.threshold_at(self.get_params()["false_accept_rate"])

    def threshold_at(self, false_accept_rate: float) -> float:
        return float(np.exp(-DISTANCE_PER_SCORE * self.calibration.threshold(false_accept_rate, len(self.classes_))))

    def _standard_scores(self, walk: Any) -> np.ndarray:
        raise NotImplementedError


@dataclass(eq=False)
class PaperClassifier(OpenSetClassifier):
    """A published method, which keeps its own distance and threshold, and takes only its probability from here."""

    score_spread: ClassVar[float]  # of `_likeness` among strangers

    def compare(self, walks: Sequence[Any]) -> Comparison:
        distances = np.mean([self._paper_distances(walk) for walk in walks], axis=0)
        likeness = self._likeness(distances)
        others = np.sort(likeness)[:-1] if len(likeness) > 1 else likeness
        scores = cohort_normalised((likeness - others.mean()) / self.score_spread)
        return Comparison(scores, distances, self.calibration.probabilities(scores))

    def _paper_distances(self, walk: Any) -> np.ndarray:
        raise NotImplementedError

    def _likeness(self, distances: np.ndarray) -> np.ndarray:
        raise NotImplementedError
