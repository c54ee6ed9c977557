import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gaitscope.errors import InputError
from gaitscope.storage import database
from gaitscope.storage.database import Recording, content_hash, new_database, scrub, transaction


def add(store, person, content, source=None):
    return store.add(Recording(content_hash(content), person, "walk.c3d", "motion", "markers", source), content)


def people(path):
    with transaction(path) as store:
        return [recording.person for recording in store.recordings()]


@pytest.fixture
def lab(tmp_path):
    path = tmp_path / "läb #1?.db"
    with new_database(path) as store:
        add(store, "ana", b"first", "source")
    return path


@pytest.mark.skipif(os.name != "posix", reason="permission bits are POSIX's")
def test_it_is_one_file_for_its_owner_only(lab):
    scrub(lab)
    assert stat.S_IMODE(lab.stat().st_mode) == 0o600
    assert list(lab.parent.iterdir()) == [lab]


def test_a_recording_counts_once_and_has_one_owner(lab):
    with transaction(lab, write=True) as store:
        add(store, "ana", b"first")
        add(store, "ana", b"the same file, read otherwise", "source")
        assert [store.content(each) for each in store.recordings()] == [b"the same file, read otherwise"]
        for content, source in [(b"the same file, read otherwise", None), (b"other", "source")]:
            with pytest.raises(InputError, match="already enrolled as 'ana'"):
                add(store, "bo", content, source)
        with pytest.raises(InputError, match="only in case"):
            add(store, "Ana", b"second")
        add(store, "x'); DROP TABLE recordings; --", b"third")
    assert people(lab) == ["ana", "x'); DROP TABLE recordings; --"]


def test_replacing_needs_force_and_a_finished_build(lab):
    with pytest.raises(InputError, match="force=True"), new_database(lab):
        pass
    with pytest.raises(KeyboardInterrupt), new_database(lab, force=True) as store:
        add(store, "bo", b"second")
        raise KeyboardInterrupt
    assert people(lab) == ["ana"]
    assert list(lab.parent.iterdir()) == [lab]


def test_of_two_builders_the_later_one_is_refused(tmp_path):
    with pytest.raises(InputError), new_database(tmp_path / "lab.db"), new_database(tmp_path / "lab.db") as store:
        add(store, "bo", b"second")
    assert people(tmp_path / "lab.db") == ["bo"]


@pytest.mark.parametrize("name", ["walks.csv", "walk.c3d", "other.db"])
@pytest.mark.parametrize("force", [False, True])
def test_no_other_file_is_ever_replaced(name, force, tmp_path):
    (tmp_path / name).write_text("path,person")
    with pytest.raises(InputError, match="never replaced") as raised, new_database(tmp_path / name, force=force):
        pass
    assert "force=" not in str(raised.value)
    assert (tmp_path / name).read_text() == "path,person"


@pytest.mark.parametrize("damage", [lambda whole: whole[:5000], lambda whole: whole[:-8192] + b"x" * 8192])
def test_a_damaged_database_can_be_rebuilt(damage, lab):
    lab.write_bytes(damage(lab.read_bytes()))
    with new_database(lab, force=True) as store:
        add(store, "bo", b"second")
    scrub(lab)
    assert people(lab) == ["bo"]


def test_an_enrolment_during_a_rebuild_is_kept(lab):
    with new_database(lab, force=True) as draft:
        add(draft, "bo", b"second")
        with transaction(lab, write=True) as store:
            add(store, "cy", b"third")
    assert people(lab) == ["bo", "cy"]
    assert b"first" not in lab.read_bytes()
    assert list(lab.parent.iterdir()) == [lab]


def test_enrolments_around_the_end_of_a_rebuild_are_kept(lab):
    def enrol(number):
        with transaction(lab, write=True) as store:
            add(store, "cy", b"%d" % number)

    with ThreadPoolExecutor(2) as pool, new_database(lab, force=True):
        enrolments = pool.map(enrol, range(30))
    list(enrolments)
    assert people(lab) == ["cy"] * 30


@pytest.mark.parametrize("scrubbed", [False, True])
def test_a_rebuild_does_not_bring_back_who_was_forgotten_meanwhile(scrubbed, lab):
    with pytest.raises(InputError, match="another run changed it"), new_database(lab, force=True) as draft:
        add(draft, "ana", b"first")
        with transaction(lab, write=True) as store:
            store.remove(store.recordings())
        if scrubbed:
            scrub(lab)
    assert people(lab) == []


def test_of_two_rebuilds_the_slower_one_says_why_it_stops(lab):
    with (
        pytest.raises(InputError, match="another run changed it"),
        new_database(lab, force=True),
        new_database(lab, force=True) as store,
    ):
        add(store, "bo", b"second")
    assert people(lab) == ["bo"]


def test_two_writers_lose_nothing(lab):
    def enrol(writer):
        for number in range(20):
            with transaction(lab, write=True) as store:
                add(store, writer, f"{writer}{number}".encode())
                add(store, "both", b"%d" % number)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(enrol, ["bo", "cy"]))
    assert sorted(people(lab)) == ["ana", *["bo"] * 20, *["both"] * 20, *["cy"] * 20]


def test_a_lock_that_never_lifts_is_explained(lab, monkeypatch):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_S", 0.01)
    with (
        transaction(lab, write=True),
        pytest.raises(InputError, match="locked by another"),
        transaction(lab, write=True),
    ):
        pass


# Writes more than SQLite's cache holds, so that the file itself has changed when the writer dies.
KILLED_WRITER = """
import os, pathlib, sys
from gaitscope.storage.database import Recording, new_database, transaction
path = pathlib.Path(sys.argv[1])
with new_database(path, force=True) if sys.argv[2] == "build" else transaction(path, write=True) as store:
    store.remove(store.recordings())
    store.add(Recording("hash", "victim", "walk.c3d", "motion", "markers"), b"victim" * 1_000_000)
    os._exit(9)
"""


@pytest.mark.parametrize("writer", ["build", "enrol"])
def test_a_killed_writer_changes_nothing_and_leaves_no_trace(lab, run_python, writer):
    assert run_python(KILLED_WRITER, lab, writer).returncode == 9
    assert len(list(lab.parent.iterdir())) > 1
    assert people(lab) == ["ana"]
    scrub(lab)
    assert list(lab.parent.iterdir()) == [lab]
    assert b"victim" not in lab.read_bytes()


@pytest.mark.parametrize("deleted", [False, True])
def test_a_killed_writers_journal_does_not_reach_a_new_database(lab, run_python, deleted):
    run_python(KILLED_WRITER, lab, "enrol")
    if deleted:
        lab.unlink()
    with new_database(lab, force=True) as store:
        add(store, "bo", b"second")
    assert people(lab) == ["bo"]


def test_a_full_disk_loses_nothing(lab, file_size_limit):
    for writing in (transaction(lab, write=True), new_database(lab, force=True)):
        with file_size_limit(100_000), pytest.raises(InputError, match="space"), writing as store:
            add(store, "bo", bytes(200_000))
        assert people(lab) == ["ana"]
    assert list(lab.parent.iterdir()) == [lab]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "not a gaitscope database"),
        (lambda whole: b"path,person\n" * 100, "not a gaitscope database"),
        (lambda whole: whole[:6000], "damaged"),
        (lambda whole: whole[:63] + b"\x63" + whole[64:], "Upgrade"),
    ],
)
def test_an_unusable_file_is_explained(lab, damage, cause):
    lab.write_bytes(damage(lab.read_bytes()))
    with pytest.raises(InputError, match=cause):
        people(lab)


def test_damage_inside_a_recording_or_its_cache_is_noticed(lab):
    with transaction(lab, write=True) as store:
        (recording,) = store.recordings()
        store.cache(recording, "recipe 1", b"features")
        assert (store.features(recording, "recipe 1"), store.features(recording, "recipe 2")) == (b"features", None)
    with closing(sqlite3.connect(lab)) as connection:
        connection.executescript("UPDATE contents SET content = 'firsT'; UPDATE features SET features = 'featureS'")
    with transaction(lab) as store:
        assert store.features(recording, "recipe 1") is None
        with pytest.raises(InputError, match="damaged"):
            store.content(recording)
