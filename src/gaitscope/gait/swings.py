"""Swings: each time a foot is carried from behind the hips to ahead of them.

The turning points of the ankle's reach (Zeni, Richards and Higginson 2008) need neither the floor nor the foot's own
angle, so they hold for markers and for slow, noisy video alike. Contacts are then timed from them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait.course import OTHER_SIDE, Course, stretches


class SwingSize(NamedTuple):
    reach: float  # leg lengths that the reach changes by
    speed: float  # leg lengths a second at the ankle's fastest


CLEAR = SwingSize(0.12, 0.5)  # less may be noise, or the hips swaying over a standing foot
SHUFFLE = SwingSize(0.035, 0.25)  # believed only while the feet take turns
SHUFFLE_ADVANCE = 0.05  # leg lengths over the floor
LANDING_LEAD = 0.6  # of a foot's greatest lead over the other, at least, when it lands
SHUFFLE_STEP_S = 1.2  # the longest wait for the other foot's turn
JERK = 0.5  # of the time that the same foot's swings usually take
EDGE_RETURN = 0.001  # leg lengths that the reach must come back by, where the recording ends just after a turning point
BRAKING_S = 0.06  # the reach is a parabola for about this long after its peak
RESTING_SHARE = 0.08  # of that fastest speed, below which the foot has not yet left, or has already arrived


@dataclass(frozen=True)
class Swing:
    """Times are None where the recording holds only part of the swing."""

    side: str
    rearmost: float | None
    foremost: float | None
    middle: float  # when the foot gains on the hips fastest, or as near to that as was recorded


def find_swings(course: Course) -> list[Swing]:
    """Both feet's swings, in the order of time."""
    clear: list[Swing] = []
    shuffles: list[Swing] = []
    for side in SIDES:
        own = [each for each in _swings_of(course, side, CLEAR) if _is_clear(course, each)]
        taken = np.zeros(len(course.times), bool)
        for swing in own:
            taken[_rows(course, swing)] = True
        small = (each for each in _swings_of(course, side, SHUFFLE) if not taken[_rows(course, each)].any())
        clear, shuffles = clear + _without_jerks(own), shuffles + [each for each in small if _advances(course, each)]
    swings, certain = sorted(clear + shuffles, key=lambda swing: swing.middle), set(clear)

    def alternates(index: int) -> bool:
        own, neighbours = swings[index], swings[max(index - 1, 0) : index] + swings[index + 1 : index + 2]
        return {each.side for each in neighbours if abs(each.middle - own.middle) < SHUFFLE_STEP_S} == {
            OTHER_SIDE[own.side]
        }

    return [swing for index, swing in enumerate(swings) if swing in certain or alternates(index)]


def _rows(course: Course, swing: Swing) -> slice:
    start, end = (swing.middle if time is None else time for time in (swing.rearmost, swing.foremost))
    return slice(course.row(start), course.row(end) + 1)


def _is_clear(course: Course, swing: Swing) -> bool:
    if swing.foremost is None:
        return True
    if swing.rearmost is not None:
        return bool(np.ptp(course.reach(f"{swing.side}_ankle", _rows(course, swing))) >= CLEAR.reach)
    # A foot that lands as its data begin leads about as far as it does later. One that does not only wobbled there.
    row, other = course.row(swing.foremost), OTHER_SIDE[swing.side]
    rows = slice(row, course.row(swing.foremost + 2 * SHUFFLE_STEP_S) + 1)
    lead = course.reach(f"{swing.side}_ankle", rows)
    if course.known[f"{other}_ankle"][row]:
        lead = lead - course.reach(f"{other}_ankle", rows)
    return bool(lead[0] > LANDING_LEAD * lead.max())


def _without_jerks(swings: list[Swing]) -> list[Swing]:
    """Of one foot. A leg swings like a pendulum, so a far quicker swing is a jump of a marker or of a tracker's fit."""
    times = np.array([(each.foremost, each.rearmost) for each in swings], float).reshape(-1, 2) @ [1, -1]
    quickest = JERK * np.median(times[np.isfinite(times)]) if np.isfinite(times).any() else 0
    return [swing for swing, time in zip(swings, times, strict=True) if not time < quickest]


def _advances(course: Course, swing: Swing) -> bool:
    """Whether the foot is seen to leave, and stays where the swing took it. A marker that jumped comes back."""
    before, after = course.at(f"{swing.side}_ankle", swing.middle + np.array([-1, 1]) * SHUFFLE_STEP_S / 4)[:, :2]
    advance = (after - before) @ course.forward[course.row(swing.middle)] / course.leg_length
    return swing.rearmost is not None and bool(advance > SHUFFLE_ADVANCE)


def _swings_of(course: Course, side: str, smallest: SwingSize) -> list[Swing]:
    reach = course.reach(f"{side}_ankle")
    speed = np.linalg.norm(course.velocities[f"{side}_ankle"][:, :2], axis=1) / course.leg_length
    swings = []
    for rows in stretches(course.known[f"{side}_ankle"]):
        swings += _swings_in(side, course.times[rows], reach[rows], speed[rows], smallest)
    return swings


def _swings_in(side: str, times: np.ndarray, reach: np.ndarray, speed: np.ndarray, smallest: SwingSize) -> list[Swing]:
    turns = _turning_points(reach, smallest.reach)
    if not turns:
        return []
    # The first and last turning points may be the end or the start of a swing whose other half was not recorded.
    if reach[turns[0]] > reach[turns[1]]:
        turns.insert(0, int(np.argmin(reach[: turns[0] + 1])))
    if reach[turns[-1]] < reach[turns[-2]]:
        turns.append(turns[-1] + int(np.argmax(reach[turns[-1] :])))
    swings = []
    for rear, front in zip(turns[::2], turns[1::2], strict=True):
        fastest = speed[rear : front + 1].max()
        if reach[front] - reach[rear] < EDGE_RETURN or fastest < smallest.speed:
            if rear == turns[0] and (foremost := _foremost_at_start(times, reach, speed)) is not None:
                swings.append(Swing(side, None, foremost, float(times[0])))
            continue
        middle = rear + int(np.argmax(np.diff(reach[rear : front + 1])))
        # In a first or last step the hips stand still too, and the reach has no turning point of its own.
        resting = rear + np.flatnonzero(speed[rear : front + 1] < RESTING_SHARE * fastest)
        rearmost = foremost = None
        if (resting < middle).any():
            rearmost = float(times[resting[resting < middle][-1]])
        elif rear > turns[0] or reach[: rear + 1].max() - reach[rear] > EDGE_RETURN:
            rearmost = vertex_time(times, reach, rear)
        if (resting > middle).any():
            foremost = float(times[resting[resting > middle][0]])
        elif front < turns[-1] or reach[front] - reach[front:].min() > EDGE_RETURN:
            foremost = vertex_time(times, reach, front)
        swings.append(Swing(side, rearmost, foremost, float(times[middle])))
    return swings


def _foremost_at_start(times: np.ndarray, reach: np.ndarray, speed: np.ndarray) -> float | None:
    """Labs crop trials to just before a heel strike. The foot is then still braking, and the reach tells since when."""
    rows = times < times[0] + BRAKING_S
    if speed[0] < CLEAR.speed / 2 or rows.sum() < 4:
        return None
    bend, slope, _ = np.polyfit(times[rows] - times[0], reach[rows], 2)
    if abs(slope) >= -2 * bend * BRAKING_S:
        return None
    # The parabola flattens toward the landing, which puts its vertex too early.
    return float(times[0] + max(-slope / (2 * bend), -BRAKING_S / 3))


def _turning_points(values: np.ndarray, smallest: float) -> list[int]:
    """Alternating minima and maxima, each at least `smallest` from the next; none, or two or more."""
    slope = np.sign(np.diff(values))
    candidates = [0, *(np.flatnonzero(slope[1:] != slope[:-1]) + 1).tolist(), len(values) - 1]
    turns: list[int] = []
    low = high = 0
    for row in candidates:
        if not turns:
            low, high = min(low, row, key=values.__getitem__), max(high, row, key=values.__getitem__)
            if values[high] - values[low] >= smallest:
                turns = sorted([low, high])
            continue
        onward = (values[row] - values[turns[-1]]) * np.sign(values[turns[-1]] - values[turns[-2]])
        if onward > 0:
            turns[-1] = row
        elif -onward >= smallest:
            turns.append(row)
    return turns


def vertex_time(times: np.ndarray, values: np.ndarray, row: int) -> float:
    """The time of the turning point at `row`, between samples: the vertex of a parabola through three."""
    if not 0 < row < len(values) - 1:
        return float(times[row])
    before, peak, after = values[row - 1 : row + 2]
    bend = before - 2 * peak + after
    shift = np.clip((before - after) / (2 * bend), -0.5, 0.5) if bend else 0.0
    return float(times[row] + shift * (times[1] - times[0]))
