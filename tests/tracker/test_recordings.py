"""Renderings that were not made by our simulator, and a real walk."""

import numpy as np
import pytest

import gaitscope
from gaitscope.body_model.skeleton import POINTS
from gaitscope.errors import TrackingError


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


@pytest.mark.parametrize(("name", "limit_mm"), [("opencap", 40), ("webcams-2", 60), ("shuttle-1", 65)])
def test_real_people_are_tracked_with_no_options(data, name, limit_mm):
    capture = data / "real-walk" / name
    assert error_mm(gaitscope.track(capture), capture) < limit_mm


def test_the_background_detector_fails_on_real_video_and_says_what_would_help(data):
    with pytest.raises(TrackingError, match="learned detector"):
        gaitscope.track(data / "real-walk" / "opencap", detector="background")
