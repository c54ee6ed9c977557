"""`Style`: how someone moves over a cycle, and how much of that was seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.pose import POSE_SIZE
from gaitscope.body_model.skeleton import SEGMENTS, opposite
from gaitscope.body_model.surface import Body
from gaitscope.errors import InputError
from gaitscope.gait import find_bouts
from gaitscope.motion_model.channels import CHANNEL_SEGMENTS, ORDERS, fourier_terms, mirror_channels
from gaitscope.motion_model.directions import (
    DIRECTION_SEGMENTS,
    OPPOSITE_DIRECTIONS,
    OPPOSITE_SIGNS,
    segment_directions,
)
from gaitscope.motion_model.resampling import SAMPLES, PhaseSamples, resample

SHORTEST_BOUT_CYCLES = 0.4
STEADY_SHARE = 0.75  # of the recording's usual speed: slower stretches are starts, stops and sharp turns
STEADY_CYCLE = 0.6  # a cycle's slowest speed as a share of its fastest; below it the movement does not repeat
MIRROR_WEIGHT = 1e-3  # of the other side, half a cycle on: it shapes only the phases that were not seen at all
RIDGE_CYCLES = 1e-6  # keeps the fit finite where nothing was seen; `coverage` says what a curve is worth
STYLE_VERSION = 2  # raise it when `style_of` changes, so that cached styles are made again

_OPPOSITE_SEGMENTS = [SEGMENTS.index(opposite(segment)) for segment in SEGMENTS]


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """Fourier series in phase, 0 at the left heel strike. `MotionModel.coefficients` projects it on a basis."""

    curves: np.ndarray  # (CHANNELS, TERMS)
    directions: np.ndarray  # (DIRECTIONS, TERMS) radians, in the heading's frame
    # (segments, TERMS, TERMS): the integral over phase of confidence · terms · termsᵀ. It is the curves' inverse
    # covariance up to the sensor's noise, and its [0, 0] entry is the number of cycles seen.
    coverage: np.ndarray
    cadence_steps_min: float
    speed_m_s: float  # over the same cycles
    lengths: np.ndarray  # in the order of LENGTHS
    leg_length: float
    activity: str  # "walk" or "run"
    sensor: str
    body: Body | None = None  # the shape that the tracker fitted
    knee_sd_deg: float | None = None  # the tracker's own uncertainty of a knee angle, in a typical frame

    def __repr__(self) -> str:
        gait = f"{self.speed_m_s:.2f} m/s, {self.cadence_steps_min:.0f} steps a minute"
        return f"<Style of a {self.activity} from {self.sensor}: {gait}, {self.cycles_seen.max():.1f} cycles>"

    @property
    def cycles_seen(self) -> np.ndarray:
        """(segments,)"""
        return self.coverage[:, 0, 0]


def style_of(motion: Motion) -> Style:
    """A recording's style, from the steady part of whichever activity it mostly shows."""
    bouts = _resampled_bouts(motion)
    if not bouts:
        raise InputError("the recording holds less than one step of both legs. Record at least one stride.")
    running = np.concatenate([bout.running for bout in bouts]).mean() > 0.5
    usual = np.percentile(np.concatenate([bout.speeds[bout.running == running] for bout in bouts]), 70)
    parts = [(bout, (bout.running == running) & (bout.speeds >= STEADY_SHARE * usual)) for bout in bouts]
    style = _fit(motion, parts)
    if not style.cycles_seen.any():
        raise InputError("the recording shows no forward walking or running. Record someone walking forward.")
    return style


def cycles_of(motion: Motion) -> list[Style]:
    """One style for each steady cycle, starting at either foot. A bout shorter than a cycle gives what it has."""
    cycles = []
    for bout in _resampled_bouts(motion):
        spare = max(len(bout.phases) - SAMPLES, 0)
        for start in np.linspace(0, spare, 1 + round(2 * spare / SAMPLES)).astype(int):
            rows = np.arange(start, min(start + SAMPLES, len(bout.phases)))
            if bout.speeds[rows].min() > STEADY_CYCLE * bout.speeds[rows].max():
                cycles.append(_fit(motion, [(bout, rows)]))
    return [cycle for cycle in cycles if cycle.cycles_seen.any()]


def _resampled_bouts(motion: Motion) -> list[PhaseSamples]:
    return [resample(motion, bout) for bout in find_bouts(motion) if bout.cycles >= SHORTEST_BOUT_CYCLES]


def _fit(motion: Motion, parts: Sequence[tuple[PhaseSamples, np.ndarray]]) -> Style:
    """Weighted least squares over the chosen rows of each bout."""

    def gather(name: str) -> np.ndarray:
        return np.concatenate([getattr(bout, name)[rows] for bout, rows in parts])

    phases, weights = gather("phases"), gather("confidence") / SAMPLES
    terms = fourier_terms(np.concatenate([phases, phases + 0.5]))
    both_weights = np.concatenate([weights, MIRROR_WEIGHT * weights[:, _OPPOSITE_SEGMENTS]])
    inverse = np.linalg.inv(_gram(terms, both_weights) + RIDGE_CYCLES * np.diag(1e-3 + ORDERS**4.0))

    def series(values: np.ndarray, mirrored: np.ndarray, segments: np.ndarray) -> np.ndarray:
        weighted = np.concatenate([values, mirrored]) * both_weights[:, segments]
        return np.einsum("cab,cb->ca", inverse[segments], weighted.T @ terms)

    channels, directions = gather("channels"), segment_directions(gather("orientations"))
    curves = series(channels, mirror_channels(channels), CHANNEL_SEGMENTS)
    curves[POSE_SIZE:, 0] = 0  # an excursion has no mean
    sample_time = np.concatenate([np.gradient(bout.times)[rows] for bout, rows in parts])
    return Style(
        curves=curves,
        directions=series(directions, directions[:, OPPOSITE_DIRECTIONS] * OPPOSITE_SIGNS, DIRECTION_SEGMENTS),
        coverage=_gram(terms[: len(phases)], weights),
        cadence_steps_min=float(120 / (SAMPLES * sample_time.mean())),
        speed_m_s=float(np.average(gather("speeds"), weights=sample_time)),
        lengths=motion.lengths,
        leg_length=motion.leg_length,
        activity="run" if gather("running").mean() > 0.5 else "walk",
        sensor=motion.sensor,
        body=getattr(motion, "body", None),  # the tracker, whose result has these, lies above this package
        knee_sd_deg=getattr(motion, "uncertainty", {}).get("knee_flexion_deg"),
    )


def _gram(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights.T[:, None, :] * terms.T) @ terms
