"""Whether the steps come at a pace that a body can keep. Only this shows a wrong frame rate."""

from itertools import pairwise

import numpy as np

from gaitscope import gait
from gaitscope.body_model import Motion

MAX_WALKING_CADENCE, MAX_RUNNING_CADENCE = 190, 330  # steps a minute, a little over a toddler's and a sprinter's
# A leg swings like a pendulum, so even the slowest patients, who pause between steps, swing it within this time.
MAX_SWING_S = 0.9
MIN_SWING_LEGS = 0.6  # a shorter movement of one foot past the other is a shuffle, which may take any time


def timing_fault(motion: Motion, report: gait.GaitReport) -> str | None:
    cadence = report.cadence_steps_min or 0
    if cadence > (MAX_WALKING_CADENCE if report.activity == "walk" else MAX_RUNNING_CADENCE):
        return (
            f"{cadence:.0f} steps a minute is too quick for this gait, so the frame rate is probably wrong. "
            "Check `fps=`, or give a video's true rate with `recorded_fps=`"
        )
    if len(swings := _swing_times(motion)) and np.median(swings) > MAX_SWING_S:
        return (
            f"a leg takes {np.median(swings):.1f} s to swing, which is too slow to be real, so this is probably slow "
            "motion. Give the frame rate at which it was filmed with `recorded_fps=`"
        )
    return None


def _swing_times(motion: Motion) -> np.ndarray:
    """For each time that one ankle passes the other, how long that would take at its top speed: about 0.35 s."""
    ahead = ((motion.point("left_ankle") - motion.point("right_ankle")) * motion.orientations[:, 0, :, 0]).sum(1)
    least = MIN_SWING_LEGS * motion.leg_length
    spells = np.split(np.arange(len(ahead)), np.flatnonzero(np.diff(ahead > 0)) + 1)  # in which one foot is ahead
    ends = [spell[np.abs(ahead[spell]).argmax()] for spell in spells]
    speeds = np.abs(np.gradient(ahead, motion.times))
    return np.array(
        [
            abs(ahead[stop] - ahead[start]) / np.quantile(speeds[start : stop + 1], 0.9)
            for start, stop in pairwise(ends)
            if abs(ahead[stop] - ahead[start]) > least
        ]
    )
