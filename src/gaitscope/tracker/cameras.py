"""The cameras as the fit has them: placed on the floor by the floor's variables, and corrected by their own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.kinematics import Array, cross_matrices, right_jacobians, rotation_matrices
from gaitscope.calibration.camera import Camera
from gaitscope.tracker.variables import FLOOR, VIEW_WIDTHS, State

# To one view, any change of a camera is a motion of the scene: a shift, a turn about the origin, and a zoom.
SCENE_MOTION_SIZE = 7
CLOCK = 3  # among a view's variables: the floor's three, and then its own in the order of VIEW_WIDTHS
VIEW_SIZE = CLOCK + sum(VIEW_WIDTHS.values())


class Cameras(NamedTuple):
    """A leading axis runs over views, or over sightings."""

    rotations: np.ndarray  # (3, 3) from the floor's axes to the camera's
    centres: np.ndarray  # (3,) in the floor frame
    zooms: np.ndarray  # the focal length, as a share of its first value
    by_variables: np.ndarray  # (SCENE_MOTION_SIZE, VIEW_SIZE)


def levelling(state: State) -> np.ndarray:
    """The (4, 4) transform from the fitted floor's frame to the guessed floor's."""
    transform = np.eye(4)
    transform[:3, :3], transform[2, 3] = rotation_matrices(_tilt(state)), state["floor"][2]
    return transform


def cameras_of(guesses: Sequence[Camera], state: State) -> Cameras:
    """`guesses` are placed on the guessed floor."""
    level, turns = levelling(state), state["turns"].reshape(-1, 3)
    tilt, height = level[:3, :3], level[:3, 3]
    rotations = np.array([camera.rotation for camera in guesses]) @ rotation_matrices(turns) @ tilt
    centres = (np.array([camera.centre for camera in guesses]) + state["shifts"].reshape(-1, 3) - height) @ tilt
    by_variables, turning = np.zeros((len(guesses), SCENE_MOTION_SIZE, VIEW_SIZE)), tilt.T @ right_jacobians(turns)
    by_variables[:, 3:6, :2], by_variables[:, :3, 2] = right_jacobians(_tilt(state))[:, :2], tilt[2]
    by_variables[:, 3:6, 4:7], by_variables[:, :3, 4:7] = turning, cross_matrices(centres) @ turning
    by_variables[:, :3, 7:10], by_variables[:, 6, 10] = -tilt.T, 1
    return Cameras(rotations, centres, np.exp(state["zooms"]), by_variables)


def view_columns(state: State, view: int) -> np.ndarray:
    """Where a view's VIEW_SIZE variables are among the shared ones."""
    own = (state.blocks[name].start + view * width + np.arange(width) for name, width in VIEW_WIDTHS.items())
    return np.r_[FLOOR, *own]


def by_scene_motion(positions: Array, rotations: Array, centres: Array) -> Array:
    """(sightings, points, 3, SCENE_MOTION_SIZE) for (sightings, points, 3) positions in the floor frame.

    A longer lens shows a point as if it were nearer along the camera's axis.
    """
    xp, ahead = positions.__array_namespace__(), rotations[:, None, 2]
    zoom = -((positions - centres[:, None]) * ahead).sum(-1, keepdims=True) * ahead
    shift = xp.broadcast_to(xp.eye(3, dtype=positions.dtype), (*positions.shape, 3))
    return xp.concat([shift, -cross_matrices(positions), zoom[..., None]], axis=-1)


def fitted_cameras(guesses: Sequence[Camera], state: State) -> list[Camera]:
    """In the fitted floor's frame."""
    fitted = []
    for camera, (rotation, centre, zoom, _) in zip(guesses, zip(*cameras_of(guesses, state), strict=True), strict=True):
        matrix = camera.matrix @ np.diag([zoom, zoom, 1])
        fitted.append(replace(camera, matrix=matrix, rotation=rotation, translation=-rotation @ centre))
    return fitted


def _tilt(state: State) -> np.ndarray:
    return np.append(state["floor"][:2], 0)
