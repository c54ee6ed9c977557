from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.errors import InputError
from gaitscope.gait import analyze, belt_velocity, find_bouts


def hidden(motion, segments, rows=slice(None)):
    confidence = motion.confidence.copy()
    confidence[rows, [SEGMENTS.index(segment) for segment in segments]] = 0
    return replace(motion, confidence=confidence)


def turned(motion, yaw):
    turn, rotations = Rotation.from_euler("z", yaw), motion.rotations_xyzw.copy()
    rotations[:, 0] = (turn * Rotation.from_quat(rotations[:, 0])).as_quat()
    return replace(motion, root=turn.apply(motion.root), rotations_xyzw=rotations)


@given(st.floats(0.6, 1.2), st.floats(0.9, 1.6), st.sampled_from([14, 30, 100, 200]), st.floats(-3.2, 3.2))
def test_a_steady_walk_is_measured_at_any_frame_rate_and_heading(stepper, stride, period, fps, yaw):
    report = analyze(turned(stepper(stride, period, 6.0, fps), yaw))
    assert report.activity == "walk"
    assert report.speed_m_s == pytest.approx(stride / period, abs=0.002)
    assert report.cadence_steps_min == pytest.approx(120 / period, abs=0.6)
    assert report.stride_length_m == pytest.approx(stride, abs=0.005)
    assert report.step_length_m == pytest.approx(stride / 2, abs=0.005)
    assert report.step_width_m == pytest.approx(stepper().length("hip_width"), abs=0.005)
    assert report.stance_percent + report.swing_percent == pytest.approx(100)
    assert report.double_support_percent == pytest.approx(2 * report.stance_percent - 100, abs=1)


@pytest.mark.parametrize("fps", [14, 100])
def test_events_fall_between_frames_on_the_recordings_own_clock(stepper, fps):
    walk = stepper(fps=fps)
    report = analyze(replace(walk, times=walk.times + 1000))
    assert report.heel_strikes_s["left"] == pytest.approx(1000.3 + 1.1 * np.arange(5), abs=0.015)
    assert report.heel_strikes_s["right"] == pytest.approx(1000.85 + 1.1 * np.arange(4), abs=0.015)
    assert report.toe_offs_s["left"] == pytest.approx(1000.96 + 1.1 * np.arange(4), abs=0.04)


def test_a_run_has_no_double_support(stepper):
    report = analyze(stepper(2.0, 0.7, run=True))
    assert (report.activity, report.double_support_percent) == ("run", 0)
    assert report.cadence_steps_min == pytest.approx(120 / 0.7, abs=0.5)
    assert 25 < report.stance_percent < 45


def test_a_walk_and_then_a_run_is_mixed(stepper):
    walk, run = stepper(seconds=3.6), stepper(2.0, 0.7, 3.3, run=True)[30:]
    run = replace(run, times=run.times + 3.3, root=run.root + np.array([3.6, 0, 0]))
    fields = ("times", "frames", "root", "rotations_xyzw", "confidence")
    both = replace(walk, **{name: np.concatenate([getattr(walk, name), getattr(run, name)]) for name in fields})
    assert analyze(both).activity == "mixed"


def test_uneven_steps_show_as_asymmetry_and_leave_the_phase_linear(stepper):
    limp = stepper(right_lag=0.45)
    report = analyze(limp)
    assert report.step_time_asymmetry_percent == pytest.approx(20, abs=1)
    assert report.step_length_asymmetry_percent == pytest.approx(20, abs=1)
    assert report.stance_asymmetry_percent == pytest.approx(0, abs=1)
    (bout,) = find_bouts(limp)
    assert bout.phase_at(
        np.array([step.strike for step in bout.steps if step.side == "right" and step.strike])
    ) % 1 == pytest.approx(0.45, abs=0.005)


@pytest.mark.parametrize(("stride", "period", "run"), [(0.7, 1.5, False), (1.2, 1.1, False), (2.0, 0.7, True)])
def test_a_treadmill_is_measured_against_its_belt(stepper, stride, period, run):
    assert not belt_velocity(stepper(stride, period, run=run)).any()
    motion = turned(stepper(stride, period, run=run, belt=True), np.pi / 2)
    belt = belt_velocity(motion)
    assert belt == pytest.approx([0, -stride / period, 0], abs=0.005)
    report = analyze(replace(motion, belt_velocity=belt))
    assert (report.speed_m_s, report.stride_length_m) == pytest.approx((stride / period, stride), abs=0.01)


def test_one_step_gives_a_speed_and_no_guessed_stride(stepper):
    report = analyze(stepper(seconds=0.95))
    assert report.speed_m_s == pytest.approx(1.2 / 1.1)
    assert (report.cadence_steps_min, report.stride_length_m, report.strides) == (None, None, ())


def test_a_cycle_between_toe_offs_gives_cadence_and_stride(stepper):
    report = analyze(stepper()[33:170])
    assert not report.strides
    assert (report.cadence_steps_min, report.stride_length_m) == pytest.approx((120 / 1.1, 1.2), rel=0.005)


def test_standing_has_no_gait(stepper):
    still = stepper(pause=(0, 10))
    still = replace(still, root=still.root + np.random.default_rng(0).normal(0, 0.002, still.root.shape))
    report = analyze(still)
    assert (report.speed_m_s, report.cadence_steps_min, report.activity) == (None, None, None)
    assert report.heel_strikes_s == {"left": [], "right": []}
    assert not belt_velocity(still).any()


@pytest.mark.parametrize("seconds", [1.0, 3.0])
def test_a_pause_is_left_out(stepper, seconds):
    report = analyze(stepper(seconds=7 + seconds, pause=(3.1, seconds)))
    assert report.cadence_steps_min == pytest.approx(120 / 1.1, abs=0.5)
    assert report.speed_m_s == pytest.approx(1.2 / 1.1, abs=0.1)


def test_no_event_is_read_from_a_gap_in_mocap_but_a_trackers_bridge_counts(stepper):
    gap = hidden(stepper(), ["left_shank"], slice(220, 290))
    assert len(analyze(gap).heel_strikes_s["left"]) == 4
    assert analyze(gap).cadence_steps_min == pytest.approx(120 / 1.1, abs=0.3)
    assert len(analyze(replace(gap, sensor="stereo")).heel_strikes_s["left"]) == 5


def test_dropped_frames_make_no_long_stride(stepper):
    walk = stepper(seconds=8)
    report = analyze(walk[(walk.times < 2.7) | (walk.times > 3.8)])
    assert [stride.duration_s for stride in report.strides] == pytest.approx([1.1] * len(report.strides), abs=0.01)


def test_angles_are_flexion_positive_and_missing_limbs_are_not_invented(stepper):
    walk = stepper()
    report = analyze(hidden(walk, ["left_upper_arm", "left_forearm"]))
    thigh, shank = walk.point("left_knee") - walk.point("left_hip"), walk.point("left_ankle") - walk.point("left_knee")
    hip, shin = (np.arctan2(bone[:, 0], -bone[:, 2]) for bone in (thigh, shank))
    assert report.angles["left_hip_flexion"] == pytest.approx(hip)
    assert report.angles["left_knee_flexion"] == pytest.approx(hip - shin)
    assert report.angles["left_ankle_dorsiflexion"] == pytest.approx(-shin)
    assert np.isnan(report.angles["left_elbow_flexion"]).all()
    assert report.curves["left_elbow_flexion"].shape == (0, 101)
    assert report.curves["left_knee_flexion"][0] == pytest.approx(report.curves["right_knee_flexion"][0], abs=0.01)


@example(start=31, length=82, skip=1, noise=0.09375)  # two toe-offs of one foot at the same moment
@given(st.integers(0, 150), st.integers(2, 160), st.sampled_from([1, 7]), st.floats(0, 0.3))
def test_any_noisy_fragment_gives_ordered_events_and_finite_figures(stepper, start, length, skip, noise):
    motion = stepper()[start : start + length * skip : skip]
    rotations = motion.rotations_xyzw + np.random.default_rng(length).normal(0, noise, motion.rotations_xyzw.shape)
    report = analyze(replace(motion, rotations_xyzw=rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)))
    assert all(np.isfinite(value) for value in vars(report).values() if isinstance(value, float))
    assert all(stride.duration_s > 0 for stride in report.strides)
    assert all(times == sorted(times) for times in report.heel_strikes_s.values())


def test_a_single_frame_is_refused(stepper):
    with pytest.raises(InputError, match="single frame"):
        analyze(stepper()[:1])


@pytest.mark.parametrize("when", np.arange(4.0, 5.1, 0.1))
def test_legs_that_jump_for_a_moment_spoil_no_other_stride(stepper, when):
    motion = stepper(1.2, 1.1, 12.0, 60)
    rotations, rows = motion.rotations_xyzw.copy(), np.flatnonzero(np.abs(motion.times - when) < 0.07)
    rotations[rows] = rotations[rows + 33]  # half a cycle on, so the legs change places
    report = analyze(replace(motion, rotations_xyzw=rotations))
    assert len(report.strides) >= 14
    assert report.cadence_steps_min == pytest.approx(120 / 1.1, abs=3)
