import csv
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitscope.body_model.anatomy import TYPICAL_SIZES, body_of
from gaitscope.body_model.skeleton import POINTS, SEGMENTS
from gaitscope.codec import to_npz
from gaitscope.errors import InputError
from gaitscope.storage import results
from gaitscope.storage.results import FILES, Origin, read_result, write_result
from gaitscope.storage.summary import Row, is_summary, write_summary

MINE = Origin("/lab/a.c3d", "a" * 64)


@pytest.fixture
def tracked(tracked):
    """With a whole body, which has a stature."""
    return replace(tracked, body=body_of(TYPICAL_SIZES), uncertainty={"speed_m_s": 0.02})


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def test_a_tracked_walk_comes_back_whole(tmp_path, tracked):
    write_result(tmp_path / "歩行", tracked)
    result = read_result(tmp_path / "歩行")
    assert to_npz(result.motion) == to_npz(tracked)
    assert (result.motion.quality, result.motion.capture) == (tracked.quality, tracked.capture)
    assert result.figures["stature_m"] == pytest.approx(tracked.stature_m)
    assert result.figures["uncertainty"] == {"speed_m_s": 0.02}
    assert result.motion.camera.size == (640, 480)
    assert result.figures["speed_m_s"] == pytest.approx(result.gait.speed_m_s) == pytest.approx(1.25, abs=0.02)


def test_joints_are_in_the_rigs_frame_and_hidden_frames_are_marked(tmp_path, tracked):
    write_result(tmp_path, tracked)
    joints = table(tmp_path / "joints.csv")
    x, y, z = tracked.points[:, POINTS.index("left_knee")].T
    knee = [joints[f"left_knee_{axis}"] for axis in "xyz"]
    np.testing.assert_allclose(knee, [x - 2, 1 - z, y + 4], atol=1e-5)
    assert joints["frame"][joints["filled"] == 1].tolist() == [40, 41, 42]
    assert 45 < table(tmp_path / "angles.csv")["left_knee_flexion"].max() < 80


def test_arms_that_mocap_did_not_see_are_empty(tmp_path, motion):
    armless = replace(motion, confidence=motion.confidence * [not name.endswith("arm") for name in SEGMENTS])
    write_result(tmp_path, armless)
    for file, missing, present in [
        ("joints.csv", "left_wrist_x", "left_ankle_x"),
        ("angles.csv", "left_elbow_flexion", "left_knee_flexion"),
    ]:
        rows = list(csv.DictReader((tmp_path / file).read_text().splitlines()))
        assert {row[missing] for row in rows} == {""}
        assert all(row[present] for row in rows)


def test_what_is_not_measured_is_null(tmp_path, motion):
    write_result(tmp_path, motion[:8])
    assert json.loads((tmp_path / "gait.json").read_text())["cadence_steps_min"] is None


def test_another_inputs_result_needs_force(tmp_path, motion):
    write_result(tmp_path / "a", motion, origin=MINE)
    write_result(tmp_path / "a", motion, origin=replace(MINE, input="/moved/a.c3d"))
    other = Origin("/other/a.c3d", "b" * 64)
    with pytest.raises(InputError, match=r"another input \(/moved/a.c3d\).*force=True"):
        write_result(tmp_path / "a", motion[:50], origin=other)
    assert len(read_result(tmp_path / "a").motion) == len(motion)
    write_result(tmp_path / "a", motion[:50], origin=other, force=True)
    assert len(read_result(tmp_path / "a").motion) == 50


def test_a_users_own_files_are_never_lost(tmp_path, motion):
    (tmp_path / "capture").mkdir()
    (tmp_path / "capture/left.mp4").write_text("video")
    with pytest.raises(InputError, match="not a result"):
        write_result(tmp_path / "capture", motion, force=True)
    write_result(tmp_path / "a", motion)
    (tmp_path / "a/notes.txt").write_text("limps")
    (tmp_path / "a/report.html").write_text("stale")
    write_result(tmp_path / "a", motion, force=True)
    assert {path.name for path in (tmp_path / "a").iterdir()} == {*FILES, "notes.txt"}
    assert {path.name for path in tmp_path.iterdir()} == {"a", "capture"}


@pytest.mark.parametrize("name", ["result.json", "motion.npz", "gait.json"])
@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_a_damaged_file_is_named(tmp_path, motion, name, kept):
    write_result(tmp_path, motion)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    if kept is not None:
        (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=name):
        read_result(tmp_path)


def test_a_later_format_is_refused(tmp_path, motion, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(results, "FORMAT_VERSION", 99)
        write_result(tmp_path, motion)
    with pytest.raises(InputError, match="Upgrade"):
        read_result(tmp_path)


# Rewrites copies of a result with its first 50 frames. Each writer is killed one file operation later than the last.
KILLED_WRITERS = """
import itertools, os, shutil, signal, sys
from gaitscope.storage.results import read_result, write_result
motion = read_result(sys.argv[1]).motion[:50]
write_result(sys.argv[1] + "-warm", motion)
for limit in itertools.count():
    folder = shutil.copytree(sys.argv[1], f"{sys.argv[2]}/{limit}")
    if (child := os.fork()) == 0:
        steps = itertools.count()
        def strike(event, _):
            if event in ("open", "os.rename", "os.mkdir", "os.rmdir") and next(steps) == limit:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(strike)
        write_result(folder, motion, force=True)
        os._exit(0)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        print(limit)
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new(tmp_path, motion, run_python):
    write_result(tmp_path / "old", motion)
    (tmp_path / "old/notes.txt").write_text("limps")
    steps = int(run_python(KILLED_WRITERS, tmp_path / "old", tmp_path / "out").stdout)
    lengths = []
    for folder in (tmp_path / "out" / str(step) for step in range(steps)):
        if folder.exists():
            lengths.append(len(read_result(folder).motion))
            assert len(table(folder / "joints.csv")) == len(table(folder / "angles.csv")) == lengths[-1]
        write_result(folder, motion[:20], force=True)
        assert (folder / "notes.txt").read_text() == "limps"
    assert set(lengths) == {len(motion), 50}
    assert len(lengths) >= steps - 1  # only between the two renames is there no folder
    assert not list((tmp_path / "out").glob(".*.partial"))


def test_a_full_disk_keeps_the_old_result(tmp_path, motion, file_size_limit):
    write_result(tmp_path / "a", motion[:20])
    with file_size_limit(20_000), pytest.raises(InputError, match="free space"):
        write_result(tmp_path / "a", motion, force=True)
    assert len(read_result(tmp_path / "a").motion) == 20
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_the_summary_keeps_earlier_runs_and_holds_no_formula(tmp_path, motion):
    write_result(tmp_path / "=1+1", motion, origin=MINE)
    first = [Row(Path(MINE.input), "=1+1", "ok", ""), Row(Path("/lab/b.c3d"), "b", "failed", "@cut short")]
    write_summary(tmp_path, [*first, Row(Path("/lab/c.c3d"), "c", "failed", "empty")])
    write_result(tmp_path / "c", motion, origin=Origin("/lab/c.c3d"))
    write_summary(tmp_path, [Row(Path("/lab/c.c3d"), "c", "ok", "")])
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert sorted((row["name"], row["status"], row["message"]) for row in rows) == [
        ("'=1+1", "ok", ""),
        ("b", "failed", "'@cut short"),
        ("c", "ok", ""),
    ]
    assert float(rows[-1]["speed_m_s"]) == pytest.approx(1.25, abs=0.02)
    assert is_summary(tmp_path / "summary.csv")


def test_a_failure_stays_in_the_summary_though_an_older_result_remains(tmp_path, motion):
    write_result(tmp_path / "a", motion, origin=MINE)
    write_summary(tmp_path, [Row(Path(MINE.input), "a", "ok", "")])
    write_summary(tmp_path, [Row(Path(MINE.input), "a", "failed", "cut short")])
    assert not re.search(r",-?\d+\.\d+[,\n]", (tmp_path / "summary.csv").read_text())
    write_summary(tmp_path, [Row(Path("/lab/b.c3d"), "b", "skipped", "stands")])
    rows = csv.DictReader((tmp_path / "summary.csv").read_text().splitlines())
    assert [(row["status"], row["speed_m_s"]) for row in rows] == [("failed", ""), ("skipped", "")]


def test_angles_and_strides_that_the_motion_model_filled_are_marked(tmp_path, tracked):
    write_result(tmp_path, tracked)
    angles = table(tmp_path / "angles.csv")
    assert angles["frame"][angles["left_knee_flexion_filled"] == 1].tolist() == [40, 41, 42]
    assert np.isnan(angles["left_hip_rotation"]).all()
    for stride in csv.DictReader((tmp_path / "strides.csv").read_text().splitlines()):
        hidden = [float(stride["start_s"]) <= time < float(stride["end_s"]) for time in tracked.times[40:43]]
        assert (float(stride["filled_percent"]) > 0) == any(hidden)
