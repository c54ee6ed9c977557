"""Renderings that were not made by our simulator, and a real walk."""

import numpy as np
import pytest

import gaitscope
from gaitscope.body_model.skeleton import POINTS


def error_mm(tracked, capture):
    truth = np.genfromtxt(capture / "truth.csv", delimiter=",", names=True)
    wanted = truth["in_view"] > 0
    assert wanted[tracked.frames].sum() >= 0.9 * wanted.sum()
    joints = [name.removesuffix("_x") for name in truth.dtype.names if name.endswith("_x")]
    real = np.stack([np.c_[*(truth[f"{joint}_{axis}"] for axis in "xyz")] for joint in joints], axis=1)
    misses = tracked.source_points[:, [POINTS.index(joint) for joint in joints]] - real[tracked.frames]
    return 1000 * np.linalg.norm(misses[wanted[tracked.frames]], axis=-1).mean()


def test_every_capture_is_tracked_to_35_mm_on_average_and_none_past_50(data):
    errors = [error_mm(gaitscope.track(rig.parent), rig.parent) for rig in data.glob("captures/*/rig.toml")]
    assert np.mean(errors) < 35 and max(errors) < 50


def test_a_real_walk_from_two_phones_with_masks(data):
    capture = data / "real-walk" / "opencap"
    tracked = gaitscope.track(capture, masks=capture / "person-masks")
    assert error_mm(tracked, capture) < 50
    assert 4 <= 60 * tracked.quality.camera_offsets_s["cam1"] <= 6


@pytest.mark.parametrize(("name", "limit_mm"), [("opencap", 35), ("webcams-2", 60), ("shuttle-1", 65)])
def test_real_people_are_tracked_with_no_options(data, name, limit_mm):
    capture = data / "real-walk" / name
    assert error_mm(gaitscope.track(capture), capture) < limit_mm


def test_the_background_detector_passes_no_fit_to_this_real_video(data):
    with pytest.raises(gaitscope.GaitscopeError) as refusal:
        gaitscope.track(data / "real-walk" / "opencap", detector="background")
    assert refusal.value.picture


@pytest.mark.parametrize("name", ["07_07-wall", "08_10-clutter+print+webcam+oblique", "35_11-bare+gloss+grey+toward"])
def test_troubled_rooms(data, name):
    assert error_mm(gaitscope.track(data / "rooms" / name), data / "rooms" / name) < 45


def test_a_real_runners_cadence_from_one_camera(data):
    tracked = gaitscope.track(data / "real-single" / "treadmill.mp4", height=1.75, end=5)
    assert gaitscope.analyze(tracked).cadence_steps_min == pytest.approx(168.9, rel=0.015)


def test_everyone_in_view_gets_a_result(data, tmp_path):
    near, far = gaitscope.track_all([data / "captures" / "08_05-bystander"], tmp_path, walker="all")
    assert [each.value.folder.name[-8:] for each in (near, far)] == ["walker-1", "walker-2"]
    assert far.value.figures["speed_m_s"] == pytest.approx(1.29, abs=0.06)
