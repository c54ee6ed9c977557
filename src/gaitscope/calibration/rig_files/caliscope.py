"""Caliscope's `camera_array.toml`, and its older `config.toml`: OpenCV's lens and pose in a table a camera."""

import re

from gaitscope.calibration.camera import Camera
from gaitscope.calibration.rig_files.fields import FormatError, Table, camera_of_table


def recognises(document: Table) -> bool:
    return bool(_camera_tables(document))


def read_cameras(document: Table) -> list[Camera]:
    """Named as Caliscope names their videos. Those that it ignores, or could not place, are left out."""
    cameras = [
        camera_of_table(name, table)
        for name, table in _camera_tables(document).items()
        if table.word("ignore", "false") != "true" and table.entries.get("translation", "null") != "null"
    ]
    if not cameras:
        raise FormatError("none of its cameras has a position yet. Finish the extrinsic calibration in Caliscope.")
    return cameras


def _camera_tables(document: Table) -> dict[str, Table]:
    listed = document.entries.get("cameras")
    entries = listed if isinstance(listed, dict) else document.entries
    tables = {}
    for key, value in entries.items():
        if isinstance(value, dict) and re.fullmatch(r"(cam_)?\d+", key) and "name" not in value:
            table = Table.of(f"camera {key}", value)
            if "cam_id" in table:
                tables[f"cam_{table.number('cam_id'):g}"] = table
            elif "port" in table:
                tables[f"port_{table.number('port'):g}"] = table
    return tables
