"""Skin markers on the skeleton, named as on the full-body OpenSim model of Rajagopal et al. (2016).

Joint centres alone leave the pelvis's tilt and the limbs' twist open, so inverse kinematics needs markers off the axes.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import POINTS, SEGMENTS, SIDES
from gaitscope.report.geometry import known_points

_CENTRES = {"HJC": "hip", "KJC": "knee", "AJC": "ankle", "SJC": "shoulder", "EJC": "elbow"}
# marker: (its segment, the point that it lies beside, leg lengths forward, outward and up from there)
_BESIDE = {
    "LFC": ("thigh", "knee", (0, 0.062, 0)),
    "MFC": ("thigh", "knee", (0, -0.062, 0)),
    "LMAL": ("shank", "ankle", (0, 0.055, 0)),
    "MMAL": ("shank", "ankle", (0, -0.055, 0)),
    "CAL": ("foot", "ankle", (-0.09, 0, -0.025)),
    "MT5": ("foot", "ankle", (0.12, 0.08, -0.02)),
    "LEL": ("upper_arm", "elbow", (0, 0.052, 0)),
    "MEL": ("upper_arm", "elbow", (0, -0.052, 0)),
    "FAradius": ("forearm", "wrist", (0, 0.04, 0)),
    "FAulna": ("forearm", "wrist", (0, -0.04, 0)),
}
_PELVIS_DEPTH, _PSIS_OUTWARD = 0.2, 0.055  # leg lengths
_STANDING_TILT = Rotation.from_euler("y", 10, degrees=True).as_matrix()  # of the plane of the pelvis's markers
_TOE_FROM_HEEL = np.array([np.cos(0.25), 0, np.sin(0.25)])  # on top of the foot, as far from the heel as the `toe` is
_ACROMION_RISE = 0.17  # of the shoulders' width (Rab et al. 2002)


def model_markers(motion: Motion, known: np.ndarray) -> dict[str, np.ndarray]:
    """Each marker's (frames, 3) path, with NaN where its segment is not `known`. One that never is, is left out."""
    markers, located = {}, known_points(known)
    for side, outward in zip(SIDES, (1, -1), strict=True):
        prefix = side[0].upper()
        for name, joint in _CENTRES.items():
            centre = POINTS.index(f"{side}_{joint}")
            markers[prefix + name] = np.where(located[:, centre, None], motion.points[:, centre], np.nan)
        places = {
            name: (f"{side}_{segment}", f"{side}_{point}", motion.leg_length * np.array(offset))
            for name, (segment, point, offset) in _BESIDE.items()
        }
        places |= {name: ("pelvis", "pelvis", offset) for name, offset in _iliac_spines(motion).items()}
        places["ACR"] = (
            "trunk",
            f"{side}_shoulder",
            np.array([0, 0, _ACROMION_RISE * motion.length("shoulder_width")]),
        )
        sole = np.linalg.norm(motion.point(f"{side}_toe")[0] - motion.point(f"{side}_heel")[0])
        places["TOE"] = (f"{side}_foot", f"{side}_heel", sole * _TOE_FROM_HEEL)
        for name, (segment, point, offset) in places.items():
            index = SEGMENTS.index(segment)
            path = motion.point(point) + motion.orientations[:, index] @ (offset * [1, outward, 1])
            markers[prefix + name] = np.where(known[:, index, None], path, np.nan)
    return {name: path for name, path in markers.items() if np.isfinite(path).any()}


def _iliac_spines(motion: Motion) -> dict[str, np.ndarray]:
    """From the middle of the hips, placed so that the regression of Harrington et al. (2007) finds these hips."""
    width, depth = (motion.length("hip_width") / 2 - 0.0073) / 0.33, _PELVIS_DEPTH * motion.leg_length
    front, rise = 0.24 * depth + 0.0099, 0.30 * width + 0.0109
    return {
        "ASI": _STANDING_TILT @ [front, width / 2, rise],
        "PSI": _STANDING_TILT @ [front - depth, _PSIS_OUTWARD * motion.leg_length, rise],
    }
