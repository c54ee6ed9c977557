import logging
import os
import signal
import threading
from functools import partial
from pathlib import Path

import pytest

from gaitscope.errors import InputError, StaticTrialError
from gaitscope.pipeline.jobs import run_tasks


def make_work():
    """Made inside a function so that it travels by value: workers cannot import this file."""

    def work(path):
        if error := {"bad": InputError("cut short."), "static": StaticTrialError("stands."), "bug": KeyError(3)}.get(
            path.name
        ):
            raise error
        logging.getLogger("gaitscope.reader").warning("taken as 120 Hz")
        return os.getpid()

    return work


@pytest.mark.parametrize("how", [{"jobs": 1}, {"jobs": 2}, {"jobs": 2, "processes": True}])
def test_a_bad_input_stops_no_other(how, caplog):
    names = ["bad", "a", "static", "bug", "b"]
    outcomes = list(run_tasks([(Path(name), make_work()) for name in names], **how))
    assert [outcome.input.name for outcome in outcomes] == names
    assert [outcome.status for outcome in outcomes] == ["failed", "ok", "skipped", "failed", "ok"]
    assert outcomes[0].message.endswith("bad: cut short.")
    assert "bug: unexpected KeyError" in outcomes[3].message
    assert (outcomes[1].value != os.getpid()) == ("processes" in how)
    assert caplog.text.count("taken as 120 Hz") == 2


def test_threads_really_run_side_by_side():
    both = threading.Barrier(2)
    tasks = [(Path(name), lambda _: both.wait(30)) for name in "ab"]
    assert {outcome.value for outcome in run_tasks(tasks, jobs=2)} == {0, 1}


def test_a_worker_process_that_dies_is_explained():
    tasks = [(Path(name), lambda _: os._exit(9)) for name in "ab"]
    with pytest.raises(InputError, match="one job at a time"):
        list(run_tasks(tasks, jobs=2, processes=True))


def test_a_cluster_finishes_the_batch_when_a_worker_is_killed_midway(tmp_path):
    distributed = pytest.importorskip("distributed")

    def work(marker, path):
        if path.name == "3" and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return os.getpid()

    tasks = [(tmp_path / str(number), partial(work, tmp_path / "killed")) for number in range(8)]
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        outcomes = list(run_tasks(tasks, scheduler=cluster.scheduler_address, ordered=False))
    assert sorted(outcome.input for outcome in outcomes if outcome.status == "ok") == [path for path, _ in tasks]
    assert os.getpid() not in {outcome.value for outcome in outcomes}
    redone = next(outcome for outcome in outcomes if outcome.input.name == "3")
    assert redone.value != int((tmp_path / "killed").read_text())


def test_a_worker_that_grows_is_replaced_quietly(tmp_path, recwarn):
    def grow(path):
        import builtins
        import time

        builtins.kept = [*getattr(builtins, "kept", []), b"x" * 350_000_000]
        time.sleep(1.1)  # loky measures a worker's memory once a second
        return path.name

    outcomes = run_tasks([(tmp_path / str(number), grow) for number in range(6)], jobs=2, processes=True)
    assert [outcome.value for outcome in outcomes] == list("012345")
    assert not recwarn.list


def test_a_workers_note_names_its_input_once_and_as_it_was_given(caplog):
    def noting(path):
        logging.getLogger("gaitscope").warning("%s: a note.", path)

    list(run_tasks([(Path("../a"), noting), (Path("b"), noting)], jobs=2, processes=True))
    assert caplog.messages == ["../a: a note.", "b: a note."]
