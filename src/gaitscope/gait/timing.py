"""A walk's events, timed by the foot's own movement.

An ankle's reach turns early or late by as much as the hips' speed varies, and in a limp that differs between the sides.
The foot itself stops when it lands and lifts when it leaves, whether the heel, the sole or the toes go first
(Ghoussayni et al. 2004 time events by such speeds). Each event pools several cues, so that no one way of walking
decides it. The delays are each cue's median lead on the events that six laboratories stored.
"""

import math
from dataclasses import replace
from statistics import median

import numpy as np

from gaitscope.gait.course import OTHER_SIDE, Course
from gaitscope.gait.events import Step
from gaitscope.gait.swings import CLEAR, vertex_time

# Landing. Speeds are shares of the ankle's fastest in the swing.
MIDFOOT_STOPPED, MIDFOOT_DELAY_S = 0.05, -0.021  # the middle of the foot, forward
SOLE_STOPPED, SOLE_DELAY_S = 0.15, 0.006  # the slower of heel and toe, in any direction
SLAPPING, SLAP_DELAY_S = 0.1, -0.022  # the toe's fastest descent relative to the heel

# Leaving.
TOE_MOVING, TOE_DELAY_S = 0.8, 0.004  # the toe's forward speed, as a share of the walker's
RISE_DELAY_S = 0.017  # after the middle of the foot rises fastest
THRUST_DELAY_S = -0.020  # after the toe gains speed fastest

PACE_WINDOW_S = 0.55  # either way, so about a stride

PEAK_SEARCH_S = 0.09  # for a cue that is a peak, either way from one that is a level
OVERRUN_S = 0.12  # past the swing's own estimate. A foot that is still moving then is sliding, and tells no time
MAX_HALF_SWING_S = 0.7


def timed_by_feet(course: Course, steps: list[Step]) -> list[Step]:
    """The steps with sharper events. A runner's stay as they are, as do those of a foot that was not measured."""
    peaks = [float(np.hypot(*course.velocities[f"{step.side}_ankle"][course.row(step.middle), :2])) for step in steps]
    if not steps or _slides(course, steps, peaks):
        return steps
    whole = [peak for step, peak in zip(steps, peaks, strict=True) if step.toe_off is not None]
    timed = _landing_at_start(course, steps[0], peaks[0])
    for step, peak in zip(steps, peaks, strict=True):
        if not step.running and course.known[f"{step.side}_toe"][course.row(step.middle)]:
            # A swing that began before the recording did may have been fastest then.
            peak = max([peak, *whole[:1]]) if step.toe_off is None else peak
            step = replace(step, toe_off=_toe_off(course, step), strike=_strike(course, step, peak))
        timed.append(step)
    return timed


def _slides(course: Course, steps: list[Step], peaks: list[float]) -> bool:
    """Whether the standing foot seems never to stop, as in smoothed markerless data. Its speed then times nothing."""
    shares = []
    for step, peak in zip(steps, peaks, strict=True):
        rows = _measured_rows(course, OTHER_SIDE[step.side], step.middle - PEAK_SEARCH_S, step.middle + PEAK_SEARCH_S)
        if len(rows) and not step.running and peak > 0:
            shares.append(np.hypot(*course.velocities[f"{OTHER_SIDE[step.side]}_toe"][rows, :2].T).mean() / peak)
    return bool(shares and median(shares) > MIDFOOT_STOPPED)


def _measured_rows(course: Course, side: str, start: float, end: float) -> np.ndarray:
    """The rows from `start` toward `end`, in that order, for as long as the foot is known."""
    first, last = course.row(start), course.row(end)
    rows = np.arange(first, last + 1) if last >= first else np.arange(first, last - 1, -1)
    return rows[np.logical_and.accumulate(course.known[f"{side}_toe"][rows])]


def _sole_velocities(course: Course, side: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return course.velocities[f"{side}_heel"][rows], course.velocities[f"{side}_toe"][rows]


def _strike(course: Course, step: Step, peak: float) -> float | None:
    end = step.middle + MAX_HALF_SWING_S if step.strike is None else step.strike + OVERRUN_S
    rows = _measured_rows(course, step.side, step.middle, end)
    (heel, toe), times = _sole_velocities(course, step.side, rows), course.times[rows]
    midfoot = np.sum((heel + toe)[:, :2] / 2 * course.forward[rows], axis=1)
    sole = np.minimum(np.linalg.norm(heel, axis=1), np.linalg.norm(toe, axis=1))
    cues = [
        _falls_below(times, midfoot, MIDFOOT_STOPPED * peak) + MIDFOOT_DELAY_S,
        _falls_below(times, sole, SOLE_STOPPED * peak) + SOLE_DELAY_S,
    ]
    near = np.abs(times - cues[1]) < PEAK_SEARCH_S
    cues.append(_slap(times[near], heel[near], toe[near], peak))
    return _pooled(course, cues, step.strike)


def _toe_off(course: Course, step: Step) -> float | None:
    start = step.middle - MAX_HALF_SWING_S if step.toe_off is None else step.toe_off - OVERRUN_S
    rows = _measured_rows(course, step.side, step.middle, min(start, step.middle))
    (heel, toe), times = _sole_velocities(course, step.side, rows), course.times[rows]
    backward = course.is_backward(step.middle)  # then the heel leaves last, and does not push off
    onward = np.sum((heel if backward else toe)[:, :2] * course.forward[rows], axis=1)
    pace = course.hip_speed(step.middle - PACE_WINDOW_S, step.middle + PACE_WINDOW_S)
    cues = [_falls_below(times, onward, TOE_MOVING * pace) + TOE_DELAY_S]
    near = np.abs(times - cues[0]) < PEAK_SEARCH_S
    if not backward and near.sum() > 2:
        cues.append(_peaks(times[near], (heel + toe)[near, 2]) + RISE_DELAY_S)
        cues.append(_peaks(times[near], -np.gradient(onward)[near]) + THRUST_DELAY_S)  # the rows run back in time
    return _pooled(course, cues, step.toe_off)


def _landing_at_start(course: Course, first: Step, peak: float) -> list[Step]:
    """Labs crop trials to just before a strike. A slow heel has stopped by then, but its toe has yet to drop."""
    side, start = OTHER_SIDE[first.side], float(course.times[0])
    rows = _measured_rows(course, side, start, start + OVERRUN_S)
    if first.running or first.toe_off is None or first.toe_off - start > MAX_HALF_SWING_S:
        return []
    lead = course.reach(f"{side}_ankle", [0]) - course.reach(f"{first.side}_ankle", [0])
    strike = _slap(course.times[rows], *_sole_velocities(course, side, rows), peak)
    return [Step(side, None, strike, start, False)] if lead[0] > CLEAR.reach and start < strike < first.toe_off else []


def _slap(times: np.ndarray, heel: np.ndarray, toe: np.ndarray, peak: float) -> float:
    """The strike, by the forefoot coming down after the heel; NaN for a foot that lands flat or on its toes."""
    drop = (heel - toe)[:, 2]
    return _peaks(times, drop) + SLAP_DELAY_S if len(drop) > 2 and drop.max() > SLAPPING * peak else np.nan


def _falls_below(times: np.ndarray, values: np.ndarray, level: float) -> float:
    """When the values first come down through the level; NaN if they start under it or never get there."""
    row = int(np.argmax(values < level))
    if not row:
        return np.nan
    return float(np.interp(level, values[[row, row - 1]], times[[row, row - 1]]))


def _peaks(times: np.ndarray, values: np.ndarray) -> float:
    """When the values are greatest; NaN if that is at an end, and so no peak."""
    row = int(np.argmax(values))
    return vertex_time(times, values, row) if 0 < row < len(values) - 1 else np.nan


def _pooled(course: Course, cues: list[float], otherwise: float | None) -> float | None:
    found = [cue for cue in cues if not math.isnan(cue)]
    return min(max(median(found), float(course.times[0])), float(course.times[-1])) if found else otherwise
