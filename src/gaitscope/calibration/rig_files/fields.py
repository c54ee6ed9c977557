"""Checked values out of a parsed rig file. Every format builds its cameras through here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gaitscope.calibration.camera import Camera

PINHOLE_TERMS = (4, 5, 8, 12, 14)  # the lengths that OpenCV's lens model has
MAX_CAMERAS = 64
MAX_SIDE_PX = 16384
MAX_MAGNITUDE = 1e9  # past any focal length or distance, in any unit
ROTATION_TOLERANCE = 5e-3  # lets through a matrix typed with three decimals
_DECIMAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


class FormatError(ValueError):
    """A cause and its remedy; the caller adds the file's name."""


@dataclass(frozen=True)
class Table:
    """A part of a rig file. Keys match in any case."""

    title: str
    entries: Mapping[str, Any]

    @classmethod
    def of(cls, title: str, entries: Any) -> "Table":
        if not isinstance(entries, Mapping):
            raise FormatError(f"{title} is not a table of named values. Export the calibration again.")
        folded = {str(key).strip().lower(): value for key, value in entries.items()}
        if len(folded) < len(entries):
            raise FormatError(f"{title} has two keys that differ only in case. Remove one.")
        return cls(title, folded)

    def __contains__(self, key: str) -> bool:
        return key.lower() in self.entries

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise FormatError(f"{self.title} has no '{key}'. Add it, or export the calibration again.")
        return self.entries[key.lower()]

    def first(self, *keys: str) -> str | None:
        """The first of these keys that the table has."""
        return next((key for key in keys if key in self), None)

    def table(self, key: str) -> "Table":
        return Table.of(f"'{key}'", self[key])

    def word(self, key: str, default: str) -> str:
        """A short text, in lower case."""
        value = self.entries.get(key.lower(), default)
        if not isinstance(value, str | int | float):
            raise self.wrong(key, "a word")
        return str(value).strip().lower()

    def numbers(self, key: str, *counts: int) -> np.ndarray:
        """A list, a list of rows, or a matrix with its `data`, as a flat array of one of these lengths."""
        value = self[key]
        value = value.get("data") if isinstance(value, Mapping) else value
        rows = value if isinstance(value, list) else [value]
        most = max(counts)
        flat = [item for row in rows[: most + 1] for item in (row[: most + 1] if isinstance(row, list) else [row])]
        ragged = len({len(row) if isinstance(row, list) else 1 for row in rows[: most + 1]}) > 1
        if ragged or len(flat) not in counts or not all(map(_is_number, flat)):
            amount = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers"
            raise self.wrong(key, f"{amount}, written with a decimal point")
        return np.array(flat, float)

    def number(self, key: str, default: float | None = None) -> float:
        return default if default is not None and key not in self else float(self.numbers(key, 1)[0])

    def rotation(self, key: str) -> np.ndarray:
        """A Rodrigues vector or a matrix, as a matrix."""
        values = self.numbers(key, 3, 9)
        return cv2.Rodrigues(values)[0] if len(values) == 3 else self._proper(key, values.reshape(3, 3))

    def transform(self, key: str) -> np.ndarray:
        """A 4×4 rigid transform."""
        matrix = self.numbers(key, 16).reshape(4, 4)
        if not np.allclose(matrix[3], [0, 0, 0, 1]):
            raise self.wrong(key, "a transform whose last row is 0, 0, 0, 1")
        matrix[:3, :3] = self._proper(key, matrix[:3, :3])
        return matrix

    def wrong(self, key: str, expected: str) -> FormatError:
        return FormatError(f"'{key}' of {self.title} must be {expected}. Correct it, or export the calibration again.")

    def _proper(self, key: str, matrix: np.ndarray) -> np.ndarray:
        if np.abs(matrix @ matrix.T - np.eye(3)).max() > ROTATION_TOLERANCE or np.linalg.det(matrix) < 0:
            raise self.wrong(key, "a rotation")
        left, _, right = np.linalg.svd(matrix)
        return left @ right


def _is_number(item: Any) -> bool:
    # YAML 1.1 hands over 1e-05 as text.
    if isinstance(item, str):
        return len(item) < 64 and bool(_DECIMAL.fullmatch(item)) and abs(float(item)) < MAX_MAGNITUDE
    return isinstance(item, int | float) and not isinstance(item, bool) and abs(item) < MAX_MAGNITUDE


def pinhole_matrix(fx: float, fy: float, cx: float, cy: float) -> np.ndarray:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)


def checked_camera(
    name: str,
    size: Any,
    matrix: np.ndarray,
    distortions: np.ndarray,
    rotation: np.ndarray | None = None,
    translation: np.ndarray | None = None,
    fisheye: bool = False,
) -> Camera:
    """A camera whose values can belong to a real one."""
    matrix = matrix.reshape(3, 3)
    width, height = size
    if not name:
        raise FormatError("a camera has an empty name. Give it its stream's name.")
    if not all(1 <= side <= MAX_SIDE_PX and side == int(side) for side in size):
        raise FormatError(f"camera '{name}' has the size {width:g}×{height:g}. Give its width and height in pixels.")
    if not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]) or min(matrix[0, 0], matrix[1, 1]) <= 1:
        raise FormatError(
            f"the matrix of camera '{name}' is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels. "
            "If it comes from MATLAB, transpose it."
        )
    if not (0 < matrix[0, 2] < width and 0 < matrix[1, 2] < height):
        raise FormatError(
            f"the centre of camera '{name}', ({matrix[0, 2]:g}, {matrix[1, 2]:g}), is outside its {width:g}×{height:g} "
            "image. Use the calibration made at this frame size."
        )
    if fisheye and distortions[4:].any():
        raise FormatError(f"fisheye camera '{name}' has more than four distortion terms. Check its lens model.")
    terms = distortions[:4] if fisheye else np.pad(distortions, (0, max(0, 5 - len(distortions))))
    return Camera(
        name,
        (int(width), int(height)),
        matrix,
        terms,
        np.eye(3) if rotation is None else rotation,
        np.zeros(3) if translation is None else translation,
        fisheye,
    )


def camera_of_table(name: str, table: Table) -> Camera:
    """From the keys that Anipose, Pose2Sim and Caliscope share."""
    fisheye = table.word("fisheye", "false")
    if fisheye not in ("true", "false"):
        raise table.wrong("fisheye", "true or false")
    return checked_camera(
        name,
        table.numbers("size", 2),
        table.numbers("matrix", 9),
        table.numbers("distortions", *PINHOLE_TERMS),
        table.rotation("rotation"),
        table.numbers("translation", 3),
        fisheye == "true",
    )
