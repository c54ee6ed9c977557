"""OpenSim's TRC and MOT, in one frame: the walk heads along X, Y is up and Z is to the right."""

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.kinematics import quaternion_matrices
from gaitscope.body_model.skeleton import PARENTS, POINTS, SEGMENTS, SIDES
from gaitscope.report.exports.landmarks import model_markers
from gaitscope.report.exports.timeline import Timeline, euler_degrees, even_timeline, text_table, unbroken
from gaitscope.simulation.staging import facing

_AXES = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])  # OpenSim's axes, as rows, in the floor frame
# In the full-body model of Rajagopal et al. (2016), the pelvis's origin lies this far from the middle of the hips,
# on a leg 0.80 m long.
_PELVIS_ORIGIN_LEGS = np.array([0.056276, 0.07849, 0]) / 0.80
# segment: that model's coordinates about Z, X and Y, with their signs
_COORDINATES = {
    "pelvis": {"pelvis_tilt": 1, "pelvis_list": 1, "pelvis_rotation": 1},
    "trunk": {"lumbar_extension": 1, "lumbar_bending": 1, "lumbar_rotation": 1},
}
for _side, _inward in zip(SIDES, (-1, 1), strict=True):
    _s = _side[0]
    _COORDINATES |= {
        f"{_side}_thigh": {f"hip_flexion_{_s}": 1, f"hip_adduction_{_s}": _inward, f"hip_rotation_{_s}": _inward},
        f"{_side}_shank": {f"knee_angle_{_s}": -1},
        f"{_side}_foot": {f"ankle_angle_{_s}": 1},
        f"{_side}_upper_arm": {f"arm_flex_{_s}": 1, f"arm_add_{_s}": _inward, f"arm_rot_{_s}": _inward},
        f"{_side}_forearm": {f"elbow_flex_{_s}": 1},
    }


def trc_file(motion: Motion) -> bytes:
    """The skeleton's points, and then the markers of OpenSim's standard model, in millimetres. A gap is NaN."""
    timeline = _heading_along_x(motion)
    (kept, paths), count = timeline.markers, len(timeline.motion)
    markers = model_markers(timeline.motion, timeline.known)
    names = [*(POINTS[point] for point in kept), *markers]
    paths = np.concatenate([paths, *(path[:, None] for path in markers.values())], axis=1)
    facts = {
        "DataRate": timeline.rate,
        "CameraRate": timeline.rate,
        "NumFrames": count,
        "NumMarkers": len(names),
        "Units": "mm",
        "OrigDataRate": timeline.rate,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": count,
    }
    header = [
        "PathFileType\t4\t(X/Y/Z)\tgaitscope.trc",
        "\t".join(facts),
        "\t".join(map(str, facts.values())),
        "Frame#\tTime\t" + "\t".join(f"{name}\t\t" for name in names),
        "\t\t" + "\t".join(f"{axis}{number + 1}" for number in range(len(names)) for axis in "XYZ"),
        "",
    ]
    rows = np.column_stack([np.arange(count) + 1, timeline.motion.times, (1000 * paths @ _AXES.T).reshape(count, -1)])
    return text_table(header, rows, ["%d", "%.6f"] + ["%.3f"] * 3 * len(names)).replace(b"nan", b"NaN")


def mot_file(motion: Motion) -> bytes:
    """Joint coordinates in degrees, and the pelvis's position in metres."""
    (motion, _, known), segments = unbroken(_heading_along_x(motion))
    if not known[:, 0].all():  # then no angle to the pelvis is known either
        segments = [name for name in segments if PARENTS[SEGMENTS.index(name)] > 0]
    local = _AXES @ quaternion_matrices(motion.rotations_xyzw) @ _AXES.T
    origin = motion.root @ _AXES.T + local[:, 0] @ _PELVIS_ORIGIN_LEGS * motion.leg_length
    columns = {"time": motion.times} | {f"pelvis_t{axis}": path for axis, path in zip("xyz", origin.T, strict=True)}
    for segment in (name for name in _COORDINATES if name in segments):
        angles = euler_degrees(local[:, SEGMENTS.index(segment)], "ZXY").T
        columns |= {
            name: sign * angle for (name, sign), angle in zip(_COORDINATES[segment].items(), angles, strict=False)
        }
    header = ["Coordinates", "version=1", f"nRows={len(motion)}", f"nColumns={len(columns)}", "inDegrees=yes"]
    return text_table([*header, "endheader", "\t".join(columns)], np.column_stack(list(columns.values())), "%.6f")


def _heading_along_x(motion: Motion) -> Timeline:
    return even_timeline(facing(motion, 0))
