import numpy as np
import pytest

import gaitscope
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk

# Of unlike lengths; one has two views, and one has two windows.
SCENES = {
    "short": (1.6, {}),
    "skirt": (2.4, {"conditions": ["skirt"]}),
    "two-rigs": (1.6, {"rig": "two-rigs"}),
    "long": (4.2, {"direction_deg": 50}),
}


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for seed, (name, (duration, scene)) in enumerate(SCENES.items()):
        render(Scene(walk(make_person(seed), speed=1.1, duration=duration), seed=seed, **scene), folder / name)
    (folder / "broken").mkdir()
    (folder / "broken" / "rig.toml").write_text("")
    return [folder / name for name in (*SCENES, "broken")]


def test_a_batch_gives_each_capture_the_answer_that_it_gets_alone(captures, tmp_path, monkeypatch):
    monkeypatch.setattr("gaitscope.tracker.windows.WINDOW_KNOTS", 48)
    *tracked, broken = gaitscope.track_all(captures, tmp_path, batch=3, jobs=1)
    assert broken.status == "failed"
    for outcome in tracked:
        together, alone = gaitscope.read_result(outcome.value.folder).motion, gaitscope.track(outcome.input)
        assert np.linalg.norm(together.source_points - alone.source_points, axis=-1).max() < 0.001
    assert all(outcome.value.unchanged for outcome in gaitscope.track_all(captures[:-1], tmp_path, batch=3, jobs=1))


def test_a_full_device_fails_its_batch_with_advice(captures, tmp_path, monkeypatch):
    def full(*_):
        raise RuntimeError("RESOURCE_EXHAUSTED: Out of memory")

    monkeypatch.setattr("gaitscope.tracker.terms.surface._linearise", full)
    (outcome,) = gaitscope.track_all(captures[:1], tmp_path, batch=8)
    assert outcome.status == "failed" and "Make the batch smaller" in outcome.message
    assert (tmp_path / "summary.csv").exists()


@pytest.mark.parametrize("batch", [0, 10**6])
def test_an_impossible_batch_is_refused(tmp_path, batch):
    with pytest.raises(gaitscope.InputError, match="is not between 1 and"):
        gaitscope.track_all([tmp_path], tmp_path / "out", batch=batch)
