"""Where strangers' scores lie, distances on that scale, and the threshold for "unknown"."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaitscope.motion_model import Style
from gaitscope.recognition.comparison import Comparison, Scores
from gaitscope.recognition.population import Population
from gaitscope.recognition.templates import Kind, Templates, by_kind, enrol

STRANGER_SPREAD = 0.15  # another person's distance is 1, give or take this share
# The false-accept rates at which the scale is calibrated. Two dozen people cannot show a lower one.
MOCAP_RATE, TRACKED_RATE = 0.1, 0.2
OTHER_WEIGHT, OTHER_CORRELATION = 0.5, 0.4  # of a distance in the other activity, which sees little but the build
LEAST_PEOPLE, MOST_PEOPLE = 3, 16  # of one lab, for measuring its strangers
PROBES_A_PERSON = 6  # of each kind
SMALLEST_GALLERY = 5  # the scale was not measured in smaller ones, so they get no looser threshold
LEAST_SPREAD = 0.5  # of the theory's: a handful of people can show less by chance


class Query(NamedTuple):
    """A stranger's probe against a gallery of one activity and sensor."""

    values: np.ndarray
    deviations: np.ndarray
    weight: float  # a person's queries add up to 1


def distances_among_strangers(scores: Scores, level: float, spread: float) -> np.ndarray:
    """(people,) from one probe's scores, given an entry of `Population.strangers`."""
    return np.exp(STRANGER_SPREAD * _below_level(scores.values, level) / (spread * scores.deviation))


def _below_level(values: np.ndarray, level: float) -> np.ndarray:
    """Everyone but the nearest is a stranger to the probe. Where they are all like it, a likeness means less."""
    others = np.delete(values, values.argmin())
    if len(others):  # allowing a standard error, so that chance alone seldom lowers it
        level = min(level, others.mean() + others.std() / np.sqrt(len(others)))
    return values - level


def combined(same: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One distance a person from those in the probe's activity and in the other, either of which may be infinite."""
    both = (same * other**OTHER_WEIGHT) ** (1 / np.sqrt(1 + OTHER_WEIGHT**2 + 2 * OTHER_WEIGHT * OTHER_CORRELATION))
    return np.where(np.isfinite(both), both, np.minimum(same, other))


def threshold(false_accept_rate: float, people: int) -> float:
    return float(np.exp(STRANGER_SPREAD * _sigmas(false_accept_rate, people)))


def _sigmas(false_accept_rate: float, people: int) -> float:
    """A stranger has a chance with every enrolled person, so the threshold tightens as the gallery grows."""
    return NormalDist().inv_cdf(-np.expm1(np.log1p(-false_accept_rate) / max(people, SMALLEST_GALLERY)))


def videos_among(*sources: str) -> int:
    return sources.count("video")


def query_strangers(
    population: Population, parts: tuple[np.ndarray, ...], lab: Mapping[str, Sequence[Style]]
) -> dict[int, list[Query]]:
    """By `videos_among`, each person's queries against a gallery of the lab's others.

    They must really be left out: whoever is enrolled shapes the comparison, and makes the rest look less like them.
    """
    people = list(lab.values())[:MOST_PEOPLE]
    queries: dict[int, list[Query]] = defaultdict(list)
    for stranger in people if len(people) >= LEAST_PEOPLE else ():
        others = [(style, number) for number, own in enumerate(people) if own is not stranger for style in own]
        gallery: dict[Kind, Templates] = {}
        enrol(gallery, *zip(*others, strict=True))
        comparison, found = Comparison(population, parts, gallery), defaultdict(list)
        for own, (probes, _) in by_kind(stranger, range(len(stranger))).items():
            for probe in probes[:: -(-len(probes) // PROBES_A_PERSON)]:
                by_source: dict[str, list[tuple[float, float]]] = defaultdict(list)
                for kind, (values, deviation) in comparison.scores(probe).items():
                    if kind.activity == own.activity and np.isfinite(values).all():
                        by_source[kind.source] += [(value, deviation) for value in values]
                for source, rows in by_source.items():
                    found[videos_among(own.source, source)].append(np.transpose(rows))
        for videos, each in found.items():
            queries[videos] += [Query(values, deviations, 1 / len(each)) for values, deviations in each]
    return queries


def level_and_spread(queries: Sequence[Query], videos: int) -> tuple[float, float]:
    """A stranger's usual score, and the spread under which just the calibrated share of these queries get a name.

    That is wider than the bulk of the scores: some people do walk alike, and it is they who get a wrong name.
    """
    rate, weights = TRACKED_RATE if videos else MOCAP_RATE, [query.weight for query in queries]
    level = float(np.average([np.median(query.values) for query in queries], weights=weights))
    needed = [
        (_below_level(values, level) / deviations).min() / _sigmas(rate, len(values))
        for values, deviations, _ in queries
    ]
    return level, max(float(np.quantile(needed, 1 - rate, weights=weights, method="inverted_cdf")), LEAST_SPREAD)
