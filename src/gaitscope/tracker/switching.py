"""Weights that switch on over a few millimetres, and never at once.

With a jump, one rounding error moves a residual across it, the next step moves more, and two machines end centimetres
apart.
"""

from gaitscope.body_model.kinematics import Array

SWITCH_M = 0.004


def switched_on(values: Array, width: Array | float = SWITCH_M) -> Array:
    """0 up to zero, rising to 1 at `width`."""
    return (values / width).clip(0, 1)
