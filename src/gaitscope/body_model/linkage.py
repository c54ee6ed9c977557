"""Forward kinematics with Jacobians: where points on the segments are, and how they move with pose and body.

A configuration is the root's position (3), the heading (1), a pose, whose pelvis turns from that heading, and the
logarithm of a factor on all distances from the root (1), which is zero for a real body.
"""

from functools import cached_property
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


class ForwardKinematics:
    """Attached points in a configuration, which may have leading axes. Each Jacobian is computed when asked for."""

    def __init__(self, configuration: Array, parameters: Array, attached: Attached) -> None:
        xp, used = configuration.__array_namespace__(), parameters[attached.parameters]
        self._xp, self._configuration, self._attached = xp, configuration, attached
        self._orientations = segment_orientations(local_rotations(configuration))
        self._rows = self._side_by_side(self._orientations) * xp.exp(configuration[..., SCALE, None, None])
        self._points, self._joints = (
            (self._rows @ (offsets @ used)).mT for offsets in (attached.offsets, attached.joint_offsets)
        )
        self.positions = configuration[..., None, ROOT] + self._points  # (points, 3)

    @property
    def axes(self) -> Array:
        """(points, 3, 3) their segments' orientations."""
        return self._orientations[..., self._attached.segments, :, :]

    @cached_property
    def by_parameters(self) -> Array:
        """(points, 3, parameters)."""
        return self._xp.moveaxis(self._xp.tensordot(self._rows, self._attached.offsets, axes=1), -2, -3)

    @cached_property
    def by_configuration(self) -> Array:
        """(points, 3, CONFIGURATION_SIZE)."""
        xp, turn = self._xp, self._turn
        lever = self._points[..., None] - xp.moveaxis(self._joints[..., None, _TURNED, :], -1, -2)
        swing = [
            turn[..., i - 2, :] * lever[..., i - 1, :] - turn[..., i - 1, :] * lever[..., i - 2, :] for i in range(3)
        ]
        slide = xp.broadcast_to(xp.eye(3), (*turn.shape[:-1], 3))
        return xp.concat([slide, xp.stack(swing, axis=-2), self._points[..., None]], axis=-1)

    @property
    def turn_by_configuration(self) -> Array:
        """(points, 3, CONFIGURATION_SIZE) their segments' angular velocity."""
        return self._xp.pad(self._turn, [(0, 0)] * (self._turn.ndim - 1) + [(3, 1)])

    @cached_property
    def _turn(self) -> Array:
        """By the heading and the pose. An entry of a rotation vector turns about a column of the right Jacobian."""
        xp, jacobians = self._xp, right_jacobians(rotation_vectors(self._configuration[..., POSE]))
        columns = self._side_by_side(self._orientations @ jacobians)[..., 3 * _TURNED[1:] + _AXES]
        upright = xp.broadcast_to(xp.asarray([[0.0], [0.0], [1.0]]), (*columns.shape[:-1], 1))
        axes = xp.concat([upright, columns], axis=-1)
        return axes[..., None, :, :] * CHAINS[self._attached.segments][:, None, _TURNED]

    def _side_by_side(self, matrices: Array) -> Array:
        """From (segments, 3, 3) to (3, segments · 3)."""
        return self._xp.moveaxis(matrices, -2, -3).reshape(*matrices.shape[:-3], 3, -1)
