"""`Camera` and `Rig`, in OpenCV's conventions: X right, Y down, Z ahead, pixel centres on whole numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import cv2
import numpy as np

_UNDISTORT_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-9)


@dataclass(frozen=True, eq=False, repr=False)
class Camera:
    name: str
    size: tuple[int, int]  # width, height
    matrix: np.ndarray  # (3, 3)
    distortions: np.ndarray = field(default_factory=lambda: np.zeros(5))  # OpenCV's order; four terms for a fisheye
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))  # (3, 3), rig to camera
    translation: np.ndarray = field(default_factory=lambda: np.zeros(3))  # metres, rig to camera
    fisheye: bool = False

    def __repr__(self) -> str:
        return f"<Camera {self.name!r}: {self.size[0]}×{self.size[1]}, focal length {self.matrix[0, 0]:.0f} px>"

    @property
    def centre(self) -> np.ndarray:
        """Where the camera is, in the rig's frame."""
        return -self.translation @ self.rotation

    def project(self, points: np.ndarray) -> np.ndarray:
        """The (..., 2) pixels of (..., 3) points in the rig's frame."""
        local = (np.asarray(points, float) @ self.rotation.T + self.translation).reshape(-1, 1, 3)
        lens = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        pixels, _ = lens(local, np.zeros(3), np.zeros(3), self.matrix, self.distortions)
        return pixels.reshape(*np.shape(points)[:-1], 2)

    def normalise(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (x/z, y/z) in the camera's frame, with the lens's distortion undone."""
        lens = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        flat = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
        return lens(flat, self.matrix, self.distortions, criteria=_UNDISTORT_CRITERIA).reshape(np.shape(pixels))


@dataclass(frozen=True, eq=False, repr=False)
class Rig:
    cameras: tuple[Camera, ...]

    def __repr__(self) -> str:
        return f"<Rig of {', '.join(self.names)}>"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    @property
    def baselines_m(self) -> dict[tuple[str, str], float]:
        """The distance between each two cameras."""
        return {(a.name, b.name): float(np.linalg.norm(a.centre - b.centre)) for a, b in combinations(self, 2)}

    def __len__(self) -> int:
        return len(self.cameras)

    def __iter__(self) -> Iterator[Camera]:
        return iter(self.cameras)

    def __getitem__(self, name: str) -> Camera:
        return {camera.name: camera for camera in self.cameras}[name]
