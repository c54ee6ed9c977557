"""The 3D paper's classifier: k-means on the first PCA coefficients, and a Mahalanobis distance to the clusters."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gaitscope.motion_model import MotionModel, Style, learn
from gaitscope.recognition.scoring import FALSE_ACCEPT_RATE, PaperClassifier, ScoreCalibration

# weighting: the power of a component's variance that multiplies its squared difference
WEIGHTINGS = {"mahalanobis": -1, "variance": 1}


@dataclass(eq=False)
class PcaKMeans(PaperClassifier):
    """One cluster for each person and activity, started at their mean.

    The paper calls its distance Mahalanobis, which divides by each variance, yet says that it favours the first
    coefficients, which multiplying does: `weighting` chooses. Without `packaged`, the basis is learnt from the gallery.
    """

    components: int = 6
    cluster_components: int = 3
    weighting: str = "mahalanobis"
    false_accept_rate: float = FALSE_ACCEPT_RATE
    packaged: bool = True

    calibration: ClassVar[ScoreCalibration] = ScoreCalibration(1.18, 1.24, -1.1)
    score_spread: ClassVar[float] = 0.3

    def fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        for name in ("components", "cluster_components"):
            self._require(name, isinstance(getattr(self, name), int) and getattr(self, name) > 0, "a count from 1")
        self._require("weighting", self.weighting in tuple(WEIGHTINGS), " or ".join(WEIGHTINGS))
        self._require_rate("false_accept_rate")
        self._forget_people()
        people = self._number_people(X, y)
        gallery = defaultdict(list)
        for style, person in zip(X, y, strict=True):
            gallery[person].append(style)
        self.model_ = MotionModel.packaged() if self.packaged else learn(gallery)
        weights = self.model_.variances[: self.components] ** WEIGHTINGS[self.weighting]
        self._scale = np.sqrt(weights / np.mean(weights * self.model_.variances[: self.components]))
        self._coefficients, self._speeds = self._project(X), np.array([style.speed_m_s for style in X])
        self._centres, self._owners = self._cluster(X, self._coefficients, people)
        self._enrolled, self._stranger_gaps = (list(X), list(y)), self._gaps_to_others(people)
        return self

    def partial_fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        """Enrol more recordings. The clusters depend on all of them, so they are found again."""
        styles, names = getattr(self, "_enrolled", ([], []))
        return self.fit([*styles, *X], [*names, *y])

    def threshold_at(self, false_accept_rate: float) -> float:
        """The paper has no "unknown". Each enrolled recording stands in for a stranger to the other people."""
        return float(np.quantile(self._stranger_gaps, false_accept_rate))

    def _paper_distances(self, walk: Style) -> np.ndarray:
        return self._nearest_per_person(self._owners, self._gaps(self._project([walk])[0], self._centres))

    def _likeness(self, distances: np.ndarray) -> np.ndarray:
        return -np.log(distances + 1e-3)

    def speeds(self, X: Sequence[Style]) -> np.ndarray:
        """The speed of the nearest enrolled recording."""
        return self._speeds[[self._gaps(probe, self._coefficients).argmin() for probe in self._project(X)]]

    def _project(self, X: Sequence[Style]) -> np.ndarray:
        return np.array([self.model_.coefficients(style)[: self.components] for style in X])

    def _gaps(self, probe: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.linalg.norm((others - probe) * self._scale, axis=1)

    def _cluster(
        self, X: Sequence[Style], coefficients: np.ndarray, people: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cluster centres and whose they are. A cluster that k-means empties stays at its start."""
        from scipy.cluster.vq import kmeans2

        keys, members = np.unique(2 * people + [style.activity == "run" for style in X], return_inverse=True)
        starts = _means(coefficients, members, np.zeros((len(keys), coefficients.shape[1])))
        if len(keys) < len(X):
            first = slice(self.cluster_components)
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                _, members = kmeans2(coefficients[:, first], starts[:, first], minit="matrix")
        return _means(coefficients, members, starts), keys // 2

    def _gaps_to_others(self, people: np.ndarray) -> np.ndarray:
        """From each enrolled recording to the nearest cluster of someone else."""
        from scipy.spatial import KDTree

        if len(self.classes_) < 2:
            logging.getLogger(__name__).warning("pca-kmeans needs two enrolled people to set its threshold.")
            return np.zeros(1)
        tree = KDTree(self._centres * self._scale)
        gaps, nearest = tree.query(self._coefficients * self._scale, k=min(3, tree.n))  # two at most are their own
        return np.where(self._owners[nearest] == people[:, None], np.inf, gaps).min(axis=1)


def _means(values: np.ndarray, members: np.ndarray, where_empty: np.ndarray) -> np.ndarray:
    sums, counts = np.zeros_like(where_empty), np.bincount(members, minlength=len(where_empty))[:, None]
    np.add.at(sums, members, values)
    return np.where(counts > 0, sums / np.maximum(counts, 1), where_empty)
