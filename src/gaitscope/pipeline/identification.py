"""The answer to "who is this?"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from gaitscope.errors import InputError
from gaitscope.pipeline.sensors import Described, describe
from gaitscope.pipeline.walks import load_walk
from gaitscope.recognition.scoring import in_words
from gaitscope.storage.lists import Entry

RANKING_LENGTH = 20


@dataclass(frozen=True)
class Match:
    person: str
    distance: float


@dataclass(frozen=True, repr=False)
class Identification:
    """The fields are the keys of `identify --json`. What could not be measured is None."""

    input: Path | None  # of several walks, the first
    person: str | None  # None for someone who is not enrolled
    probability: float  # that the first of `ranking` is the walker, who might also be a stranger
    ranking: tuple[Match, ...]  # the nearest enrolled people, nearest first
    speed_m_s: float | None
    style_speed_m_s: float | None
    activity: str | None
    cadence_steps_min: float | None
    method: str
    threshold: float  # the nearest person is named at this distance or less
    walks: int = 1  # that the answer joins; their speeds and cadences are averaged

    def __repr__(self) -> str:
        nearest = f"{self.ranking[0].person!r} ({in_words(self.probability)})"
        return f"<Identification: {'unknown; nearest is ' if self.person is None else ''}{nearest}>"


def describe_input(_: Entry | None, options: Mapping[str, Any], path: Path) -> Described:
    return describe(load_walk(path, options))


def match(classifier: Any, probes: Sequence[Described], method: str, top: int, path: Path | None) -> Identification:
    """Rank the people that a fitted classifier knows by their distance from one person's walks."""
    features, activities = [probe.features for probe in probes], {probe.activity for probe in probes}
    _, distances, probabilities = classifier.compare(features)
    nearest = [index for index in np.argsort(distances, kind="stable")[: max(top, 1)] if np.isfinite(distances[index])]
    if not nearest:
        raise InputError(
            f"no enrolled recording can be compared with this {probes[0].activity or 'recording'} by '{method}'. "
            "Enrol recordings of the same kind, or choose another method."
        )
    ranking = tuple(Match(str(classifier.classes_[index]), float(distances[index])) for index in nearest)
    return Identification(
        input=path,
        person=ranking[0].person if ranking[0].distance <= classifier.threshold_ else None,
        probability=float(probabilities[nearest[0]]),
        ranking=ranking,
        speed_m_s=_mean([probe.speed_m_s for probe in probes]),
        style_speed_m_s=_mean(classifier.speeds(features) if hasattr(classifier, "speeds") else []),
        activity=activities.pop() if len(activities) == 1 else "mixed",
        cadence_steps_min=_mean([probe.cadence_steps_min for probe in probes]),
        method=method,
        threshold=float(classifier.threshold_),
        walks=len(probes),
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None and np.isfinite(value)]
    return fmean(known) if known else None
