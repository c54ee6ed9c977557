"""Folders and lists as inputs, studies, and tables that a user has edited."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import gaitscope


def rows(path, delimiter=","):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines(), delimiter=delimiter))


@pytest.fixture
def visits(study):
    """ana has two trials before and one after; the second person has one before and one that is missing."""
    Path("visits.csv").write_text(
        "Path;Person;Condition\nP01/Walk01.trc;ana;none\nP01/Walk02.trc;ana;None\nstranger.trc;ana;<b>brace\n"
        "P02/Walk01.trc;=1+1;none\nmissing.trc;=1+1;<b>brace\n"
    )
    Path("controls.csv").write_text("path,person\nP03/Walk01.trc,c1\nP03/Walk02.trc,c2\n")


def test_a_list_with_conditions_is_pooled_by_person_and_condition(visits, run):
    assert run("analyze visits.csv -o out").status == 1
    before, after, other, missing = rows("out/study.csv")
    assert [
        (row["person"], row["condition"], row["trials"], row["failed"]) for row in (before, after, other, missing)
    ] == [
        ("ana", "none", "2", "0"),
        ("ana", "<b>brace", "1", "0"),
        ("'=1+1", "none", "1", "0"),
        ("'=1+1", "<b>brace", "0", "1"),
    ]
    assert (float(before["speed_m_s"]), float(after["speed_m_s"])) == pytest.approx((1.25, 1.5), abs=0.02)
    assert missing["speed_m_s"] == ""
    trials = [gaitscope.read_result(f"out/{name}").gait for name in ("P01_Walk01", "Walk02")]
    stances = [stride.stance_percent for gait in trials for stride in gait.strides if stride.side == "left"]
    pooled = (float(before["left_stance_percent"]), float(before["left_stance_percent_sd"]))
    assert pooled == pytest.approx((np.mean(stances), np.std(stances, ddof=1)), abs=1e-4)
    knees = np.degrees(np.concatenate([gait.curves["left_knee_flexion"] for gait in trials]))
    curve = [float(row["left_knee_flexion"]) for row in rows("out/curves.csv")[:101]]
    assert curve == pytest.approx(knees.mean(axis=0), abs=0.01)
    assert not Path("out/study.html").exists()


def test_controls_are_measured_apart_and_drawn_on_every_page(visits, run):
    Path("visits.csv").write_text("path,person,condition\nstranger.trc,<i>ana,<b>brace\n")
    done = run("analyze visits.csv -o out --report --controls controls.csv --start 0.2")
    assert (done.status, "controls/Walk01: walk" in done.out.replace("\\", "/")) == (0, True)
    assert [row["person"] for row in rows("out/study.csv")] == ["<i>ana"]
    assert gaitscope.read_result("out/controls/Walk01").motion.times[0] == 0
    page = Path("out/study.html").read_text("utf-8")
    speeds = [float(row["speed_m_s"]) for row in rows("out/controls/study.csv")]
    assert speeds == pytest.approx([1.2, 1.3], abs=0.02)
    assert f"{np.mean(speeds):.2f} <small>({np.std(speeds, ddof=1):.2f})</small>" in page
    assert "&lt;b&gt;brace" in page
    assert "<i>" not in page
    assert "laboratory's 2 controls" in Path("out/stranger/report.html").read_text("utf-8")
    assert run("analyze visits.csv -o out").status == 0
    assert not Path("out/study.html").exists()


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("path,person,condition\nstranger.trc,a,x\nstatic.trc,a,\n", "", "static.trc has no condition"),
        ("path,person,condition\nstranger.trc,a,x\nstranger.trc,a,y\n", "", "two people or conditions"),
        ("path,person,height_m\nstranger.trc,a,172\n", "", "line 2: height_m is '172'"),
        ("path,person\nstranger.trc,a\n", "--start 2 --end 1", "not before the end"),
        ("path,person\nstranger.trc,a\n", "--controls nowhere.csv", "nowhere.csv: cannot be read"),
    ],
)
def test_a_doubtful_study_is_refused_before_any_work(study, run, text, options, cause):
    Path("list.csv").write_text(text)
    done = run(f"analyze list.csv -o out {options}")
    assert (done.status, cause in done.err, Path("out").exists()) == (1, True, False)


def test_controls_that_nothing_would_show_are_refused(visits, run):
    assert "--controls has no effect" in run("analyze stranger.trc -o out --controls controls.csv").err


def test_a_list_beside_a_recording_is_skipped(visits, run):
    assert run("analyze stranger.trc visits.csv -o out").status == 0
    assert [row["status"] for row in rows("out/summary.csv")] == ["ok", "skipped"]
    assert not Path("out/study.csv").exists()


def test_a_folder_stands_for_its_recordings_and_not_for_the_results_in_it(study, run):
    Path("P01/ages.csv").write_text("name,age\nana,31\n")
    for video in ("front.mp4", "side.mp4"):
        Path("P01", video).write_text(video)
    for _ in range(2):
        assert run("analyze P01 -o P01/out").status == 0
        statuses = {row["name"]: row["status"] for row in rows("P01/out/summary.csv")}
        assert statuses == {"Walk01": "ok", "Walk02": "ok", "ages": "skipped"}


def test_a_part_and_detected_events_read_back_with_the_same_figures(study, run):
    gaitscope.export("stranger.trc", "marked.c3d")
    assert gaitscope.analyze("marked.c3d").events == "file"
    assert run("analyze marked.c3d -o out --start 0.5 --end 2.6 --events detect").status == 0
    figures, again = json.loads(Path("out/marked/gait.json").read_text()), gaitscope.read_result("out/marked").gait
    assert (figures["events"], again.events, figures["stature_m"]) == ("detected", "detected", None)
    assert figures["left"]["stance_percent"] == pytest.approx(again.left.stance_percent)
    assert figures["heel_strikes_s"]["right"] == pytest.approx(again.heel_strikes_s["right"])
    assert 0.5 <= min(figures["heel_strikes_s"]["left"]) <= max(figures["heel_strikes_s"]["left"]) <= 2.6


@pytest.mark.parametrize("table", ["summary.csv", "study.csv"])
def test_a_column_added_in_a_spreadsheet_survives_the_next_run(study, run, table):
    Path("list.csv").write_text("path,person,condition\nP01/Walk01.trc,007,a\nstranger.trc,Zoë,a\n", "utf-8")
    run("analyze list.csv -o out")
    edited = [{"Âge": age} | row for age, row in zip(["-3,5", "said; twice"], rows(f"out/{table}"), strict=True)]
    with Path("out", table).open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(edited[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(
            {name: cell.replace("007", "7") if name == "person" else cell for name, cell in row.items()}
            for row in edited[::-1]
        )
    assert run("analyze list.csv -o out").status == 0
    kept = [(row["Âge"], round(float(row["speed_m_s"]), 1)) for row in rows(f"out/{table}")]
    assert kept == [("-3,5", 1.2), ("said; twice", 1.5)]


@pytest.mark.parametrize("table", ["summary.csv", "stranger/strides.csv"])
def test_a_table_that_excel_holds_is_named_before_the_work(study, run, monkeypatch, table):
    run("analyze stranger.trc -o out")
    opening = Path.open

    def locked(path, mode="r", *arguments, **options):
        if path == study / "out" / table and mode not in ("r", "rb"):
            raise PermissionError(13, "Permission denied")
        return opening(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locked)
    monkeypatch.setattr("gaitscope.mocap.read_motion", lambda *_, **__: pytest.fail("the file was read"))
    done = run("analyze stranger.trc -o out")
    assert (done.status, f"{Path(table).name}: is open in another program, such as Excel" in done.err) == (1, True)
