"""Which cameras form a stereo group, and the distortion-free image plane that a group shares."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.perception.pictures import WHOLE, Undistortion
from gaitscope.video.images import Region, halve, remap

MAX_BASELINE_M = 0.5  # cameras further apart see a limb too differently for it to be matched
MIN_BASELINE_M = 0.01
MAX_TURN_RAD = np.radians(20)  # between the axes of a group's cameras, or between them and its image plane's normal
WORKING_PIXELS = 1280 * 760  # larger frames are shrunk by a whole factor: the fit gains nothing from more
MATCHING_PIXELS = 960 * 560  # the same for a stereo group, whose matching costs far more a pixel
MAX_GROWTH = 1.25  # undistortion may widen an image this much; a fisheye's rim is cut


@dataclass(frozen=True, eq=False)
class CameraGroup:
    """A reference camera and up to two partners, all warped to the orientation and lens of `view`."""

    cameras: tuple[Camera, ...]  # the reference first
    view: Camera
    shrink: int  # source pixels along each side of a working pixel

    @cached_property
    def _baselines(self) -> np.ndarray:
        return np.array([self.view.rotation[:2] @ (partner.centre - self.view.centre) for partner in self.cameras[1:]])

    @property
    def directions(self) -> np.ndarray:
        """(partners, 2): how far a pixel of disparity moves a point in each partner's image."""
        return -self._baselines / np.linalg.norm(self._baselines, axis=1).max()

    @property
    def disparity_at_1m(self) -> float:
        return float(self.view.matrix[0, 0] * np.linalg.norm(self._baselines, axis=1).max())

    @cached_property
    def maps(self) -> tuple[np.ndarray, ...]:
        """For each camera, (height, width, 2): where each pixel of the view lies in its shrunk image."""
        return tuple(self._map(camera) for camera in self.cameras)

    @cached_property
    def half_maps(self) -> tuple[np.ndarray, ...]:
        """The same between the halved view and the halved image."""
        return tuple((halve(one) - 0.5) / 2 for one in self.maps)

    @cached_property
    def undistortion(self) -> Undistortion:
        """Of the reference camera."""
        width, height = (side // self.shrink for side in self.cameras[0].size)
        return Undistortion(self.maps[0], cv2.inRange(self.maps[0], (1, 1), (width - 2, height - 2)) > 0)

    def warp(self, image: np.ndarray, camera: int = 0, region: Region = WHOLE) -> np.ndarray:
        """A region of the view, from one camera's shrunk image."""
        return remap(image, self.maps[camera][region])

    def warp_half(self, half: np.ndarray, camera: int, region: Region = WHOLE) -> np.ndarray:
        """A region of the halved view, from a camera's halved image."""
        return remap(half, self.half_maps[camera][region])

    def thumbnail(self, half: np.ndarray) -> np.ndarray:
        """The view at a quarter of its size, from the reference camera's halved image."""
        return remap(halve(half), self._quarter_map)

    @cached_property
    def _quarter_map(self) -> np.ndarray:
        return (halve(self.half_maps[0]) - 0.5) / 2

    def _map(self, camera: Camera) -> np.ndarray:
        lens = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
        turn = self.view.rotation @ camera.rotation.T
        matrix = shrunk_matrix(camera.matrix, self.shrink)
        return cv2.merge(lens(matrix, camera.distortions, turn, self.view.matrix, self.view.size, cv2.CV_32FC1))


def shrunk_matrix(matrix: np.ndarray, factor: float) -> np.ndarray:
    """A camera matrix for an image whose pixels each cover `factor` by `factor` of the original's."""
    shift = (1 / factor - 1) / 2
    return np.array([[1 / factor, 0, shift], [0, 1 / factor, shift], [0, 0, 1]]) @ matrix


def find_groups(rig: Rig, preferred: frozenset[str] = frozenset()) -> list[CameraGroup]:
    """The rig's stereo groups and lone cameras, the first camera's first. `preferred` cameras become references."""
    remaining, groups = list(rig), []
    while remaining:
        near = [camera for camera in remaining if camera is remaining[0] or _can_pair(remaining[0], camera)]
        remaining = [camera for camera in remaining if camera not in near]
        references = [camera for camera in near if camera.name in preferred] or near
        choices = [
            (reference, *partners)
            for reference in references
            for partners in combinations([camera for camera in near if camera is not reference], min(len(near) - 1, 2))
        ]
        groups.append(_group(max(choices, key=_squareness)))
    return groups


def _can_pair(first: Camera, second: Camera) -> bool:
    baseline = second.centre - first.centre
    length = np.linalg.norm(baseline)
    sideways = abs(baseline @ first.rotation[2]) < length * np.sin(MAX_TURN_RAD)
    parallel = first.rotation[2] @ second.rotation[2] > np.cos(MAX_TURN_RAD)
    return bool(MIN_BASELINE_M < length < MAX_BASELINE_M and sideways and parallel)


def _squareness(cameras: tuple[Camera, ...]) -> float:
    """Perpendicular baselines see edges of every direction."""
    if len(cameras) < 3:
        return 0
    first, second = (camera.centre - cameras[0].centre for camera in cameras[1:])
    return round(float(np.linalg.norm(np.cross(first, second)) / np.linalg.norm(first) / np.linalg.norm(second)), 1)


def _group(cameras: tuple[Camera, ...]) -> CameraGroup:
    reference = cameras[0]
    rotation = reference.rotation
    if len(cameras) > 1:
        # On an image plane parallel to every baseline, depth only shifts the images.
        baselines = np.array([camera.centre - reference.centre for camera in cameras[1:]])
        spanned = np.linalg.svd(baselines)[2][: 2 if _squareness(cameras) > 0.3 else 1]
        ahead = _unit(rotation[2] - spanned.T @ (spanned @ rotation[2]))
        # Roll it so that the first baseline runs along the nearest of its axes.
        along = _unit(baselines[0] - ahead * (ahead @ baselines[0]))
        right = max([along, -along, np.cross(ahead, along), -np.cross(ahead, along)], key=lambda x: x @ rotation[0])
        rotation = np.array([right, np.cross(ahead, right), ahead])

    shrink = int(np.ceil(np.sqrt(np.prod(reference.size) / (MATCHING_PIXELS if len(cameras) > 1 else WORKING_PIXELS))))
    focal, size = reference.matrix[0, 0] / shrink, np.array(reference.size)
    border = (size - 1) * np.array([[0.5, 0.5], [0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])
    looks = np.c_[reference.normalise(border), np.ones(5)] @ reference.rotation @ rotation.T
    pixels, reach = focal * looks[:, :2] / looks[:, 2:], MAX_GROWTH * size / shrink / 2
    low, high = np.maximum(pixels.min(0), pixels[0] - reach), np.minimum(pixels.max(0), pixels[0] + reach)
    width, height = (int(side) // 4 * 4 for side in high - low + 3)
    matrix = np.array([[focal, 0, -low[0]], [0, focal, -low[1]], [0, 0, 1]])
    pinhole = Camera(reference.name, (width, height), matrix)
    return CameraGroup(cameras, replace(pinhole, rotation=rotation, translation=-rotation @ reference.centre), shrink)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
