"""Bouts of steady stepping, and the phase of the gait cycle within them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.gait.course import Course, course_of
from gaitscope.gait.events import Step, find_steps

MAX_STEP_S = 2.5  # a longer wait between two steps is a pause
MAX_DOUBLE_SUPPORT_S = 1.2  # and so is a longer time on both feet; a very slow shuffle takes half of this
TOE_OFF_PHASE = {False: 0.62, True: 0.35}  # the usual share of a cycle, walking and running

MIN_TRAVEL = 0.15  # leg lengths that the hips cover in a bout: more than they sway


@dataclass(frozen=True, eq=False)
class Bout:
    """Steps of alternating feet, without a pause.

    Phase is in cycles: whole at each left heel strike, and linear in time over a stride.
    """

    steps: tuple[Step, ...]
    knot_times: np.ndarray  # the first and last are the bout's ends
    knot_phases: np.ndarray

    def phase_at(self, time: np.ndarray | float) -> np.ndarray:
        return np.interp(time, self.knot_times, self.knot_phases)

    def time_at(self, phase: np.ndarray | float) -> np.ndarray:
        return np.interp(phase, self.knot_phases, self.knot_times)

    @property
    def cycles(self) -> float:
        return float(np.ptp(self.knot_phases))


def find_bouts(motion: Motion) -> list[Bout]:
    """The stretches of a recording with gait in them. Standing is left out."""
    course = course_of(motion)
    return bouts_of(course, find_steps(course))


def bouts_of(course: Course, steps: list[Step]) -> list[Bout]:
    groups = [[step] for step in steps[:1]]
    for previous, step in pairwise(steps):
        if not _follows(previous, step) or _interrupted(course, previous, step):
            groups.append([])
        groups[-1].append(step)
    return [bout for group in groups if (bout := _bout(course, group)) and _travels(course, bout)]


def _follows(previous: Step, step: Step) -> bool:
    """Whether the other foot lands next. A stumble, or a tracker's slip, then ends one bout and voids none."""
    in_order = previous.strike is None or step.strike is None or previous.strike < step.strike
    return step.side != previous.side and in_order


def _travels(course: Course, bout: Bout) -> bool:
    """Marching on the spot has no strides, and its feet's reach does not time their contacts."""
    hips = course.paths["pelvis"][course.rows(bout.knot_times[0], bout.knot_times[-1] + course.interval), :2]
    return bool(np.linalg.norm(np.ptp(hips, axis=0)) > MIN_TRAVEL * course.leg_length)


def _interrupted(course: Course, previous: Step, step: Step) -> bool:
    rows = course.rows(previous.middle, step.middle)
    lost = not (course.known["left_ankle"][rows] | course.known["right_ankle"][rows]).all()
    on_both_feet = 0 if previous.strike is None or step.toe_off is None else step.toe_off - previous.strike
    waited = on_both_feet > MAX_DOUBLE_SUPPORT_S or step.middle - previous.middle > MAX_STEP_S
    return bool(lost or waited or course.still[rows].any())


def _bout(course: Course, steps: list[Step]) -> Bout | None:
    landings = np.arange(len(steps)) / 2 + (0.5 if steps[0].side == "right" else 0.0)
    strikes = [(step.strike, phase) for step, phase in zip(steps, landings, strict=True) if step.strike is not None]
    lifts = [
        (step.toe_off, phase - 1 + TOE_OFF_PHASE[step.running])
        for step, phase in zip(steps, landings, strict=True)
        if step.toe_off is not None
    ]
    if len(strikes) == 2 and len(lifts) == 3 and (period := lifts[2][0] - lifts[0][0]) > 0:
        # A whole cycle gives the pace better than one step, which may be uneven.
        (first, phase), (second, _) = strikes
        knots = [(first, phase), (second, phase + (second - first) / period)]
    else:
        knots = strikes if len(strikes) > 1 else lifts if len(lifts) > 1 else sorted(strikes + lifts)
    if len(knots) < 2:
        return None
    times, phases = np.array(knots).T
    if (np.diff(times) <= 0).any() or (np.diff(phases) <= 0).any() or (len(knots) == 2 and np.ptp(phases) < 0.25):
        return None
    if len(strikes) > 2:
        times, phases = _by_stride(times, phases)
    first_period, last_period = (np.diff(times) / np.diff(phases))[[0, -1]]
    # Someone who is already walking when the recording starts is in the bout from its first frame.
    start = _extend(course, times[0], -first_period)
    end = _extend(course, times[-1], last_period)
    first_phase, last_phase = (
        phases[0] - (times[0] - start) / first_period,
        phases[-1] + (end - times[-1]) / last_period,
    )
    return Bout(tuple(steps), np.array([start, *times, end]), np.array([first_phase, *phases, last_phase]))


def _by_stride(times: np.ndarray, phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots that are linear over strides, so that uneven steps stay uneven."""
    left = phases % 1 == 0
    if left.sum() > 1:
        return times[left], phases[left]
    # The right strikes give the pace, and a left one, if there is any, says where the cycle starts.
    shift = np.sum(phases[left] - np.interp(times[left], times[~left], phases[~left]))
    return times[~left], phases[~left] + shift


def _extend(course: Course, knot: float, period: float) -> float:
    """How far the bout goes on past its outermost knot: up to a cycle, while both legs are seen and the hips travel."""
    rows = course.rows(*sorted([knot, knot + period]))
    order = slice(None, None, 1 if period > 0 else -1)
    times, hips = course.times[rows][order], course.paths["pelvis"][rows, :2][order]
    if len(times) < 3:
        return knot
    speed = np.linalg.norm(np.gradient(hips, axis=0), axis=1)
    going = (course.known["left_ankle"][rows] & course.known["right_ankle"][rows])[order] & (speed >= 0.5 * speed[0])
    return float(times[-1] if going.all() else times[np.argmin(going)])
