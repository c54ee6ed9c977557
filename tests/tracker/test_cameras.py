"""Cameras as variables of the fit: one alone, several without a rig, and rigs that are off."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import gaitscope
from gaitscope.calibration.camera import Rig
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, march, walk
from gaitscope.video.folders import find_streams


@pytest.fixture(scope="module")
def phones(tmp_path_factory):
    """Two distant cameras' capture of someone who sets off and turns, the truth, and their tracked walk."""
    folder = tmp_path_factory.mktemp("phones")
    motion = walk(make_person(150), stand_first=0.7, duration=3.6, turn_deg=-70)
    truth = render(Scene(motion, rig="wide", fps=15, direction_deg=50, clock_offset_s=0.2, seed=150), folder)
    return folder, truth, gaitscope.track(folder)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """One camera's frames of a steady walk, the walk's report and the walker's stature."""
    folder, motion = tmp_path_factory.mktemp("clip"), walk(make_person(151), duration=2.6)
    render(Scene(motion, rig="pair", direction_deg=15, seed=151), folder)
    frames = [frame.image for frame in find_streams(folder)["left"].read()]
    return folder, frames, gaitscope.analyze(motion), gaitscope.track(folder).stature_m


def speed(motion):
    return gaitscope.analyze(motion).speed_m_s


def shifted(frames, shifts):
    moves = (np.c_[np.eye(2), shift] for shift in shifts)
    return [
        cv2.warpAffine(one, move, (640, 480), borderMode=cv2.BORDER_REFLECT)
        for one, move in zip(frames, moves, strict=True)
    ]


def test_one_video_gives_a_result_and_a_page(clip, tmp_path):
    folder, _, real, stature = clip
    (outcome,) = gaitscope.track_all([folder / "left.mp4"], tmp_path, height=stature, report=True)
    result = gaitscope.read_result(outcome.value.folder)
    assert result.motion.sensor == "monocular" and result.figures["stature_m"] == pytest.approx(stature, abs=0.01)
    assert result.figures["speed_m_s"] == pytest.approx(real.speed_m_s, abs=0.05)
    assert abs(result.figures["speed_m_s"] - real.speed_m_s) < 2.5 * result.figures["uncertainty"]["speed_m_s"]
    assert "data:image/" in (outcome.value.folder / "report.html").read_text("utf-8")


def test_one_video_needs_a_height_in_metres(clip):
    with pytest.raises(gaitscope.InputError, match="stature"):
        gaitscope.track(clip[0] / "left.mp4")
    with pytest.raises(gaitscope.InputError, match="in metres"):
        gaitscope.track(clip[0] / "left.mp4", height=172)


def test_a_shaking_hand_is_followed(clip):
    _, frames, real, stature = clip
    shifts = 9 * np.sin(np.outer(np.arange(len(frames)), [0.5, 0.8]))
    tracked = gaitscope.track({"phone": shifted(frames, shifts)}, fps=14, height=stature)
    np.testing.assert_allclose(tracked.shake[:, 1:], shifts[np.rint(14 * tracked.shake[:, 0]).astype(int)], atol=1)
    assert speed(tracked) == pytest.approx(real.speed_m_s, abs=0.05)


def test_a_pan_is_refused(clip):
    _, frames, _, stature = clip
    with pytest.raises(gaitscope.InputError, match="pans"):
        gaitscope.track({"phone": shifted(frames, np.outer(np.arange(len(frames)), [-4, 0]))}, fps=14, height=stature)


def test_slow_motion_is_refused(tmp_path):
    render(Scene(walk(make_person(152), duration=1.4), rig="single", fps=56, seed=152), tmp_path)
    (video,) = tmp_path.glob("*.mp4")
    with pytest.raises(gaitscope.TrackingError, match="too slow to be real"):
        gaitscope.track(video, height=1.7, recorded_fps=14)


def test_a_height_corrects_a_stereo_camera_that_was_knocked(clip):
    folder, _, real, stature = clip
    first, second = gaitscope.read_rig(folder / "rig.toml")
    knock = cv2.Rodrigues(np.radians([0, 0.15, 0]))[0]
    rig = Rig((first, replace(second, rotation=knock @ second.rotation, translation=knock @ second.translation)))
    tracked = gaitscope.track(folder, rig=rig, height=stature)
    assert speed(tracked) == pytest.approx(real.speed_m_s, abs=0.04)
    assert "scale was corrected" in tracked.quality.notes[0]


def test_a_distant_camera_that_is_off_is_corrected(phones, error_mm):
    folder, truth, sound = phones
    first, second = truth.rig
    knock = cv2.Rodrigues(np.radians([1.5, 0, 0]))[0]
    rig = Rig((first, replace(second, rotation=knock @ second.rotation, translation=knock @ second.translation)))
    tracked = gaitscope.track(folder, rig=rig)
    assert not sound.quality.notes and "1.5° off the rig, and was corrected" in tracked.quality.notes[0]
    assert error_mm(tracked, truth) < 30


def test_a_walk_calibrates_distant_cameras(phones, tmp_path):
    folder, truth, sound = phones
    calibration = gaitscope.calibrate_from_walk(folder, sound.stature_m, tmp_path / "rig.toml")
    assert calibration.camera_offsets_s["cam1"] == pytest.approx(0.2, abs=0.015)
    spread = calibration.spreads["cam1"].position_m
    assert spread < 0.5 and calibration.rig.baselines_m == pytest.approx(truth.rig.baselines_m, abs=2 * spread)
    assert speed(gaitscope.track(folder, rig=tmp_path / "rig.toml")) == pytest.approx(speed(sound), rel=0.04)


def test_start_and_end_choose_the_frames(phones):
    tracked = gaitscope.track(phones[0], start=1.0, end=2.6)
    assert tracked.times[[0, -1]] == pytest.approx([1.0, 2.6], abs=0.1)


def test_marching_on_the_spot_is_followed_and_has_no_strides(tmp_path, error_mm):
    truth = render(Scene(march(make_person(3), duration=3.5), rig="wide", fps=15, direction_deg=-60, seed=3), tmp_path)
    tracked = gaitscope.track(tmp_path)
    assert error_mm(tracked, truth) < 35
    assert not gaitscope.analyze(tracked).strides
