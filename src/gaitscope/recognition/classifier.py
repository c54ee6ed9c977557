"""The default classifiers of 3D walks: PLDA on each part of the body, with each sensor's errors in its covariances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gaitscope.motion_model import Style
from gaitscope.recognition import plda
from gaitscope.recognition.features import (
    BUILD,
    BUILD_PARTS,
    LIMB_LENGTHS,
    POSTURE,
    SIZE,
    STYLE_PARTS,
    feature_vectors,
    pace,
    per_feature,
)
from gaitscope.recognition.population import Population, TrackerErrors
from gaitscope.recognition.scoring import FALSE_ACCEPT_RATE, OpenSetClassifier, ScoreCalibration
from gaitscope.recognition.speed import speed_from
from gaitscope.recognition.templates import RecordingKind, Templates
from gaitscope.recognition.training import Example, train

BUILD_WEIGHT = 2.0  # a few sizes' covariances are learnt far better than those of 100 Fourier terms
LAB_HALF_TRUST = 1.5  # enrolled people at which their own average counts as much as the population's
GALLERY_HALF_TRUST = 60.0  # correlations that are learnt from the very people who are compared need more shrinkage
MOCAP_SPREAD = 1.15  # without a tracker's noise, look-alikes stand out further from the imaginary cohort
NOISE_LEVELS = (1.0, 25.0)  # the range of a track's variance, as a multiple of a usual track's

_IS_BUILD = np.arange(SIZE) >= BUILD.start


def _variances(motion_deg: float, posture_deg: float, sizes: float) -> np.ndarray:
    """A covariance from standard deviations. That of the sizes is a share."""
    deviations = np.full(SIZE, np.radians(motion_deg))
    deviations[POSTURE], deviations[BUILD] = np.radians(posture_deg), sizes
    return np.diag(deviations**2)


# Regularisers for what the training recordings cannot show. Their markers were put on once, each came from one lab,
# and the rendered walkers are simpler than real ones.
NEW_SESSION = _variances(0.06, 1.0, 0.01)
OTHER_SOURCE = _variances(0.15, 1.5, 0.01)
REAL_VIDEO = _variances(0.1, 0.7, 0.007)
OTHER_JOINTS = np.zeros((SIZE, SIZE))  # another method puts the knee and the elbow elsewhere along the limb
OTHER_JOINTS[LIMB_LENGTHS, LIMB_LENGTHS] = 0.02**2 * np.kron(np.eye(2), [[1, -1], [-1, 1]])
UNKNOWN_SCALE = np.outer(_IS_BUILD, _IS_BUILD) * 1.0  # a height that was typed in says nothing of who walks


@dataclass(eq=False)
class StyleClassifier(OpenSetClassifier):
    """Recognises people by how they move. Body size and shape are left out.

    `false_accept_rate` is the share of strangers who may be given a name, whatever the sensor and the gallery's size.
    Without `packaged`, everything is learnt from the gallery. `population` replaces the packaged statistics.
    """

    false_accept_rate: float = FALSE_ACCEPT_RATE
    packaged: bool = True
    population: Population | None = None

    calibration: ClassVar[ScoreCalibration] = ScoreCalibration(1.29, 2.3, -5.41)
    uses_build: ClassVar[bool] = False

    def fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        self._require_rate("false_accept_rate")
        self._require("population", isinstance(self.population, Population | None), "a Population, from Python")
        self._forget_people()
        people = self._number_people(X, y)
        self._gallery: dict[RecordingKind, Templates] = defaultdict(Templates)
        self._learnt_from = [] if self.population or self.packaged else list(map(Example, y, X))
        if self._learnt_from:
            self.population_ = train(self._learnt_from, GALLERY_HALF_TRUST)
        else:
            self.population_ = self.population or Population.packaged()
        return self._enrol(X, people)

    def partial_fit(self, X: Sequence[Style], y: Sequence[str]) -> Self:
        """Enrol more recordings, of new people or of known ones. The answers are those of fitting all at once."""
        if not hasattr(self, "population_"):
            return self.fit(X, y)
        if earlier := self._learnt_from:
            return self.fit([*(each.style for each in earlier), *X], [*(each.person for each in earlier), *y])
        return self._enrol(X, self._number_people(X, y))

    def speeds(self, X: Sequence[Style]) -> np.ndarray:
        """From style, cadence and leg length."""
        return np.array([speed_from(one, self.population_.activities[one.activity].stride_weights) for one in X])

    def _enrol(self, X: Sequence[Style], people: np.ndarray) -> Self:
        rows = defaultdict(list)
        for row, style in enumerate(X):
            rows[RecordingKind.of(style)].append(row)
        for kind, own in rows.items():
            styles = [X[row] for row in own]
            noise = [self._noise_level(style) for style in styles]
            self._gallery[kind].add(styles, people[own], self._departures(kind, styles), noise)
        return self

    def _standard_scores(self, walk: Style) -> np.ndarray:
        """Of someone who is enrolled in several ways, the kinds that tell people apart best count most."""
        sums, weights = np.zeros((2, len(self.classes_)))
        templates = {kind: own.at_pace(walk) for kind, own in self._gallery.items()}
        for kind, own in self._gallery.items():
            lab = _lab_average({other: rows for other, rows in templates.items() if other[:2] == kind[:2]})
            if (ratios := self._ratios(walk, kind, templates[kind], lab)) is not None:
                weight = ratios[-plda.COHORT :].var()
                spread = 1 if kind.is_tracked or RecordingKind.of(walk).is_tracked else MOCAP_SPREAD
                sums[own.people] += weight * plda.standardised(ratios) / spread
                weights[own.people] += weight
        return np.divide(sums, weights, out=np.full_like(sums, -np.inf), where=weights > 0)

    def _ratios(self, probe: Style, kind: RecordingKind, templates: np.ndarray, lab: np.ndarray) -> np.ndarray | None:
        """The parts' log likelihood ratios, added. None if the two kinds have no part in common."""
        own = RecordingKind.of(probe)
        seen, model = _comparable(own, kind), self._covariances(probe, kind)
        gains = self._errors(own).gain / self._errors(kind).gain.clip(1e-9) if own.source != kind.source else 1
        vector = self._departures(own, [probe])[0] - lab * gains
        parts = [*((part, 1.0) for part in STYLE_PARTS), *((part, BUILD_WEIGHT) for part in BUILD_PARTS)]
        ratios = [
            weight * plda.log_likelihood_ratios(vector[used], templates[:, used] - lab[used], model.of(used), seed)
            for seed, (part, weight) in enumerate(parts if self.uses_build else parts[: len(STYLE_PARTS)])
            if len(used := part[seen[part]]) and model.of(used).shared.any()
        ]
        return np.sum(ratios, axis=0) if ratios else None

    def _covariances(self, probe: Style, kind: RecordingKind) -> plda.Covariances:
        own, levels = (
            RecordingKind.of(probe),
            (self._noise_level(probe), float(self._gallery[kind].noise_levels.mean())),
        )
        errors, other_errors = self._errors(own), self._errors(kind)
        shared = self._between(kind) * np.outer(errors.gain, other_errors.gain)
        if own.source == kind.source:
            shared += np.sqrt(np.prod(levels)) * errors.personal
        # Less than a cycle's worth of clear sight makes a segment noisier.
        doubt = 1 / np.sqrt(per_feature(probe.cycles_seen).clip(0.05, 1))
        total = self._total(own, levels[0], doubt)
        if own.source != kind.source:
            total += (
                OTHER_SOURCE + OTHER_JOINTS + (own.is_tracked or kind.is_tracked) * self.population_.tracker.bias_spread
            )
        return plda.Covariances(total, self._total(kind, levels[1], np.ones(SIZE)), shared)

    def _total(self, kind: RecordingKind, noise_level: float, doubt: np.ndarray) -> np.ndarray:
        """The covariance of anyone's recording of this kind."""
        errors = self._errors(kind)
        gains = np.outer(errors.gain, errors.gain)
        noise = self.population_.activities[kind.activity].within * gains + noise_level * errors.noise
        noise += noise_level * REAL_VIDEO if kind.is_tracked else NEW_SESSION
        total = self._between(kind) * gains + noise_level * errors.personal + noise * np.outer(doubt, doubt)
        return total + UNKNOWN_SCALE * (kind.source == "one camera")

    def _between(self, kind: RecordingKind) -> np.ndarray:
        return self.population_.activities[kind.activity].between + NEW_SESSION

    def _departures(self, kind: RecordingKind, styles: Sequence[Style]) -> np.ndarray:
        """(n, SIZE) from what the average person would show at each one's pace."""
        gait, errors = self.population_.activities[kind.activity], self._errors(kind)
        return feature_vectors(styles) - gait.mean - errors.bias - np.outer(list(map(pace, styles)), gait.slope)

    def _errors(self, kind: RecordingKind) -> TrackerErrors:
        return self.population_.tracker if kind.is_tracked else _EXACT

    def _noise_level(self, style: Style) -> float:
        """The variance of this track's errors, as a multiple of a usual one's, by the tracker's own account."""
        usual = self.population_.tracker.knee_sd_deg
        return float(np.clip(((style.knee_sd_deg or usual) / usual) ** 2, *NOISE_LEVELS))


@dataclass(eq=False)
class StyleAndBuildClassifier(StyleClassifier):
    """Recognises people by how they move and by their limbs' lengths and, between videos, their body's shape."""

    calibration: ClassVar[ScoreCalibration] = ScoreCalibration(1.11, 3.6, -7.76)
    uses_build: ClassVar[bool] = True


_EXACT = TrackerErrors()


def _lab_average(templates: dict[RecordingKind, np.ndarray]) -> np.ndarray:
    """(SIZE,) Markers, file formats and cameras shift everyone alike, so the average is mostly the gallery's own."""
    total = sum(rows.sum(axis=0) * kind.features for kind, rows in templates.items())
    count = sum(len(rows) * kind.features for kind, rows in templates.items())
    return np.asarray(total * count / (count**2 + LAB_HALF_TRUST**2), np.float32)


def _comparable(first: RecordingKind, second: RecordingKind) -> np.ndarray:
    """(SIZE,) the features that both have, and that mean the same in both."""
    seen = first.features & second.features
    seen[LIMB_LENGTHS.stop :] &= first.is_tracked and first.source == second.source
    # How someone walks says next to nothing of how they run.
    return seen & (_IS_BUILD | (first.activity == second.activity))
