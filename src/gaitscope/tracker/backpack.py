"""Whether the walker wears a backpack, which would otherwise drag the trunk and the shoulders backward.

Everyone starts with one. It stays if the images rest on it and make the trunk deeper than any chest.
"""

import numpy as np

from gaitscope.body_model.anatomy import PART_NAMES, SIZES, STATURE_M, body_of
from gaitscope.tracker.compiled import Residuals
from gaitscope.tracker.state import State

START_M = 0.15  # how far behind the trunk's axis its middle starts
DEEPEST_CHEST_M = 0.345  # at the typical stature
LEAST_SUPPORT = 25.0  # residuals a sighting
# The spread of each of its sizes while it may be worn; otherwise the body's own prior hides it inside the trunk.
SPREADS_M = {"pack shift 0": 0.3, "pack shift 2": 0.08, "pack girth 0": 0.01, "pack girth 1": 0.03}

_PACK, _CHEST = PART_NAMES.index("pack"), PART_NAMES.index("chest")


def put_on(state: State) -> State:
    return state.moved(0 * state.local, -START_M * (np.arange(len(state.shared)) == SIZES.index("pack shift 0")))


def is_worn(state: State, residuals: Residuals) -> bool:
    _, centres, radii = body_of(state.sizes)
    depth = (centres[_CHEST, 0] + radii[_CHEST, 0]) - (centres[_PACK, 0] - radii[_PACK, 0])
    return bool(
        depth > DEEPEST_CHEST_M * state.sizes[0] / STATURE_M and residuals.support[:, _PACK].mean() > LEAST_SUPPORT
    )


def loosened(covariance: np.ndarray) -> np.ndarray:
    """The sizes' covariance for someone who may wear one."""
    return covariance + np.diag([SPREADS_M.get(name, 0) ** 2 for name in SIZES])
