"""Robust losses, and spreads that widen where the data insist."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from gaitscope.body_model.kinematics import Array

SPELL_S = 0.6  # about a step: the time over which an unusual movement stays unusual


def cauchy(squares: Array, sigma: Array | float, scale: Array | float) -> tuple[Array, Array]:
    """The loss ρ = (s/σ)² log(1 + r²/s²) of squared residuals r², and its least-squares weight dρ/dr².

    It is r²/σ² near zero, and a residual's pull fades beyond the scale s.
    """
    relative = squares / scale**2
    return (scale / sigma) ** 2 * relative.__array_namespace__().log1p(relative), 1 / (sigma**2 * (1 + relative))


def recent_mean_square(values: np.ndarray, period: float) -> np.ndarray:
    """Of (knots, k) values, over a spell about each knot. Added to a prior's variance, it gives it heavy tails."""
    return uniform_filter1d(values**2, max(round(SPELL_S / period), 1) | 1, axis=0, mode="nearest").clip(0)
