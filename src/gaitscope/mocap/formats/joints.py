"""Forward kinematics of a skeleton file's own hierarchy."""

from collections.abc import Sequence

import numpy as np

from gaitscope.mocap.recording import Hierarchy
from gaitscope.mocap.vectors import to_world, turns


def euler_matrices(axes: Sequence[str], angles: np.ndarray) -> np.ndarray:
    """The product, from left to right, of a turn about each of `axes` by (..., len(axes)) `angles`."""
    product = np.broadcast_to(np.eye(3), (*angles.shape[:-1], 3, 3))
    for column, axis in enumerate(axes):
        product = product @ turns(axis, angles[..., column])
    return product


def pose_joints(parents: Sequence[int], offsets: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, Hierarchy]:
    """Each joint's position and axes, from (frames, joints, ...) offsets and rotations within its parent, in place."""
    for joint, parent in enumerate(parents):
        if parent >= 0:
            offsets[:, joint] = offsets[:, parent] + to_world(rotations[:, parent], offsets[:, joint])
            rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
    return offsets, Hierarchy(tuple(parents), rotations)
