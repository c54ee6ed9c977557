import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.mocap import read_motion


def without(markers, *words):
    return {name: path for name, path in markers.items() if not any(word in name for word in words)}


@pytest.mark.parametrize(
    ("left_off", "limit_mm"),
    [((), 0.5), (("medial",), 10), (("left_psis",), 0.5), (("knee", "ankle"), 8)],
    ids=["both sides of each joint", "lateral markers", "one PSIS", "clusters alone"],
)
def test_leg_centres(left_off, limit_mm, skin_markers, trc_text, saved, error_mm):
    motion = read_motion(saved("walk.trc", trc_text(without(skin_markers(), *left_off))))
    assert error_mm(motion, ("knee", "ankle")) < limit_mm
    assert error_mm(motion, ("hip",)) < 0.1


def test_arm_centres_and_pelvic_tilt(walker, skin_markers, trc_text, saved, error_mm):
    motion = read_motion(saved("walk.trc", trc_text(skin_markers())))
    assert error_mm(motion, ("shoulder", "elbow", "wrist")) < 4
    assert np.abs(motion.orientations[:, 0] - walker.orientations[:, 0]).max() < 0.005


def test_measured_widths_move_the_centre(skin_markers, c3d_bytes, saved, error_mm):
    def knee_error(width_mm):
        def measure(file):
            for side in "LR":
                file.add_parameter("PROCESSING", f"{side}KneeWidth", [width_mm])

        return error_mm(
            read_motion(saved("walk.c3d", c3d_bytes(without(skin_markers(), "medial"), edit=measure))), ("knee",)
        )

    assert knee_error(104.0) < 3
    assert knee_error(144.0) == pytest.approx(20, abs=3)


def test_a_seldom_seen_ankle_does_not_leave_the_knee_on_the_skin(walker, skin_markers, trc_text, saved):
    markers = without(skin_markers(), "medial", "shank", "heel", "toe")
    markers["left_ankle_lateral"][60:] = np.nan
    motion = read_motion(saved("walk.trc", trc_text(markers)))
    assert np.abs(motion.point("left_knee") - walker.point("left_knee")[:60])[:, :2].max() < 0.015


def test_legs_alone(skin_markers, trc_text, saved):
    motion = read_motion(saved("walk.trc", trc_text(without(skin_markers(), "acromion", "elbow", "wrist"))))
    missing = [name.endswith(("arm", "trunk", "head")) for name in SEGMENTS]
    assert (motion.confidence == np.logical_not(missing)).all()


@pytest.mark.parametrize("left_off", [(), ("medial",)], ids=["knee axis", "thigh markers"])
def test_hip_rotation_follows_the_thighs_markers(left_off, walker, skin_markers, trc_text, saved):
    thigh, markers = SEGMENTS.index("left_thigh"), without(skin_markers(), *left_off)
    twist = np.radians(8) * np.sin(9 * walker.times)
    turn = Rotation.from_rotvec(twist[:, None] * walker.orientations[:, thigh, :, 2])
    for name in (name for name in markers if name.startswith(("left_thigh", "left_knee"))):
        markers[name] = walker.point("left_knee") + turn.apply(markers[name] - walker.point("left_knee"))
    motion = read_motion(saved("walk.trc", trc_text(markers)))
    found = Rotation.from_matrix(walker.orientations[:, thigh].mT @ motion.orientations[:, thigh]).as_rotvec()[:, 2]
    assert np.degrees(np.std(found - twist)) < 1
