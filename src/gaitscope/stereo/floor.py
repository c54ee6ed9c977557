"""The floor, as the plane that most of a view's lower scene lies on.

A plane is linear in inverse depth, which is also where stereo's noise is even: 1/z = plane · (x/z, y/z, 1).
"""

import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.stereo.groups import shrunk_matrix
from gaitscope.stereo.observations import Floor

SAMPLES, TRIALS = 1500, 200
MAX_TILT_RAD = np.radians(55)  # between the floor's normal and the image's up; walls lie beyond it
HEIGHTS_M = (0.2, 6.0)  # of a camera above the floor
MIN_SHARE = 0.08  # of the measured pixels; with fewer, the walker's feet must show where the floor is


def find_plane(looks: np.ndarray, inverse_depth: np.ndarray, tolerance: float, up: np.ndarray) -> np.ndarray | None:
    """The floor's coefficients from (n, 3) rays of unit depth and their inverse depths, or None if none shows."""
    if len(looks) < SAMPLES / 10:
        return None
    random = np.random.default_rng(0)
    some = random.integers(len(looks), size=SAMPLES)
    looks, inverse_depth = looks[some].astype(float), inverse_depth[some].astype(float)
    # The floor lies in the lower part of the image, nearer than the back wall, which a slanted plane could graze.
    lower = looks @ up < np.median(looks @ up)
    counted = inverse_depth > np.quantile(inverse_depth, 0.25) + 2 * tolerance
    if (lower & counted).mean() < MIN_SHARE:
        return None
    triples = random.choice(np.flatnonzero(lower & counted), (TRIALS, 3))
    triples = triples[np.abs(np.linalg.det(looks[triples])) > 1e-4]
    planes = np.linalg.solve(looks[triples], inverse_depth[triples][..., None])[..., 0]
    planes = planes[_plausible(planes, up)]
    if not len(planes):
        return None
    misses = inverse_depth - planes @ looks.T
    # Nothing is seen beneath a floor, which tells it from a table or a slanted cut through the room.
    plane = planes[np.argmax((np.abs(misses[:, counted]) < tolerance).sum(1) - (misses < -2 * tolerance).sum(1))]
    plane, share = refit_plane(plane, looks[counted], inverse_depth[counted], tolerance)
    return plane if share * counted.mean() > MIN_SHARE and _plausible(plane, up) else None


def refit_plane(
    plane: np.ndarray, looks: np.ndarray, inverse_depth: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """The plane fitted to the points within the tolerance of it, and their share."""
    for _ in range(6):
        weights = np.maximum(1 - ((inverse_depth - looks @ plane) / tolerance) ** 2, 0)
        plane = plane + np.linalg.lstsq(looks * weights[:, None], (inverse_depth - looks @ plane) * weights)[0]
    return plane, float((weights > 0).mean())


def plane_inverse_depths(plane: np.ndarray | None, view: Camera) -> np.ndarray:
    """A plane's inverse depth at each pixel of the halved view."""
    by_column, by_row, corner = np.zeros(3) if plane is None else plane @ np.linalg.inv(shrunk_matrix(view.matrix, 2))
    columns, rows = (np.arange(side // 2) for side in view.size)
    return (by_column * columns + (by_row * rows + corner)[:, None]).astype(np.float32)


def plane_as_floor(plane: np.ndarray, camera: Camera) -> Floor:
    height = 1 / np.linalg.norm(plane)
    up = -plane * height @ camera.rotation
    return Floor(up, float(height - up @ camera.centre))


def _plausible(planes: np.ndarray, up: np.ndarray) -> np.ndarray:
    heights = 1 / np.maximum(np.linalg.norm(planes, axis=-1), 1e-9)
    return (-(planes @ up) * heights > np.cos(MAX_TILT_RAD)) & (heights > HEIGHTS_M[0]) & (heights < HEIGHTS_M[1])
