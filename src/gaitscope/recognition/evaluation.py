"""How well a classifier recognises people, whatever the sensor."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from gaitscope.errors import InputError
from gaitscope.recognition.metrics import Estimate, equal_error_rate, over_people, proportion
from gaitscope.recognition.splits import Sample, splits, stranger_splits

__all__ = ["Classifier", "Confusion", "Estimate", "Evaluation", "Probe", "Sample", "evaluate", "summarize"]


class Classifier(Protocol):
    """A scikit-learn estimator. It may also have `speeds(X)`, in m/s, NaN where it cannot tell."""

    classes_: np.ndarray

    @property
    def threshold_(self) -> float:
        """The nearest person is accepted at this distance or less."""

    def fit(self, X: Sequence[Any], y: Sequence[str]) -> Any: ...

    def distances(self, X: Sequence[Any]) -> np.ndarray:
        """(probes, people) in the order of `classes_`; infinite where two cannot be compared."""


@dataclass(frozen=True)
class Probe:
    name: str
    person: str
    distances: dict[str, float]  # to each person in its gallery that it can be compared with, nearest first
    threshold: float
    enrolled: bool  # whether its own person was in that gallery
    speed_m_s: float | None = None
    style_speed_m_s: float | None = None
    named_as_stranger: bool | None = None  # whether it gets a name from a gallery without its own person

    @property
    def nearest(self) -> str | None:
        return next(iter(self.distances), None)

    @property
    def named(self) -> str | None:
        """What `identify` would answer."""
        return self.nearest if self.nearest and self.distances[self.nearest] <= self.threshold else None

    @property
    def rank(self) -> int | None:
        return list(self.distances).index(self.person) + 1 if self.person in self.distances else None


@dataclass(frozen=True)
class Confusion:
    person: str
    taken_for: str
    count: int


@dataclass(frozen=True)
class Evaluation:
    """Rates run from 0 to 1, and are None where no probe bears on them. `dataclasses.asdict` gives plain JSON."""

    rank_1: Estimate | None
    rank_5: Estimate | None
    equal_error_rate: Estimate | None  # over every comparison of a probe with a person
    accepted: Estimate | None  # enrolled people's probes that are named, and rightly
    strangers_unknown: Estimate | None  # probes of people who are not in their gallery
    false_accept_rate: Estimate | None  # probes that would be given a name if their own person were not enrolled
    speed_error_m_s: Estimate | None  # mean absolute error of the speed from style
    confusions: tuple[Confusion, ...]
    probes: tuple[Probe, ...]


def evaluate(classifier: Classifier, gallery: Sequence[Sample], probes: Sequence[Sample] | None = None) -> Evaluation:
    """Score the probes, or leave each trial or session of the gallery out in turn. Every split is fitted afresh."""
    from sklearn.base import clone

    def scored(enrolled: list[Sample], tested: list[Sample]) -> dict[Sample, Probe]:
        if not enrolled:
            return {sample: Probe(sample.name, sample.person, {}, 0.0, enrolled=False) for sample in tested}
        fitted = clone(classifier).fit([each.features for each in enrolled], [each.person for each in enrolled])
        return dict(zip(tested, score(fitted, tested), strict=True))

    found = {sample: probe for split in splits(gallery, probes) for sample, probe in scored(*split).items()}
    # Ignoring a person's own distance is not the same as never enrolling them: they shape the others' distances.
    strangers = {sample: probe for sample, probe in found.items() if not probe.enrolled}
    for split in stranger_splits(gallery, [sample for sample in found if sample not in strangers]):
        with suppress(InputError):  # too few are left for the method
            strangers |= scored(*split)
    named = {sample: probe.named is not None for sample, probe in strangers.items() if probe.distances}
    results = [replace(probe, named_as_stranger=named.get(sample)) for sample, probe in found.items()]
    if not any(probe.distances for probe in results):
        raise InputError("no probe has a gallery to be compared with. List two trials or sessions a person, or more.")
    return summarize(results)


def score(fitted: Classifier, samples: Sequence[Sample]) -> list[Probe]:
    features = [sample.features for sample in samples]
    speeds = fitted.speeds(features) if hasattr(fitted, "speeds") else np.full(len(samples), np.nan)
    people = [str(person) for person in fitted.classes_]
    return [
        Probe(
            name=sample.name,
            person=sample.person,
            distances={people[i]: float(row[i]) for i in np.argsort(row, kind="stable") if np.isfinite(row[i])},
            threshold=float(fitted.threshold_),
            enrolled=sample.person in people,
            speed_m_s=sample.speed_m_s,
            style_speed_m_s=float(speed) if np.isfinite(speed) else None,
        )
        for sample, row, speed in zip(samples, fitted.distances(features), speeds, strict=True)
    ]


def summarize(probes: Sequence[Probe]) -> Evaluation:
    """The figures of scored probes, which may come from several evaluations."""
    enrolled = [probe for probe in probes if probe.enrolled]
    mistakes = Counter((p.person, p.nearest) for p in enrolled if p.nearest and p.nearest != p.person)
    return Evaluation(
        rank_1=proportion([probe.rank == 1 for probe in enrolled]),
        rank_5=proportion([probe.rank is not None and probe.rank <= 5 for probe in enrolled]),
        equal_error_rate=_equal_error_rate(probes),
        accepted=proportion([probe.named == probe.person for probe in enrolled]),
        strangers_unknown=proportion([p.named is None for p in probes if not p.enrolled and p.distances]),
        false_accept_rate=proportion([p.named_as_stranger for p in probes if p.named_as_stranger is not None]),
        speed_error_m_s=_speed_error(probes),
        confusions=tuple(Confusion(person, taken_for, count) for (person, taken_for), count in mistakes.most_common()),
        probes=tuple(probes),
    )


def _equal_error_rate(probes: Sequence[Probe]) -> Estimate | None:
    distances = np.array([far for probe in probes for far in probe.distances.values()])
    genuine = np.array([person == probe.person for probe in probes for person in probe.distances], dtype=bool)
    owner = np.repeat(np.arange(len(probes)), [len(probe.distances) for probe in probes])
    # Only the genuine distances are thresholds worth trying: each has a bin of its own, and so has each gap between.
    marks = np.unique(distances[genuine])
    bins = np.searchsorted(marks, distances, "left") + np.searchsorted(marks, distances, "right")

    def rate(weights: np.ndarray) -> float:
        counts = [np.bincount(bins[kind], weights[owner[kind]], 2 * len(marks) + 1) for kind in (genuine, ~genuine)]
        return equal_error_rate(*counts)

    return over_people([probe.person for probe in probes], rate)


def _speed_error(probes: Sequence[Probe]) -> Estimate | None:
    timed = [
        (probe.person, abs(probe.style_speed_m_s - probe.speed_m_s))
        for probe in probes
        if probe.speed_m_s is not None and probe.style_speed_m_s is not None
    ]
    errors = [error for _, error in timed]
    return over_people([person for person, _ in timed], lambda weights: float(np.average(errors, weights=weights)))
