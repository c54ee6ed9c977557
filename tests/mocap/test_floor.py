import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitscope.body_model.skeleton import POINTS
from gaitscope.errors import InputError
from gaitscope.mocap import motion_from_points, read_motion


@given(tilt=st.floats(10, 35), heading=st.floats(0, 2 * np.pi))
def test_a_tilted_calibration_is_levelled(walker, tilt, heading):
    turn = Rotation.from_rotvec(np.radians(tilt) * np.array([np.cos(heading), np.sin(heading), 0]))
    motion = motion_from_points({name: turn.apply(walker.point(name)) for name in POINTS}, walker.times)
    assert motion.root[:, 2] == pytest.approx(walker.root[:, 2], abs=0.03)


def climbing(walker, slope):
    """The walker on a ramp: the feet follow it, and the body stays upright."""
    way = (walker.root[-1] - walker.root[0]) * [1, 1, 0]
    way /= np.linalg.norm(way)
    return {name: walker.point(name) + np.outer(slope * walker.point(name) @ way, [0, 0, 1]) for name in POINTS}


@pytest.mark.parametrize("slope", [0.15, -0.15])
def test_a_ramp_keeps_its_gravity(slope, walker, trc_text, saved):
    assert read_motion(saved("walk.trc", trc_text(climbing(walker, slope)))).floor_to_source[2, 2] == pytest.approx(1)


def test_a_steep_ramp_is_refused(walker, trc_text, saved):
    with pytest.raises(InputError, match=r"slopes by 1[89]°"):
        read_motion(saved("walk.trc", trc_text(climbing(walker, 0.34))))
