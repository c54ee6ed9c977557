"""Captures as people really make them: the right walk, or a message that names the cause."""

import shutil

import numpy as np
import pytest

import gaitscope
from gaitscope.errors import InputError, TrackingError
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.video.folders import find_streams


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    render(Scene(walk(make_person(130), duration=2.6), seed=130), folder)
    return folder


@pytest.fixture(scope="module")
def frames(folder):
    return {name: [frame.image for frame in stream.read()] for name, stream in find_streams(folder).items()}


@pytest.mark.parametrize(
    ("name", "lag", "message"), [("left", 1, r"left: .* 0\.07 s before"), ("top", -2, r"top: .* 0\.14 s after")]
)
def test_a_camera_that_is_out_of_step_is_refused(folder, frames, name, lag, message):
    shifted = {camera: images[2 + lag * (camera == name) :][:30] for camera, images in frames.items()}
    with pytest.raises(InputError, match=message):
        gaitscope.observe(shifted, rig=folder / "rig.toml", fps=14)


def test_exposures_that_jump_a_frame_apart_are_no_lag(folder, frames):
    dimmed = {
        name: images[: 15 + late] + [(0.7 * image).astype(np.uint8) for image in images[15 + late :]]
        for late, (name, images) in enumerate(frames.items())
    }
    assert len(gaitscope.observe(dimmed, rig=folder / "rig.toml", fps=14).views[0].sightings) > 25


def test_a_frame_rate_that_makes_the_steps_impossibly_quick(folder, frames):
    with pytest.raises(TrackingError, match=r"steps a minute .* `fps=`"):
        gaitscope.track(frames, rig=folder / "rig.toml", fps=30)


def test_names_in_upper_case(folder, tmp_path):
    for file in folder.iterdir():
        shutil.copy(file, tmp_path / file.name.upper())
    assert gaitscope.info(tmp_path) == gaitscope.info(folder)
    assert len(gaitscope.observe(tmp_path).views[0].sightings) > 25
