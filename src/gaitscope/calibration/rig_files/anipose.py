"""`rig.toml`: the layout of Anipose and Pose2Sim, one table a camera."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import tomli_w

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.calibration.rig_files.fields import FormatError, Table, camera_of_table
from gaitscope.files import PathLike, atomic_path

FORMAT_VERSION = 1
_CAMERA_KEYS = ("matrix", "distortions", "rotation", "translation")


def recognises(document: Table) -> bool:
    return bool(_camera_tables(document))


def read_cameras(document: Table) -> list[Camera]:
    if "metadata" in document and document.table("metadata").number("gaitscope_format", 1) > FORMAT_VERSION:
        raise FormatError("written by a later version of gaitscope. Upgrade to read it.")
    return [camera_of_table(table.word("name", key), table) for key, table in _camera_tables(document).items()]


def write_rig(rig: Rig, path: PathLike, source: str | None = None) -> None:
    """Save the rig as TOML, in metres. `source` identifies the pictures that it came from."""
    # Anipose takes the tables in alphabetical order.
    digits = len(str(len(rig) - 1))
    document: dict[str, dict] = {
        f"cam_{index:0{digits}}": {
            "name": camera.name,
            "size": [int(side) for side in camera.size],
            "matrix": camera.matrix.astype(float).tolist(),
            "distortions": camera.distortions.astype(float).ravel().tolist(),
            "rotation": cv2.Rodrigues(camera.rotation.astype(float))[0].ravel().tolist(),
            "translation": camera.translation.astype(float).tolist(),
            "fisheye": bool(camera.fisheye),
        }
        for index, camera in enumerate(rig)
    }
    document["metadata"] = {"gaitscope_format": FORMAT_VERSION, "units": "m"} | ({"source": source} if source else {})
    with atomic_path(Path(path)) as scratch:
        scratch.write_text(tomli_w.dumps(document), encoding="utf-8")


def _camera_tables(document: Table) -> dict[str, Table]:
    tables = {key: Table.of(f"[{key}]", value) for key, value in document.entries.items() if isinstance(value, Mapping)}
    return {key: table for key, table in tables.items() if key != "metadata" and table.first("name", *_CAMERA_KEYS)}
