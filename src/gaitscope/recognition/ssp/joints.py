"""A pass's keypoints through the stride: the movement and the proportions that a coat hardly changes."""

import numpy as np

from gaitscope.perception.keypoints import KEYPOINTS, both

ARMS, LEGS = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle", "heel", "toe")
JOINTS = ("nose", "ear", *ARMS, *LEGS)
ORDERS = np.array([0, 2, 2, 4, 4, 1, 1, 3, 3])  # each term's harmonic of the stride: cosine, then sine
EVEN = slice(5)
RIDGE = 0.01  # of the frames: keeps the terms small where a short pass leaves them open

_SIDES = np.array([[KEYPOINTS.index("nose")] * 2, *(both(name) for name in JOINTS[1:])]).T
_HIP = JOINTS.index("hip")


def joint_curves(keypoints: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """(JOINTS, 2, ORDERS) Fourier terms of x and y in body heights, from (N, keypoints, 3).

    The detector exchanges left and right now and then. The middle of each pair does not depend on that, and gives the
    even terms. Half their difference gives the odd ones, once each frame's sign has been made to fit the others'.
    """
    left, right = keypoints[:, _SIDES[0], :2], keypoints[:, _SIDES[1], :2]
    middles, halves = (left + right) / 2, (left - right) / 2
    middles = middles - middles[:, _HIP].mean(axis=0) * [1, 0]
    sines = np.arange(len(ORDERS)) % 2 == 0
    waves = np.cos(2 * np.pi * ORDERS * phases[:, None] - np.pi / 2 * (sines & (ORDERS > 0)))
    curves = np.zeros((len(JOINTS), 2, len(ORDERS)))
    curves[..., EVEN] = _fit(waves[:, EVEN], middles)
    for limb in (ARMS, LEGS):
        rows = [JOINTS.index(name) for name in limb]
        curves[rows, :, EVEN.stop :] = _swing(waves[:, EVEN.stop :], halves[:, rows])
    return curves


def turned_curves(curves: np.ndarray) -> np.ndarray:
    """Of the mirrored walk. The other side is then ahead at phase 0, which changes the odd terms' sign once more."""
    return curves * np.outer([-1, 1], (-1) ** ORDERS).astype(np.float32)


def _swing(waves: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """The odd terms of the side that is ahead at phase 0."""
    # The sides are furthest apart at the ends of a swing, where the first signs are therefore surest.
    signs = np.sign(halves[..., 0].sum(axis=1) * waves[:, 0])
    terms = _fit(waves, halves * signs[:, None, None])
    for _ in range(3):
        signs = np.where(np.einsum("njx,jxt,nt->n", halves, terms, waves) < 0, -1, 1)
        terms = _fit(waves, halves * signs[:, None, None])
    return -terms if terms[:, 0, 0].sum() < 0 else terms


def _fit(waves: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(joints, 2, terms) from (N, joints, 2), with less weight on frames that lie far off."""
    weights, mean = np.ones(values.shape[:2]), (waves == 1).all(axis=0)
    for _ in range(3):
        normal = np.einsum("nj,na,nb->jab", weights, waves, waves) + RIDGE * len(waves) * np.diag(~mean)
        terms = np.einsum("nj,njx,na->jxa", weights, values, waves) @ np.linalg.inv(normal)
        misses = np.linalg.norm(values - np.einsum("jxa,na->njx", terms, waves), axis=2)
        weights = 1 / (1 + (misses / (3 * np.median(misses, axis=0) + 1e-6)) ** 2)
    return terms
