"""How far each measure may be off: the spread over draws from the fit's posterior, and what no fit can see.

The posterior takes every residual for independent, and the body's shape for exact. Neither is so, which the factors
here allow for. They were set so that the errors on rendered walks lie as a normal distribution's would.
"""

from collections.abc import Sequence

import numpy as np

from gaitscope import gait
from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SIDES

SAMPLES = 8
# By gait.json's keys: the factor on the posterior's spread, and an error that is added to it in quadrature.
ALLOWANCES = {
    "speed_m_s": (1.0, 0.002),
    "cadence_steps_min": (1.0, 0.3),
    "stride_length_m": (1.0, 0.004),
    "knee_flexion_deg": (1.0, 1.0),
}
_IN_METRES = ("speed_m_s", "stride_length_m")


def uncertainty(motion: Motion, samples: Sequence[Motion], scale_sd: float) -> dict[str, float | None]:
    """One standard deviation of each measure. `scale_sd` is that of the scene's size, as a share of it."""
    estimate, *drawn = (_measures(one) for one in (motion, *samples))
    deviations: dict[str, float | None] = {}
    for key, (factor, floor) in ALLOWANCES.items():
        misses = np.array(
            [one[key] - estimate[key] for one in drawn if one[key] is not None and estimate[key] is not None]
        )
        if not len(misses):
            deviations[key] = None
            continue
        spread = np.median(np.sqrt((misses**2).mean(0)))  # for a curve, at a typical frame
        scale = scale_sd * estimate[key] if key in _IN_METRES else 0
        deviations[key] = round(float(np.linalg.norm([factor * spread, floor, scale])), 4)
    return deviations


def _measures(motion: Motion) -> dict:
    report = gait.analyze(motion)
    knees = np.degrees([report.angles[f"{side}_knee_flexion"] for side in SIDES]).ravel()
    knees = knees[np.isfinite(knees)]
    return {key: getattr(report, key, None) for key in ALLOWANCES} | {"knee_flexion_deg": knees if len(knees) else None}
