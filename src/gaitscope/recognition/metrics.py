"""Rates and errors, with 95% intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 200


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int  # of the probes behind it


def proportion(outcomes: Sequence[bool]) -> Estimate | None:
    """The share that is true, with Wilson's interval."""
    from scipy.stats import binomtest

    if not len(outcomes):
        return None
    test = binomtest(int(np.sum(outcomes)), len(outcomes))
    low, high = test.proportion_ci(method="wilson")
    return Estimate(float(test.statistic), float(low), float(high), len(outcomes))


def over_people(people: Sequence[str], statistic: Callable[[np.ndarray], float]) -> Estimate | None:
    """A statistic of per-probe weights, with an interval from resampling people: one person's probes are alike."""
    if not people:
        return None
    names, person = np.unique(people, return_inverse=True)
    value = statistic(np.ones(len(people)))
    if not np.isfinite(value):
        return None
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    low, high = np.nanpercentile([value, *(statistic(draw[person]) for draw in draws)], [2.5, 97.5])
    return Estimate(value, float(min(low, value)), float(max(high, value)), len(people))


def equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """Where false accepts equal false rejects, given each kind's weight at each of some increasing distances."""
    if not genuine.sum() or not impostor.sum():
        return np.nan
    accepts = np.cumsum([0, *impostor]) / impostor.sum()
    rejects = 1 - np.cumsum([0, *genuine]) / genuine.sum()
    return float(np.interp(0, accepts - rejects, accepts))
