"""`Database`: who is enrolled, and who a new recording shows."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from gaitscope.body_model import Motion
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike
from gaitscope.motion_model import MotionModel, Style
from gaitscope.pipeline.enrolment import Enrolment, Lists, entries_of, pack, pack_input, run_entries, store_all
from gaitscope.pipeline.gallery import Gallery, load
from gaitscope.pipeline.identification import RANKING_LENGTH, Identification, describe_input, match
from gaitscope.pipeline.inputs import kind_of
from gaitscope.pipeline.jobs import Outcome, Progress, attempt, distinct
from gaitscope.pipeline.options import ReadOptions, spelled_out
from gaitscope.pipeline.sensors import Described, branch, check_method, describe
from gaitscope.pipeline.walks import Walk, load_walk, path_of
from gaitscope.storage.database import Kind, Recording, new_database, scrub, transaction
from gaitscope.storage.fingerprints import source_hash
from gaitscope.storage.lists import Entry
from gaitscope.storage.names import absolute, normalized, person_name

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk

SHORTEST_ID = 8  # characters of a recording's id that `forget` accepts: a person's name is never taken for one


class Database:
    """One `lab.db`. It holds no file open, sees what other programs write, and may be shared between threads."""

    def __init__(self, path: PathLike) -> None:
        self.path = absolute(Path(path))
        self._lock = threading.RLock()
        self._galleries: dict[Kind, Gallery] = {}
        self._model: tuple[tuple[str, int], MotionModel] | None = None

    def __repr__(self) -> str:
        return f"Database({str(self.path)!r})"

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Database, (self.path,)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        with transaction(Path(path)):
            return cls(path)

    @classmethod
    def create(cls, path: PathLike, *, force: bool = False) -> Self:
        """An empty database. An existing one is replaced only with `force`."""
        with new_database(Path(path), force=force):
            return cls(path)

    @property
    def recordings(self) -> list[Recording]:
        with transaction(self.path) as store:
            return store.recordings()

    @property
    def people(self) -> list[str]:
        return sorted({recording.person for recording in self.recordings})

    @property
    def model(self) -> MotionModel:
        """The packaged motion model, extended with the enrolled mocap recordings."""
        with self._lock:
            gallery = self._gallery("motion")
            if self._model is None or self._model[0] != gallery.revision:
                people = defaultdict(list)
                for recording, style in zip(gallery.recordings, gallery.features, strict=True):
                    people[recording.person].append(style)
                self._model = gallery.revision, MotionModel.packaged().extended(people)
            return self._model[1]

    def styles(self) -> list[tuple[Recording, Style]]:
        """Each 3D recording's style."""
        with self._lock:
            gallery = self._gallery("motion")
            return list(zip(gallery.recordings, gallery.features, strict=True))

    def load(self, recording: Recording) -> "Motion | CameraWalk":
        """What was stored of a recording."""
        return load(self.path, recording)

    @spelled_out
    def enroll(
        self,
        walk: "Walk | CameraWalk",
        person: str,
        *,
        name: str = "unnamed",
        speed_m_s: float | None = None,
        view: str | None = None,
        session: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Recording:
        """Add one recording; `name` labels one that has no file.

        Adding it again changes nothing, unless its files now give another walk, which then replaces the stored one.
        """
        path = path_of(walk)
        entry = Entry(path or Path(name), person_name(person), speed_m_s=speed_m_s, view=view, session=session)
        with about(path):
            if isinstance(walk, str | os.PathLike):
                packed = pack_input(entry, options, Path(walk))
            else:
                source = source_hash(path, "result") if path and path.is_dir() else None
                packed = pack(load_walk(walk, options), entry, source)
            with transaction(self.path, write=True) as store:
                return packed.add_to(store).recording

    @spelled_out
    def enroll_all(
        self,
        lists: Lists,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Outcome[Enrolment]]:
        """Add the rows of lists, or `Entry` values, each in a transaction of its own. A bad one stops no other."""
        entries = entries_of(lists)
        packed = run_entries(pack_input, entries, options, jobs, scheduler)
        return store_all(packed, len(entries), partial(transaction, self.path, write=True), progress)

    def forget(self, name: str, recording: str | None = None) -> list[Recording]:
        """Remove a person for good, or one recording by its id, name or path, and return what was removed.

        `recording` picks one of the person's. Result folders, and copies of the database, are not touched.
        """
        with transaction(self.path, write=True) as store:
            removed = _choose(store.recordings(), name, recording, self.path)
            store.remove(removed)
        with self._lock:
            self._galleries, self._model = {}, None
        try:
            scrub(self.path)
        except InputError as error:
            raise InputError(
                f"{error} The recordings are removed and overwritten, but fragments may stay until the file is "
                "rewritten: by the next `forget`, or by SQLite's VACUUM."
            ) from error
        return removed

    @spelled_out
    def identify(
        self,
        walk: "Walk | CameraWalk | Sequence[Walk | CameraWalk]",
        *,
        method: str = "best",
        parameters: Mapping[str, Any] | None = None,
        top: int = RANKING_LENGTH,
        **options: Unpack[ReadOptions],
    ) -> Identification:
        """Who is walking. A list is taken for walks of one person, and gets one answer.

        `parameters` are the method's own, and `top` is the length of the ranking.
        """
        walks: Sequence[Any] = walk if isinstance(walk, list | tuple) else [walk]
        if not walks:
            raise InputError("no walk was given. Give one, or several of one person.")
        probes = []
        for each in walks:
            with about(path_of(each)):
                probes.append(describe(load_walk(each, options)))
        with about(path := path_of(walks[0])):
            return self._match(probes, method, parameters, top, path)

    @spelled_out
    def identify_all(
        self,
        inputs: Iterable[PathLike],
        *,
        method: str = "best",
        parameters: Mapping[str, Any] | None = None,
        top: int = RANKING_LENGTH,
        together: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Outcome[Identification]]:
        """`identify` for each input, in order. A bad one stops no other.

        With `together`, the inputs that can be read get one answer, which comes last.
        """
        check_method(method, parameters)
        entries = [Entry(path, "") for path in distinct(inputs)]
        outcomes: list[Outcome[Any]] = []
        waiting: dict[Path, Described] = {}

        def give(outcome: Outcome[Any]) -> None:
            outcomes.append(outcome)
            if progress:
                progress(outcome, len(entries) - max(len(waiting) - 1, 0))

        for read in run_entries(describe_input, entries, options, jobs, scheduler):
            if read.value is None:
                give(read)
            elif together:
                waiting[read.input] = read.value
            else:
                give(attempt(read.input, partial(self._match, [read.value], method, parameters, top)))
        if waiting:
            give(attempt(next(iter(waiting)), partial(self._match, [*waiting.values()], method, parameters, top)))
        return outcomes

    def _match(
        self,
        probes: Sequence[Described],
        method: str,
        parameters: Mapping[str, Any] | None,
        top: int,
        path: Path | None,
    ) -> Identification:
        kind = probes[0].kind
        if any(probe.kind != kind for probe in probes):
            raise InputError("3D walks and one camera's cannot be joined in one answer. Identify each kind apart.")
        with self._lock:
            gallery = self._gallery(kind)
            if not gallery.recordings:
                noun = branch(kind).noun
                other = ", or give `height=` to compare it in 3D" if kind == "camera" else ""
                raise InputError(
                    f"a {noun} recording is compared only with others, and {self.path} holds no {noun} recordings. "
                    f"Enrol some first{other}."
                )
            return match(gallery.classifier(method, parameters), probes, method, top, path)

    def _gallery(self, kind: Kind) -> Gallery:
        if kind not in self._galleries:
            self._galleries[kind] = Gallery(self.path, kind)
        self._galleries[kind].refresh()
        return self._galleries[kind]


@spelled_out
def build_db(
    lists: Lists,
    path: PathLike,
    *,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> list[Outcome[Enrolment]]:
    """Write a new database of the lists' recordings, and say what became of each row.

    A bad row stops no other. The file appears only when it is complete, and replaces a database only with `force`.
    It never replaces any other file.
    """
    entries = entries_of(lists)
    with new_database(Path(path), force=force) as store:
        packed = run_entries(pack_input, entries, options, jobs, scheduler)
        outcomes = store_all(packed, len(entries), lambda: nullcontext(store), progress)
        if not any(outcome.value for outcome in outcomes):
            first = f" {outcomes[0].message}" if outcomes and progress is None else ""
            raise InputError(f"{path}: not written, since no listed recording could be enrolled.{first}")
    return outcomes


def _choose(recordings: list[Recording], name: str, recording: str | None, path: Path) -> list[Recording]:
    person = normalized(name)
    own = [each for each in recordings if each.person == person]
    if own and recording is None:
        return own
    if not own and (alike := [each.person for each in recordings if each.person.casefold() == person.casefold()]):
        raise InputError(f"{path}: holds no '{name}', but '{alike[0]}'. Spell the name that way.")
    wanted, among = (name, recordings) if recording is None else (recording, own)
    # A file is matched by its content: another person's recording may have had the same name in another folder.
    source = attempt(Path(wanted), lambda file: source_hash(file, kind_of(file))).value if wanted else None
    found = [each for each in among if source and (each.source_hash or "").startswith(source)] or [
        each for each in among if wanted == each.name or (len(wanted) >= SHORTEST_ID and each.hash.startswith(wanted))
    ]
    if len(found) > 1:
        choices = ", ".join(f"{each.id} ({each.person})" for each in found[:10])
        raise InputError(f"{path}: {len(found)} recordings are called '{wanted}'. Give one's id: {choices}.")
    if not found:
        missing = f"no recording '{wanted}' of '{name}'" if recording else f"no person or recording called '{name}'"
        raise InputError(f"{path}: holds {missing}. `info` lists the recordings.")
    return found
