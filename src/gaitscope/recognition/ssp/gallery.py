"""What both single-camera classifiers share: enrolled passes, and the view that a new pass belongs to."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitscope.errors import InputError
from gaitscope.recognition.scoring import OpenSetClassifier
from gaitscope.recognition.ssp.signatures import PassSignature, signature

log = logging.getLogger(__name__)

SAME_VIEW = 12.0  # degrees
OTHER_VIEW = 25.0  # degrees from every enrolled pass, beyond which silhouettes no longer compare


@dataclass(eq=False)
class CameraEstimator(OpenSetClassifier):
    """A classifier of `CameraWalk`s or their `Signature`s."""

    def _enrol(self, X: Sequence[Any], y: Sequence[str], views: Sequence[str | None] | None) -> list[PassSignature]:
        """All passes, noting each one's person, recording and view. A view that is not given is worked out."""
        self._forget_people()
        people = self._number_people(X, y)
        if views is not None and len(views) != len(X):
            raise InputError(f"{len(X)} recordings and {len(views)} views were given. Give a view or None for each.")
        numbered = [(number, one) for number, walk in enumerate(X) for one in signature(walk).passes]
        self._recordings = np.array([number for number, _ in numbered])
        self._people = people[self._recordings]
        self._angles = np.array([one.angle for _, one in numbered])
        given = [None] * len(X) if views is None else views
        self._group_views(np.array([one.view if given[at] in (None, "") else str(given[at]) for at, one in numbered]))
        return [one for _, one in numbered]

    def _group_views(self, labels: np.ndarray) -> None:
        """Views whose lines of travel agree are one view, under the first of their names: a probe fits them alike."""
        angles = {str(label): float(np.median(self._angles[labels == label])) for label in np.unique(labels)}
        self.views_: dict[str, float] = {}
        for label, angle in angles.items():
            alike = next((view for view, known in self.views_.items() if abs(known - angle) < SAME_VIEW), label)
            self.views_.setdefault(alike, angle)
            labels[labels == label] = alike
        self._views = labels

    def _probe(self, walk: Any) -> tuple[PassSignature, ...]:
        passes = signature(walk).passes
        if min(np.abs(self._angles - one.angle).min() for one in passes) > OTHER_VIEW:
            log.warning("Nobody is enrolled in the %s view of this walk. Enrol walks filmed like it.", passes[0].view)
        return passes

    def _view_of(self, one: PassSignature) -> str:
        """The enrolled view nearest to the pass's line of travel."""
        return min(self.views_, key=lambda view: abs(self.views_[view] - one.angle))
