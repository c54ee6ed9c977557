"""OpenCV's FileStorage, under the names that its samples and most tutorials use.

`stereoCalibrate` gives x_second = R · x_first + T, in the unit of the board's squares.
"""

import logging
import re
from pathlib import Path

import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.calibration.rig_files.fields import PINHOLE_TERMS, FormatError, Table, checked_camera

log = logging.getLogger(__name__)

_MATRICES = ("m", "k", "cm", "cameramatrix", "mtx", "intrinsic", "intrinsics")
_DISTORTIONS = ("d", "dist", "distcoeffs", "distcoeff", "distortion", "distortioncoefficients", "distortioncoeffs")
_SIDES = {"left": ("1", "l", "left"), "right": ("2", "r", "right")}
_ROTATIONS = ("r", "rot", "rotation", "rotationmatrix")
_TRANSLATIONS = ("t", "trans", "translation", "translationvector")


def recognises(document: Table) -> bool:
    table = _bare(document)
    return any(_key(table, _MATRICES, side) for side in (None, *_SIDES)) or bool(table.first(*_TRANSLATIONS))


def is_stereo(document: Table) -> bool:
    return not _key(_bare(document), _MATRICES, None)


def read_single(document: Table, path: Path, size: tuple[int, int] | None) -> list[Camera]:
    """One camera, named after its file."""
    return [_camera(_bare(document), path.stem.lower(), None, size)]


def read_pair(documents: list[Table], size: tuple[int, int] | None) -> list[Camera]:
    """`left` and `right`, from one file or from the stereo sample's intrinsics.yml and extrinsics.yml."""
    entries = {key: value for document in documents for key, value in _bare(document).entries.items()}
    table = Table("the calibration", entries)
    rotation, translation = table.first(*_ROTATIONS), table.first(*_TRANSLATIONS)
    if not rotation or not translation:
        raise FormatError("holds lenses but no R and T. Give the file that has them too, often extrinsics.yml.")
    if sum(translation in _bare(document) for document in documents) > 1:
        raise FormatError("each file holds a pair of its own. Give one.")
    pose = table.rotation(rotation), table.numbers(translation, 3)
    return [_camera(table, "left", "left", size), _camera(table, "right", "right", size, pose)]


def _bare(document: Table) -> Table:
    """The same table with `camera_matrix_1` and `cameraMatrix1` spelt alike."""
    return Table(document.title, {re.sub(r"[-_. ]", "", key): value for key, value in document.entries.items()})


def _key(table: Table, stems: tuple[str, ...], side: str | None) -> str | None:
    if side is None:
        return table.first(*stems)
    return table.first(*(key for stem in stems for mark in _SIDES[side] for key in (stem + mark, mark + stem)))


def _camera(
    table: Table,
    name: str,
    side: str | None,
    size: tuple[int, int] | None,
    pose: tuple[np.ndarray | None, np.ndarray | None] = (None, None),
) -> Camera:
    matrix_key, distortion_key = _key(table, _MATRICES, side), _key(table, _DISTORTIONS, side)
    if not matrix_key or not distortion_key:
        raise FormatError(
            f"no camera matrix and distortion for '{name}' (M1, D1, M2, D2). "
            "Give the file that has them too, often intrinsics.yml."
        )
    matrix, terms = table.numbers(matrix_key, 9).reshape(3, 3), table.numbers(distortion_key, *PINHOLE_TERMS)
    return checked_camera(name, _size(table, matrix, size), matrix, terms, *pose, _is_fisheye(table, terms))


def _is_fisheye(table: Table, terms: np.ndarray) -> bool:
    if key := table.first("fisheyemodel", "fisheye"):
        return table.word(key, "") in ("1", "true")
    if "distortionmodel" in table:
        return table.word("distortionmodel", "") in ("fisheye", "equidistant")
    if len(terms) == 4 and terms.any():
        raise FormatError(
            "four distortion terms are what cv2.fisheye writes, but a pinhole lens may have four too. "
            "Add the entry 'fisheye_model: 1', or 0 for a pinhole."
        )
    return False


def _size(table: Table, matrix: np.ndarray, video: tuple[int, int] | None) -> tuple[float, ...]:
    if key := table.first("imagesize", "size", "resolution"):
        return tuple(table.numbers(key, 2))
    for prefix in ("image", ""):
        if f"{prefix}width" in table:
            return table.number(f"{prefix}width"), table.number(f"{prefix}height")
    return frame_size(matrix, video)


def frame_size(matrix: np.ndarray, video: tuple[int, int] | None) -> tuple[float, ...]:
    """For a file that stores none: the lens's centre is near the middle of the images that it came from."""
    implied = np.round(2 * matrix[:2, 2] + 1)
    if video is None:
        log.info("The rig file states no frame size. Its lens suggests about %d×%d.", *implied)
        return tuple(implied)
    if (np.abs(implied / video - 1) > 0.2).any():
        raise FormatError(
            f"made for frames of about {implied[0]:g}×{implied[1]:g}, not {video[0]}×{video[1]}. "
            "Calibrate at the size that you record; if you did, add image_width and image_height."
        )
    return video
