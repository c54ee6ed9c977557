"""What kind of input a path is, judged by what it holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from gaitscope.errors import InputError, NotARecordingError
from gaitscope.pipeline.jobs import MANY_FILES, attempt
from gaitscope.storage.lists import is_list
from gaitscope.storage.results import FILES, is_result
from gaitscope.storage.sheets import has_columns
from gaitscope.storage.study import CONTROLS, STUDY_COLUMNS, STUDY_PAGE
from gaitscope.storage.summary import SUMMARY, is_summary

InputKind = Literal["mocap", "capture", "result", "camera"]

MANY_CAPTURES = 4  # from this many, worker processes repay their start, since tracking holds the GIL half of the time

# The sample's AVI mode stamps anything slower as 25 Hz, so the step asks for images.
_ZED = (
    "a ZED recording, which only the ZED SDK reads. Export its frames with the SDK's sample, "
    "`svo_export.py --mode 2 --input_svo_file FILE --output_path_dir FOLDER`, and give that folder and its fps. "
    "Those frames are rectified, so their rig comes from the SDK's `calibration_parameters`, not from SN*.conf. "
    "docs/vendor-files.md has the steps."
)
_REALSENSE = (
    "a RealSense or ROS recording, which is not read directly. With pyrealsense2, save each depth frame as a 16-bit "
    "PNG in FOLDER/depth/ and the lens as FOLDER/rig.toml, and give that folder and its fps; docs/vendor-files.md "
    "has the script. The PNGs of `rs-convert -p` and of the RealSense Viewer are colourised and hold no depth."
)
_VENDOR_STEPS = {".svo": _ZED, ".svo2": _ZED, ".bag": _REALSENSE, ".db3": _REALSENSE}
# What lies beside mocap files and is read with them.
_COMPANIONS = {".asf": "a skeleton without motion, which is read with the AMC files beside it."}


def kind_of(path: Path) -> InputKind:
    """A mocap file, a capture, a result folder, or one camera's video or frames. Anything else is refused."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    return _folder_kind(path) if path.is_dir() else _file_kind(path)


def worth_processes(paths: Sequence[Path]) -> bool:
    """Whether these inputs are enough work to repay the start of worker processes."""
    if not MANY_CAPTURES <= len(paths) < MANY_FILES:
        return len(paths) >= MANY_FILES
    return sum(attempt(path, kind_of).value in ("capture", "camera") for path in paths) >= MANY_CAPTURES


def names_a_list(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt") and is_list(path)


def _file_kind(path: Path) -> InputKind:
    from gaitscope.mocap import SUFFIXES

    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path}: a pipe or a device cannot be read twice. Save the recording as a file.")
    if suffix in _VENDOR_STEPS:
        raise InputError(f"{path}: {_VENDOR_STEPS[suffix]}")
    if suffix in _COMPANIONS:
        raise NotARecordingError(f"{path}: {_COMPANIONS[suffix]}")
    if path.name in FILES and is_result(path.parent):
        raise InputError(f"{path}: one file of a result. Give its folder, {path.parent}.")
    if suffix == ".csv" and is_summary(path):
        raise NotARecordingError(f"{path}: a summary of results, not a recording.")
    if suffix == ".csv" and any(has_columns(path, columns) for columns in STUDY_COLUMNS.values()):
        raise NotARecordingError(f"{path}: a study's table, not a recording.")
    if path.name == STUDY_PAGE:
        raise NotARecordingError(f"{path}: a study's page, not a recording.")
    if names_a_list(path):
        raise NotARecordingError(f"{path}: a list of recordings, which is read only when it is given without any.")
    if suffix in SUFFIXES:
        return "mocap"
    from gaitscope.video.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES

    if suffix in IMAGE_SUFFIXES:
        raise InputError(f"{path}: a single picture. Give the folder that holds all of the walk's frames.")
    if suffix not in VIDEO_SUFFIXES and suffix != ".gif":
        raise InputError(
            f"{path}: not a kind of recording that can be read. Give a mocap file ({', '.join(SUFFIXES)}), a video, "
            "or the folder of a capture, a result or one camera's frames."
        )
    if path.stem.lower() == "stereo":
        raise InputError(f"{path}: the two cameras of a capture. Give its folder, {path.parent}, with the rig.")
    return "camera"


def _folder_kind(folder: Path) -> InputKind:
    if is_result(folder):
        return "result"
    from gaitscope.stereo.capture import is_capture
    from gaitscope.video.folders import IMAGE_SUFFIXES, find_streams

    streams = find_streams(folder)
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    for entry in () if streams else entries:
        if entry.suffix.lower() in _VENDOR_STEPS:
            raise InputError(f"{entry}: {_VENDOR_STEPS[entry.suffix.lower()]}")
    if is_capture(folder):
        return "capture"
    if streams or any(entry.suffix.lower() in IMAGE_SUFFIXES for entry in entries):
        return "camera"
    from gaitscope.mocap import SUFFIXES

    if folder.name == CONTROLS and (folder.parent / SUMMARY).exists():
        raise NotARecordingError(f"{folder}: the results of a study's controls, not a recording.")
    if (folder / SUMMARY).exists():
        raise InputError(f"{folder}: holds several results. Give the folders inside it: {folder / '*'}")
    if suffixes := [entry.suffix for entry in entries if entry.suffix.lower() in SUFFIXES and entry.suffix != ".csv"]:
        raise InputError(f"{folder}: holds mocap files. Give the files themselves: {folder / f'*{suffixes[0]}'}")
    raise InputError(
        f"{folder}: holds no video, numbered images or result. Give a folder with one stream a camera, "
        "such as left.mp4 and right.mp4."
    )
