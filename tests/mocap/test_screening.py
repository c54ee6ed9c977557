from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.errors import InputError, StaticTrialError
from gaitscope.mocap import read_motion
from gaitscope.mocap.screening import check_gait, check_pace, measure_stepping
from gaitscope.simulation.walkers import make_person, walk


@pytest.mark.parametrize("frames", [1, 60])
def test_standing_is_a_static_trial(frames, centres, trc_text, saved):
    standing = {name: path[[0] * frames] for name, path in centres.items()}
    with pytest.raises(StaticTrialError, match="stands still"):
        read_motion(saved("walk.trc", trc_text(standing)))


def test_waving_is_neither_static_nor_gait(centres, trc_text, saved):
    waving = {
        name: path if "wrist" in name or "elbow" in name else path[[0] * len(path)] for name, path in centres.items()
    }
    with pytest.raises(InputError, match="not gait") as raised:
        read_motion(saved("walk.trc", trc_text(waving)))
    assert not isinstance(raised.value, StaticTrialError)


def test_a_treadmill_is_gait_and_has_its_belt(bvh_text, saved):
    on_belt = walk(make_person(3), speed=1.2, treadmill=True, fps=50)
    motion = read_motion(saved("walk.bvh", bvh_text(motion=on_belt)))
    assert np.linalg.norm(motion.belt_velocity) == pytest.approx(1.2, rel=0.03)


def test_stepping_tells_walking_from_running(walker):
    run = measure_stepping(walk(make_person(3), activity="run", fps=50))
    assert measure_stepping(walker).walking
    assert not run.walking
    assert 1.5 < measure_stepping(walker).steps_hz < 2.3 < run.steps_hz


def test_a_run_from_standing_is_not_a_hurried_walk():
    assert not measure_stepping(walk(make_person(3), activity="run", stand_first=2, duration=5, fps=50)).walking


def test_a_flat_recording_is_refused_as_such(centres, walker, trc_text, saved):
    depth = np.cross(walker.root[-1] - walker.root[0], [0, 0, 1])
    depth /= np.linalg.norm(depth)
    flat = {name: path - np.outer((path - path[0]) @ depth, depth) for name, path in centres.items()}
    with pytest.raises(InputError, match="2D recording"):
        read_motion(saved("walk.trc", trc_text(flat)))


@pytest.mark.parametrize(("rate", "frames", "fault"), [(200, None, "high"), (200, 28, "high"), (10, None, "low")])
def test_an_impossible_rate_is_refused(rate, frames, fault, centres, trc_text, saved):
    path = saved("walk.trc", trc_text({name: path[:frames] for name, path in centres.items()}, rate=rate))
    with pytest.raises(InputError, match=f"frame rate, {rate} Hz, must be too {fault}"):
        read_motion(path)
    assert np.diff(read_motion(path, fps=50).times) == pytest.approx(0.02)


@pytest.mark.parametrize(("activity", "speed"), [("walk", 0.3), ("walk", 2.0), ("run", 5.0)])
def test_slow_and_fast_gait_passes(activity, speed):
    motion = walk(make_person(3), activity=activity, speed=speed, duration=6, fps=50)
    assert check_gait(motion) is check_pace(motion, rate_given=False) is None


@pytest.mark.parametrize(("axis", "drift_m"), [("y", 0), ("x", 0.8)], ids=["kicking", "balancing"])
def test_swinging_one_leg_is_not_gait(axis, drift_m, walker):
    rotations = np.tile([0.0, 0, 0, 1], (len(walker), len(SEGMENTS), 1))
    swing = 0.6 * np.sin(4 * walker.times)[:, None]
    turn = Rotation.from_euler(axis, swing) * Rotation.from_euler("y", swing / 3)
    rotations[:, SEGMENTS.index("left_thigh")] = turn.as_quat()
    root = walker.root[0] + np.outer(np.linspace(0, drift_m, len(walker)), [1, 0, 0])
    with pytest.raises(InputError, match="not gait"):
        check_gait(replace(walker, root=root, rotations_xyzw=rotations))
