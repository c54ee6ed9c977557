"""Reading rigs from other tools' calibration files, one module a format, and writing `rig.toml`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.calibration.rig_files import anipose, caliscope, easymocap, kalibr, opencv, qualisys, ros, zed
from gaitscope.calibration.rig_files.anipose import write_rig
from gaitscope.calibration.rig_files.documents import read_document
from gaitscope.calibration.rig_files.fields import MAX_CAMERAS, FormatError, Table
from gaitscope.calibration.rig_files.units import in_metres, stated_unit
from gaitscope.errors import InputError
from gaitscope.files import PathLike

__all__ = ["holds_cameras", "is_rig_file", "read_rig", "source_of", "write_rig"]

_ENDINGS = (".toml", ".yaml", ".yml", ".xml", ".json", ".conf", ".qca.txt", ".qca")
# The first that recognises a file reads it.
_FORMATS = {
    "zed": zed,
    "kalibr": kalibr,
    "ros": ros,
    "qualisys": qualisys,
    "easymocap": easymocap,
    "caliscope": caliscope,
    "opencv": opencv,
    "anipose": anipose,
}
_UNITS_M = {"kalibr": 1.0, "zed": 1.0, "caliscope": 1.0, "qualisys": 0.001}  # of the formats that fix one


def is_rig_file(path: Path) -> bool:
    """Whether a file is, by its name, meant to be a rig."""
    return path.is_file() and path.name.lower().endswith(_ENDINGS)


def read_rig(
    paths: PathLike | Sequence[PathLike], names: Mapping[str, str] | None = None, size: tuple[int, int] | None = None
) -> Rig:
    """The rig that these files describe, in metres, with its cameras' names in lower case.

    `names` maps a file's camera names to the streams' names. `size` is one camera's frame size, for the formats
    that hold several sizes or none.
    """
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not 1 <= len(files) <= MAX_CAMERAS:
        raise InputError(f"a rig is 1 to {MAX_CAMERAS} files, not {len(files)}. Give one calibration.")
    documents, formats = {}, set()
    for file in files:
        with _naming(str(file)):
            documents[file] = read_document(file)
            formats.add(_format(documents[file]))
    label = ", ".join(map(str, files))
    with _naming(label):
        if len(formats) > 1:
            raise FormatError("the files are of different formats, so they share no frame. Give one calibration.")
        layout = formats.pop()
        cameras, unit = _read(layout, documents, size)
        _check_distinct(cameras)
        return Rig(_renamed(in_metres(cameras, unit, label, stereo_tool=layout in ("opencv", "ros")), names or {}))


def holds_cameras(path: Path) -> bool:
    """Whether a file's content is a rig in a known layout, sound or not."""
    try:
        return bool(_format(read_document(path)))
    except (FormatError, InputError):
        return False


def source_of(path: Path) -> str | None:
    """What `write_rig` noted of the pictures behind this file; None for any other file."""
    try:
        return read_document(path).table("metadata").word("source", "") or None
    except (FormatError, InputError):
        return None


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise InputError(f"{label}: {error}") from error


def _format(document: Table) -> str:
    for name, module in _FORMATS.items():
        if module.recognises(document):
            return name
    raise FormatError(
        "holds no cameras in a known layout. Give a calibration from Anipose, Pose2Sim, Caliscope, EasyMocap, "
        "Qualisys, OpenCV, ROS, Kalibr or ZED, or make one with gaitscope calibrate."
    )


def _read(layout: str, documents: dict[Path, Table], size: tuple[int, int] | None) -> tuple[list[Camera], float | None]:
    """The cameras, and the metres in a unit of their translations where the file or its format says."""
    unit = next(filter(None, map(stated_unit, documents.values())), None)
    if layout == "opencv" and all(map(opencv.is_stereo, documents.values())):
        return opencv.read_pair(list(documents.values()), size), unit
    if layout == "easymocap":
        return easymocap.read_cameras(list(documents.values()), size), unit
    cameras = []
    for file, document in documents.items():
        with _naming(str(file)):
            match layout:
                case "anipose":
                    cameras += anipose.read_cameras(document)
                case "caliscope":
                    cameras += caliscope.read_cameras(document)
                case "qualisys":
                    cameras += qualisys.read_cameras(document, size)
                case "kalibr":
                    cameras += kalibr.read_cameras(document)
                case "ros":
                    cameras += ros.read_cameras(document, file)
                case "zed":
                    cameras += zed.read_cameras(document, size)
                case _:
                    cameras += opencv.read_single(document, file, size)
    # ROS means metres too, but its calibrator takes the square's size in whatever unit was typed.
    return cameras, unit or _UNITS_M.get(layout)


def _check_distinct(cameras: Sequence[Camera]) -> None:
    if len(cameras) > MAX_CAMERAS:
        raise FormatError(f"{len(cameras)} cameras are past the limit of {MAX_CAMERAS}. Remove those not in use.")
    for first, second in combinations(cameras, 2):
        if first.name == second.name:
            raise FormatError(f"two cameras are named '{first.name}'. Give each its stream's name.")
        if np.allclose(first.centre, second.centre):
            raise FormatError(
                f"cameras '{first.name}' and '{second.name}' are in the same place: one repeats the other, or they "
                "were not calibrated together. Remove one, or calibrate the rig."
            )


def _renamed(cameras: Sequence[Camera], names: Mapping[str, str]) -> tuple[Camera, ...]:
    streams = {old.strip().lower(): new.strip().lower() for old, new in names.items()}
    own = [camera.name for camera in cameras]
    if unknown := [name for name in streams if name not in own]:
        raise FormatError(f"has no camera '{unknown[0]}' to rename. Its cameras are {', '.join(own)}.")
    renamed = [replace(camera, name=streams.get(camera.name, camera.name)) for camera in cameras]
    _check_distinct(renamed)
    return tuple(renamed)
