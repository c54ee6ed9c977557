"""Probabilistic linear discriminant analysis (Prince and Elder 2007), with heavy tails (Kenny 2010).

A recording is its person's vector plus noise. A probe p and a template g of one person therefore covary, and those of
two people do not. In their canonical coordinates u and v, which have unit variance and correlations ρ,

    log likelihood ratio = log t(u, v; ρ) − log t(u, v; 0),

where t is Student's density. Unlike a Gaussian's, its tails let a part of the body go quite wrong at a bounded cost.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

FREEDOM = 10.0  # of the Student distribution; with a Gaussian's tails far fewer people are named
COHORT = 256  # imaginary people, drawn from the model, who show how strangers would score


class Covariances(NamedTuple):
    """Each (features, features)."""

    probe: np.ndarray
    template: np.ndarray
    shared: np.ndarray  # between a probe and a template of one person

    def of(self, features: np.ndarray) -> "Covariances":
        return Covariances(*(each[np.ix_(features, features)] for each in self))


def log_likelihood_ratios(probe: np.ndarray, templates: np.ndarray, model: Covariances, seed: int) -> np.ndarray:
    """(templates + COHORT,) for (features,) and (templates, features) departures from the average person."""
    whiten_probe, whiten_template = (np.linalg.inv(np.linalg.cholesky(each)) for each in model[:2])
    left, rho, right = np.linalg.svd(whiten_probe @ model.shared @ whiten_template.T)
    u = left.T @ whiten_probe @ probe
    # Drawn in whitened features and not in canonical ones, whose signs are arbitrary.
    v = np.vstack([templates @ (right @ whiten_template).T.astype(templates.dtype), _draws(len(u), seed) @ right.T])
    gain, squares = 1 / (1 - rho**2), v**2
    same, apart = gain @ u**2 + squares @ gain - 2 * v @ (gain * rho * u), u @ u + squares.sum(axis=1)
    return np.log(gain).sum() / 2 - (FREEDOM / 2 + len(u)) * np.log((FREEDOM + same) / (FREEDOM + apart))


def standardised(ratios: np.ndarray) -> np.ndarray:
    """The templates' ratios as standard scores among the cohort's."""
    return (ratios[:-COHORT] - ratios[-COHORT:].mean()) / ratios[-COHORT:].std()


@cache
def _draws(features: int, seed: int) -> np.ndarray:
    half = np.random.default_rng(seed).standard_normal((COHORT // 2, features))
    return np.vstack([half, -half])
