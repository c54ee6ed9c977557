"""Hashes that name a recording by its content, and that tell whether its result is still up to date."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gaitscope.codec import to_npz
from gaitscope.errors import InputError
from gaitscope.storage.results import read_origin

_MAX_WALKERS = 10_000  # more people than can pass in the longest capture


def source_hash(path: Path, kind: str, walker: int = 1) -> str | None:
    """Names a recording by the bytes of its own files, wherever they lie and however they are read."""
    if kind == "result":
        return read_origin(path).source_hash
    return _digest([_files_digest(path), walker if kind == "capture" else 1])


def is_capture_of(path: Path, source: str) -> bool:
    """Whether this is the capture that `source_hash` named, whichever walker was followed."""
    files = _files_digest(path)
    return any(_digest([files, walker]) == source for walker in range(1, _MAX_WALKERS))


def fingerprint(path: Path, source: str | None, options: Mapping[str, Any], model_id: str) -> str:
    """Changes with anything that decides a capture's result."""
    from importlib.metadata import version

    from gaitscope.perception.detectors import choose_detector
    from gaitscope.stereo.capture import DEPTH, own_rig
    from gaitscope.video.folders import find_streams

    def content(value: Any) -> Any:
        if isinstance(value, Path):
            return _files_digest(value) if value.exists() else None
        if isinstance(value, list | tuple):
            return [content(item) for item in value]
        return hashlib.sha256(to_npz(value)).hexdigest()

    if not (path.is_dir() and DEPTH in find_streams(path)):  # weights that have come since give another result
        options = {**options, "detector": choose_detector(options.get("detector"))}
    settings = {name: content(value) for name, value in sorted(({"rig": own_rig(path)} | dict(options)).items())}
    return _digest([version("gaitscope"), model_id, source, settings])


def _files_digest(path: Path) -> str:
    """Of a file, or of a folder's streams under their names."""
    if not path.is_dir():
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    from gaitscope.video.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES

    streams = [*(file for file in path.glob("[!.]*") if file.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES)]
    streams += (file for file in path.glob("[!.]*/[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES)
    return _digest((file.relative_to(path).as_posix(), _files_digest(file)) for file in sorted(streams))


def _digest(parts: Iterable[Any]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()
