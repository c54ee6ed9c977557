"""One reader a file format, each from a path to a `RawRecording`."""

from collections.abc import Callable
from pathlib import Path

from gaitscope.mocap.formats.acclaim import read_amc
from gaitscope.mocap.formats.bvh import read_bvh
from gaitscope.mocap.formats.c3d import read_c3d
from gaitscope.mocap.formats.nexus import read_nexus_csv
from gaitscope.mocap.formats.trc import read_trc
from gaitscope.mocap.recording import MocapError, RawRecording

_READERS: dict[str, Callable[[Path, float | None], RawRecording]] = {
    ".amc": read_amc,
    ".bvh": read_bvh,
    ".c3d": read_c3d,
    ".csv": read_nexus_csv,
    ".trc": read_trc,
}
SUFFIXES = tuple(_READERS)


def read_recording(path: Path, fps: float | None = None) -> RawRecording:
    """The file's points as it stores them; `fps` replaces its frame rate."""
    suffix = path.suffix.lower()
    if suffix == ".asf":
        raise MocapError("an ASF file is a skeleton without motion. Give the AMC file beside it.")
    if suffix not in _READERS:
        raise MocapError(f"not a kind of mocap file that can be read. Export it as one of {', '.join(SUFFIXES)}.")
    return _READERS[suffix](path, fps)
