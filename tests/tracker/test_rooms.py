"""The whole tracker on simulated scenes with the troubles of real rooms."""

import pytest

import gaitscope

ROOMS = {
    "a shadow on a bare wall": ("near-wall", "bare-room"),
    "sun in monochrome": ("sun", "monochrome"),
    "bold prints before a film": ("screen", "bold-prints"),
    "a webcam by a wall": ("webcam", "near-wall"),
}


@pytest.mark.parametrize(("seed", "name"), list(enumerate(ROOMS, start=140)))
def test_joints(film, error_mm, seed, name):
    capture, truth = film(seed, {"duration": 1.8}, conditions=ROOMS[name])
    assert error_mm(gaitscope.track(capture), truth) < 40
