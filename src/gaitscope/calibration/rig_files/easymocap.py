"""EasyMocap's `intri.yml` and `extri.yml`: for each of `names`, K_ and dist_ in one, and R_ and T_ in the other."""

from gaitscope.calibration.camera import Camera
from gaitscope.calibration.rig_files.fields import PINHOLE_TERMS, FormatError, Table, checked_camera
from gaitscope.calibration.rig_files.opencv import frame_size


def recognises(document: Table) -> bool:
    return any(document.first(f"k_{name}", f"t_{name}") for name in _names(document))


def read_cameras(documents: list[Table], size: tuple[int, int] | None) -> list[Camera]:
    keys = [key for document in documents for key in document.entries if key.startswith(("k_", "t_"))]
    if len(set(keys)) < len(keys):
        raise FormatError("the files give a camera twice. Give one intri.yml and one extri.yml.")
    table = Table("the calibration", {key: value for document in documents for key, value in document.entries.items()})
    for prefix, lacking in ("k_", "lenses. Give its intri.yml"), ("t_", "poses. Give its extri.yml"):
        if not any(key.startswith(prefix) for key in keys):
            raise FormatError(f"is half of an EasyMocap calibration, without the {lacking} too.")
    posed = next(document for document in documents if any(key.startswith("t_") for key in document.entries))
    return [_camera(table, name, size) for name in _names(posed)]


def _names(document: Table) -> list[str]:
    names = document.entries.get("names")
    return [name.strip().lower() for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _camera(table: Table, name: str, size: tuple[int, int] | None) -> Camera:
    matrix = table.numbers(f"K_{name}", 9).reshape(3, 3)
    stated = table.number(f"W_{name}", -1), table.number(f"H_{name}", -1)  # -1 is its own mark for unknown
    return checked_camera(
        name,
        stated if min(stated) > 0 else frame_size(matrix, size),
        matrix,
        table.numbers(f"dist_{name}", *PINHOLE_TERMS),
        table.rotation(table.first(f"R_{name}") or f"Rot_{name}"),
        table.numbers(f"T_{name}", 3),
    )
