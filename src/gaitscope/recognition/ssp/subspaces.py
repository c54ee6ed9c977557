"""The paper's four ways to measure the distance between two units, and its vote of nearest neighbours."""

from collections.abc import Callable

import cv2
import numpy as np

MAX_SHIFT = 5 / 32  # of a stride, each way, for template matching: the paper's five pixels, in units of 32
RANK_TOLERANCE = 1e-7  # of the largest variance
SHRINKAGE = 1 / 6  # a pass's units are near copies, so without it the scatter within people is singular


class Subspace:
    """Linear maps learnt from labelled, flattened units: PCA, LDA, or LDA of the first principal components."""

    def __init__(self, vectors: np.ndarray, people: np.ndarray) -> None:
        from sklearn.decomposition import PCA

        pca = PCA(svd_solver="covariance_eigh").fit(vectors.astype(float))
        rank = max(1, int(np.sum(pca.explained_variance_ > RANK_TOLERANCE * pca.explained_variance_[0])))
        self._mean, self._axes = pca.mean_, pca.components_[:rank]
        self._scores, self._people = pca.transform(vectors)[:, :rank], people
        self._discriminants: dict[int, np.ndarray] = {}  # by the number of components that they mix

    def projection(self, kind: str, dimension: int) -> Callable[[np.ndarray], np.ndarray]:
        """`dimension` counts the principal components kept or, for "lda", the discriminants."""
        axes = self._axes if kind == "lda" else self._axes[:dimension]
        if kind != "pca":
            if len(axes) not in self._discriminants:
                self._discriminants[len(axes)] = _discriminants(self._scores[:, : len(axes)], self._people)
            axes = self._discriminants[len(axes)][:dimension] @ axes
        return lambda vectors: (vectors - self._mean) @ axes.T


def _discriminants(scores: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Fisher's directions, best first, each of unit variance within a person."""
    from sklearn.covariance import shrunk_covariance

    labels, index = np.unique(people, return_inverse=True)
    means = np.stack([scores[index == label].mean(axis=0) for label in range(len(labels))])
    within = shrunk_covariance((scores - means[index]).T @ (scores - means[index]), SHRINKAGE)
    # NumPy's solvers, since the idle threads of SciPy's own BLAS would fight those of PCA's for the cores.
    whiten = np.linalg.inv(np.linalg.cholesky(within + 1e-9 * np.eye(len(within))))
    return np.linalg.svd(means @ whiten.T, full_matrices=False)[2][: max(1, len(labels) - 1)] @ whiten


def resized(units: np.ndarray, size: int) -> np.ndarray:
    return np.stack([cv2.resize(unit, (size, size), interpolation=cv2.INTER_AREA) for unit in units.astype(np.float32)])


def matching_distances(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """1 − the greatest normalised cross-correlation of each pair of (units, size, size) over small shifts.

    A unit is one period of the plot, so what a shift pushes out at one side comes back at the other.
    """
    reach = round(MAX_SHIFT * probes.shape[1])
    shifts = range(-reach, reach + 1)
    enrolled = _standardised(gallery)
    best = np.full((len(probes), len(gallery)), -1.0)
    for shift in ((down, right) for down in shifts for right in shifts):
        best = np.maximum(best, _standardised(np.roll(probes, shift, axis=(1, 2))) @ enrolled.T)
    return (1 - best).clip(0)


def _standardised(units: np.ndarray) -> np.ndarray:
    vectors = units.reshape(len(units), -1)
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def tally(distances: np.ndarray, people: np.ndarray, count: int, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` people: votes from each probe unit's nearest `neighbours`, and closeness, from 0 to 1.

    `distances` is (probe units, gallery units), and `people` numbers the gallery units' owners.
    """
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :neighbours]
    to_person = np.full((count, len(distances)), np.inf)
    np.minimum.at(to_person, people, distances.T)
    closeness = (distances.min(axis=1) + 1e-9) / (to_person + 1e-9)
    return np.bincount(people[nearest].ravel(), minlength=count), closeness.mean(axis=1)


def vote_distances(votes: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """About the share of the votes that went to others. Closeness is worth under one vote: it only breaks ties."""
    return 1 - (votes + 0.5 * closeness) / (votes.sum() + 0.5)
