"""Forward kinematics, written against the array's own namespace so that NumPy and JAX share it."""

from typing import Any

import numpy as np

from gaitscope.body_model.skeleton import PARENTS, POINT_OFFSETS, POINT_SEGMENTS, SEGMENT_JOINTS

Array = Any  # a NumPy or a JAX array


def _ancestors(segment: int) -> list[int]:
    return [] if segment < 0 else [*_ancestors(PARENTS[segment]), segment]


# CHAINS[s, a] is 1 where a is segment s or one of its ancestors.
CHAINS = np.array([[a in _ancestors(s) for a in range(len(PARENTS))] for s in range(len(PARENTS))], dtype=float)
# _PATHS[p, q] is 1 where point q's offset lies on the way from the root to point p.
_PATHS = np.maximum(np.eye(len(POINT_SEGMENTS)), CHAINS[POINT_SEGMENTS] @ np.eye(len(POINT_SEGMENTS))[SEGMENT_JOINTS])
_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def cross_matrices(vectors: Array) -> Array:
    """The (..., 3, 3) matrices that take the cross product with (..., 3) vectors."""
    return (vectors.reshape(-1, 3) @ _CROSS).reshape(*vectors.shape, 3)


def quaternion_matrices(xyzw: Array) -> Array:
    """(..., 4) unit quaternions as (..., 3, 3) matrices."""
    vector, scalar = xyzw[..., :3], xyzw[..., 3, None, None]
    outer = vector[..., :, None] * vector[..., None, :]
    return (2 * scalar**2 - 1) * np.eye(3) + 2 * (scalar * cross_matrices(vector) + outer)


def rotation_matrices(vectors: Array) -> Array:
    """(..., 3) rotation vectors as (..., 3, 3) matrices, with finite derivatives at zero."""
    xp = vectors.__array_namespace__()
    angle = xp.sqrt(xp.sum(vectors**2, axis=-1, keepdims=True) + 1e-12)
    return quaternion_matrices(xp.concat([vectors * xp.sin(angle / 2) / angle, xp.cos(angle / 2)], axis=-1))


def right_jacobians(vectors: Array) -> Array:
    """(..., 3, 3) J of SO(3), such that exp(v + δ) ≈ exp(v) exp(J δ)."""
    xp = vectors.__array_namespace__()
    angle, cross = xp.sqrt(xp.sum(vectors**2, axis=-1) + 1e-4)[..., None, None], cross_matrices(vectors)
    return np.eye(3) - (1 - xp.cos(angle)) / angle**2 * cross + (angle - xp.sin(angle)) / angle**3 * cross @ cross


def segment_orientations(local: Array) -> Array:
    """(..., segments, 3, 3) rotations relative to each parent, as rotations in the root's frame of reference."""
    xp = local.__array_namespace__()
    world: list[Array] = []
    for segment, parent in enumerate(PARENTS):
        own = local[..., segment, :, :]
        world.append(own if parent < 0 else world[parent] @ own)
    return xp.stack(world, axis=-3)


def point_positions(root: Array, orientations: Array, lengths: Array) -> Array:
    """The (..., points, 3) skeleton points of a (..., 3) root, segment orientations and (lengths,) in metres."""
    xp = orientations.__array_namespace__()
    offsets = xp.sum(POINT_OFFSETS * lengths[..., None, None, :], axis=-1)
    turned = xp.sum(orientations[..., POINT_SEGMENTS, :, :] * offsets[..., None, :], axis=-1)
    return root[..., None, :] + _PATHS @ turned
