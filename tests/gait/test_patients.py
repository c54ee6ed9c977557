"""Slow walkers, starts, stops and turns, a laboratory's own events, and the angles of the pelvis and feet."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Contact
from gaitscope.body_model.skeleton import SEGMENTS, SIDES
from gaitscope.errors import InputError
from gaitscope.gait import Selection, analyze, find_bouts
from gaitscope.gait.course import course_of
from gaitscope.gait.events import Step, find_steps
from gaitscope.gait.speed import stepping, travel_speed
from gaitscope.mocap import read_motion

DETECT = Selection(events="detect")


def bent(motion, segment, degrees, order="xyz"):
    rotations, column = motion.rotations_xyzw.copy(), SEGMENTS.index(segment)
    turn = Rotation.from_euler(order, np.broadcast_to(degrees, (len(motion), 3)), degrees=True)
    rotations[:, column] = (Rotation.from_quat(rotations[:, column]) * turn).as_quat()
    return replace(motion, rotations_xyzw=rotations)


@given(st.floats(0.12, 0.5), st.floats(1.0, 1.8), st.sampled_from([30, 100]))
def test_a_shuffle_has_its_speed_however_slow_and_however_it_sways(stepper, stride, period, fps):
    shuffle = stepper(stride, period, 9.0, fps)
    sway = 0.03 * np.sin(2 * np.pi * shuffle.times / period)
    report = analyze(replace(shuffle, root=shuffle.root + np.outer(sway, [0, 1, 0])))
    assert report.speed_m_s == pytest.approx(stride / period, abs=0.006)
    assert report.cadence_steps_min == pytest.approx(120 / period, abs=1)


@pytest.mark.parametrize("step", [0.1, 0.55])
def test_starting_and_stopping_are_marked_and_left_out_of_the_sides(footfalls, step):
    report = analyze(footfalls([step] * 8 + [0.0]))
    assert [stride.kind for stride in report.strides] == ["start", *["steady"] * 4, "stop"]
    assert sum(map(len, report.heel_strikes_s.values())) == 9  # the closing step lands, but ends no stride
    assert (report.left.strides, report.right.strides, len(report.curves["left_knee_flexion"])) == (2, 2, 2)
    assert report.step_length_asymmetry_percent == pytest.approx(0, abs=1)
    assert report.speed_m_s == pytest.approx(8 * step / (8 * 0.6 + 0.45), rel=0.05)


def test_standing_longer_changes_no_speed(footfalls):
    brief, long = (analyze(footfalls([0.12] * 8 + [0.0], standing=seconds)).speed_m_s for seconds in (1, 6))
    assert long == pytest.approx(brief, abs=0.002)


def test_a_foot_that_is_shifted_while_standing_changes_no_speed(footfalls):
    motion = footfalls([*[0.55] * 6, 0.0], standing=2.2)
    drift = np.outer(motion.times, [0, 0.07, 0])  # as in tracked video, where nobody is quite still
    course = course_of(replace(motion, root=motion.root + drift))
    steps, shift = find_steps(course), Step("right", toe_off=1.0, strike=1.4, middle=1.2, running=False)
    with_shift, without = (travel_speed(course, stepping(course, each)) for each in ([shift, *steps], steps))
    assert with_shift == pytest.approx(without)


def test_a_side_without_a_steady_stride_uses_what_it_has_and_says_so(footfalls):
    report = analyze(footfalls([0.5, 0.5, 0.5, 0.5, 0.0]))
    assert (report.left.steady, report.right.steady) == (False, False)
    assert (report.left.step_length_m, report.right.step_length_m) == pytest.approx((0.5, 0.5), abs=0.01)


def test_a_step_to_gait_keeps_its_short_steps(footfalls):
    report = analyze(footfalls([0.4, 0.03] * 5))
    assert (report.left.step_length_m, report.right.step_length_m) == pytest.approx((0.4, 0.03), abs=0.01)
    assert report.right.strides == 3


def test_a_turning_stride_is_marked(stepper):
    walk = stepper(seconds=7)
    yaw = np.interp(walk.times, [3.0, 3.6], [0, 40])
    report = analyze(bent(walk, "pelvis", np.outer(yaw, [0, 0, 1])))
    assert {stride.kind for stride in report.strides if stride.start_s < 3.1 and stride.end_s > 3.5} == {"turn"}
    assert {stride.kind for stride in report.strides if stride.end_s < 3.1} == {"steady"}


def test_walking_backward_has_a_positive_step_width(stepper):
    walk = stepper()
    report = analyze(replace(walk, root=walk.root[::-1], rotations_xyzw=walk.rotations_xyzw[::-1]))
    assert report.step_width_m == pytest.approx(walk.length("hip_width"), abs=0.005)
    assert {stride.kind for stride in report.strides} == {"backward"}
    assert np.nanmax(np.abs(report.angles["left_foot_progression"])) < 0.01


@given(st.integers(55, 80), st.floats(0.02, 0.1))
def test_a_wobble_in_the_first_frames_is_no_strike(stepper, first, size):
    """The left foot is in mid-stance, and its marker settles."""
    walk = stepper()[first:]
    settling = size * np.exp(-(((walk.times - walk.times[0] - 0.02) / 0.03) ** 2))
    report = analyze(bent(walk, "left_thigh", np.outer(np.degrees(settling), [0, -1, 0])))
    assert report.heel_strikes_s["left"][0] == pytest.approx(1.4, abs=0.02)


@given(st.integers(0, 10_000), st.floats(0, 0.6))
def test_missing_strikes_and_a_tilted_floor_never_break_the_phase(stepper, seed, tilt):
    walk, rng = stepper(), np.random.default_rng(seed)
    lean, rotations = Rotation.from_euler("y", tilt), walk.rotations_xyzw.copy()
    rotations[:, 0] = (lean * Rotation.from_quat(rotations[:, 0])).as_quat()
    seen = np.repeat(rng.random((25, len(SEGMENTS))) > 0.12, 20, axis=0)
    for bout in find_bouts(replace(walk, root=lean.apply(walk.root), rotations_xyzw=rotations, confidence=seen)):
        assert (np.diff(bout.knot_phases) >= 0).all()


def marked(report, shift, sides=SIDES):
    events = {"strike": report.heel_strikes_s, "toe_off": report.toe_offs_s}
    return [
        Contact(named, kind, time + shift.get((side, kind), 0), "file")
        for kind, times in events.items()
        for side, named in zip(SIDES, sides, strict=True)
        for time in times[side]
    ]


def test_a_files_events_are_used_and_can_be_ignored(stepper):
    walk = stepper()
    plain = analyze(walk)
    walk = replace(walk, contacts=tuple(marked(plain, {("left", "toe_off"): -0.055})))
    report = analyze(walk)
    assert (report.events, report.strides[0].events) == ("file", "file")
    assert report.left.stance_percent == pytest.approx(plain.left.stance_percent - 5)
    assert (analyze(walk, DETECT).events, analyze(walk, DETECT).toe_offs_s) == ("detected", plain.toe_offs_s)


@pytest.mark.parametrize("fault", ["late", "exchanged"])
def test_events_that_the_feet_contradict_are_not_used(stepper, fault):
    walk = stepper()
    plain = analyze(walk)
    late = {(side, kind): 0.25 for side in SIDES for kind in ("strike", "toe_off")}
    contacts = marked(plain, late) if fault == "late" else marked(plain, {}, SIDES[::-1])
    report = analyze(replace(walk, contacts=tuple(contacts)))
    assert (report.events, report.heel_strikes_s) == ("detected", plain.heel_strikes_s)


def test_a_plate_times_the_foot_on_it_and_the_other_strides_follow_suit(stepper):
    walk = stepper()
    plain = analyze(walk)
    strike = plain.heel_strikes_s["right"][1] + 0.03
    under = tuple(walk.point("right_heel")[np.searchsorted(walk.times, strike)])
    elsewhere = Contact(None, "strike", plain.heel_strikes_s["left"][1] - 0.03, "plates", (9.0, 9.0, 0.0))
    report = analyze(replace(walk, contacts=(elsewhere, Contact(None, "strike", strike, "plates", under))))
    for side in SIDES:
        assert report.heel_strikes_s[side] == pytest.approx(np.add(plain.heel_strikes_s[side], 0.03))


def test_start_and_end_choose_a_part_on_the_recordings_clock(stepper):
    walk = stepper(seconds=8)
    report = analyze(replace(walk, times=walk.times + 100), Selection(start=102, end=105))
    assert report.heel_strikes_s["left"] == pytest.approx([102.5, 103.6, 104.7], abs=0.02)
    with pytest.raises(InputError, match=r"clock runs from 0\.00 to 7\.99"):
        analyze(walk, Selection(start=20))
    with pytest.raises(InputError, match="not before"):
        Selection(start=2, end=1)


@pytest.mark.parametrize(
    ("segment", "turn", "angle", "degrees"),
    [
        ("pelvis", (0, 8, 0), "pelvis_tilt", 8),
        ("pelvis", (5, 0, 0), "pelvis_obliquity", 5),
        ("pelvis", (0, 0, -6), "pelvis_rotation", 6),
        ("trunk", (0, 12, 0), "trunk_lean", 12),
        ("left_thigh", (0, 0, -9), "left_hip_rotation", 9),
        ("right_thigh", (0, 0, -9), "right_hip_rotation", -9),
        ("left_foot", (0, 0, 14), "left_foot_progression", -14),
        ("right_foot", (0, 0, 14), "right_foot_progression", 14),
    ],
)
def test_each_angle_has_its_clinical_sign(stepper, segment, turn, angle, degrees):
    walk = stepper()
    nodding = bent(walk, "pelvis", np.outer(np.sin(4 * np.pi * walk.times), [0, 0.5, 0]))
    assert np.degrees(analyze(bent(nodding, segment, turn)).angles[angle]).mean() == pytest.approx(degrees, abs=0.2)


def test_a_side_sees_the_pelvis_from_its_own_side_and_a_fixed_tilt_is_not_reported(stepper):
    report = analyze(bent(stepper(), "pelvis", (5, 0, 0)))
    sides = (report.left.angles_deg["pelvis_obliquity"].max, report.right.angles_deg["pelvis_obliquity"].max)
    assert sides == pytest.approx((5, -5))
    assert np.isnan(report.angles["pelvis_tilt"]).all()
    knee = np.degrees(report.angles["left_knee_flexion"])
    assert report.left.angles_deg["knee_flexion"].range == pytest.approx(np.ptp(knee), abs=1)


def test_a_stride_says_how_much_of_it_the_motion_model_filled(stepper):
    walk = stepper()
    confidence = walk.confidence.copy()
    confidence[150:205, SEGMENTS.index("left_shank")] = 0
    strides = analyze(replace(walk, confidence=confidence, sensor="stereo")).strides
    assert [round(stride.filled_percent) for stride in strides if stride.filled_percent] == [50]


def test_a_report_is_a_table_a_figure_and_a_short_line(stepper):
    report = analyze(stepper())
    table = report.to_dataframe()
    assert table["length_m"].tolist() == [stride.length_m for stride in report.strides]
    assert list(analyze(stepper()[:20]).to_dataframe()) == list(table)
    assert repr(report) == "<GaitReport: walk, 1.09 m/s, 109 steps/min, stride 1.20 m, 7 strides>"
    assert "<th>Stride length (m)</th><td>1.20</td><td>1.20</td><td>1.20</td>" in report._repr_html_()
    (knee,) = (axes for axes in report.plot().axes if axes.get_title() == "Knee flexion")
    (left,) = (line for line in knee.lines if line.get_label() == "left")
    assert left.get_ydata() == pytest.approx(np.degrees(report.curves["left_knee_flexion"].mean(axis=0)))


def test_real_parkinsons_shuffles_have_the_pelviss_speed(data):
    for name, speed in {"SUB07_off_walk_12": 0.160, "SUB01_off_walk_12b": 0.445}.items():
        motion = read_motion(data / f"mocap/parkinson/{name}.c3d")
        assert analyze(motion, DETECT).speed_m_s == pytest.approx(speed, abs=0.03)


def test_a_real_limp_keeps_its_asymmetry(data):
    motion = read_motion(data / "mocap/formats/btk_PlugInC3D.c3d")
    stored, detected = analyze(motion), analyze(motion, DETECT)
    assert (stored.left.stance_percent, stored.right.stance_percent) == pytest.approx((55, 67), abs=1.5)
    assert detected.stance_asymmetry_percent < 2 / 3 * -19.5
