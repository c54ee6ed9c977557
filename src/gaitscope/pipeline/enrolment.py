"""From labelled inputs to what a database stores, many at a time."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gaitscope.body_model import Motion
from gaitscope.codec import to_compact, to_npz
from gaitscope.errors import InputError, naming
from gaitscope.files import PathLike
from gaitscope.motion_model import Style
from gaitscope.pipeline.inputs import kind_of, worth_processes
from gaitscope.pipeline.jobs import Outcome, Progress, Task, run_tasks
from gaitscope.pipeline.options import options_for, usable_options, warn_of_unused
from gaitscope.pipeline.sensors import bare, branch, kind_of_walk
from gaitscope.pipeline.walks import load_walk
from gaitscope.recognition.features import SCALED_BY_HEIGHT
from gaitscope.storage.database import DatabaseError, Recording, Store, content_hash
from gaitscope.storage.fingerprints import source_hash
from gaitscope.storage.lists import Entry, read_list
from gaitscope.storage.names import absolute, person_name, printable

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk

SPEED_DOUBT = 0.2  # well past the error of a measured speed
log = logging.getLogger(__name__)

Value = TypeVar("Value")
# A list's file, several of them, or their rows.
Lists = PathLike | Iterable[PathLike | Entry]


@dataclass(frozen=True)
class Enrolment:
    recording: Recording
    added: bool  # False where the database already held just this content


@dataclass(frozen=True)
class Packed:
    """A recording that is ready to be stored."""

    recording: Recording
    content: bytes
    features: bytes

    def add_to(self, store: Store) -> Enrolment:
        added = not store.holds(self.recording)
        stored = store.add(self.recording, self.content)
        if added:
            store.cache(stored, branch(stored.kind).recipe, self.features)
        return Enrolment(stored, added)


def entries_of(lists: Lists) -> list[Entry]:
    items = [lists] if isinstance(lists, str | os.PathLike) else lists
    return [entry for item in items for entry in ([item] if isinstance(item, Entry) else read_list(item))]


def pack(walk: "Motion | CameraWalk", entry: Entry, source: str | None = None) -> Packed:
    kind, content = kind_of_walk(walk), to_npz(bare(walk))
    if source and isinstance(walk, Motion) and walk.sensor == SCALED_BY_HEIGHT:
        source += "-3d"  # so that one video's silhouettes and its 3D walk do not replace each other
    recording = Recording(
        hash=content_hash(content),
        person=person_name(entry.person),
        name=printable(absolute(entry.path).name),
        kind=kind,
        sensor=walk.sensor if isinstance(walk, Motion) else "camera",
        source_hash=source,
        speed_m_s=entry.speed_m_s,
        activity=entry.activity,
        view=entry.view,
        session=entry.session,
    )
    features = branch(kind).features(walk)
    if kind == "motion":
        _compare_with_list(entry, features)
    return Packed(recording, content, to_compact(features))


def _compare_with_list(entry: Entry, style: Style) -> None:
    """A stated speed that is far from the measured one points to a wrong row, unit or frame rate."""
    if entry.speed_m_s and abs(style.speed_m_s / entry.speed_m_s - 1) > SPEED_DOUBT:
        log.warning(
            "listed at %.2f m/s, but measured at %.2f. Check the row, the units and the frame rate.",
            entry.speed_m_s,
            style.speed_m_s,
        )
    if entry.activity not in (None, "mixed", style.activity):
        log.warning("listed as a %s, but measured and enrolled as a %s.", entry.activity, style.activity)


def pack_input(entry: Entry, options: Mapping[str, Any], path: Path) -> Packed:
    walk = load_walk(path, options)
    return pack(walk, entry, source_hash(path, kind_of(path), options.get("walker", 1)))


def run_entries(
    work: Callable[[Entry, Mapping[str, Any], Path], Value],
    entries: Sequence[Entry],
    options: Mapping[str, Any],
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[Outcome[Value]]:
    """Each entry's outcome, in order. A row's own frame rate comes before the option."""
    warn_of_unused([entry.path for entry in entries], options)
    tasks: list[Task[Value]] = []
    for entry in entries:
        own = options_for(entry.path, options, len(entries) > 1) | ({"fps": entry.fps} if entry.fps else {})
        tasks.append((entry.path, partial(_with_usable_options, work, entry, own)))
    return run_tasks(
        tasks, jobs=jobs, scheduler=scheduler, processes=worth_processes([entry.path for entry in entries])
    )


def _with_usable_options(
    work: Callable[[Entry, Mapping[str, Any], Path], Value], entry: Entry, options: Mapping[str, Any], path: Path
) -> Value:
    return work(entry, usable_options(path, options), path)


def store_all(
    packed: Iterable[Outcome[Packed]],
    total: int,
    writing: Callable[[], AbstractContextManager[Store]],
    progress: Progress | None,
) -> list[Outcome[Enrolment]]:
    """Store each recording as it arrives. One that is refused stops no other; a failing database stops all."""
    outcomes: list[Outcome[Enrolment]] = []
    for arrived in packed:
        outcome: Outcome[Enrolment] = Outcome(arrived.input, arrived.status, message=arrived.message)
        try:
            if arrived.value is not None:
                with writing() as store:
                    outcome = replace(outcome, value=arrived.value.add_to(store))
        except DatabaseError:
            raise
        except InputError as error:
            outcome = Outcome(arrived.input, "failed", message=naming(arrived.input, str(error)))
        outcomes.append(outcome)
        if progress:
            progress(outcome, total)
    return outcomes
