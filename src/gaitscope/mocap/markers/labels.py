"""Which of a file's labels is which landmark."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.recording import MocapError, Points, RawRecording
from gaitscope.mocap.vectors import norm, typical

_FARTHEST = 1e8  # in any unit; some writers mark a gap with a huge number
_MIN_SHARING_A_PREFIX = 6
_PELVIS = ("asis", "psis", "waist_front", "sacrum")
_COPY_MARK = re.compile(r"([_.\- ]\d| ?\(\d\))$")  # what writers add to a label that is already taken
_APART = 0.5  # of the distance between a person's markers; a filtered copy of the same markers lies far nearer


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("landmarks.toml").read_text(encoding="utf-8"))


def landmark_names() -> list[str]:
    """What an alias file may name one label for."""
    return [*_table()["central"], *(f"{side}_{name}" for side in SIDES for name in _table()["sided"])]


def cluster_names() -> list[str]:
    """What an alias file may list several labels for."""
    return [f"{side}_{segment}" for side in SIDES for segment in _table()["clusters"]]


def usable_samples(recording: RawRecording) -> np.ndarray:
    """(frames, points). Writers fill a gap with one number thrice, such as 0 or 9999.999, or with a huge one."""
    sizes = np.abs(recording.positions)
    return (sizes < _FARTHEST).all(axis=2) & (sizes != sizes[..., :1]).any(axis=2)


def with_people_numbered(recording: RawRecording) -> RawRecording:
    """Where a second person repeats the first one's labels, they become the subjects "1", "2" and so on."""
    usable = usable_samples(recording)
    people: list[dict[str, int]] = []
    for column in np.flatnonzero(usable.any(axis=0)).tolist():
        label = recording.labels[column]
        name = bare if (bare := _COPY_MARK.sub("", label)) in recording.labels else label
        if name and all(name in person for person in people):
            people.append({})
        if name:
            next(person for person in people if name not in person)[name] = column

    def is_another(person: dict[str, int]) -> bool:
        if not _is_person(_match([name.rpartition(":")[2] for name in person], "", has_pelvis=False)):
            return False
        paths = np.where(usable[..., None], recording.positions, np.nan)
        own, first = paths[:, list(person.values())], paths[:, [people[0][name] for name in person]]
        spread = typical(norm(np.diff(own, axis=1)).ravel())
        return not typical(norm(own - first).ravel()) < _APART * spread

    others = [person for person in people[1:] if is_another(person)]
    if not others:
        return recording
    labels = {
        column: f"{number}:{name.rpartition(':')[2]}"
        for number, person in enumerate([people[0], *others], 1)
        for name, column in person.items()
    }
    return replace(recording, labels=tuple(labels.get(column, "") for column in range(len(recording.labels))))


def find_landmarks(recording: RawRecording, aliases: Mapping[str, str], subject: str | None = None) -> Points:
    """The paths of the landmarks that were ever seen, with NaN in their gaps, in the file's frame and unit."""
    positions, usable = recording.positions, usable_samples(recording)
    columns: dict[str, int] = {}
    for column in np.flatnonzero(usable.any(axis=0)):
        columns.setdefault(recording.labels[column], int(column))  # a repeated label is a medial or a spare marker

    given = {name: label for name, label in aliases.items() if label in columns}
    free = [label for label in columns if label not in given.values()]
    named = _one_subject(free, subject, has_pelvis=any(name.endswith(_PELVIS) for name in given)) | given
    chosen = {name: columns[label] for name, label in named.items()}
    return {name: np.where(usable[:, at, None], positions[:, at], np.nan) for name, at in chosen.items()}


def _one_subject(labels: list[str], subject: str | None, *, has_pelvis: bool) -> dict[str, str]:
    """Landmark to label, under the prefix that explains the most labels."""
    shared = Counter(label[: cut.end()] for label in labels for cut in re.finditer(r"[:_.\- ]", label[:80]))
    prefixes = [prefix for prefix, count in shared.most_common(50) if count >= _MIN_SHARING_A_PREFIX]
    readings = {prefix: _match(labels, prefix, has_pelvis=has_pelvis) for prefix in ("", *prefixes)}
    people = {prefix[:-1]: found for prefix, found in readings.items() if _is_person(found)}
    if subject is not None and subject in people:
        return people[subject]
    if len(people) > 1:
        raise MocapError(
            f"holds several people ({', '.join(name or 'one unnamed' for name in people)}). "
            'Choose one with the line subject = "NAME" in an alias file (`aliases=`).'
        )
    return readings[""] | max(people.values() or readings.values(), key=len)


def _is_person(found: Mapping[str, str]) -> bool:
    hips = all(any(f"{side}_{name}" in found for name in (*_PELVIS, "hip", "trochanter")) for side in SIDES)
    return hips and any(name.endswith(("heel", "ankle", "ankle_lateral")) for name in found)


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


def _match(labels: list[str], prefix: str, *, has_pelvis: bool) -> dict[str, str]:
    table = _table()
    plain: dict[str, str] = {}
    for label in labels:
        if label.startswith(prefix):
            plain.setdefault(_plain(label.removeprefix(prefix)), label)

    found: dict[str, str] = {}

    def claim(name: str, spellings: list[str]) -> None:
        spelling = next((spelling for spelling in spellings if spelling in plain), None)
        if spelling is not None and name not in found:
            found[name] = plain.pop(spelling)

    def sided(side: str, spellings: list[str]) -> list[str]:
        forms = [form for word in spellings for form in ([word] if "{}" in word else ["{}" + word, word + "{}"])]
        return [form.format(mark) for form in forms for mark in table["sides"][side]]

    def spelled(side: str, landmark: str, spelling: str) -> bool:
        return _plain(found.get(f"{side}_{landmark}", "").removeprefix(prefix)) in sided(side, [spelling])

    for name, spellings in table["central"].items():
        claim(name, spellings)
    for name, spellings in table["sided"].items():
        for side in SIDES:
            own = [] if name in table["bare"] else [name.replace("_", "")]
            claim(f"{side}_{name}", sided(side, [*spellings, *own]))
    on_skin = has_pelvis or any(name.endswith(_PELVIS) for name in found)
    for side in SIDES:
        for joint, marker in table["bare"].items():
            claim(f"{side}_{marker if on_skin else joint}", sided(side, [joint]))
        for name, spellings in table["short"].items():
            claim(f"{side}_{name}", sided(side, spellings))
        for rule in table["beside"]:
            if spelled(side, **rule["partner"]) and spelled(side, **rule["was"]):
                found.setdefault(f"{side}_{rule['is']}", found.pop(f"{side}_{rule['was']['landmark']}"))
        for segment, patterns in table["clusters"].items():
            marked = re.compile("|".join(sided(side, patterns)))
            # Named after the label, so that a static trial's markers match even if it has more of them.
            found |= {f"{side}_{segment}#{word}": label for word, label in plain.items() if marked.fullmatch(word)}
    return found
