"""The period of a walk from the lattice in its plot's autocorrelation, and its phase from the plot's minima."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.recognition.ssp.plot import sample

MIN_PERIOD = 3.5  # frames
LATTICE = 3  # lattice points fitted along each axis; cadence drifts over more
SLOW_TERMS = 3  # up to one wave over the pass, which holds more than one stride
LOWER_LEGS = 0.68  # of the template's rows, from the top
CLEAR_SWING = 0.028  # template heights; from the side the legs' spread swings by 0.05, from the front by 0.005
KEY_POSE_REACH = 0.08  # steps; double support is sought this near the legs' widest spread
PHASE_MEMORY = 1.5  # periods over which the phase is averaged
MAX_DRIFT = 0.2  # of the cadence, within a pass
MIN_STRIDES, MAX_SHORT_STRIDES = 0.75, 2.0  # of a short pass; under a step and a half no period can be told
MAX_IRREGULARITY = 0.2  # of the variance of the legs' spread, what a steady rhythm may leave unexplained


class Lattice(NamedTuple):
    spacing: float  # frames
    contrast: float  # correlation on the lattice less that between its points: 0 without a period, at most 2


def autocorrelation(plot: np.ndarray) -> np.ndarray:
    """The plot's correlation with itself, smoothed, for shifts of 0 to N − 1 frames down and to the right."""
    count = len(plot)
    # Someone who comes nearer changes slowly as well; low cosines along both axes take that out.
    slow = np.linalg.qr(np.cos(np.outer((np.arange(count) + 0.5) / count, np.pi * np.arange(SLOW_TERMS))))[0]
    steady = np.eye(count) - slow @ slow.T
    centred = steady @ plot @ steady
    spectrum = np.fft.rfft2(centred, (2 * count, 2 * count))
    sums = np.fft.irfft2(np.abs(spectrum) ** 2)[:count, :count]
    overlap = count - np.arange(count)
    means = sums / np.outer(overlap, overlap)
    return cv2.GaussianBlur(means / max(means[0, 0], 1e-12), (3, 3), 0.5)


def fit_lattice(plot: np.ndarray) -> Lattice:
    """The square lattice whose points lie best on the autocorrelation's peaks."""
    count = len(plot)
    spacings = np.exp(np.arange(np.log(MIN_PERIOD), np.log(max(0.8 * count, MIN_PERIOD + 1)), 0.004))[:, None]
    down, right = np.triu_indices(LATTICE + 1)
    down, right = down[right > down], right[right > down]
    surface = autocorrelation(plot)
    peaks = sample(surface, right * spacings, down * spacings, cv2.INTER_LANCZOS4)
    troughs = sample(surface, (right - 0.5) * spacings, down * spacings, cv2.INTER_LANCZOS4)
    # A large shift leaves little overlap. This also prefers a period to its multiples.
    weights = (1 - right * spacings / count).clip(0) * (1 - down * spacings / count).clip(0)
    contrasts = ((peaks - troughs) * weights).sum(axis=1) / weights.sum(axis=1)
    best = int(np.argmax(contrasts * weights.sum(axis=1) ** 0.25))
    return Lattice(float(spacings[best, 0]), float(contrasts[best]))


def possible_strides(templates: np.ndarray, spacing: float) -> list[float]:
    """The stride in frames, the likelier reading first.

    From the side the two steps look alike, so the lattice's spacing is a step, and the legs part once in it. From
    elsewhere it is a stride, and they part twice or not visibly at all.
    """
    once, twice = (abs(leg_swing(templates, times * np.arange(len(templates)) / spacing)) for times in (1, 2))
    if once > CLEAR_SWING and once > 3 * twice:
        return [2 * spacing]
    if once < max(CLEAR_SWING / 2, twice):
        return [spacing]
    return [2 * spacing, spacing] if once > 2 * twice else [spacing, 2 * spacing]


def leg_swing(templates: np.ndarray, phases: np.ndarray) -> complex:
    """The swing of the lower legs' spread, once a cycle of `phases`: its size in template heights and peak's angle."""
    return complex(_harmonics(_leg_spread(templates), phases, 1)[0])


def phases_from_legs(templates: np.ndarray) -> np.ndarray | None:
    """Each frame's phase from the legs' spread alone, for a pass that is too short for its plot to repeat.

    None unless they part and close clearly and regularly, as they do from the side.
    """
    spread, frames = _leg_spread(templates), np.arange(len(templates))
    steps = np.arange(2 * MIN_STRIDES - 0.2, min(2 * MAX_SHORT_STRIDES, len(frames) / MIN_PERIOD), 0.02)
    misfits = []
    for count in steps:
        angles = 2 * np.pi * count * frames / len(frames)
        design = np.c_[np.cos(angles), np.sin(angles), np.ones(len(frames)), frames]
        misfits.append(np.var(spread - design @ np.linalg.lstsq(design, spread)[0]))
    if not misfits or min(misfits) > MAX_IRREGULARITY * np.var(spread) or steps[np.argmin(misfits)] < 2 * MIN_STRIDES:
        return None
    counted = steps[np.argmin(misfits)] * frames / len(frames)
    swing = leg_swing(templates, counted)
    return (counted - np.angle(swing) / (2 * np.pi)) / 2 if abs(swing) > CLEAR_SWING / 2 else None


def _leg_spread(templates: np.ndarray) -> np.ndarray:
    """(N,) the standard deviation of the lower legs' columns, in template heights."""
    rows, columns = templates.shape[1:]
    legs = templates[:, round(LOWER_LEGS * rows) :].sum(axis=1) + 1e-9
    legs /= legs.sum(axis=1, keepdims=True)
    x = np.arange(columns) / rows
    return np.sqrt(np.maximum(legs @ x**2 - (legs @ x) ** 2, 0))


def leg_motion(templates: np.ndarray, phases: np.ndarray) -> float:
    """The area that the lower legs sweep in time with the stride and the step, as a share of their own."""
    legs = templates[:, round(LOWER_LEGS * templates.shape[1]) :].reshape(len(templates), -1).astype(float)
    return float(np.sum(np.abs(_harmonics(legs, phases, 2)) ** 2) / max(legs.mean(axis=0).sum(), 1))


def stride_phases(plot: np.ndarray, templates: np.ndarray, spacing: float, stride: float) -> np.ndarray:
    """Each frame's phase in strides, a multiple of 0.5 at double support. `spacing` and `stride` are in frames.

    Around a key pose a walk looks the same played backward, so the plot has a valley across its diagonal there. From
    the side, mid-stance makes such minima too. The paper tells them by their sharpness; the legs' spread is surer.
    """
    steps = _followed(plot, spacing) * 2 * spacing / stride
    reach = np.arange(1, max(2, round(stride / 5)))[:, None]
    inner = np.arange(reach[-1, 0], len(plot) - reach[-1, 0])
    across = (plot[inner - reach, inner + reach] + plot[inner + reach, inner - reach]).mean(axis=0)
    offsets = np.arange(0, 1, 0.01)
    waves = np.exp(-2j * np.pi * np.outer(offsets, [1, 2]))
    depth = (waves @ _harmonics(across, steps[inner], 2)).real
    swing = leg_swing(templates, steps)
    if abs(swing) > CLEAR_SWING / 3:
        depth[(waves[:, 0] * swing).real < np.cos(2 * np.pi * KEY_POSE_REACH) * abs(swing)] = np.inf
    return (steps - offsets[depth.argmin()]) / 2


def _followed(plot: np.ndarray, period: float) -> np.ndarray:
    """Each frame's count of periods, bent to follow a cadence that drifts."""
    frames = np.arange(len(plot))
    carrier = np.exp(2j * np.pi * frames / period)
    centred = plot - plot.mean(axis=0) - plot.mean(axis=1, keepdims=True) + plot.mean()
    lead = -(centred @ carrier) * carrier.conj()
    weights = np.exp(-0.5 * ((frames[:, None] - frames) / (PHASE_MEMORY * period)) ** 2)
    drift = np.gradient(np.unwrap(np.angle(weights @ lead))) / (2 * np.pi)
    return np.cumsum(1 / period + drift.clip(-MAX_DRIFT / period, MAX_DRIFT / period))


def _harmonics(values: np.ndarray, phases: np.ndarray, count: int) -> np.ndarray:
    """c such that values ≈ a line + Σ Re(c[k − 1] exp(−2πi k phases))."""
    angles = 2 * np.pi * np.outer(phases, np.arange(1, count + 1))
    fit = np.linalg.lstsq(np.c_[np.cos(angles), np.sin(angles), np.ones_like(phases), phases], values)[0]
    return fit[:count] + 1j * fit[count : 2 * count]
