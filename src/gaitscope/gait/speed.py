"""Speed: the hips' path over the time spent stepping, however slow."""

from itertools import pairwise
from statistics import median

import numpy as np

from gaitscope.gait.course import Course, stretches
from gaitscope.gait.cycles import MAX_DOUBLE_SUPPORT_S
from gaitscope.gait.events import Step

# The path is cut into chords of at least this time and length. Shorter ones would count the hips' sway as progress.
MIN_CHORD_S, MIN_CHORD_M = 0.5, 0.4
RESTING_PACE = 0.5  # of the hips' usual speed in a step: slower, with no foot in the air, is standing
SWING_HALF_S = 0.2
UNDER_WAY_M_S = 0.3  # over a chord: nobody who stands sways this fast


def stepping(course: Course, steps: list[Step]) -> np.ndarray:
    """(n,) True from the first strike after standing to the last before it, even across a gap in the legs."""
    if not steps:
        return np.zeros(len(course.times), bool)
    going = course.known["pelvis"] & ~course.still
    paces = {step: course.hip_speed(step.middle - SWING_HALF_S, step.middle + SWING_HALF_S) for step in steps}
    resting = RESTING_PACE * median(paces.values())
    step_time = median([after.middle - before.middle for before, after in pairwise(steps)] or [0])
    first, last = float(course.times[0]), float(course.times[-1])
    for before, after in pairwise([None, *steps, None]):
        start = first if before is None else before.middle if before.strike is None else before.strike
        end = last if after is None else after.middle if after.toe_off is None else after.toe_off
        longest = 0.0 if before is None or after is None else MAX_DOUBLE_SUPPORT_S
        if any(step and paces[step] < resting for step in (before, after)):  # someone who stands may shift a foot
            longest = min(longest, step_time)
        if end - start > longest and course.hip_speed(start, end) < resting:
            end = end if after is None or after.strike is None else after.strike
            going[course.row(start) : course.row(end) + 1] = False
    return going


def travel_speed(course: Course, going: np.ndarray) -> float | None:
    """The length of the hips' path on the floor over its time, while they are under way or the feet are `going`."""
    distance = duration = 0.0
    for rows in stretches(going | _under_way(course)):
        first, last = course.times[rows][[0, -1]]
        count = max(1, round((last - first) / MIN_CHORD_S))
        count = min(count, max(1, round(_chords(course, first, last, count).sum() / MIN_CHORD_M)))
        distance, duration = distance + _chords(course, first, last, count).sum(), duration + last - first
    return float(distance / duration) if duration else None


def _under_way(course: Course) -> np.ndarray:
    """(n,) True where the hips plainly travel, as they do before a brisk walker's first strike."""
    moving = np.zeros(len(course.times), bool)
    for rows in stretches(course.known["pelvis"]):
        first, last = course.times[rows][[0, -1]]
        count = max(1, round((last - first) / MIN_CHORD_S))
        fast = _chords(course, first, last, count) > UNDER_WAY_M_S * (last - first) / count
        moving[rows] = fast[np.arange(rows.stop - rows.start) * count // (rows.stop - rows.start)]
    return moving


def _chords(course: Course, start: float, end: float, count: int) -> np.ndarray:
    """The lengths on the floor of the hips' path in `count` equal times."""
    corners = course.at("pelvis", np.linspace(start, end, count + 1))[:, :2]
    return np.linalg.norm(np.diff(corners, axis=0), axis=1)
