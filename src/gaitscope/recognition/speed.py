"""Speed from style, cadence and leg length alone.

The supporting foot stands still, so the joint curves themselves tell how far the hips move in a cycle. A small
regression then corrects that for what a typical body and a few harmonics leave out.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gaitscope.body_model.skeleton import POINTS, SEGMENTS, SIDES
from gaitscope.motion_model import ACTIVITIES, Style, fourier_terms
from gaitscope.motion_model.channels import typical_points
from gaitscope.recognition.population import Population

PLANTED_PHASES = {"walk": (0.12, 0.42), "run": (0.05, 0.2)}  # after a foot's strike, while its forefoot is at rest
GEOMETRY_ALONE = np.array([1.0, 0.0, 0.0])  # the weights of `_stride_cues` before anything is learnt
RIDGE = 0.02  # pulls the weights toward those, as hard as a few recordings would

_CYCLE = np.linspace(0, 1, 24, endpoint=False)


def speed_from(style: Style, weights: np.ndarray) -> float:
    return float(max(_stride_cues(style) @ weights, 0) * _metres_a_second(style))


def learn_stride_weights(people: Mapping[str, Sequence[Style]]) -> dict[str, np.ndarray]:
    """For each activity, the weights that best give the measured speeds. Every person counts the same."""
    from sklearn.linear_model import Ridge

    weights = {}
    for activity in ACTIVITIES:
        groups = [[style for style in styles if style.activity == activity] for styles in people.values()]
        styles, shares = [style for own in groups for style in own], [1 / len(own) for own in groups for _ in own]
        weights[activity] = GEOMETRY_ALONE
        if styles:
            cues = np.array([_stride_cues(style) for style in styles])
            misses = [style.speed_m_s / _metres_a_second(style) for style in styles] - cues @ GEOMETRY_ALONE
            weights[activity] = GEOMETRY_ALONE + Ridge(RIDGE, fit_intercept=False).fit(cues, misses, shares).coef_
    return weights


def _metres_a_second(style: Style) -> float:
    """The speed of one leg length a cycle."""
    return style.leg_length * style.cadence_steps_min / 120


def _stride_cues(style: Style) -> np.ndarray:
    """In leg lengths: the stride by the planted foot, the sweep of the ankles, and 1."""
    planted = np.array(PLANTED_PHASES[style.activity])
    ahead = typical_points(fourier_terms(np.concatenate([planted, planted + 0.5, _CYCLE])) @ style.curves.T)[..., 0]
    cues, seen = [], []
    for first, side in zip((0, 2), SIDES, strict=True):
        start, end = ahead[first : first + 2, POINTS.index(f"{side}_toe")]
        cues.append([(start - end) / np.ptp(planted), np.ptp(ahead[4:, POINTS.index(f"{side}_ankle")]), 1])
        seen.append(style.cycles_seen[SEGMENTS.index(f"{side}_shank")] + 1e-9)
    return np.average(cues, axis=0, weights=seen)


def style_speed(style: Style) -> float:
    """In m/s, by the packaged statistics."""
    return speed_from(style, Population.packaged().activities[style.activity].stride_weights)
