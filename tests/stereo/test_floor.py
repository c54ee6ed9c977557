import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.stereo.floor import find_plane

randoms = st.integers(0, 10**6).map(np.random.default_rng)
UP = np.array([0, -1.0, 0])


@given(randoms)
def test_the_floor_is_found_beside_a_larger_wall(random):
    pitch, height = random.uniform(0, 0.3), random.uniform(0.8, 1.8)
    floor, wall = np.array([0, np.cos(pitch), np.sin(pitch)]) / height, np.array([0, 0, 1 / 7])
    looks = np.c_[random.uniform(-0.6, 0.6, 5000), random.uniform(-0.45, 0.45, 5000), np.ones(5000)]
    inverse_depth = np.maximum(looks @ floor, looks @ wall) + random.normal(0, 0.004, 5000)
    np.testing.assert_allclose(find_plane(looks, inverse_depth, 0.012, UP), floor, atol=0.02)
    assert find_plane(looks, looks @ wall, 0.012, UP) is None
