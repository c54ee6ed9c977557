"""Which parts of a `Motion` may be measured."""

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SEGMENTS

MOCAP_SENSORS = ("markers", "skeleton")


def measurable(motion: Motion, *segments: str) -> np.ndarray:
    """(frames,) True where all these segments are known.

    A tracker bridges hidden frames with its motion model, so a segment that it saw at some time is known throughout.
    In mocap an unobserved segment is a placeholder.
    """
    seen = motion.confidence[:, [SEGMENTS.index(segment) for segment in segments]] > 0
    if motion.sensor not in MOCAP_SENSORS:
        seen[:] = seen.any(axis=0)
    return np.asarray(seen.all(axis=1))


def leg_measurable(motion: Motion, side: str) -> np.ndarray:
    return measurable(motion, f"{side}_thigh", f"{side}_shank")


def filled(motion: Motion, *segments: str) -> np.ndarray:
    """(frames,) True where a tracker's motion model stood in for one of these segments."""
    unseen = (motion.confidence[:, [SEGMENTS.index(segment) for segment in segments]] == 0).any(axis=1)
    return np.asarray(unseen & measurable(motion, *segments))
