import struct
import warnings

import numpy as np
import pytest

from gaitscope.body_model.skeleton import SEGMENTS, SIDES
from gaitscope.errors import InputError
from gaitscope.mocap import read_motion, stored_events
from gaitscope.mocap.formats import read_recording

PATHS = {"LASI": np.arange(300.0).reshape(100, 3) + 1, "LKneeAngles": np.ones((100, 3))}


def test_points_gaps_and_model_outputs(c3d_bytes, saved):
    paths = PATHS | {"LASI": np.where(np.arange(100)[:, None] == 4, np.nan, PATHS["LASI"])}
    content = c3d_bytes(paths, edit=lambda file: file.add_parameter("POINT", "ANGLES", ["LKneeAngles"]))
    recording = read_recording(saved("walk.c3d", content))
    np.testing.assert_equal(recording.positions[:, 0], 1000 * paths["LASI"])
    assert (recording.labels, recording.rate_hz, recording.unit_m) == (("LASI", ""), 50, 0.001)


def test_labels_past_255(c3d_bytes, saved):
    paths = {f"M{index}": np.ones((2, 3)) for index in range(300)}
    assert read_recording(saved("walk.c3d", c3d_bytes(paths))).labels == tuple(paths)


def test_frames_past_65535(c3d_bytes, saved):
    content = bytearray(c3d_bytes(PATHS, edit=lambda file: file.add_parameter("POINT", "LONG_FRAMES", [70_000.0])))
    content[8:10] = struct.pack("<H", 0xFFFF)
    assert len(read_recording(saved("walk.c3d", bytes(content) + bytes(32 * 70_000))).positions) == 70_000


def test_damage_is_named(c3d_bytes, saved):
    content = c3d_bytes(PATHS)
    with pytest.raises(InputError, match="of its 100 frames"):
        read_recording(saved("walk.c3d", content[:-1024]))
    with pytest.raises(InputError, match=r"inconsistent header: it gives 60 .* POINT:RATE gives 50"):
        read_recording(saved("walk.c3d", content[:20] + struct.pack("<f", 60) + content[24:]))
    with pytest.raises(InputError, match="does not begin like a C3D"):
        read_recording(saved("walk.c3d", "version https://git-lfs"))


def test_stored_events(c3d_bytes, saved):
    def annotate(file):
        file.add_event([0, 0.5], "Left", "Foot Strike1")
        file.add_event([1, 0.25], "", "RHS")
        file.add_event([0, 0.75], "Right", "Foot Off")

    assert stored_events(saved("walk.c3d", c3d_bytes(PATHS, edit=annotate))) == {
        "heel_strikes": {"left": [0.5], "right": [60.25]},
        "toe_offs": {"left": [], "right": [0.75]},
    }


@pytest.mark.parametrize("name", ["btk_sgi_int", "btk_PlugInC3D", "btk_Gait", "ezc3d_Qualisys", "ezc3d_BTS"])
def test_all_three_processors_agree_with_another_reader(name, data):
    import c3d

    path = data / "mocap" / "formats" / f"{name}.c3d"
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        theirs = np.array([points for _, points, _ in c3d.Reader(file).read_frames()])
    expected = np.where(theirs[..., 3:4] < 0, np.nan, theirs[..., :3])
    np.testing.assert_allclose(read_recording(path).positions, expected, rtol=1e-6)


@pytest.mark.parametrize("last", [0xFFFF, 70_000 - 0x10000], ids=["stuck", "wrapped"])
def test_frames_past_the_header_with_no_parameter_to_count_them(last, c3d_bytes, saved):
    content = bytearray(c3d_bytes(PATHS))
    content[8:10] = struct.pack("<H", last)
    start = 512 * (struct.unpack("<H", content[16:18])[0] - 1)
    assert len(read_recording(saved("walk.c3d", bytes(content[:start]) + bytes(32 * 70_000))).positions) == 70_000


def test_theia_segments_are_a_skeleton(walker, error_mm, c3d_bytes, saved):
    joints = {"pelvis": ("pelvis", "pelvis"), "torso": ("trunk", "neck")} | {
        f"{side[0]}_{name}": (f"{side}_{segment}", f"{side}_{joint}")
        for side in SIDES
        for name, segment, joint in [
            ("thigh", "thigh", "hip"),
            ("shank", "shank", "knee"),
            ("foot", "foot", "ankle"),
            ("toes", "foot", "toe"),
            ("uarm", "upper_arm", "shoulder"),
            ("larm", "forearm", "elbow"),
            ("hand", "forearm", "wrist"),
        ]
    }
    poses = np.tile(np.eye(4), (len(joints), len(walker), 1, 1))
    for pose, (segment, joint) in zip(poses, joints.values(), strict=True):
        pose[:, :3, :3], pose[:, :3, 3] = walker.orientations[:, SEGMENTS.index(segment)], 1000 * walker.point(joint)
    poses[:, :4] = np.nan

    def rotations_only(file):
        file["parameters"]["POINT"]["LABELS"]["value"] = []
        file["data"]["points"] = np.zeros((4, 0, len(walker)))
        file.add_parameter("ROTATION", "RATE", [50.0])
        file.add_parameter("ROTATION", "LABELS", [f"{name}_4X4" for name in joints])
        file["data"]["rotations"] = poses.transpose(2, 3, 0, 1)

    motion = read_motion(saved("walk.c3d", c3d_bytes(PATHS, edit=rotations_only)))
    assert motion.frames[0] == 4
    assert error_mm(motion) < 1
