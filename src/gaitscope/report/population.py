"""The range of joint angles over the cycle among the people that a motion model was learnt from."""

import numpy as np
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Motion
from gaitscope.body_model.pose import POSE_SIZE, rotation_vectors
from gaitscope.body_model.skeleton import PROPORTIONS, SEGMENTS
from gaitscope.gait.angles import joint_angles, segment_angles
from gaitscope.motion_model import MotionModel, fourier_terms

_STYLES = 200
_PHASES = 51


def population_bands(model: MotionModel, activity: str) -> dict[str, np.ndarray]:
    """Each angle's (2, phases) mean less and plus one standard deviation, in radians, from heel strike to the next."""
    gaussian = model.activities[activity]
    scores = np.random.default_rng(0).standard_normal((_STYLES // 2, len(gaussian.mean)))
    styles = gaussian.mean + np.vstack([scores, -scores]) @ np.linalg.cholesky(gaussian.covariance).T
    poses = (fourier_terms(np.linspace(0, 1, _PHASES)) @ model.curves(styles).mT)[..., :POSE_SIZE].reshape(
        -1, POSE_SIZE
    )
    rows, rotations = np.arange(len(poses)), Rotation.from_rotvec(rotation_vectors(poses)).as_quat()
    seen = np.ones((len(rows), len(SEGMENTS)))
    # The model's poses head along X, and so do these hips.
    motion = Motion(rows, rows, np.outer(rows, [1.0, 0, 0]), rotations, PROPORTIONS, seen, "skeleton")
    angles = joint_angles(motion) | segment_angles(motion, {"left": []})
    # The model is mirrored, and its cycle starts at the left heel strike: the left side speaks for both.
    left = {
        name.removeprefix("left_"): values.reshape(_STYLES, -1)
        for name, values in angles.items()
        if "right_" not in name
    }
    return {name: values.mean(axis=0) + np.outer([-1, 1], values.std(axis=0)) for name, values in left.items()}
