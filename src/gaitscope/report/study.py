"""A study's page: its conditions side by side, for the group and then person by person."""

from collections.abc import Sequence
from dataclasses import dataclass

from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait.display import ANGLE_LABELS, MEASURE_LABELS
from gaitscope.gait.pooling import Group, Pool, Spread, group_of, spread
from gaitscope.report import charts
from gaitscope.report.rendering import render

_PAIRED_MEASURES = (
    "speed_m_s",
    "cadence_steps_min",
    "stride_length_m",
    "step_width_m",
    "stance_percent",
    "double_support_percent",
)
_PERSONAL_ANGLES = ("hip_flexion", "knee_flexion", "ankle_dorsiflexion")  # the group's section has them all
_MAX_PEOPLE_CHARTED = 100  # at 70 kB each


@dataclass(frozen=True, eq=False)
class _Person:
    name: str
    pools: dict[int, Pool]  # by the condition's number
    charts: dict[str, str]  # pictures by angle


def study_page(title: str, pools: Sequence[Pool], controls: Group | None) -> str:
    """Conditions come in the order of `pools`, and changes are counted from the first."""
    conditions = list(dict.fromkeys(pool.condition for pool in pools))
    cells: dict[str, dict[int, Pool]] = {pool.person: {} for pool in pools}
    for pool in sorted(pools, key=lambda pool: conditions.index(pool.condition)):
        cells[pool.person][conditions.index(pool.condition)] = pool
    groups = {
        number: group_of([pool for pool in pools if pool.condition == name]) for number, name in enumerate(conditions)
    }
    people = []
    for place, (name, own) in enumerate(cells.items()):
        angles = tuple(ANGLE_LABELS) if len(cells) == 1 else _PERSONAL_ANGLES if place < _MAX_PEOPLE_CHARTED else ()
        people.append(_Person(name, own, _overlays(own, angles, controls)))
    several = len(people) > 1
    return render(
        "study.html",
        title=title,
        conditions=conditions,
        styles=charts.condition_style,
        groups=groups,
        changes={number: _changes(people, number) for number in range(1, len(conditions))},
        paired=_paired_charts(people, len(conditions), controls) if several else {},
        curves=_overlays(groups, tuple(ANGLE_LABELS), controls) if several else {},
        people=people,
        controls=controls,
        trials=sum(pool.trials for pool in pools),
        sources=sorted({source for pool in pools for source in pool.events.split("+") if source}),
        notes=[
            f"{pool.person}, {pool.condition}: {pool.failed} of {pool.failed + pool.trials} trials gave no result. "
            "summary.csv says why."
            for pool in pools
            if pool.failed
        ],
    )


def _changes(people: Sequence[_Person], number: int) -> dict[str, Spread]:
    """Each measure's change from the first condition, within the people who have both."""
    pairs = [(each.pools[0].figures, each.pools[number].figures) for each in people if {0, number} <= each.pools.keys()]
    changes = {}
    for key in MEASURE_LABELS:
        values = [(first[key], later[key]) for first, later in pairs]
        changes[key] = spread(after - before for before, after in values if before is not None and after is not None)
    return changes


def _paired_charts(people: Sequence[_Person], conditions: int, controls: Group | None) -> dict[str, str]:
    pictures = {}
    for key in _PAIRED_MEASURES:
        rows = [
            [each.pools[at].figures[key] if at in each.pools else None for at in range(conditions)] for each in people
        ]
        if any(value is not None for row in rows for value in row):
            pictures[key] = charts.paired_chart(
                rows, MEASURE_LABELS[key].unit, controls.figures[key] if controls else None
            )
    return pictures


def _overlays(
    sources: dict[int, Pool] | dict[int, Group], angles: Sequence[str], controls: Group | None
) -> dict[str, str]:
    pictures = {}
    for angle in angles:
        curves = {
            (number, side): source.curves[f"{side}_{angle}"]
            for number, source in sources.items()
            for side in SIDES
            if f"{side}_{angle}" in source.curves
        }
        if curves:
            toe_offs = {number: _toe_off(source) for number, source in sources.items()}
            pictures[angle] = charts.overlay_chart(
                angle, curves, toe_offs, controls.bands.get(angle) if controls else None
            )
    return pictures


def _toe_off(source: Pool | Group) -> float | None:
    return source.figures["stance_percent"] if isinstance(source, Pool) else source.figures["stance_percent"].mean
