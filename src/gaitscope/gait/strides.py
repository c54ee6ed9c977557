"""Strides, their measures in time and on the floor, and which of them are steady."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaitscope.gait.course import Course
from gaitscope.gait.cycles import Bout
from gaitscope.gait.events import EventSource, Step

StrideKind = Literal["steady", "start", "stop", "turn", "backward"]

TURN_RAD = np.radians(25.0)  # of the pelvis over a stride, whose own swing to and fro cancels
GATHERING_PACE = 0.7  # the hips' speed at one end of a stride, as a share of that at the other
PACE_HALF_WINDOW_S = 0.2
CLOSING_STEP = 1 / 3  # of the step before it
REST_S = 0.15  # without stepping just before or after a bout: the walker stood there, and the data did not merely end


@dataclass(frozen=True)
class Stride:
    """From an ankle's strike to its next. The step is the other foot's strike to the one that ends the stride."""

    side: str
    start_s: float
    end_s: float
    activity: str
    duration_s: float
    length_m: float
    speed_m_s: float
    step_time_s: float | None
    step_length_m: float | None
    step_width_m: float | None
    stance_percent: float | None
    swing_percent: float | None
    double_support_percent: float | None
    kind: StrideKind = "steady"
    events: EventSource = "detected"  # where most of its two strikes and its toe-off came from
    filled_percent: float = 0.0  # of its frames, those in which a tracker's motion model stood in for this leg


def strides_of(course: Course, bout: Bout, going: np.ndarray) -> list[Stride]:
    """A bout's strides. `going` says in which of the course's rows the walker is stepping."""
    steps = bout.steps
    strides = [
        _stride(course, first, other, last, first.strike, last.strike)
        for first, other, last in zip(steps, steps[1:], steps[2:], strict=False)
        if first.strike is not None and last.strike is not None and last.strike > first.strike
    ]
    set_off, stopped = _stands(course, going, steps[0].toe_off, -1), _stands(course, going, steps[-1].strike, 1)
    if strides and strides[-1].end_s == steps[-1].strike and _closes(course, steps, stopped):
        strides.pop()
        stopped = True
    kinds: dict[int, StrideKind] = {}
    for index, stride in enumerate(strides):
        first_pace, last_pace = _paces(course, stride)
        if not ((set_off and index == 0) or first_pace < GATHERING_PACE * last_pace):
            break
        kinds[index] = "start"
    for index, stride in reversed(list(enumerate(strides))):
        first_pace, last_pace = _paces(course, stride)
        if not ((stopped and index == len(strides) - 1) or last_pace < GATHERING_PACE * first_pace):
            break
        kinds[index] = "stop"
    return [replace(stride, kind=kinds[index]) if index in kinds else stride for index, stride in enumerate(strides)]


def representative(strides: Iterable[Stride], side: str) -> list[Stride]:
    """The strides that speak for a side: its steady ones or, if it has none, all."""
    own = [stride for stride in strides if stride.side == side]
    return [stride for stride in own if stride.kind == "steady"] or own


def commonest(sources: Sequence[EventSource]) -> EventSource:
    """A tie goes to the laboratory's own."""
    counts = Counter(sources)
    order: tuple[EventSource, ...] = ("file", "plates", "detected")
    return max(order, key=counts.__getitem__) if sources else "detected"


def _stands(course: Course, going: np.ndarray, event: float | None, direction: int) -> bool:
    """Whether the walker is seen not stepping just before (-1) or after (1) an event."""
    if event is None or not course.times[0] <= (time := event + direction * REST_S) <= course.times[-1]:
        return False
    return bool(course.known["pelvis"][course.row(time)] and not going[course.row(time)])


def _closes(course: Course, steps: Sequence[Step], stopped: bool) -> bool:
    """Whether the last step only brings the feet together. Some patients do that with every other step."""
    landed = [step for step in steps[-3:] if step.strike is not None]
    rows = [course.row(step.strike) for step in landed if step.strike is not None]
    leads = course.reach("left_ankle", rows) - course.reach("right_ankle", rows)
    earlier, before, last = (
        leads * [1 if step.side == "left" else -1 for step in landed] if len(rows) == 3 else (0, 0, 0)
    )
    return bool(last < CLOSING_STEP * before and (stopped or last < CLOSING_STEP * earlier))


def _paces(course: Course, stride: Stride) -> list[float]:
    """The hips' speed around a stride's two strikes, over the same part of the cycle."""
    early = min(PACE_HALF_WINDOW_S, stride.start_s - course.times[0])
    late = min(PACE_HALF_WINDOW_S, course.times[-1] - stride.end_s)
    return [course.hip_speed(time - early, time + late) for time in (stride.start_s, stride.end_s)]


def _stride(course: Course, first: Step, other: Step, last: Step, start: float, end: float) -> Stride:
    duration = end - start
    origin, target = course.at(f"{first.side}_ankle", np.array([start, end]))[:, :2]
    length = float(np.linalg.norm(target - origin))
    backward = course.is_backward((start + end) / 2)
    step_time = step_length = step_width = stance = double_support = None
    if other.strike is not None and length > 0:
        forward = (target - origin) / length
        step = target - course.at(f"{other.side}_ankle", other.strike)[:2]
        outward = np.array([-forward[1], forward[0]]) * (1 if (first.side == "left") != backward else -1)
        step_time, step_length, step_width = end - other.strike, float(step @ forward), float(step @ outward)
    if last.toe_off is not None:
        stance = 100 * (last.toe_off - start) / duration
        if other.toe_off is not None and other.strike is not None:
            double_support = 100 * (max(other.toe_off - start, 0) + max(last.toe_off - other.strike, 0)) / duration
    turns = course.facing[course.row(start)] @ course.facing[course.row(end)] < np.cos(TURN_RAD)
    return Stride(
        side=first.side,
        start_s=start,
        end_s=end,
        activity="run" if last.running else "walk",
        duration_s=duration,
        length_m=length,
        speed_m_s=length / duration,
        step_time_s=step_time,
        step_length_m=step_length,
        step_width_m=step_width,
        stance_percent=stance,
        swing_percent=None if stance is None else 100 - stance,
        double_support_percent=double_support,
        kind="turn" if turns else "backward" if backward else "steady",
        events=commonest([first.strike_source, last.toe_off_source, last.strike_source]),
    )


def cycles_between_toe_offs(course: Course, bout: Bout) -> list[tuple[float, float]]:
    """(duration, length) of each whole cycle from a toe-off to that foot's next.

    A recording of little more than one cycle may hold this and no stride from strike to strike.
    """
    cycles = []
    for first, last in zip(bout.steps, bout.steps[2:], strict=False):
        if first.toe_off is not None and last.toe_off is not None and last.toe_off > first.toe_off:
            origin, target = course.at(f"{first.side}_ankle", np.array([first.toe_off, last.toe_off]))[:, :2]
            cycles.append((last.toe_off - first.toe_off, float(np.linalg.norm(target - origin))))
    return cycles
