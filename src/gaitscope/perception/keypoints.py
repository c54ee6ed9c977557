"""The keypoints that a detector gives for one person in one frame."""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.skeleton import SIDES, opposite

_PAIRED = ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "toe")
KEYPOINTS = ("nose", *(f"{side}_{name}" for name in _PAIRED for side in SIDES))
OPPOSITES = np.array([KEYPOINTS.index(opposite(name)) for name in KEYPOINTS])


def both(*names: str) -> list[int]:
    """The indices of these paired keypoints, left and then right for each."""
    return [KEYPOINTS.index(f"{side}_{name}") for name in names for side in SIDES]


# The legs and the arms. A detector may exchange the sides of either pair without the other's.
LIMBS = (both("hip", "knee", "ankle", "heel", "toe"), both("ear", "shoulder", "elbow", "wrist"))


class Keypoints(NamedTuple):
    """In the order of KEYPOINTS. Several frames' have a leading axis."""

    pixels: np.ndarray  # (keypoints, 2)
    confidence: np.ndarray  # (keypoints,) from 0, unseen, to 1
    lifted: np.ndarray  # (keypoints, 3) the detector's own guess in 3D: metres from the hips, along the camera's axes


NO_KEYPOINTS = Keypoints(np.zeros((len(KEYPOINTS), 2)), np.zeros(len(KEYPOINTS)), np.zeros((len(KEYPOINTS), 3)))
