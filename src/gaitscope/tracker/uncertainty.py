"""How far each measure may be off: the spread over draws from the fit's posterior, and what no fit can see.

The posterior takes every residual for independent, and the body's shape for exact. Neither is so, which the errors
here allow for. Those with depth were set so that nine errors in ten on rendered walks lie within two deviations.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitscope.body_model.motion import Sensor
from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait import GaitReport

SAMPLES = 4
_KINDS = {"stereo": 0, "depth": 0, "silhouettes": 1, "monocular": 2}
# By gait.json's keys: the error that is added to the posterior's in quadrature, with depth, with distant cameras
# and with one camera.
ALLOWANCES = {
    "speed_m_s": (0.0035, 0.01, 0.01),
    "cadence_steps_min": (0.3, 0.8, 0.6),
    "stride_length_m": (0.004, 0.015, 0.015),
    "step_length_m": (0.005, 0.015, 0.02),
    "step_width_m": (0.02, 0.02, 0.03),
    "knee_flexion_deg": (1.3, 3.5, 3.0),
}


def uncertainty(
    estimate: GaitReport, samples: Sequence[GaitReport], scale_sd: float, sensor: Sensor
) -> dict[str, float | None]:
    """One standard deviation of each measure. `scale_sd` is that of the scene's size, as a share of it."""
    deviations: dict[str, float | None] = dict.fromkeys(ALLOWANCES)
    for key, floors in ALLOWANCES.items():
        if (value := _measure(estimate, key)) is not None:
            misses = np.array([drawn - value for one in samples if (drawn := _measure(one, key)) is not None])
            # For a curve, at a typical frame. A measure that every draw loses is as unsure as can be.
            spread = np.nanmedian(np.sqrt((misses**2).mean(0))) if len(misses) else abs(value) / 4
            scale = scale_sd * value if key.endswith(("_m", "_m_s")) else 0
            deviations[key] = round(float(np.linalg.norm([spread, floors[_KINDS[sensor]], scale])), 4)
    return deviations


def _measure(report: GaitReport, key: str) -> Any:
    if key != "knee_flexion_deg":
        return getattr(report, key)
    knees = np.degrees([report.angles[f"{side}_knee_flexion"] for side in SIDES]).ravel()
    return knees if np.isfinite(knees).any() else None
