"""The default single-camera classifier: silhouettes and keypoints through the stride, the plot and the cadence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from gaitscope.recognition.scoring import FALSE_ACCEPT_RATE, ScoreCalibration
from gaitscope.recognition.ssp.cues import CUES, Cue, CueMatcher, is_shown
from gaitscope.recognition.ssp.gallery import OTHER_VIEW, CameraEstimator
from gaitscope.recognition.ssp.signatures import VIEWS, PassSignature

CUE_SPREAD = 0.25  # the standard deviation of strangers' log distances by one cue
# Between two cues' scores for a stranger. In ready silhouettes the edges only repeat the outline.
VIDEO_CORRELATION, SILHOUETTE_CORRELATION = 0.12, 0.22
TEMPLATE_NORMALISATION = 0.45  # share taken out of how near a pass is to everybody: an average build attracts probes
MAX_CUE_SCORE = 4.0  # one cue alone names nobody: a stranger may wear the same coat
MAX_COHORT = 200  # passes that stand for everybody
SHARPNESS = 8.0  # of the soft minimum over a person's passes


@dataclass(eq=False)
class FusedClassifier(CameraEstimator):
    """The method "best": each cue's distances become standard scores among the enrolled people, and those are added."""

    shape_weight: float = 1.0  # scales the cues of the mean silhouette
    motion_weight: float = 1.0  # of its change through the stride
    plot_weight: float = 1.0
    cadence_weight: float = 0.3
    false_accept_rate: float = FALSE_ACCEPT_RATE  # share of strangers who may be named, whatever the number enrolled
    keypoint_weight: float = 1.0

    calibration: ClassVar[ScoreCalibration] = ScoreCalibration(1.11, 1.52, -2.37)

    def fit(self, X: Sequence[Any], y: Sequence[str], views: Sequence[str | None] | None = None) -> Self:
        self._require_rate("false_accept_rate")
        for kind in dict.fromkeys(cue.kind for cue in CUES):
            weight = getattr(self, f"{kind}_weight")
            self._require(f"{kind}_weight", isinstance(weight, int | float) and 0 <= weight < np.inf, "a number from 0")
        always_shown = self.shape_weight + self.motion_weight + self.plot_weight
        self._require("shape_weight", always_shown > 0, "more than 0 to shape, motion or plot")
        passes = self._enrol(X, y, views)
        self._galleries = []
        for view, angle in self.views_.items():
            rows = np.flatnonzero(self._views == view)
            self._galleries.append(_ViewGallery([passes[row] for row in rows], self._people[rows], self._cues(angle)))
        return self

    def _cues(self, angle: float) -> list[Cue]:
        """With their weights for a line of travel."""
        weights = [cue.front_weight if angle > VIEWS["oblique"] else cue.weight for cue in CUES]
        scales = [getattr(self, f"{cue.kind}_weight") for cue in CUES]
        return [
            cue._replace(weight=w * scale) for cue, w, scale in zip(CUES, weights, scales, strict=True) if w * scale
        ]

    def _standard_scores(self, walk: Any) -> np.ndarray:
        """Each person is met in whichever view fits best."""
        passes = self._probe(walk)
        return np.max([gallery.scores(passes, len(self.classes_)) for gallery in self._galleries], axis=0)


class _ViewGallery:
    """The passes enrolled from one view."""

    def __init__(self, passes: list[PassSignature], people: np.ndarray, cues: list[Cue]) -> None:
        self._angles = np.array([one.angle for one in passes])
        shown = ((cue, [row for row, one in enumerate(passes) if is_shown(cue, one)]) for cue in cues)
        self._cues = [_CueGallery(cue, [passes[row] for row in rows], people[rows]) for cue, rows in shown if rows]

    def scores(self, passes: Sequence[PassSignature], people: int) -> np.ndarray:
        """(people,) minus infinity for those who are not enrolled in this view."""
        alike = [one for one in passes if np.abs(self._angles - one.angle).min() <= OTHER_VIEW]
        facing = [self._facing(one) for one in alike or passes]
        sums, weights, squares = np.zeros((3, people))
        for gallery in self._cues:
            if usable := [one for one in facing if is_shown(gallery.cue, one)]:
                sums[gallery.people] += gallery.cue.weight * gallery.scores(usable)
                weights[gallery.people] += gallery.cue.weight
                squares[gallery.people] += gallery.cue.weight**2
        correlation = VIDEO_CORRELATION if len(passes[0].units) > 1 else SILHOUETTE_CORRELATION
        spread = np.sqrt((1 - correlation) * squares + correlation * weights**2)
        scores = np.divide(sums, spread, out=np.full(people, -np.inf), where=weights > 0)
        # A likeness across views is chance. It orders the people, but leaves them no nearer than a typical stranger.
        return scores if alike else scores - max(scores.max(), 0)

    def _facing(self, one: PassSignature) -> PassSignature:
        """A pass that does not cross the picture may face either way, and is turned if it then matches better."""

        def nearest(option: PassSignature) -> float:
            return sum(
                each.cue.weight * each.distances([option]).min() for each in self._cues if is_shown(each.cue, one)
            )

        return one if one.crosses else min((one, one.turned()), key=nearest)


class _CueGallery:
    """The passes of one view that show one cue."""

    def __init__(self, cue: Cue, passes: list[PassSignature], owners: np.ndarray) -> None:
        self.cue, self._matcher = cue, CueMatcher(cue, passes, owners)
        self.people, rows = np.unique(owners, return_inverse=True)
        self._order, self._counts = np.argsort(rows, kind="stable"), np.bincount(rows)
        cohort = slice(None, None, 1 + len(passes) // MAX_COHORT)
        others = owners[cohort, None] != owners
        usual = np.sum(self._matcher.log_distances(passes[cohort]) * others, axis=0) / others.sum(axis=0).clip(1)
        self._offsets = TEMPLATE_NORMALISATION * (usual - usual.mean())

    def distances(self, passes: Sequence[PassSignature]) -> np.ndarray:
        """(people,) log distances to each one's nearest passes, averaged over the probe's."""
        likeness = np.exp(-SHARPNESS * (self._matcher.log_distances(passes) - self._offsets).astype(float))
        sums = np.add.reduceat(likeness[:, self._order], np.cumsum(self._counts) - self._counts, axis=1)
        return -np.log(sums / self._counts).mean(axis=0) / SHARPNESS

    def scores(self, passes: Sequence[PassSignature]) -> np.ndarray:
        """(people,) standard scores. The nearest person's lead widens the spread, which limits them."""
        distances = self.distances(passes)
        others = np.sort(distances)[1:]
        trust = len(others) ** 2 / (len(others) ** 2 + 1)  # the rest goes to what is typical, which is 0
        level = trust * others.sum() / max(len(others), 1)
        spread = (np.sum((others - others.mean()) ** 2) if len(others) else 0) + CUE_SPREAD**2
        lead = max(level - distances.min(), 0)
        return (level - distances) / np.sqrt(spread / max(len(others), 1) + (lead / MAX_CUE_SCORE) ** 2)
