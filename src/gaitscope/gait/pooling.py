"""Several trials as one, and several people as a group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait.angles import CENTRAL_ANGLES
from gaitscope.gait.display import ANGLE_LABELS, MEASURE_LABELS
from gaitscope.gait.report import GaitReport
from gaitscope.gait.sides import SideMeasures, asymmetries, both_sides, side_measures
from gaitscope.gait.strides import representative

# A trial measures these over all of its stepping, so trials are averaged. The rest are pooled stride by stride.
TRIAL_MEASURES = ("speed_m_s", "cadence_steps_min", "stride_length_m", "stride_time_s")


class Spread(NamedTuple):
    mean: float | None
    sd: float | None  # None for fewer than two values
    n: int


@dataclass(frozen=True, eq=False)
class Pool:
    """One person's trials under one condition."""

    person: str
    condition: str
    trials: int
    failed: int  # trials that were listed and gave no result
    events: str  # where most of each trial's came from, joined by "+" if that differs
    figures: dict[str, float | None]  # under the keys of gait.json
    between_trials: dict[str, float | None]  # the standard deviation of each of TRIAL_MEASURES
    left: SideMeasures
    right: SideMeasures
    curves: dict[str, np.ndarray]  # radians, (101,): the mean over the strides, for the angles that have any


@dataclass(frozen=True, eq=False)
class Group:
    """Means and spreads between people, who count equally however much each walked."""

    size: int
    figures: dict[str, Spread]
    curves: dict[str, np.ndarray]  # radians, (101,), named as a pool's
    bands: dict[str, np.ndarray]  # angle: (2, 101) the mean of both sides, less and plus one standard deviation


def spread(values: Iterable[float | None]) -> Spread:
    measured = [value for value in values if value is not None]
    mean = float(np.mean(measured)) if measured else None
    return Spread(mean, float(np.std(measured, ddof=1)) if len(measured) > 1 else None, len(measured))


def pool_trials(person: str, condition: str, reports: Sequence[GaitReport], failed: int = 0) -> Pool:
    sides, curves = {}, dict[str, np.ndarray]()
    for side in SIDES:
        chosen = [report for report in reports if getattr(report, side).steady] or reports
        names = dict.fromkeys(name for report in chosen for name in report.curves if name.startswith(side))
        curves |= {name: np.concatenate([report.curves[name] for report in chosen]) for name in names}
        strides = [stride for report in chosen for stride in representative(report.strides, side)]
        sides[side] = side_measures(side, strides, curves)
    for name in CENTRAL_ANGLES if reports else ():
        curves[name] = np.concatenate([curves[f"{side}_{name}"] for side in SIDES])
    left, right = sides.values()
    of_trials = {key: spread(getattr(report, key) for report in reports) for key in TRIAL_MEASURES}
    figures = {key: of_trials[key].mean if key in of_trials else both_sides(left, right, key) for key in MEASURE_LABELS}
    return Pool(
        person=person,
        condition=condition,
        trials=len(reports),
        failed=failed,
        events="+".join(sorted({report.events for report in reports})),
        figures=figures | asymmetries(left, right),
        between_trials={key: each.sd for key, each in of_trials.items()},
        left=left,
        right=right,
        curves={name: strides.mean(axis=0) for name, strides in curves.items() if len(strides)},
    )


def group_of(pools: Sequence[Pool]) -> Group:
    measured = [pool for pool in pools if pool.trials]
    names = dict.fromkeys(name for pool in measured for name in pool.curves)
    bands = {}
    for angle in ANGLE_LABELS:
        own = [[pool.curves[name] for side in SIDES if (name := f"{side}_{angle}") in pool.curves] for pool in measured]
        if people := [np.mean(sides, axis=0) for sides in own if sides]:
            deviation = np.std(people, axis=0, ddof=min(1, len(people) - 1))
            bands[angle] = np.mean(people, axis=0) + np.outer([-1, 1], deviation)
    return Group(
        size=len(measured),
        figures={key: spread(pool.figures[key] for pool in measured) for key in pools[0].figures},
        curves={
            name: np.mean([pool.curves[name] for pool in measured if name in pool.curves], axis=0) for name in names
        },
        bands=bands,
    )
