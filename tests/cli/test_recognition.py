import json
from pathlib import Path

import pytest


def test_identify_prints_one_json_line_an_input_in_order(study, run):
    run("build-db first.csv -o lab.db")
    run("analyze P02/Walk02.trc -o out")
    done = run("identify lab.db P03/Walk02.trc out/Walk02 out/summary.csv stranger.trc --json")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 0
    assert [(Path(line["input"]).name, line["person"]) for line in lines] == [
        ("Walk02.trc", "<script>"),
        ("Walk02", "=1+1"),
        ("stranger.trc", None),
    ]
    assert [set(each) for each in lines[2]["ranking"]] == [{"person", "distance"}] * 3
    assert (lines[2]["speed_m_s"], lines[2]["activity"]) == (pytest.approx(1.5, abs=0.02), "walk")
    assert run("identify lab.db stranger.trc").out.startswith("stranger.trc: unknown; walk, 1.")


def test_the_answer_says_how_sure_it_is_and_walks_can_be_joined(study, run):
    run("build-db first.csv -o lab.db")
    assert run("identify lab.db P01/Walk02.trc").out.startswith(
        f"{Path('P01/Walk02.trc')}: ana (almost certain, over 99%)"
    )
    assert "(unlikely, " in run("identify lab.db stranger.trc").out
    done = run("identify lab.db P01/Walk02.trc empty.c3d P01/Walk01.trc --together --json")
    answer = json.loads(done.out)
    assert (done.status, answer["person"], answer["walks"]) == (1, "ana", 2) and answer["probability"] > 0.99


def test_a_frame_rate_for_images_does_not_retime_a_mocap_file(study, run):
    run("build-db first.csv -o lab.db")
    given = run("identify lab.db stranger.trc --json --fps 25")
    assert given.out == run("identify lab.db stranger.trc --json").out
    assert "--fps has no effect" in given.err


def test_a_methods_parameters_can_be_set(study, run):
    run("build-db first.csv -o lab.db")
    command = "identify lab.db stranger.trc --json --method pca-kmeans"
    usual, changed = run(command), run(command + " -p components=3 -p weighting=variance")
    assert json.loads(usual.out)["ranking"] != json.loads(changed.out)["ranking"]
    assert run(command + " -p nonsense=1").status == run(command + " -p components").status == 2


@pytest.mark.parametrize(
    ("lists", "count"), [("all.csv", 6), ("first.csv --probes second.csv", 3), ("all.csv --probes first.csv", 3)]
)
def test_evaluate_never_meets_a_probes_own_trial(study, run, lists, count):
    figures = json.loads(run(f"evaluate {lists} --json").out)
    assert (figures["rank_1"]["value"], figures["rank_1"]["count"]) == (1, count)
    assert figures["activity_right"]["value"] == 1
    assert all(min(probe["distances"].values()) > 0 for probe in figures["probes"])
    assert [point["setting"] for point in figures["operating_points"]] == [0.001, 0.01, 0.05, 0.2]
    table = run(f"evaluate {lists}").out
    assert "rank-1" in table and "would name 100% of the enrolled" in table and "packaged statistics were used" in table


def test_evaluate_within_a_column_and_without_packaged_statistics(study, run):
    within = json.loads(run("evaluate all.csv --within Pace --json").out)
    assert not any(probe["enrolled"] for probe in within["probes"])
    assert "has no 'view'" in run("evaluate all.csv --within view").err
    usual, alone = (json.loads(run(f"evaluate all.csv --json {option}").out) for option in ("", "--no-packaged"))
    assert (usual["packaged"], alone["packaged"]) == (True, False)
    assert usual["probes"] != alone["probes"]


def test_evaluate_counts_a_copy_once_and_says_what_it_left_out(study, run):
    Path("copy.trc").write_bytes(Path("P01/Walk01.trc").read_bytes())
    Path("more.csv").write_text(Path("all.csv").read_text() + "\ncopy.trc,ana\nempty.c3d,ana\n")
    done = run("evaluate more.csv --json")
    figures = json.loads(done.out)
    assert (done.status, len(figures["probes"]), len(figures["left_out"])) == (1, 6, 1)
