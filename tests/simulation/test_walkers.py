import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitscope.errors import InputError
from gaitscope.gait import analyze
from gaitscope.simulation.walkers import make_person, march, walk


def soles(motion):
    """(frames, feet, heel and toe, 3), with a treadmill's belt held still."""
    feet = [[motion.point(f"{side}_{end}") for end in ("heel", "toe")] for side in ("left", "right")]
    return np.moveaxis(feet, 2, 0) - motion.times[:, None, None, None] * motion.belt_velocity


def knee_flexion(motion, side):
    hip, knee, ankle = (motion.point(f"{side}_{joint}") for joint in ("hip", "knee", "ankle"))
    thigh, shank = knee - hip, ankle - knee
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shank), axis=1), (thigh * shank).sum(axis=1)))


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    trial=st.sampled_from(
        [{}, {"speed": 0.7}, {"activity": "run"}, {"turn_deg": 90}, {"treadmill": True}, {"stiff_knee": "right"}]
    ),
)
def test_feet_neither_sink_nor_slide(seed, trial):
    feet = soles(walk(make_person(seed), duration=2.5, seed=seed, **trial))
    assert feet[..., 2].min() > -0.002
    down = np.maximum(feet[1:, ..., 2], feet[:-1, ..., 2]) < 0.001
    speeds = np.linalg.norm(np.diff(feet, axis=0), axis=-1) * 100
    assert down.any(axis=-1).mean() > 0.1
    assert np.median(speeds[down]) < 0.08


@pytest.mark.parametrize(("activity", "speed", "cadences"), [("walk", 1.0, (85, 115)), ("run", 3.5, (140, 190))])
def test_speed_is_as_asked_at_a_human_cadence(activity, speed, cadences):
    report = analyze(walk(make_person(1), activity=activity, speed=speed))
    assert report.activity == activity
    assert report.speed_m_s == pytest.approx(speed, rel=0.01)
    assert cadences[0] < report.cadence_steps_min < cadences[1]


def test_seeds_repeat():
    first, again, other = (walk(make_person(seed), duration=1).points for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.02


def test_standing_is_still():
    motion = walk(make_person(2), duration=5, stand_first=1, stand_last=0.5)
    assert np.ptp(motion.points[:90], axis=0).max() < 0.001
    assert np.ptp(motion.points[-40:], axis=0).max() < 0.001
    assert motion.root[-1, 0] > 2.5


def test_turn_ends_on_the_new_heading():
    path = walk(make_person(3), duration=5, turn_deg=90).root
    x, y, _ = path[-1] - path[-110]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(90, abs=3)


def test_treadmill_stays_in_place():
    motion = walk(make_person(3), treadmill=True, speed=1.1)
    assert np.ptp(motion.root, axis=0).max() < 0.15
    assert analyze(motion).speed_m_s == pytest.approx(1.1, abs=0.02)


def test_stiff_knee_bends_far_less():
    motion = walk(make_person(4), stiff_knee="left")
    assert knee_flexion(motion, "left").max() < knee_flexion(motion, "right").max() - 20


def test_uneven_steps_are_uneven_in_length_and_time():
    even, uneven = (analyze(walk(make_person(5), uneven_steps=share)) for share in (0, 0.15))
    assert uneven.step_length_asymmetry_percent > even.step_length_asymmetry_percent + 8
    assert uneven.step_time_asymmetry_percent > even.step_time_asymmetry_percent + 8


@pytest.mark.parametrize(
    "trial", [{"activity": "hop"}, {"speed": 0}, {"stand_first": 9}, {"treadmill": True, "turn_deg": 9}]
)
def test_impossible_trials_are_refused(trial):
    with pytest.raises(InputError):
        walk(make_person(0), **trial)


@pytest.mark.parametrize("speed", [0, 0.7])
def test_marching_lifts_each_thigh_from_feet_that_stay_put(speed):
    motion = march(make_person(2), speed=speed, cadence=100, duration=2.4)
    assert motion.root[-1, 0] - motion.root[0, 0] == pytest.approx(2.4 * speed, abs=1e-3)
    for side in ("left", "right"):
        thigh = motion.point(f"{side}_knee") - motion.point(f"{side}_hip")
        lift = np.degrees(np.arctan2(thigh[:, 0], -thigh[:, 2]))
        assert lift.max() == pytest.approx(80, abs=8)
        assert np.count_nonzero(np.diff((lift > 60).astype(int)) > 0) == 2
    feet = soles(motion)
    down = np.maximum(feet[1:, ..., 2], feet[:-1, ..., 2]) < 0.001
    assert feet[..., 2].min() > -0.002 and down.any(axis=(1, 2)).mean() > 0.5
    assert np.median(100 * np.linalg.norm(np.diff(feet, axis=0), axis=-1)[down]) < 0.02
