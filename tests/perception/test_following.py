import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.perception.following import follow
from gaitscope.perception.sightings import WALKER, Detection, Points, make_sighting

RED, BLUE = (30, 30, 200), (200, 60, 30)


def sighting(time, column, height=200, colour=None):
    """A box of a person; without a colour, as a depth camera has them at 4 m."""
    labels, left = np.zeros((height + 20, 80), np.uint8), 2 * round(column / 2)
    labels[10:-10, 10:-10] = WALKER
    colours = None if colour is None else np.full((*labels.shape, 3), colour, np.uint8)
    points = Points(np.zeros((1, 2)), np.array([4.0]), np.ones(1), np.zeros(1))
    return make_sighting(time, Detection(np.s_[0 : len(labels), left : left + 80], labels, colours, None, points))


def passing(start, **looks):
    return [[sighting(start + frame / 14, 12 * frame, **looks)] for frame in range(20)]


@pytest.mark.parametrize(
    ("absence", "height", "people"), [(60, 200, 2), (3, 200, 1), (3, 175, 2)], ids=["later", "back at once", "shorter"]
)
def test_a_depth_camera_joins_only_someone_of_the_same_height_who_is_soon_back(absence, height, people):
    assert len(follow(passing(0) + passing(1.5 + absence, height=height))) == people


def test_clothes_tell_who_has_come_back():
    people = follow(passing(0, colour=RED) + passing(30, colour=BLUE) + passing(60, colour=RED))
    assert sorted(map(len, people)) == [20, 40]


@given(st.integers(8, 16), st.integers(1, 5))
def test_two_who_cross_keep_their_identities(speed, hidden):
    frames = [
        [sighting(frame / 14, speed * frame, 220, RED)]
        + [sighting(frame / 14, speed * (30 - frame), 180, BLUE)] * (abs(frame - 15) >= hidden)
        for frame in range(31)
    ]
    near, far = follow(frames)
    assert all(tuple(one.colours[0]) == RED for one in near) and len(near) == 31
    assert all(tuple(one.colours[0]) == BLUE for one in far) and far[-1].time - far[0].time > 2
