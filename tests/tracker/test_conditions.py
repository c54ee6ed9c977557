"""The whole tracker on simulated scenes."""

import os
import subprocess
import sys

import numpy as np
import pytest

import gaitscope
from gaitscope.body_model.skeleton import POINTS
from gaitscope.errors import InputError

SCENES = {
    "side": {},
    "toward": {"direction_deg": -90},
    "away": {"direction_deg": 88},
    "turn": {"gait": {"turn_deg": 80}},
    "run": {"gait": {"activity": "run", "duration": 1.3}},
    "stands first": {"gait": {"stand_first": 2.0, "duration": 4.0}, "direction_deg": 160},
    "backpack": {"conditions": ("backpack",)},
    "bad light": {"conditions": ("exposure-drift", "flicker", "motion-blur", "reflecting-floor")},
    "camouflage": {"conditions": ("wall-coloured-clothes",)},
    "two rigs": {"rig": "two-rigs"},
    "side by side": {"rig": "side-by-side", "conditions": ("plain-clothes",)},
    "rectified": {"rig": "rectified"},
    "dropped frames": {"rig": "pair", "conditions": ("dropped-frames",)},
    "depth": {"rig": "depth", "direction_deg": -30},
}


def knee_deg(motion, side):
    hip, knee, ankle = (motion.point(f"{side}_{joint}") for joint in ("hip", "knee", "ankle"))
    thigh, shank = knee - hip, ankle - knee
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shank), axis=1), (thigh * shank).sum(1)))


@pytest.mark.parametrize(("seed", "name"), list(enumerate(SCENES, start=100)))
def test_joints_and_speed(film, error_mm, seed, name):
    capture, truth = film(seed, **SCENES[name])
    tracked = gaitscope.track(capture, fps=14)
    assert error_mm(tracked, truth) < 30
    assert gaitscope.analyze(tracked).speed_m_s == pytest.approx(gaitscope.analyze(truth.original).speed_m_s, abs=0.03)
    assert tracked.floor_to_source[:3, 2] @ truth.motion.floor_to_source[:3, 2] > np.cos(np.radians(1))


@pytest.mark.parametrize("direction_deg", [0, 180])
def test_a_stiff_knee_stays_stiff_on_the_near_and_the_far_side(film, direction_deg):
    capture, truth = film(120, {"stiff_knee": "left"}, direction_deg=direction_deg)
    tracked = gaitscope.track(capture)
    real = truth.motion[tracked.frames]
    assert knee_deg(real, "left").max() < knee_deg(real, "right").max() - 25
    for side in ("left", "right"):
        assert knee_deg(tracked, side).max() == pytest.approx(knee_deg(real, side).max(), abs=6)
        assert np.abs(knee_deg(tracked, side) - knee_deg(real, side)).mean() < 3.5


def test_uneven_steps_stay_uneven(film):
    capture, truth = film(121, {"uneven_steps": 0.2, "duration": 3.2})
    tracked = gaitscope.track(capture)
    found, real = (
        motion.source_points[:, POINTS.index("left_ankle"), 0] - motion.source_points[:, POINTS.index("right_ankle"), 0]
        for motion in (tracked, truth.motion[tracked.frames])
    )
    assert abs(real.max() + real.min()) > 0.08
    assert found.max() + found.min() == pytest.approx(real.max() + real.min(), abs=0.025)


def test_frames_behind_a_pillar_are_filled_and_marked(film, error_mm):
    capture, truth = film(122, conditions=("pillar",))
    tracked = gaitscope.track(capture)
    assert error_mm(tracked, truth) < 30
    assert 1 <= np.count_nonzero(~tracked.confidence.any(axis=1)) <= 8
    assert tracked.quality.observed_share < 1


def test_the_nearest_walker_is_followed_and_another_can_be_chosen(film, error_mm):
    capture, truth = film(123, conditions=("passer-by",))
    nearest, other = gaitscope.track(capture), gaitscope.track(capture, walker=2)
    assert error_mm(nearest, truth) < 30
    assert "2 people" in nearest.quality.notes[0]
    assert other.source_points[:, 0, 2].mean() > nearest.source_points[:, 0, 2].mean() + 0.8
    with pytest.raises(InputError, match="no walker 3"):
        gaitscope.track(capture, walker=3)


def test_a_treadmill_gives_the_belts_speed(film, error_mm):
    capture, truth = film(124, {"treadmill": True, "speed": 1.3, "duration": 3.5}, direction_deg=200)
    tracked = gaitscope.track(capture)
    assert error_mm(tracked, truth) < 30
    assert gaitscope.analyze(tracked).speed_m_s == pytest.approx(1.3, rel=0.04)


@pytest.mark.parametrize("help_from", [None, "masks", "background"])
def test_distant_cameras_with_unsteady_clocks(film, error_mm, tmp_path, help_from):
    extras = {help_from: tmp_path / help_from} if help_from else {}
    conditions = ("variable-rate", "dropped-frames")
    capture, truth = film(125, rig="wide", fps=20, clock_offset_s=-0.23, conditions=conditions, **extras)
    tracked = gaitscope.track(capture, **extras, detector="background" if help_from == "background" else None)
    assert tracked.sensor == "silhouettes"
    assert tracked.quality.camera_offsets_s["cam1"] == pytest.approx(-0.23, abs=0.01)
    assert error_mm(tracked, truth) < 30


def test_fast_video_is_thinned_for_the_fit_and_answered_at_every_frame(film, error_mm):
    capture, truth = film(126, {"duration": 1.6}, rig="pair", fps=60)
    tracked = gaitscope.track(capture)
    assert (np.diff(tracked.frames) == 1).all()
    assert error_mm(tracked, truth) < 30


def test_windows_of_a_long_walk_join_smoothly(film, error_mm, monkeypatch):
    monkeypatch.setattr("gaitscope.tracker.windows.WINDOW_KNOTS", 44)
    monkeypatch.setattr("gaitscope.stereo.frame_sets.STRETCH_FRAMES", 50)
    capture, truth = film(127, {"circle_m": 1.3, "duration": 7}, rig="pair", distance_m=4.5)
    tracked = gaitscope.track(capture)
    assert error_mm(tracked, truth) < 30
    assert np.abs(np.diff(tracked.root, 2, axis=0)).max() < 0.05


def test_the_papers_tracker_follows_the_walk_less_closely(film, error_mm):
    capture, truth = film(128)
    seen = gaitscope.observe(capture)
    assert error_mm(gaitscope.track(seen), truth) < error_mm(gaitscope.track(seen, tracker="paper"), truth) < 70
    clouds = gaitscope.point_clouds(seen)
    middles = np.array([np.median(cloud.points, axis=0) for cloud in clouds])
    assert np.linalg.norm(middles - truth.motion.source_points[:, 0], axis=1).max() < 0.3


def test_a_wide_skirt_does_not_bend_the_knees(film, error_mm):
    capture, truth = film(129, conditions=("skirt",), direction_deg=170)
    tracked = gaitscope.track(capture)
    assert error_mm(tracked, truth) < 40
    assert np.abs(knee_deg(tracked, "left") - knee_deg(truth.motion[tracked.frames], "left")).mean() < 8


def test_a_program_that_has_jax_in_double_precision_gets_the_same_walk(film):
    capture, _ = film(3)
    code = "import sys, gaitscope; print(gaitscope.analyze(gaitscope.track(sys.argv[1])).speed_m_s)"
    printed = subprocess.check_output([sys.executable, "-c", code, capture], env=os.environ | {"JAX_ENABLE_X64": "1"})
    assert float(printed) == pytest.approx(gaitscope.analyze(gaitscope.track(capture)).speed_m_s, abs=0.001)


def test_the_background_detector_needs_no_network(film, error_mm, monkeypatch):
    monkeypatch.delattr("gaitscope.perception.blazepose._run")
    capture, truth = film(133, {"duration": 1.8})
    tracked = gaitscope.track(capture, detector="background")
    assert error_mm(tracked, truth) < 30 and tracked.quality.detector == "background"
