"""Captures that cannot support a walk get a message that says why."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import gaitscope
from gaitscope.calibration.camera import Rig
from gaitscope.errors import InputError, TrackingError
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.video.folders import find_streams


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A short capture's folder, its frames and its rig."""
    folder = tmp_path_factory.mktemp("capture")
    truth = render(Scene(walk(make_person(130), duration=1.6), seed=130), folder)
    return (
        folder,
        {name: [frame.image for frame in one.read()] for name, one in find_streams(folder).items()},
        truth.rig,
    )


def test_frames_in_memory_give_the_folders_walk(filmed):
    folder, frames, rig = filmed
    from_memory, from_files = gaitscope.track(frames, rig=rig, fps=14), gaitscope.track(folder)
    assert np.linalg.norm(from_memory.source_points - from_files.source_points, axis=-1).mean() < 0.005


def test_an_empty_scene(film):
    capture, _ = film(131, {"duration": 1.2}, conditions=("empty", "flicker"))
    with pytest.raises(InputError, match="nobody walks"):
        gaitscope.track(capture)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frames: {"left": frames["left"], "right": frames["right"]}, "no stream for the rig's camera 'top'"),
        (lambda frames: frames | {"top": frames["top"][:15]}, "has 15 frames"),
        (lambda frames: frames | {"top": [image[:240, :320] for image in frames["top"]]}, "320×240"),
        (lambda frames: frames | {"left": frames["right"], "right": frames["left"]}, "swapped"),
        (lambda frames: frames | {"top": [0 * image for image in frames["top"]]}, "do not match"),
    ],
)
def test_streams_that_do_not_suit_the_rig(filmed, change, message):
    _, frames, rig = filmed
    with pytest.raises(InputError, match=message):
        gaitscope.track(change(frames), rig=rig, fps=14)


def test_images_without_a_frame_rate(filmed):
    with pytest.raises(InputError, match="`fps=`"):
        gaitscope.track(filmed[1], rig=filmed[2])


def test_a_camera_that_was_knocked(filmed):
    folder, _, rig = filmed
    knock = cv2.Rodrigues(np.radians([0.3, 0.3, 0]))[0]
    cameras = [replace(one, rotation=knock @ one.rotation) if one.name == "top" else one for one in rig]
    with pytest.raises(InputError, match="out of line"):
        gaitscope.track(folder, rig=Rig(tuple(cameras)))


def test_a_rig_at_the_wrong_scale(filmed):
    folder, _, rig = filmed
    with pytest.raises(TrackingError, match="the fit failed"):
        gaitscope.track(folder, rig=Rig(tuple(replace(one, translation=1.6 * one.translation) for one in rig)))


def test_rectified_video_is_not_undistorted_twice(film, tmp_path):
    capture, _ = film(132, {"duration": 1.0}, rig="rectified")
    raw = render(Scene(walk(make_person(132), duration=1.0), rig="side-by-side", seed=132), tmp_path / "raw")
    with pytest.raises(InputError, match="already rectified"):
        gaitscope.track(capture, rig=raw.rig)


def test_a_moving_thing_that_is_no_person(filmed):
    _, frames, rig = filmed
    masks = np.zeros((len(frames["left"]), 480, 640), bool)
    for number, mask in enumerate(masks):
        mask[120:380, 150 + 12 * number : 330 + 12 * number] = True
    with pytest.raises((TrackingError, InputError), match=r"the fit failed|nobody walks"):
        gaitscope.track(frames, rig=rig, fps=14, masks={"left": masks})


def test_unknown_terms_are_listed(filmed):
    with pytest.raises(InputError, match="Choose from points, outline"):
        gaitscope.track(filmed[0], without=["shadows"])


def test_one_views_outline_alone_has_no_scale(filmed):
    with pytest.raises(TrackingError, match="how far away"):
        gaitscope.track(filmed[0], without=["points"])


def test_a_failure_leaves_a_picture_and_one_cause_until_it_is_mended(filmed, tmp_path):
    folder, _, rig = filmed
    wrong = Rig(tuple(replace(one, translation=1.6 * one.translation) for one in rig))
    (failed,) = gaitscope.track_all([folder], tmp_path, rig=wrong)
    picture = tmp_path / f"{folder.name}-failed.jpg"
    assert "m tall" in failed.message and str(picture) in failed.message
    assert cv2.imread(str(picture)).std() > 10
    (mended,) = gaitscope.track_all([folder], tmp_path)
    assert mended.status == "ok" and not picture.exists()


def test_options_that_cannot_act_on_observations_are_refused(filmed):
    with pytest.raises(TypeError, match="walker"):
        gaitscope.track(gaitscope.observe(filmed[0]), walker=2)


def test_a_result_says_which_terms_it_went_without(filmed):
    assert gaitscope.track(filmed[0], without=["feet"]).quality.left_out == ("feet",)
