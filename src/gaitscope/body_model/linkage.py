"""Forward kinematics with Jacobians: where points on the segments are, and how they move with pose and body.

A configuration is the root's position (3), the heading (1), a pose, whose pelvis turns from that heading, and the
logarithm of a factor on all distances from the root (1), which is zero for a real body.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS, SIZES
from gaitscope.body_model.kinematics import CHAINS, Array, right_jacobians, rotation_matrices, segment_orientations
from gaitscope.body_model.pose import POSE_AXES, POSE_SIZE, rotation_vectors
from gaitscope.body_model.skeleton import POINT_OFFSETS, POINT_SEGMENTS, SEGMENT_JOINTS, SEGMENTS

CONFIGURATION_SIZE = 5 + POSE_SIZE
ROOT, HEADING, POSE, SCALE = slice(0, 3), 3, slice(4, 4 + POSE_SIZE), 4 + POSE_SIZE

# The segment that the heading, and each entry of the pose, turns.
_TURNED = np.array([0, *(SEGMENTS.index(segment) for segment, _ in POSE_AXES)])
_AXES = np.array(["xyz".index(axis) for _, axis in POSE_AXES])
# (segments, segments, 3, sizes): a segment's joint is the root plus a vector in each of its ancestors' frames.
_JOINT_OFFSETS = np.einsum(
    "sa,ap,aij->spij",
    CHAINS,
    np.eye(len(SEGMENTS))[POINT_SEGMENTS[SEGMENT_JOINTS]],
    POINT_OFFSETS[SEGMENT_JOINTS] @ SIZE_TO_LENGTHS,
)


class Attached(NamedTuple):
    """Points that are each fixed to a segment, at places that are linear in some parameters of the body."""

    segments: np.ndarray
    parameters: np.ndarray  # the indices of those that matter, in a vector that starts with the sizes
    # (segments · 3, points, parameters): the way from the root, as a vector in each segment's frame
    offsets: np.ndarray
    joint_offsets: np.ndarray  # the same for the segments' joints


class Posed(NamedTuple):
    """Attached points and their Jacobians. A leading axis of the configuration is kept."""

    positions: Array  # (points, 3)
    axes: Array  # (points, 3, 3) their segments' orientations
    by_configuration: Array  # (points, 3, CONFIGURATION_SIZE)
    turn_by_configuration: Array  # (points, 3, CONFIGURATION_SIZE) their segments' angular velocity
    by_parameters: Array  # (points, 3, parameters)


def local_rotations(configuration: Array) -> Array:
    """(..., segments, 3, 3) rotations relative to each parent, with the heading in the pelvis's."""
    xp = configuration.__array_namespace__()
    heading = configuration[..., HEADING, None, None] * np.array([[0.0, 0, 1]])
    rotations = rotation_matrices(xp.concat([heading, rotation_vectors(configuration[..., POSE])], axis=-2))
    return xp.concat([rotations[..., :1, :, :] @ rotations[..., 1:2, :, :], rotations[..., 2:, :, :]], axis=-3)


def attach(segments: np.ndarray, to_offsets: np.ndarray, all_parameters: bool = False) -> Attached:
    """Points at (points, 3, n) @ the body's parameters from the joints of these segments, in the segments' frames."""
    joints = np.pad(_JOINT_OFFSETS, [(0, 0)] * 3 + [(0, to_offsets.shape[-1] - len(SIZES))])
    points = joints[segments] + np.einsum("ps,pij->psij", np.eye(len(SEGMENTS))[segments], to_offsets)
    used = np.flatnonzero(points.any(axis=(0, 1, 2)) | all_parameters)
    stacked = (
        one[..., used].transpose(1, 2, 0, 3).reshape(3 * len(SEGMENTS), len(one), -1) for one in (points, joints)
    )
    return Attached(segments, used, *stacked)


def forward_kinematics(configuration: Array, parameters: Array, attached: Attached) -> Posed:
    xp, batch, segments = configuration.__array_namespace__(), configuration.shape[:-1], attached.segments
    orientations, used = segment_orientations(local_rotations(configuration)), parameters[attached.parameters]
    rows = xp.moveaxis(orientations, -2, -3).reshape(*batch, 3, -1) * xp.exp(configuration[..., SCALE, None, None])
    by_parameters = xp.moveaxis(xp.tensordot(rows, attached.offsets, axes=1), -2, -3)
    points, joints = ((rows @ (offsets @ used)).mT for offsets in (attached.offsets, attached.joint_offsets))

    # An entry of a rotation vector turns its segment about a column of the right Jacobian.
    jacobians = right_jacobians(rotation_vectors(configuration[..., POSE]))
    columns = xp.moveaxis(orientations @ jacobians, -2, -3).reshape(*batch, 3, -1)[..., 3 * _TURNED[1:] + _AXES]
    axes = xp.concat([xp.broadcast_to(xp.asarray([[0.0], [0.0], [1.0]]), (*batch, 3, 1)), columns], axis=-1)
    turn = axes[..., None, :, :] * CHAINS[segments][:, None, _TURNED]
    lever = points[..., None] - xp.moveaxis(joints[..., None, _TURNED, :], -1, -2)
    swing = xp.stack(
        [turn[..., i - 2, :] * lever[..., i - 1, :] - turn[..., i - 1, :] * lever[..., i - 2, :] for i in range(3)],
        axis=-2,
    )
    slide = xp.broadcast_to(xp.eye(3), (*swing.shape[:-1], 3))
    return Posed(
        configuration[..., None, ROOT] + points,
        orientations[..., segments, :, :],
        xp.concat([slide, swing, points[..., None]], axis=-1),
        xp.concat([0 * slide, turn, 0 * points[..., None]], axis=-1),
        by_parameters,
    )
