"""Heel strikes and toe-offs, timed from the swings alike for every sensor.

`timing` then sharpens them where the feet were measured well, and `contacts` puts a lab's own in their place.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaitscope.gait.activity import is_running
from gaitscope.gait.course import Course
from gaitscope.gait.swings import SHUFFLE, Swing, find_swings, vertex_time

EventSource = Literal["file", "plates", "detected"]

WALK_STRIKE_LAG_S = 0.040  # the heel lands this long after the ankle is furthest ahead, by force plates
GLIMPSE_S = 0.05  # of a swing at the edge of a recording: too little to believe by itself
TOE_SEARCH_S = 0.15  # the toe is furthest behind within this time of the ankle
LANDED_HEIGHT = 0.02  # leg lengths above its stance level at which a runner's foot has landed
LIFTED_HEIGHT = 0.06  # the same for leaving: the metatarsal heads rise this far while the toes still push
RUN_CONTACT_SEARCH_S = 0.25
RUN_STRIKE_LAG_S = (0.03, 0.06, 0.12)  # least, usual and most: a runner's foot swings back further before it lands
RUN_LIFT_LEAD_S = (0.02, 0.07, 0.14)  # and goes on back after it has left the ground


@dataclass(frozen=True)
class Step:
    """One foot's time in the air. An event outside the recording, or in a gap, is None."""

    side: str
    toe_off: float | None
    strike: float | None
    middle: float
    running: bool
    toe_off_source: EventSource = "detected"
    strike_source: EventSource = "detected"


def find_steps(course: Course) -> list[Step]:
    """Both feet's steps, in the order of time."""
    swings = find_swings(course)
    running = is_running(course, swings)
    runs = [swing for swing, runs in zip(swings, running, strict=True) if runs]
    # One lag for the whole run: the height of a foot is too noisy in video to time each contact by it.
    strike_lag = _typical([_landing_lag(course, swing) for swing in runs], RUN_STRIKE_LAG_S)
    lift_lead = _typical([_lifting_lead(course, swing) for swing in runs], RUN_LIFT_LEAD_S)
    steps = []
    for swing, in_run in zip(swings, running, strict=True):
        toe_off = strike = None
        if swing.rearmost is not None:
            toe_off = swing.rearmost - lift_lead if in_run else _toe_furthest_behind(course, swing.side, swing.rearmost)
        if swing.foremost is not None:
            strike = swing.foremost + (strike_lag if in_run else WALK_STRIKE_LAG_S)
        steps.append(Step(swing.side, _recorded(course, toe_off), _recorded(course, strike), swing.middle, in_run))
    if len(steps) > 1 and steps[0].middle - course.times[0] < GLIMPSE_S and not _hands_over(course, *steps[:2]):
        steps = steps[1:]
    if len(steps) > 1 and course.times[-1] - steps[-1].middle < GLIMPSE_S and not _hands_over(course, *steps[-2:]):
        steps = steps[:-1]
    return steps


def _hands_over(course: Course, landing: Step, leaving: Step) -> bool:
    """Whether a walker's one foot lands ahead of the other, which then leaves. A glimpse that does not fit is noise."""
    if landing.running or leaving.running:
        return True
    if landing.side == leaving.side or landing.strike is None or leaving.toe_off is None:
        return False
    row = [course.row(leaving.toe_off)]
    lead = course.reach(f"{landing.side}_ankle", row) - course.reach(f"{leaving.side}_ankle", row)
    return bool(landing.strike - GLIMPSE_S < leaving.toe_off and lead[0] > SHUFFLE.reach)


def _recorded(course: Course, time: float | None) -> float | None:
    return time if time is not None and course.times[0] <= time <= course.times[-1] else None


def _typical(measured: list[float | None], bounds: tuple[float, float, float]) -> float:
    least, usual, most = bounds
    return float(np.clip(np.median([value for value in measured if value is not None] or [usual]), least, most))


def _toe_furthest_behind(course: Course, side: str, ankle_rearmost: float) -> float:
    rows = course.rows(ankle_rearmost - TOE_SEARCH_S, ankle_rearmost + TOE_SEARCH_S)
    if not course.known[f"{side}_toe"][rows].all():
        return ankle_rearmost
    behind = -course.reach(f"{side}_toe", rows)
    row = int(np.argmax(behind))
    return vertex_time(course.times[rows], behind, row) if 0 < row < len(behind) - 1 else ankle_rearmost


def _landing_lag(course: Course, swing: Swing) -> float | None:
    if swing.foremost is None or swing.foremost + RUN_CONTACT_SEARCH_S > course.times[-1]:
        return None
    rows = course.rows(swing.foremost, swing.foremost + RUN_CONTACT_SEARCH_S)
    if not course.known[f"{swing.side}_toe"][rows].all():
        return None
    height = np.minimum(course.paths[f"{swing.side}_heel"][rows, 2], course.paths[f"{swing.side}_toe"][rows, 2])
    landed = np.argmax(height < height.min() + LANDED_HEIGHT * course.leg_length)
    return float(course.times[rows][landed] - swing.foremost)


def _lifting_lead(course: Course, swing: Swing) -> float | None:
    if swing.rearmost is None or swing.rearmost - RUN_CONTACT_SEARCH_S < course.times[0]:
        return None
    rows = course.rows(swing.rearmost - RUN_CONTACT_SEARCH_S, swing.rearmost)
    if not course.known[f"{swing.side}_toe"][rows].all():
        return None
    height = course.paths[f"{swing.side}_toe"][rows, 2]
    last_down = np.flatnonzero(height < height.min() + LIFTED_HEIGHT * course.leg_length)[-1]
    return float(swing.rearmost - course.times[rows][last_down])
