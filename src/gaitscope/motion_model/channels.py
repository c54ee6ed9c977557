"""What a cycle is made of: channels, each a short Fourier series in phase.

The channels are the pose of `body_model.pose` in radians, with the pelvis's rotation relative to the smoothed heading,
and then the pelvis's forward, leftward and upward excursion about its smoothed path, in leg lengths.
"""

from functools import cache

import numpy as np

from gaitscope.body_model.kinematics import Array, point_positions, rotation_matrices, segment_orientations
from gaitscope.body_model.pose import POSE_AXES, POSE_SIZE, mirror_pose, rotation_vectors
from gaitscope.body_model.skeleton import LENGTHS, PROPORTIONS, SEGMENTS

HARMONICS = 5  # enough for the ankle, the least smooth joint, to within about a degree
TERMS = 1 + 2 * HARMONICS
CHANNELS = POSE_SIZE + 3
CHANNEL_SEGMENTS = np.array([SEGMENTS.index(segment) for segment, _ in POSE_AXES] + [0, 0, 0])
ORDERS = (np.arange(TERMS) + 1) // 2  # each term's harmonic
TERM_POWER = np.where(ORDERS == 0, 1.0, 0.5)  # each term's mean square over a cycle

MIN_LEVER = 0.02  # leg lengths a radian: a twist that moves no joint still turns the skin around it

_SINE_LAG = np.where((ORDERS > 0) & (np.arange(TERMS) % 2 == 0), np.pi / 2, 0.0)
# A typical body's lengths, in leg lengths.
LEG_LENGTHS = PROPORTIONS / sum(PROPORTIONS[LENGTHS.index(f"left_{part}")] for part in ("thigh", "shank"))


def fourier_terms(phase: Array) -> Array:
    """(..., TERMS): 1, cos 2πμ, sin 2πμ, cos 4πμ, ... at a NumPy or JAX phase μ, in cycles."""
    phase = phase if hasattr(phase, "__array_namespace__") else np.asarray(phase)
    return phase.__array_namespace__().cos(2 * np.pi * ORDERS * phase[..., None] - _SINE_LAG)


def mirror_channels(channels: np.ndarray) -> np.ndarray:
    """(..., CHANNELS) values with left and right exchanged."""
    return np.concatenate([mirror_pose(channels[..., :POSE_SIZE]), channels[..., POSE_SIZE:] * [1, -1, 1]], axis=-1)


def mirror_curves(curves: np.ndarray) -> np.ndarray:
    """(..., CHANNELS, TERMS) curves with left and right exchanged, again starting at the left heel strike."""
    return mirror_channels(curves.mT).mT * (-1.0) ** ORDERS


def typical_points(channels: np.ndarray) -> np.ndarray:
    """(..., points, 3) skeleton points, in leg lengths, of a typically built body at (..., CHANNELS) values."""
    orientations = segment_orientations(rotation_matrices(rotation_vectors(channels[..., :POSE_SIZE])))
    return point_positions(channels[..., POSE_SIZE:], orientations, LEG_LENGTHS)


@cache
def displacement_scale() -> np.ndarray:
    """The (CHANNELS, CHANNELS) matrix that turns a change of channels into how far it moves the body's points.

    It is not diagonal: labs disagree by 10° on the pelvis's tilt, and the thighs and trunk then turn the other way,
    which moves nothing.
    """
    bends = {"shank": 0.45, "forearm": -0.8}  # radians: with straight knees and elbows a limb's twist would be free
    pose = [next((bend for part, bend in bends.items() if segment.endswith(part)), 0.0) for segment, _ in POSE_AXES]
    about, nudges = np.array([*pose, 0, 0, 0]), 1e-4 * np.eye(CHANNELS)
    slopes = (typical_points(about + nudges) - typical_points(about - nudges)) / 2e-4
    gram = np.einsum("apx,bpx->ab", slopes, slopes) / slopes.shape[1] + MIN_LEVER**2 * np.eye(CHANNELS)
    values, vectors = np.linalg.eigh(gram)
    return vectors * np.sqrt(values) @ vectors.T
