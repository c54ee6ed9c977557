from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import LENGTHS, PROPORTIONS, SEGMENTS, SIDES

LENGTHS_M = 1.8 * PROPORTIONS
THIGH, SHANK = (LENGTHS_M[LENGTHS.index(name)] for name in ("left_thigh", "left_shank"))


def _ankle(phase, stride, duty):
    """Forward and upward position of a foot that lands at whole phases, stands still, and swings one stride on."""
    swing = np.clip((phase % 1 - duty) / (1 - duty), 0, 1)
    return stride * (np.floor(phase) + duty / 2 + swing**2 * (3 - 2 * swing)), 0.07 + 0.1 * np.sin(np.pi * swing)


def _stepper(stride=1.2, period=1.1, seconds=5.0, fps=100.0, *, run=False, belt=False, right_lag=0.5, pause=None):
    """Legs solved for planted feet, independently of the motion model. The left foot lands at 0.3 s and every period.

    `pause` is (when, for how long) the body freezes.
    """
    times = np.arange(0, seconds, 1 / fps)
    clock = times - np.clip(times - pause[0], 0, pause[1]) if pause else times
    phase, duty = (clock - 0.3) / period, 0.3 if run else 0.6
    bounce = 0.025 * np.cos(4 * np.pi * (phase - duty / 2)) * (-1 if run else 1)
    root = np.column_stack([stride * phase, 0 * phase, 0.83 + bounce])
    ankles = {}
    for side, lag in zip(SIDES, (0, right_lag), strict=True):
        x, z = _ankle(phase - lag, stride, duty)
        ankles[side] = (x + stride * lag, z)
    motion = _solved(times, root, ankles)
    return replace(motion, root=root * [0, 1, 1]) if belt else motion


def _footfalls(lengths, standing=1.0):
    """Someone who stands, takes a step of each length every 0.6 s, the left first, and stands again."""
    times = np.arange(0, 2 * standing + 0.6 * len(lengths), 0.01)
    places = {side: [np.zeros(len(times)), np.full(len(times), 0.07)] for side in SIDES}
    marks = [0, 0, *np.cumsum(lengths)]
    for number in range(len(lengths)):
        swing = np.clip((times - standing - 0.6 * number) / 0.45, 0, 1)
        places[SIDES[number % 2]][0] += (marks[number + 2] - marks[number]) * swing**2 * (3 - 2 * swing)
        places[SIDES[number % 2]][1] += 0.05 * np.sin(np.pi * swing)
    between = gaussian_filter1d((places["left"][0] + places["right"][0]) / 2, 15, mode="nearest")
    return _solved(times, np.column_stack([between, 0 * times, 0 * times + 0.83]), places)


def _solved(times, root, ankles):
    """The motion whose ankles follow each side's (forward, upward) path, with flat feet."""
    vectors = np.zeros((len(times), len(SEGMENTS), 3))
    for side, (x, z) in ankles.items():
        ahead, down = x - root[:, 0], root[:, 2] - z
        span = np.hypot(ahead, down)
        knee = np.arccos((span**2 - THIGH**2 - SHANK**2) / (2 * THIGH * SHANK))
        hip = np.arctan2(ahead, down) + np.arcsin(SHANK * np.sin(knee) / span)
        for part, angle in {"thigh": -hip, "shank": knee, "foot": hip - knee}.items():
            vectors[:, SEGMENTS.index(f"{side}_{part}"), 1] = angle
    return Motion(
        times=times,
        frames=np.arange(len(times)),
        root=root,
        rotations_xyzw=Rotation.from_rotvec(vectors.reshape(-1, 3)).as_quat().reshape(len(times), -1, 4),
        lengths=LENGTHS_M,
        confidence=np.ones((len(times), len(SEGMENTS))),
        sensor="markers",
    )


@pytest.fixture(scope="session")
def stepper():
    return _stepper


@pytest.fixture(scope="session")
def footfalls():
    return _footfalls
