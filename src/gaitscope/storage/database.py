"""`lab.db`: one SQLite file that holds who is enrolled, each recording whole, and features cached from it."""

import hashlib
import secrets
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path
from typing import Literal

from gaitscope.errors import InputError
from gaitscope.storage.staging import discard_stages, overtaken, staging

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"GAIT")
LOCK_TIMEOUT_S = 60  # a writer holds the lock for milliseconds, but `forget` rewrites the whole file

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE recordings (
    number INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE, person TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, sensor TEXT NOT NULL,
    source_hash TEXT UNIQUE, speed_m_s REAL, activity TEXT, view TEXT, session TEXT, person_folded TEXT NOT NULL
);
CREATE INDEX recordings_by_person ON recordings (person_folded);
CREATE TABLE contents (hash TEXT PRIMARY KEY REFERENCES recordings (hash) ON DELETE CASCADE, content BLOB NOT NULL);
CREATE TABLE features (
    hash TEXT PRIMARY KEY REFERENCES recordings (hash) ON DELETE CASCADE,
    recipe TEXT NOT NULL, crc INTEGER NOT NULL, features BLOB NOT NULL
);
CREATE TABLE state (epoch TEXT NOT NULL);
INSERT INTO state VALUES (hex(randomblob(8)));
"""
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "is locked by another program. Try again once it has finished",
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check the disk and its free space",
    sqlite3.SQLITE_READONLY: "cannot be written. Check the permissions of the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the file and its folder",
    sqlite3.SQLITE_NOTADB: "is not a gaitscope database. Give a file that `gaitscope build-db` wrote",
}
_DAMAGED = "is damaged. Restore it from a backup, or build it again with `force=True`"

Kind = Literal["motion", "camera"]


class DatabaseError(InputError):
    """The file cannot be read or written, whichever recording is at hand."""


@dataclass(frozen=True)
class Recording:
    """What the database says about one recording. The last four are as its list or `enroll` gave them."""

    hash: str  # SHA-256 of the stored content
    person: str
    name: str  # the input's own name, without its folders
    kind: Kind  # a 3D Motion, or one camera's templates
    sensor: str
    source_hash: str | None = None  # of the files that it was read from
    speed_m_s: float | None = None
    activity: str | None = None
    view: str | None = None
    session: str | None = None

    def __repr__(self) -> str:
        return f"<Recording {self.id} of {self.person!r}: {self.name}, {self.sensor}>"

    @property
    def id(self) -> str:
        """Short enough to type, long enough to be unique."""
        return self.hash[:12]


_COLUMNS = ", ".join(field.name for field in fields(Recording))
_LABELS = ("speed_m_s", "activity", "view", "session")  # which enrolling again keeps, unless it gives new ones


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Store:
    """One transaction on a database file."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._sql, self._path = connection.execute, path

    def format_version(self) -> int:
        return self._sql("PRAGMA user_version").fetchone()[0]

    def revision(self) -> tuple[str, int]:
        """The epoch, which changes when anything is removed, and the last row number, which additions raise."""
        return self._sql("SELECT (SELECT epoch FROM state), coalesce(max(number), 0) FROM recordings").fetchone()

    def recordings(self, after: int = 0) -> list[Recording]:
        """The recordings past that row number, in the order of their enrolment."""
        rows = self._sql(f"SELECT {_COLUMNS} FROM recordings WHERE number > ? ORDER BY number", (after,))
        return [Recording(*row) for row in rows]

    def holds(self, recording: Recording) -> bool:
        """Whether this very content is enrolled."""
        return self._sql("SELECT 1 FROM recordings WHERE hash = ?", (recording.hash,)).fetchone() is not None

    def content(self, recording: Recording) -> bytes:
        """What was stored, checked against its hash."""
        row = self._sql("SELECT CAST(content AS BLOB) FROM contents WHERE hash = ?", (recording.hash,)).fetchone()
        if row is None or content_hash(row[0]) != recording.hash:
            raise DatabaseError(
                f"{self._path}: the recording {recording.id} ({recording.name}) is damaged or was forgotten. "
                "Restore the file from a backup, or enrol it again."
            )
        return row[0]

    def features(self, recording: Recording, recipe: str) -> bytes | None:
        """The cached features, unless another recipe made them or they are damaged."""
        query = "SELECT crc, CAST(features AS BLOB) FROM features WHERE hash = ? AND recipe = ?"
        return next((data for crc, data in self._sql(query, (recording.hash, recipe)) if crc == zlib.crc32(data)), None)

    def cache(self, recording: Recording, recipe: str, features: bytes) -> None:
        """Keep a recording's features, unless it has been forgotten meanwhile."""
        values = (recipe, zlib.crc32(features), features, recording.hash)
        self._sql("REPLACE INTO features SELECT hash, ?, ?, ? FROM recordings WHERE hash = ?", values)

    def add(self, recording: Recording, content: bytes) -> Recording:
        """Enrol a recording and return it or, if the same content is there already, its earlier entry.

        Other content that was read from the same files is replaced.
        """
        query = f"SELECT {_COLUMNS} FROM recordings WHERE hash = ? OR source_hash = ?"
        same = [Recording(*row) for row in self._sql(query, (recording.hash, recording.source_hash))]
        for known in same:
            if known.person != recording.person:
                raise InputError(
                    f"the same recording is already enrolled as '{known.person}' ({known.name}), so it cannot be "
                    f"'{recording.person}'. Correct the name, or first `gaitscope forget` the recording {known.id}."
                )
        if outdated := [known for known in same if known.hash != recording.hash]:
            self.remove(outdated)
            kept = (name for name in _LABELS if getattr(recording, name) is None)
            recording = replace(recording, **{name: getattr(outdated[0], name) for name in kept})
        for known in (known for known in same if known.hash == recording.hash):
            self._sql("REPLACE INTO contents VALUES (?, ?)", (known.hash, content))  # which mends a damaged one
            return known
        folded = recording.person.casefold()
        for (spelling,) in self._sql("SELECT person FROM recordings WHERE person_folded = ? LIMIT 1", (folded,)):
            if spelling != recording.person:
                raise InputError(
                    f"'{recording.person}' differs only in case from the enrolled '{spelling}'. "
                    "Use that spelling, or another name for another person."
                )
        values = (*astuple(recording), folded)
        self._sql(f"INSERT INTO recordings VALUES (NULL, {', '.join('?' * len(values))})", values)
        self._sql("INSERT INTO contents VALUES (?, ?)", (recording.hash, content))
        return recording

    def adopt(self, other: "Store", after: int) -> None:
        """Add another database's recordings past that row number. Their features are made again when needed."""
        for recording in other.recordings(after):
            self.add(recording, other.content(recording))

    def remove(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            self._sql("DELETE FROM recordings WHERE hash = ?", (recording.hash,))
        self._sql("UPDATE state SET epoch = ?", (secrets.token_hex(8),))


def is_database(path: Path) -> bool:
    """Whether a file is, or by its name is meant to be, a database."""
    return path.is_file() and (path.suffix.lower() == ".db" or _has_our_header(path))


def _has_our_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID.to_bytes(4)  # where SQLite's header keeps it


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Store]:
    """A consistent view of the database. What the block writes is committed whole, or not at all."""
    if not path.is_file():
        raise InputError(f"{path}: no such database. Check the path, or make one with `gaitscope build-db`.")
    with _connect(path, path) as connection:
        # Writers take the lock at once: two that both read first could never both go on to write.
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{path}: {_REMEDIES[sqlite3.SQLITE_NOTADB]}.")
        store = Store(connection, path)
        if (version := store.format_version()) > FORMAT_VERSION:
            raise InputError(f"{path}: a later gaitscope wrote it (format {version}). Upgrade gaitscope to open it.")
        yield store
        connection.execute("COMMIT")


@contextmanager
def new_database(path: Path, *, force: bool = False) -> Iterator[Store]:
    """An empty database, readable by its owner only, which takes the name `path` once the block has filled it.

    `force` replaces a database and no other file. What is enrolled in the old one meanwhile is carried over.
    """
    _check_free(path, force)
    target, revision = path.resolve(), _revision(path)
    with staging(target) as stage:
        draft = stage / "draft.db"
        draft.touch(mode=0o600)
        with _connect(draft, path) as connection:
            connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE")
            yield Store(connection, path)
            connection.execute("COMMIT")
            _check_free(path, force)
            revision = revision if target.exists() else None
            if revision is not None:
                _overwrite(path, connection, revision)
        if revision is None:
            # A killed writer's journal would be played back into the new file.
            target.with_name(f"{target.name}-journal").unlink(missing_ok=True)
            draft.replace(target)
    discard_stages(target)


def _revision(path: Path) -> tuple[str, int] | None:
    """None where there is no database that anyone could add to. Opening it settles a killed writer's journal."""
    try:
        with transaction(path) as store:
            return store.revision()
    except InputError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise
        return None


def _overwrite(path: Path, draft: sqlite3.Connection, revision: tuple[str, int]) -> None:
    """Copy the draft into the old file under its lock. After a rename, a waiting writer would have the wrong file."""
    with _connect(path, path) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the lock from this check to the copy
        old, (epoch, last) = Store(connection, path), revision
        if old.revision()[0] != epoch:
            raise overtaken(path)
        try:
            Store(draft, path).adopt(old, last)
        except InputError as error:
            raise InputError(f"{path}: not replaced, since a recording was enrolled meanwhile: {error}") from error
        connection.execute("COMMIT")
        draft.backup(connection)


def scrub(path: Path) -> None:
    """Rewrite the file from its live rows alone, and remove drafts that a killed `build-db` left beside it."""
    discard_stages(path.resolve())
    with _connect(path, path) as connection:
        connection.execute("VACUUM")


def _check_free(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name the database's file, such as {path / 'lab.db'}.")
    if not path.exists():
        return
    if path.stat().st_size and not _has_our_header(path):
        raise InputError(
            f"{path}: exists and is not a gaitscope database, so it is never replaced. Choose another name."
        )
    if not force:
        raise InputError(f"{path}: exists. Add to it with `enroll`, or replace it with `force=True`.")


@contextmanager
def _connect(file: Path, shown: Path) -> Iterator[sqlite3.Connection]:
    try:
        # A path and not a URI, whose authority SQLite refuses for a network share.
        with closing(sqlite3.connect(file.absolute(), timeout=LOCK_TIMEOUT_S, isolation_level=None)) as connection:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")
            yield connection
    except sqlite3.DatabaseError as error:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
        raise DatabaseError(f"{shown}: {remedy} ({error}).") from error
