import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.perception.keypoints import KEYPOINTS, LIMBS, OPPOSITES
from gaitscope.recognition.ssp.joints import joint_curves, turned_curves

PHASES = np.linspace(0.1, 2.3, 60)


def walking(random):
    """(N, keypoints, 3) whose right side does what the left did half a stride earlier."""
    swings, rises, places = random.uniform(0.05, 0.2, (3, len(KEYPOINTS)))
    left = np.minimum(np.arange(len(KEYPOINTS)), OPPOSITES)
    angles = 2 * np.pi * PHASES[:, None] + np.pi * (left != np.arange(len(KEYPOINTS)))
    return np.dstack([swings[left] * np.cos(angles), places[left] + rises[left] * np.sin(angles), np.ones_like(angles)])


@given(st.integers(0, 1000))
def test_exchanging_left_and_right_now_and_then_changes_nothing(seed):
    random = np.random.default_rng(seed)
    clean = walking(random)
    flipped = clean.copy()
    for limb in LIMBS:
        frames = np.flatnonzero(random.random(len(PHASES)) < 0.25)[:, None]
        flipped[frames, limb] = clean[frames, OPPOSITES[limb]]
    assert joint_curves(flipped, PHASES) == pytest.approx(joint_curves(clean, PHASES), abs=1e-3)


@given(st.integers(0, 1000))
def test_turning_the_curves_is_mirroring_the_picture(seed):
    keypoints = walking(np.random.default_rng(seed))
    mirrored = joint_curves(keypoints * [-1, 1, 1], PHASES)
    assert turned_curves(joint_curves(keypoints, PHASES)) == pytest.approx(mirrored, abs=1e-6)
