"""Where the adjustment starts: each lens from its own pictures, then the cameras placed one by one."""

from dataclasses import replace

import cv2
import numpy as np

from gaitscope.calibration.adjustment import Bundle, adjust, rms
from gaitscope.calibration.camera import Camera
from gaitscope.calibration.views import BoardViews
from gaitscope.errors import InputError

FOCAL_GUESSES = (0.3, 0.45, 0.7, 1.1, 2.0, 4.0)  # in image widths: from a fisheye to a long lens
GUESS_VIEWS = 16  # enough to choose a start
MIN_SHARED_VIEWS = 3  # two could agree by chance, and could not outvote a wrong one


def fit_lens(views: BoardViews, index: int, fisheye: bool, terms: tuple[str, ...]) -> Bundle:
    """One camera, fitted to the views that it has."""
    corners, pixels = views.board.corners, views.pixels[index, views.seen[index]][None]
    size = views.sizes[index]
    cx, cy = (np.array(size) - 1) / 2
    guesses = [
        Camera(
            views.names[index],
            size,
            np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]]),
            np.zeros(4 if fisheye else 5),
            fisheye=fisheye,
        )
        for focal in np.multiply(FOCAL_GUESSES, max(size))
    ]
    some = pixels[:, _spread(np.arange(pixels.shape[1]))]
    camera = min(guesses, key=lambda guess: np.nanmedian(with_board_poses((guess,), corners, some).errors()))
    # The first lens may have tilted a distant board the wrong way; the second start knows better.
    for stage in (("f", "k1"), terms):
        bundle = adjust(with_board_poses((camera,), corners, pixels), [stage])
        camera = bundle.cameras[0]
    return bundle


def place_cameras(views: BoardViews, alone: list[Bundle]) -> Bundle:
    """All cameras in the first one's frame, with each view's corners numbered alike in all of them."""
    corners, pixels, seen = views.board.corners, views.pixels.copy(), views.seen
    placed = {0: alone[0].cameras[0]}
    while len(placed) < len(alone):
        known = seen[list(placed)].any(axis=0)
        waiting = [index for index in range(len(alone)) if index not in placed]
        index = max(waiting, key=lambda index: (seen[index] & known).sum())
        shared = np.flatnonzero(seen[index] & known)
        if len(shared) < MIN_SHARED_VIEWS:
            raise InputError(
                f"too few shared views: camera '{views.names[index]}' sees the board together with "
                f"{' or '.join(camera.name for camera in placed.values())} in {len(shared)}, and needs "
                f"{MIN_SHARED_VIEWS}. Show the board to both at once, and give such pictures the same number."
            )
        others = with_board_poses(tuple(placed.values()), corners, pixels[list(placed)][:, shared])
        numberings = pixels[index, shared][:, views.board.symmetries].swapaxes(0, 1)
        placed[index], turns = _place(alone[index].cameras[0], others, numberings)
        pixels[index, shared] = numberings[turns, np.arange(len(shared))]
    return with_board_poses(tuple(placed[index] for index in range(len(alone))), corners, pixels)


def with_board_poses(cameras: tuple[Camera, ...], corners: np.ndarray, pixels: np.ndarray) -> Bundle:
    """For each view, the pose that suits all cameras best among those that any one of them proposes."""
    poses = np.tile(np.eye(4), (pixels.shape[1], 1, 1))
    for view, sightings in enumerate(pixels.swapaxes(0, 1)):
        proposed = [
            np.linalg.inv(_transform(camera.rotation, camera.translation)) @ pose
            for camera, sighting in zip(cameras, sightings, strict=True)
            for pose in _poses_in_camera(camera, corners, sighting)
        ]
        if proposed:
            repeated = np.repeat(sightings[:, None], len(proposed), axis=1)
            errors = Bundle(cameras, np.array(proposed), corners, repeated).errors()
            poses[view] = proposed[np.log1p(rms(errors, axis=2)).sum(axis=0).argmin()]
    return Bundle(cameras, poses, corners, pixels)


def _place(camera: Camera, others: Bundle, numberings: np.ndarray) -> tuple[Camera, np.ndarray]:
    """The pose that most shared views agree on, and which of (numberings, views, corners, 2) each then takes."""
    points = others.points

    def misses(placed: Camera) -> np.ndarray:
        return rms(np.linalg.norm(placed.project(points) - numberings, axis=-1), axis=-1)

    transforms = [
        pose @ np.linalg.inv(others.poses[view])
        for view in _spread(np.arange(len(points)))
        for numbering in numberings
        for pose in _poses_in_camera(camera, others.corners, numbering[view])[:1]
    ]
    proposals = [replace(camera, rotation=transform[:3, :3], translation=transform[:3, 3]) for transform in transforms]
    best = min(proposals, key=lambda proposal: np.log1p(misses(proposal).min(axis=0)).sum())
    return best, misses(best).argmin(axis=0)


def _poses_in_camera(camera: Camera, corners: np.ndarray, pixels: np.ndarray) -> list[np.ndarray]:
    """The two tilts that a flat board's picture allows, the likelier first."""
    seen = np.isfinite(pixels[:, 0])
    if not seen.any():
        return []
    rays = camera.normalise(pixels[seen])
    _, turns, shifts, _ = cv2.solvePnPGeneric(corners[seen], rays, np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
    poses = [_transform(cv2.Rodrigues(turn)[0], shift.ravel()) for turn, shift in zip(turns, shifts, strict=True)]
    # IPPE has no answer for a board that faces the camera exactly.
    return [pose for pose in poses if np.isfinite(pose).all()] or [_transform(np.eye(3), np.array([0, 0, 1.0]))]


def _transform(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    return np.vstack([np.column_stack([rotation, translation]), [0, 0, 0, 1]])


def _spread(items: np.ndarray) -> np.ndarray:
    return items[:: -(-len(items) // GUESS_VIEWS)]
