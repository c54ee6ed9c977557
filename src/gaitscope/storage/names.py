"""People's names, and the names of result folders."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gaitscope.errors import InputError

MAX_NAME_LENGTH = 200
_RESERVED = ("summary.csv", "study.csv", "curves.csv", "study.html", "controls")  # what lies beside the results


def normalized(text: str) -> str:
    """With composed accents and single spaces, so that two ways of typing a name are one person."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def person_name(text: str) -> str:
    """The name as it is stored."""
    name = normalized(text)
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"{text[:40]!r} is not a person's name. Use 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


def absolute(path: Path) -> Path:
    """The path from the root, without following links: a linked input keeps the name that the user gave it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def printable(path: Path | str) -> str:
    """A path as text that can be encoded, even where the file system holds bytes that are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def result_names(inputs: Sequence[Path]) -> list[str]:
    """A different folder name for each input: its own, with as much of its path as tells it from the others.

    Names that differ only in case count as the same, as they do on macOS and Windows.
    """
    paths = [absolute(path) for path in inputs]
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    twins = Counter((path.parent, stem.casefold()) for path, stem in zip(paths, stems, strict=True))
    parts = [
        (*path.parts[1:-1], path.name.replace(".", "_") if twins[path.parent, stem.casefold()] > 1 else stem)
        for path, stem in zip(paths, stems, strict=True)
    ]
    names = [own[-1] for own in parts]
    for depth in range(2, max(map(len, parts), default=0) + 1):
        uses = Counter(name.casefold() for name in names)
        names = [
            "_".join(own[-depth:]) if uses[name.casefold()] > 1 else name
            for own, name in zip(parts, names, strict=True)
        ]
    taken = set(_RESERVED)
    for index, name in enumerate(names):
        number = 1
        while names[index].casefold() in taken:
            number += 1
            names[index] = f"{name}_{number}"
        taken.add(names[index].casefold())
    return names
