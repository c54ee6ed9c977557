"""Qualisys's `.qca.txt`: an XML element a camera, with pixels in 64ths and positions in millimetres.

`transform` holds the camera's position and the rotation from the lab into a frame that looks along -Z, with Y up.
"""

import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.calibration.rig_files.fields import FormatError, Table, checked_camera, pinhole_matrix

_SUBPIXELS = 64
_TO_OPENCV = np.diag([1.0, -1, -1])
_DISTORTIONS = (
    "radialDistortion1",
    "radialDistortion2",
    "tangentalDistortion1",
    "tangentalDistortion2",
    "radialDistortion3",
)
_SAME_SHAPE = 0.01  # between the scales of the two sides, when video is saved smaller than the sensor


def recognises(document: Table) -> bool:
    cameras = document.entries.get("cameras")
    return isinstance(cameras, list) and any(isinstance(each, dict) and "transform" in each for each in cameras)


def read_cameras(document: Table, size: tuple[int, int] | None) -> list[Camera]:
    """The video cameras where the system has any, else all, named by their serial numbers."""
    tables = [Table.of(f"camera {number}", each) for number, each in enumerate(document["cameras"], 1)]
    active = [table for table in tables if table.word("active", "1") != "0"]
    if not active:
        raise FormatError("none of its cameras is active. Calibrate the system, and export it again.")
    return [_camera(table, size) for table in [each for each in active if _films(each)] or active]


def _films(table: Table) -> bool:
    return any(word in table.word("model", "") for word in ("video", "hybrid"))


def _camera(table: Table, video: tuple[int, int] | None) -> Camera:
    lens, view, pose = table.table("intrinsic"), table.table("fov_video"), table.table("transform")
    corner = np.array([view.number("left"), view.number("top")])
    size = np.array([view.number("right"), view.number("bottom")]) - corner + 1
    focal, centre = (np.array([lens.number(key + axis) for axis in "UV"]) for key in ("focalLength", "centerPoint"))
    focal, centre = focal / _SUBPIXELS, centre / _SUBPIXELS - corner
    if video is not None and size.min() > 0 and np.ptp(scale := video / size) < _SAME_SHAPE * scale[0]:
        size, focal, centre = np.array(video), focal * scale, (centre + 0.5) * scale - 0.5
    rows = [[pose.number(f"r{row}{column}") for column in "123"] for row in "123"]
    rotation = _TO_OPENCV @ Table(table.title, {"transform": rows}).rotation("transform")
    return checked_camera(
        table.word("serial", ""),
        size,
        pinhole_matrix(*focal, *centre),
        np.array([lens.number(key, 0) for key in _DISTORTIONS]),
        rotation,
        -rotation @ [pose.number(axis) for axis in "xyz"],
    )
