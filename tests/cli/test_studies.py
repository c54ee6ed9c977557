import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from gaitscope.storage.results import FILES


def summary(out="out"):
    return {row["name"]: row for row in csv.DictReader(Path(out, "summary.csv").read_text("utf-8").splitlines())}


def test_analyze_finishes_the_good_inputs_and_lists_every_one(study, run):
    done = run("analyze P01/Walk01.trc P02/Walk01.trc stranger.trc static.trc empty.c3d -o out")
    assert done.status == 1
    assert done.err.count("error: ") == 1
    assert "error: empty.c3d: the file is empty" in done.err
    assert "note: skipped static.trc" in done.err
    assert len(done.out.splitlines()) == 3
    statuses = {"P01_Walk01": "ok", "P02_Walk01": "ok", "stranger": "ok", "static": "skipped", "empty": "failed"}
    assert {name: row["status"] for name, row in summary().items()} == statuses
    assert {path.name for path in Path("out").glob("[!.]*")} == {"P01_Walk01", "P02_Walk01", "stranger", "summary.csv"}
    assert {path.name for path in Path("out/stranger").iterdir()} == set(FILES)
    gait = json.loads(Path("out/stranger/gait.json").read_text())
    assert gait["speed_m_s"] == float(summary()["stranger"]["speed_m_s"]) == pytest.approx(1.5, abs=0.02)
    assert gait["style_speed_m_s"] == pytest.approx(1.5, abs=0.3)
    assert gait["stride_length_m"] * gait["cadence_steps_min"] / 120 == pytest.approx(1.5, abs=0.03)
    assert (gait["activity"], set(gait["heel_strikes_s"])) == ("walk", {"left", "right"})
    assert gait["coefficients"] and gait["model"]


def test_a_static_trial_is_no_failure_unless_it_is_all_there_is(study, run):
    assert run("analyze stranger.trc static.trc all.csv -o out").status == 0
    assert run("analyze static.trc -o out").status == 1


def test_only_force_replaces_another_inputs_result(study, run):
    assert run("analyze P01/Walk01.trc -o out").status == run("analyze P01/Walk01.trc -o out").status == 0
    refused = run("analyze P02/Walk01.trc -o out")
    assert (refused.status, "--force" in refused.err) == (1, True)
    assert run("analyze P02/Walk01.trc -o out --force").status == 0
    assert Path("out/summary.csv").read_text("utf-8").count("Walk01.trc") == 1


def test_a_summary_of_the_users_own_is_not_overwritten(study, run):
    Path("summary.csv").write_text("age,height\n31,1.66\n")
    assert run("analyze stranger.trc -o .").status == 1
    assert Path("summary.csv").read_text() == "age,height\n31,1.66\n"


def test_a_database_changes_the_basis_that_is_named(study, run):
    run("build-db first.csv -o lab.db")
    run("analyze stranger.trc -o out")
    assert run("analyze stranger.trc -o own --db lab.db").status == 0
    assert summary("own")["stranger"]["model"] != summary()["stranger"]["model"]


def test_each_command_points_to_the_other(study, run):
    assert "gaitscope analyze" in run("track stranger.trc -o out").err
    Path("walk").mkdir()
    Path("walk/rig.toml").touch()
    assert "gaitscope track" in run("analyze walk -o out").err


@pytest.fixture
def tracked(study, monkeypatch):
    """The calls of a stand-in for the tracker, which has tests of its own."""
    import gaitscope
    from gaitscope.pipeline import tracking

    calls = []

    def begin_tracking(capture, model, **options):
        calls.append((capture.name, options))
        return [SimpleNamespace(motion=lambda: gaitscope.read_motion("stranger.trc"))]

    monkeypatch.setattr(tracking, "begin_tracking", begin_tracking)
    for name in ("a", "b"):
        Path(name).mkdir()
        for file in ("left.mp4", "right.mp4", "rig.toml"):
            Path(name, file).write_text(name + file)
    return calls


def test_a_rerun_tracks_only_what_changed(tracked, run):
    def rerun(options=""):
        tracked.clear()
        assert run(f"track a b -o out {options}").status == 0
        assert [row["status"] for row in summary().values()] == ["ok", "ok"]
        return sorted(name for name, _ in tracked)

    assert rerun() == ["a", "b"]
    assert rerun("--jobs 1") == []
    Path("b/right.mp4").write_text("recorded again")
    assert rerun() == ["b"]
    Path("out/a/motion.npz").write_text("damaged")
    assert rerun() == ["a"]
    assert rerun("--force") == rerun("--walker 2") == ["a", "b"]


def test_options_reach_the_tracker(tracked, run, study):
    run("track a -o out --rig l.yaml --rig r.yaml --camera cam0=left --fps 15 --masks m --tracker paper --without feet")
    rig, names = [study / "l.yaml", study / "r.yaml"], {"cam0": "left"}
    expected = {"rig": rig, "camera_names": names, "fps": 15, "masks": study / "m", "tracker": "paper"}
    assert tracked == [("a", expected | {"without": ["feet"]})]


def test_a_list_gives_each_capture_its_height_and_a_folder_its_captures(tracked, run):
    Path("list.csv").write_text("path,person,condition,height_m\na,ana,before,1.66\nb,ana,after,\n")
    assert run("track list.csv -o out -j 1").status == 0
    assert tracked == [("a", {"height": 1.66}), ("b", {})]
    assert Path("out/study.csv").read_text("utf-8").count("ana") == 2
    assert run("track . -o again -j 1").status == 0
    assert set(summary("again")) == {"a", "b"}


def test_an_unchanged_result_keeps_its_page(tracked, run):
    assert run("track a -o out --report").status == 0
    page = Path("out/a/report.html")
    page.write_text(edited := page.read_text("utf-8").replace("</main>", "<p>no video</p></main>"), "utf-8")
    assert "(unchanged)" in run("track a -o out --report").out
    assert page.read_text("utf-8") == edited
    page.unlink()
    run("track a -o out --report")
    assert page.exists()


def test_every_walker_gets_a_result_and_a_row_and_one_failure_stops_no_other(tracked, run, monkeypatch):
    import gaitscope

    def job(file):
        return SimpleNamespace(motion=lambda: tracked.append(file) or gaitscope.read_motion(file))

    files = ["stranger.trc", "empty.c3d", "P01/Walk01.trc"]
    monkeypatch.setattr("gaitscope.pipeline.tracking.begin_tracking", lambda *_, **__: list(map(job, files)))
    for _ in range(2):
        done = run("track a -o out --walker all")
        assert (done.status, "(walker 2)" in done.err) == (1, True)
        speeds = {name: row["speed_m_s"] and round(float(row["speed_m_s"]), 1) for name, row in summary().items()}
        assert speeds == {"a-walker-1": 1.5, "a-walker-2": "", "a-walker-3": 1.2}
    assert tracked == [*files, "empty.c3d"]
