import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gaitscope.body_model.skeleton import LENGTHS, SEGMENTS
from gaitscope.errors import InputError, StaticTrialError
from gaitscope.gait import analyze
from gaitscope.mocap import read_motion

SCRAPS = [b"", b"0", b"-", b"nan", b"1e308", b"99999999", b"\n", b"\t", b",", b'"', b"}", b"\x00", b"\xff\xff", b"\x80"]
LIMBS = [index for index, name in enumerate(LENGTHS) if name.endswith(("thigh", "shank", "arm"))]


@pytest.fixture(scope="module")
def samples(skin_markers, bvh_text, trc_text, nexus_text, c3d_bytes):
    markers = {name: path[:50] for name, path in skin_markers().items() if "medial" not in name}
    texts = {".bvh": bvh_text(), ".trc": trc_text(markers), ".csv": nexus_text(markers)}
    return {suffix: text.encode() for suffix, text in texts.items()} | {".c3d": c3d_bytes(markers)}


def test_marker_formats_agree(samples, saved):
    trc, *others = (read_motion(saved(f"walk{suffix}", samples[suffix])) for suffix in (".trc", ".csv", ".c3d"))
    for motion in others:
        assert motion.points == pytest.approx(trc.points, abs=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".bvh", ".trc", ".csv", ".c3d"])
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.floats(0, 1), cut=st.sampled_from([0, 1, 2, 9, 10**9]), scrap=st.sampled_from(SCRAPS))
def test_fuzzed_files_are_read_or_refused(samples, saved, suffix, place, cut, scrap):
    content = samples[suffix]
    start = int(len(content) ** place)  # mostly in the header, where the structure is
    path = saved(f"walk{suffix}", content[:start] + scrap + content[start + cut :])
    try:
        assert 0.3 < read_motion(path).leg_length < 1.2
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("name", "message"), [("a.fbx", "not a kind of mocap file"), ("a.asf", "Give the AMC"), ("a.c3d", "empty")]
)
def test_other_files_are_refused(name, message, saved):
    with pytest.raises(InputError, match=message):
        read_motion(saved(name, ""))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ktk_walkingOptiTrack.c3d", "no anatomical landmark"),
        ("btk_sgi_int.c3d", "no anatomical landmark"),
        ("btk_MACsample.c3d", "inconsistent header"),
        ("pybvh_bvh_test1.bvh", "not gait"),
        ("pycgm_Movement_trial.csv", "no Trajectories"),
    ],
)
def test_real_files_that_cannot_be_used(name, reason, data):
    with pytest.raises(InputError, match=reason) as raised:
        read_motion(data / "mocap" / "formats" / name)
    assert not isinstance(raised.value, StaticTrialError)


@pytest.mark.parametrize(
    ("name", "speed"),
    [
        ("btk_PiG_Motion-FlatFoot-Hole.c3d", 1.07),
        ("btk_PlugInC3D.c3d", 1.04),
        ("btk_Gait.c3d", 1.46),
        ("ezc3d_Qualisys.c3d", 1.48),
        ("ezc3d_BTS.c3d", 1.42),
        ("bmc_walk.trc", 1.15),
        ("opencap_walk.trc", 1.50),
    ],
)
def test_real_speeds_and_straight_hinges(name, speed, data):
    motion = read_motion(data / "mocap" / "formats" / name)
    assert analyze(motion).speed_m_s == pytest.approx(speed, abs=0.05)
    twist = 2 * np.arcsin(motion.rotations_xyzw[:, SEGMENTS.index("left_thigh"), 2]).mean()
    assert abs(twist) < np.radians(15)


def test_one_real_trial_in_three_formats(data):
    bvh, amc, c3d = (read_motion(data / "mocap" / "cmu" / f"02_01.{suffix}") for suffix in ("bvh", "amc", "c3d"))
    assert bvh.lengths[LIMBS] == pytest.approx(amc.lengths[LIMBS], abs=1e-4)
    reports = [analyze(motion) for motion in (bvh, amc, c3d)]
    assert np.ptp([report.speed_m_s for report in reports]) < 0.02
    for knee in "left_knee_flexion", "right_knee_flexion":
        from_bvh, from_amc, from_markers = (np.degrees(report.angles[knee]) for report in reports)
        assert np.abs(from_bvh - from_amc).max() < 0.5
        assert np.std(from_markers - from_amc) < 7


def test_real_limbs_without_joint_markers_keep_their_length_across_speeds(data):
    slow, fast = (read_motion(data / "mocap" / "hamner" / f"subject02_Run_{speed}.trc") for speed in (2, 5))
    assert slow.lengths[LIMBS] == pytest.approx(fast.lengths[LIMBS], abs=0.01)


def test_a_real_static_trial_is_found_for_its_own_person_only(data, caplog):
    caplog.set_level("INFO")
    for name in "WBDS01walkT01.c3d", "WBDS42walkT03.c3d":
        read_motion(data / "mocap" / "fukuchi" / name)
    assert ["WBDS01walk" in note and "WBDS01static1" in note for note in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("name", "speed"),
    [
        ("ankles-exchanged.trc", 1.26),
        ("legs-exchanged-midway.trc", 1.26),
        ("indented-header.trc", 1.65),
        ("qualisys-labels.c3d", 1.35),
        ("lencioni-labels.trc", 1.69),
        ("rotations-only.c3d", 1.44),
        ("tilted.trc", 1.49),
    ],
)
def test_real_files_with_a_fault_that_is_mended(name, speed, data):
    report = analyze(read_motion(data / "faults" / name))
    assert report.speed_m_s == pytest.approx(speed, abs=0.04)
    assert report.activity == "walk"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("mirrored", "mirror"), ("rate-too-high", "frame rate"), ("flat", "2D"), ("balancing", "not gait")],
)
def test_real_files_with_a_fault_that_is_refused(name, reason, data):
    with pytest.raises(InputError, match=reason):
        read_motion(data / "faults" / f"{name}.trc")


@pytest.mark.parametrize(
    "name", ["parkinson/SUB07_off_walk_12.c3d", "schreiber/2014001_C1_02.c3d", "cmu/127_05.amc", "cmu/16_45.amc"]
)
def test_real_shuffles_and_sprints_are_taken_as_they_are(name, data, caplog):
    assert np.abs(read_motion(data / "mocap" / name).floor_to_source[:3, 2]).max() > np.cos(np.radians(4))
    assert not caplog.messages
