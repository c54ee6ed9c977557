"""What a batch is given, as the recordings that it holds: files, folders of them, and lists."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.pipeline.inputs import InputKind, kind_of, names_a_list
from gaitscope.pipeline.jobs import attempt, distinct
from gaitscope.pipeline.options import usable_options
from gaitscope.storage.lists import Entry, read_list
from gaitscope.storage.names import absolute
from gaitscope.storage.results import is_result


@dataclass(frozen=True)
class Trial:
    """One input of a batch."""

    path: Path
    entry: Entry | None = field(default=None, repr=False)  # its row, where a list named it
    found: bool = False  # in a folder, and not named by anyone

    @property
    def kind(self) -> InputKind | None:
        """None for what cannot be read."""
        return attempt(self.path, kind_of).value

    def options(self) -> dict[str, Any]:
        """What its row says about reading it."""
        if self.entry is None:
            return {}
        stated = {"fps": self.entry.fps, "height": self.entry.height_m}
        given = {name: value for name, value in stated.items() if value is not None}
        return attempt(self.path, lambda path: usable_options(path, given)).value or {}


def gather(inputs: Iterable[PathLike], kind: InputKind) -> list[Trial]:
    """The trials, each once. Lists are read only if no recording is given beside them, since a wildcard finds both."""
    paths = distinct(inputs)
    lists = [path for path in paths if attempt(path, names_a_list).value]
    if lists and all(attempt(path, kind_of).status == "skipped" for path in paths if path not in lists):
        return listed(lists)
    trials: dict[Path, Trial] = {}
    for path in paths:
        for trial in [Trial(each, found=True) for each in _contents(path, kind)] or [Trial(path)]:
            trials.setdefault(absolute(trial.path), trial)
    return list(trials.values())


def listed(lists: Iterable[Path]) -> list[Trial]:
    entries: dict[Path, Entry] = {}
    for path in lists:
        rows = read_list(path)
        study = is_study(rows)
        for entry in rows:
            first = entries.setdefault(absolute(entry.path), entry)
            if (first.person, first.condition) != (entry.person, entry.condition):
                raise InputError(f"{path}: lists {entry.path.name} for two people or conditions. Remove one row.")
            if study and entry.condition is None:
                raise InputError(f"{path}: {entry.path.name} has no condition. Fill it in, or remove the row.")
    return [Trial(entry.path, entry) for entry in entries.values()]


def is_study(entries: Iterable[Entry | None]) -> bool:
    return any(entry is not None and entry.condition is not None for entry in entries)


def _contents(path: Path, kind: InputKind) -> list[Path]:
    """The recordings that a folder stands for; none if it is itself a recording or a result."""
    own = attempt(path, kind_of).value
    found = list(_recordings_in(path, kind)) if path.is_dir() and own not in (kind, "result") else []
    # A lab's videos may lie beside its mocap files, but a table beside a capture's videos is no such file.
    return [] if own == "capture" and all(each.suffix.lower() == ".csv" for each in found) else found


def _recordings_in(folder: Path, kind: InputKind) -> Iterator[Path]:
    """The mocap files or the captures at any depth, in the order of their names."""
    from gaitscope.mocap import SUFFIXES

    for parent, folders, files in os.walk(folder):
        inner = [Path(parent, name) for name in sorted(folders) if not name.startswith(".")]
        captures = [each for each in inner if kind == "capture" and attempt(each, kind_of).value == "capture"]
        folders[:] = [each.name for each in inner if each not in captures and not is_result(each)]
        yield from captures
        for file in (Path(parent, name) for name in sorted(files) if kind == "mocap" and not name.startswith(".")):
            if file.suffix.lower() in SUFFIXES and attempt(file, kind_of).status != "skipped":
                yield file
