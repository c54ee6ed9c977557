import re
import shutil
from dataclasses import replace
from pathlib import Path

import ezc3d
import numpy as np
import pybvh
import pytest
import trimesh
from trc import TRCData

from gaitscope.api.reporting import export
from gaitscope.body_model.skeleton import LENGTHS, POINTS, SEGMENTS
from gaitscope.errors import InputError
from gaitscope.gait import analyze
from gaitscope.mocap import read_motion
from gaitscope.simulation.walkers import make_person, walk


def written(motion, folder, suffix):
    export(motion, folder / f"walk{suffix}", force=True)
    return folder / f"walk{suffix}"


def read_trc(path):
    table = TRCData()
    table.load(str(path))
    return table


def read_mot(path):
    header, _, table = path.read_text().partition("endheader\n")
    columns = np.genfromtxt(table.splitlines(), names=True, delimiter="\t")
    assert f"nRows={len(columns)}\nnColumns={len(columns.dtype)}\ninDegrees=yes" in header
    return columns


@pytest.mark.parametrize("suffix", [".bvh", ".trc", ".c3d"])
@pytest.mark.parametrize("kind", ["motion", "legs_only", "tracked", "treadmill", "uneven"])
def test_reads_back_to_the_same_speed_and_knee_angles(request, tmp_path, motion, kind, suffix):
    original = {
        "treadmill": lambda: walk(make_person(2), treadmill=True),
        "uneven": lambda: motion[np.random.default_rng(0).random(len(motion)) > 0.2],
    }.get(kind, lambda: request.getfixturevalue(kind))()
    before, after = analyze(original), analyze(read_motion(written(original, tmp_path, suffix)))
    assert after.speed_m_s == pytest.approx(before.speed_m_s, abs=0.01)
    assert after.cadence_steps_min == pytest.approx(before.cadence_steps_min, abs=0.5)
    peaks = [np.degrees(np.nanmax(gait.angles["left_knee_flexion"])) for gait in (before, after)]
    assert peaks[0] == pytest.approx(peaks[1], abs=1)


def test_bvh_has_our_joints_in_pybvh(tmp_path, motion):
    bvh = pybvh.read_bvh_file(written(motion, tmp_path, ".bvh"))
    positions = dict(zip([node.name for node in bvh.nodes], np.moveaxis(bvh.node_positions(), 1, 0), strict=True))
    assert bvh.frame_time == pytest.approx(0.02)
    for name, point in {"LeftFoot": "left_ankle", "RightForeArm": "right_elbow", "Head": "neck"}.items():
        assert positions[name] == pytest.approx(motion.point(point)[:, [1, 2, 0]], abs=1e-4)


def test_trc_is_y_up_millimetres_heading_along_x(tmp_path, motion):
    table = read_trc(written(motion, tmp_path, ".trc"))
    assert (table["DataRate"], table["Units"], table["Markers"][: len(POINTS)]) == (50, "mm", list(POINTS))
    assert table["Time"] == pytest.approx(motion.times)
    pelvis, left, right = (np.array(table[name]) for name in ("pelvis", "left_hip", "right_hip"))
    assert pelvis[:, 1] == pytest.approx(1000 * motion.root[:, 2], abs=0.01)
    assert pelvis[-1, 0] - pelvis[0, 0] == pytest.approx(3.5 * 1300, rel=0.02)
    assert (right[:, 2] > left[:, 2] + 100).all()


def test_the_trcs_skin_markers_lead_back_to_the_same_body(tmp_path, motion):
    again = read_motion(written(motion, tmp_path, ".trc"))
    assert again.lengths == pytest.approx(motion.lengths, abs=0.003)
    for name in ("left_hip", "right_knee", "left_ankle", "right_wrist"):
        assert again.point(name)[:, 2] == pytest.approx(motion.point(name)[:, 2], abs=0.01)


def test_the_manuals_script_drives_opensims_inverse_kinematics(data, tmp_path, motion, monkeypatch):
    pytest.importorskip("opensim")
    monkeypatch.chdir(tmp_path)
    shutil.copy(data / "opensim/Rajagopal2016.osim", tmp_path)
    written(short := motion[:60:4], tmp_path, ".trc")
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text("utf-8")
    exec(re.search(r"```py\n(.*?)```", manual, re.DOTALL)[1], {})
    table = np.genfromtxt(Path("walk-ik.mot").read_text().partition("endheader\n")[2].splitlines(), names=True)
    angles = analyze(short).angles
    assert table["knee_angle_l"] == pytest.approx(np.degrees(angles["left_knee_flexion"]), abs=3)
    assert table["hip_flexion_r"] == pytest.approx(np.degrees(angles["right_hip_flexion"]), abs=5)


def test_c3d_has_our_points_clock_and_events_in_ezc3d(tmp_path, motion):
    file = ezc3d.c3d(str(written(motion, tmp_path, ".c3d")))
    point, event = file["parameters"]["POINT"], file["parameters"]["EVENT"]
    assert (point["LABELS"]["value"], point["UNITS"]["value"]) == (list(POINTS), ["mm"])
    assert file["header"]["points"]["first_frame"] / point["RATE"]["value"][0] == motion.times[0]
    assert pytest.approx(1000 * motion.points, abs=0.01) == file["data"]["points"][:3].T
    kinds = zip(event["CONTEXTS"]["value"], event["LABELS"]["value"], strict=True)
    strikes = event["TIMES"]["value"][1, [kind == ("Left", "Foot Strike") for kind in kinds]]
    assert strikes == pytest.approx(analyze(motion).heel_strikes_s["left"], abs=1e-4)


def test_mot_agrees_with_the_gait_reports_angles(tmp_path, motion):
    columns, angles = read_mot(written(motion, tmp_path, ".mot")), analyze(motion).angles
    assert columns["time"] == pytest.approx(motion.times)
    pairs = {"hip_flexion": "hip_flexion", "hip_adduction": "hip_adduction", "knee_angle": "knee_flexion"}
    for theirs, ours in (pairs | {"ankle_angle": "ankle_dorsiflexion", "elbow_flex": "elbow_flexion"}).items():
        for side in ("left", "right"):
            assert columns[f"{theirs}_{side[0]}"] == pytest.approx(np.degrees(angles[f"{side}_{ours}"]), abs=3)
    assert np.abs(columns["pelvis_rotation"]).max() < 25
    assert columns["pelvis_ty"] - motion.root[:, 2] == pytest.approx(0.08, abs=0.025)


def test_ply_holds_every_frames_points_and_one_frames_skin_in_trimesh(tmp_path, tracked):
    with written(tracked, tmp_path, ".ply").open("rb") as file:
        elements = trimesh.exchange.ply.load_ply(file)["metadata"]["_ply_raw"]
    vertices = elements["vertex"]["data"]
    cloud = vertices[vertices["kind"] == 0]
    assert np.array_equal(np.column_stack([cloud[axis] for axis in "xyz"]), tracked.cloud)
    assert np.array_equal(np.unique(cloud["time"]), tracked.times)
    skin = trimesh.load(written(tracked[9:10], tmp_path, ".ply"), process=False)
    assert skin.volume == pytest.approx(len(SEGMENTS) * 4 / 3 * np.pi * 0.06**3, rel=0.1)


@pytest.mark.parametrize(
    ("suffix", "leg", "arm"),
    [
        (".bvh", b"LeftLeg", b"Arm"),
        (".trc", b"knee", b"elbow"),
        (".c3d", b"knee", b"elbow"),
        (".mot", b"knee", b"arm_"),
    ],
)
def test_unobserved_arms_are_left_out(tmp_path, legs_only, suffix, leg, arm):
    content = written(legs_only, tmp_path, suffix).read_bytes()
    assert leg in content
    assert arm not in content


def test_mot_has_no_hip_angles_without_the_pelvis(tmp_path, legs_only):
    blind = replace(legs_only, confidence=legs_only.confidence * (np.array(SEGMENTS) != "pelvis"))
    angles = read_mot(written(blind, tmp_path, ".mot")).dtype.names[4:]
    assert angles == ("knee_angle_l", "ankle_angle_l", "knee_angle_r", "ankle_angle_r")


def test_a_gap_is_marked_or_cut_off_but_never_filled(tmp_path, motion, caplog):
    broken = motion[np.r_[0:30, 60 : len(motion)]]
    knee = np.array(read_trc(written(broken, tmp_path, ".trc"))["left_knee"])
    assert np.array_equal(np.flatnonzero(np.isnan(knee[:, 0])), np.arange(30, 60))
    points = ezc3d.c3d(str(written(broken, tmp_path, ".c3d")))["data"]["points"]
    assert np.array_equal(np.flatnonzero(np.isnan(points[0, 0])), np.arange(30, 60))
    assert read_mot(written(broken, tmp_path, ".mot"))["time"] == pytest.approx(motion.times[60:])
    assert "only 3.20 to 5.50 s" in caplog.text


def test_a_clock_too_late_for_c3ds_header_starts_at_frame_one(tmp_path, motion):
    file = ezc3d.c3d(str(written(replace(motion, times=motion.times + 1e5), tmp_path, ".c3d")))
    assert file["header"]["points"]["first_frame"] == 0
    assert file["parameters"]["EVENT"]["TIMES"]["value"][1].max() < 3.5


def test_an_unknown_suffix_writes_nothing(tmp_path, motion):
    with pytest.raises(InputError, match=r"walk\.fbx.*\.bvh"):
        written(motion, tmp_path, ".fbx")
    assert not list(tmp_path.iterdir())


def test_a_bvh_keeps_the_length_of_a_long_foot(tmp_path, motion):
    feet = np.char.endswith(LENGTHS, "foot")
    original = replace(motion, lengths=np.where(feet, 0.34 * motion.leg_length, motion.lengths))
    assert read_motion(written(original, tmp_path, ".bvh")).lengths[feet] == pytest.approx(
        original.lengths[feet], abs=1e-3
    )
