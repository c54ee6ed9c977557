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

__all__ = ["Classifier", "Confusion", "Estimate", "Performance", "Probe", "Sample", "evaluate", "summarize"]

RATES = (0.001, 0.01, 0.05, 0.2)  # the false-accept rates whose effect is reported
CONFIDENT = 0.9


class Classifier(Protocol):
    """A scikit-learn estimator. It may also have `speeds(X)`, and an `OpenSetClassifier`'s methods."""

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
    probability: float | None = None  # that the nearest is the walker
    probability_as_stranger: float | None = None
    named_at: tuple[float, ...] | None = None  # those of RATES at which the nearest would be named
    named_as_stranger_at: tuple[float, ...] | None = None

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
class OperatingPoint:
    """What one setting of `false_accept_rate` would give."""

    setting: float
    accepted: Estimate | None
    false_accept_rate: Estimate | None


@dataclass(frozen=True, repr=False)
class Performance:
    """Rates run from 0 to 1, and are None where no probe bears on them. `dataclasses.asdict` gives plain JSON."""

    rank_1: Estimate | None
    rank_5: Estimate | None
    equal_error_rate: Estimate | None  # over every comparison of a probe with a person
    accepted: Estimate | None  # enrolled people's probes that are named, and rightly
    strangers_unknown: Estimate | None  # probes of people who are not in their gallery
    false_accept_rate: Estimate | None  # probes that would be given a name if their own person were not enrolled
    speed_error_m_s: Estimate | None  # mean absolute error of the speed from style
    confident_right: Estimate | None  # of the answers with a probability of 90% or more, those to strangers included
    operating_points: tuple[OperatingPoint, ...]
    confusions: tuple[Confusion, ...]
    probes: tuple[Probe, ...]

    def __repr__(self) -> str:
        figures = {"first": self.rank_1, "named": self.accepted, "false accepts": self.false_accept_rate}
        shown = ", ".join(f"{figure.value:.0%} {label}" for label, figure in figures.items() if figure)
        return f"<Evaluation of {len(self.probes)} probes: {shown}>"


def evaluate(classifier: Classifier, gallery: Sequence[Sample], probes: Sequence[Sample] | None = None) -> Performance:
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
    results = [_with_stranger(probe, strangers.get(sample)) for sample, probe in found.items()]
    if not any(probe.distances for probe in results):
        raise InputError("no probe has a gallery to be compared with. List two trials or sessions a person, or more.")
    return summarize(results)


def calibration_scores(
    classifier: Any, gallery: Sequence[Sample], probes: Sequence[Sample] | None = None
) -> tuple[list[float], list[np.ndarray]]:
    """What `scoring.fit_calibration` takes, from the splits of `evaluate`."""
    from sklearn.base import clone

    def scores(enrolled: list[Sample], tested: list[Sample]) -> list[dict[str, float]]:
        fitted = clone(classifier).fit([each.features for each in enrolled], [each.person for each in enrolled])
        return [dict(zip(fitted.classes_, fitted.compare([each.features]).scores, strict=True)) for each in tested]

    genuine = [
        row[sample.person]
        for enrolled, tested in splits(gallery, probes)
        for sample, row in zip(tested, scores(enrolled, tested), strict=True)
        if sample.person in row
    ]
    absent = stranger_splits(gallery, gallery if probes is None else probes)
    return genuine, [np.array([*row.values()]) for split in absent for row in scores(*split)]


def _with_stranger(probe: Probe, stranger: Probe | None) -> Probe:
    if stranger is None or not stranger.distances:
        return probe
    return replace(
        probe,
        named_as_stranger=stranger.named is not None,
        probability_as_stranger=stranger.probability,
        named_as_stranger_at=stranger.named_at,
    )


def score(fitted: Classifier, samples: Sequence[Sample]) -> list[Probe]:
    features = [sample.features for sample in samples]
    speeds = fitted.speeds(features) if hasattr(fitted, "speeds") else np.full(len(samples), np.nan)
    people = [str(person) for person in fitted.classes_]
    limits = {rate: fitted.threshold_at(rate) for rate in RATES} if hasattr(fitted, "threshold_at") else None
    if hasattr(fitted, "compare"):
        answers = [fitted.compare([walk])[1:] for walk in features]
    else:
        answers = [(row, None) for row in fitted.distances(features)]
    return [
        Probe(
            name=sample.name,
            person=sample.person,
            distances={people[i]: float(row[i]) for i in np.argsort(row, kind="stable") if np.isfinite(row[i])},
            threshold=float(fitted.threshold_),
            enrolled=sample.person in people,
            speed_m_s=sample.speed_m_s,
            style_speed_m_s=float(speed) if np.isfinite(speed) else None,
            probability=None if chances is None else float(chances[row.argmin()]),
            named_at=None if limits is None else tuple(rate for rate, limit in limits.items() if row.min() <= limit),
        )
        for sample, (row, chances), speed in zip(samples, answers, speeds, strict=True)
    ]


def summarize(probes: Sequence[Probe]) -> Performance:
    """The figures of scored probes, which may come from several evaluations."""
    enrolled = [probe for probe in probes if probe.enrolled]
    mistakes = Counter((p.person, p.nearest) for p in enrolled if p.nearest and p.nearest != p.person)
    return Performance(
        rank_1=proportion([probe.rank == 1 for probe in enrolled]),
        rank_5=proportion([probe.rank is not None and probe.rank <= 5 for probe in enrolled]),
        equal_error_rate=_equal_error_rate(probes),
        accepted=proportion([probe.named == probe.person for probe in enrolled]),
        strangers_unknown=proportion([p.named is None for p in probes if not p.enrolled and p.distances]),
        false_accept_rate=proportion([p.named_as_stranger for p in probes if p.named_as_stranger is not None]),
        speed_error_m_s=_speed_error(probes),
        confident_right=proportion(
            [probe.rank == 1 for probe in enrolled if (probe.probability or 0) >= CONFIDENT]
            + [False for probe in probes if (probe.probability_as_stranger or 0) >= CONFIDENT]
        ),
        operating_points=tuple(
            _operating_point(probes, rate) for rate in RATES if any(p.named_at is not None for p in probes)
        ),
        confusions=tuple(Confusion(person, taken_for, count) for (person, taken_for), count in mistakes.most_common()),
        probes=tuple(probes),
    )


def _operating_point(probes: Sequence[Probe], rate: float) -> OperatingPoint:
    return OperatingPoint(
        rate,
        proportion([probe.rank == 1 and rate in (probe.named_at or ()) for probe in probes if probe.enrolled]),
        proportion([rate in p.named_as_stranger_at for p in probes if p.named_as_stranger_at is not None]),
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
