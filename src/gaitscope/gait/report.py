"""The gait report: one code path for mocap and for tracked video."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait import display
from gaitscope.gait.activity import Activity, activity_of
from gaitscope.gait.angles import cycle_curves, joint_angles, segment_angles
from gaitscope.gait.contacts import with_contacts
from gaitscope.gait.course import course_of
from gaitscope.gait.cycles import bouts_of
from gaitscope.gait.events import EventSource, Step, find_steps
from gaitscope.gait.selection import WHOLE, Selection
from gaitscope.gait.sides import SideMeasures, asymmetries, both_sides, side_measures
from gaitscope.gait.speed import stepping, travel_speed
from gaitscope.gait.strides import Stride, commonest, cycles_between_toe_offs, representative, strides_of
from gaitscope.gait.timing import timed_by_feet
from gaitscope.gait.visibility import MOCAP_SENSORS, filled

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class GaitReport:
    """What could not be measured is None.

    Speed, cadence and the stride's length and time cover all stepping. The other measures and the curves cover the
    steady strides, and are means of the two sides.
    """

    speed_m_s: float | None
    cadence_steps_min: float | None
    stride_length_m: float | None
    stride_time_s: float | None
    step_length_m: float | None
    step_width_m: float | None
    stance_percent: float | None
    swing_percent: float | None
    double_support_percent: float | None
    # 100 · (left − right) / their mean: 0 is symmetric, and positive is larger on the left.
    step_length_asymmetry_percent: float | None
    step_time_asymmetry_percent: float | None
    stance_asymmetry_percent: float | None
    activity: Activity | None
    belt_speed_m_s: float  # 0 overground
    events: EventSource  # where most of them came from
    heel_strikes_s: dict[str, list[float]]
    toe_offs_s: dict[str, list[float]]
    left: SideMeasures
    right: SideMeasures
    strides: tuple[Stride, ...]
    angles: dict[str, np.ndarray]  # radians, (frames,); NaN where not observed
    curves: dict[str, np.ndarray]  # radians, (strides that speak for that side, 101) over the cycle
    selection: Selection

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {display.gait_phrase(vars(self))}, {len(self.strides)} strides>"

    def _repr_html_(self) -> str:
        return display.html_table(self)

    def to_dataframe(self) -> "DataFrame":
        """A pandas table with a row a stride, and the columns of strides.csv."""
        from pandas import DataFrame

        table = DataFrame(map(asdict, self.strides), columns=[each.name for each in fields(Stride)])
        return table.astype({each.name: float for each in fields(Stride) if each.type in (float, float | None)})

    def plot(self) -> "Figure":
        """A Matplotlib figure of each angle over the gait cycle, in degrees."""
        from gaitscope.gait.plots import cycle_figure

        return cycle_figure(self)


def analyze(motion: Motion, selection: Selection = WHOLE) -> GaitReport:
    """Measure a recording's gait."""
    motion = selection.apply(motion)
    course = course_of(motion)
    steps = find_steps(course)
    if motion.sensor in MOCAP_SENSORS:  # a tracker's feet are too few pixels to time an event by their speed
        steps = timed_by_feet(course, steps)
    steps = with_contacts(course, steps, motion.contacts)
    bouts, going = bouts_of(course, steps), stepping(course, steps)
    strides = tuple(_marking_filled(motion, [stride for bout in bouts for stride in strides_of(course, bout, going)]))
    cycles = [(stride.duration_s, stride.length_m) for stride in strides] or [
        cycle for bout in bouts for cycle in cycles_between_toe_offs(course, bout)
    ]
    stride_time = fmean(duration for duration, _ in cycles) if cycles else None
    speed, strikes = travel_speed(course, going), _by_side(steps, "strike")
    angles = joint_angles(motion) | segment_angles(motion, strikes)
    chosen = {side: representative(strides, side) for side in SIDES}
    curves = cycle_curves(motion.times, angles, chosen["left"] + chosen["right"])
    left, right = (side_measures(side, chosen[side], curves) for side in SIDES)
    sources = [step.strike_source for step in steps if step.strike is not None]
    sources += [step.toe_off_source for step in steps if step.toe_off is not None]
    return GaitReport(
        speed_m_s=speed,
        cadence_steps_min=120 / stride_time if stride_time else None,
        stride_length_m=fmean(length for _, length in cycles) if cycles else None,
        stride_time_s=stride_time,
        step_length_m=both_sides(left, right, "step_length_m"),
        step_width_m=both_sides(left, right, "step_width_m"),
        stance_percent=both_sides(left, right, "stance_percent"),
        swing_percent=both_sides(left, right, "swing_percent"),
        double_support_percent=both_sides(left, right, "double_support_percent"),
        **asymmetries(left, right),
        activity=activity_of([step.running for step in steps]) if bouts or speed else None,
        belt_speed_m_s=float(np.linalg.norm(motion.belt_velocity)),
        events=commonest(sources),
        heel_strikes_s=strikes,
        toe_offs_s=_by_side(steps, "toe_off"),
        left=left,
        right=right,
        strides=strides,
        angles=angles,
        curves=curves,
        selection=selection,
    )


def _marking_filled(motion: Motion, strides: Iterable[Stride]) -> Iterable[Stride]:
    legs = {side: filled(motion, f"{side}_thigh", f"{side}_shank") for side in SIDES}
    for stride in strides:
        frames = legs[stride.side][slice(*np.searchsorted(motion.times, [stride.start_s, stride.end_s]))]
        yield replace(stride, filled_percent=100 * float(frames.mean())) if frames.any() else stride


def _by_side(steps: list[Step], event: str) -> dict[str, list[float]]:
    return {
        side: sorted(time for step in steps if step.side == side and (time := getattr(step, event)) is not None)
        for side in SIDES
    }
