"""The enrolled people as a page shows them: numbered, and unnamed unless names are asked for."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitscope.motion_model import MotionModel, Style
from gaitscope.recognition.scoring import in_words
from gaitscope.report import charts

_NEAREST_SHOWN = 8
_ACTIVITIES = {"walk": "Walks", "run": "Runs"}
_CHARTS = {"coefficients 1 and 2": (0, 1), "coefficients 2 and 3": (1, 2), "coefficient 1 against speed": (None, 0)}


@dataclass(frozen=True)
class LegendEntry:
    label: str
    shape: str
    colour: str
    recordings: int
    distance: float | None = None


@dataclass(frozen=True)
class Verdict:
    """What identification said."""

    person: str | None
    ranking: Sequence[tuple[str, float]]  # names and distances, nearest first
    threshold: float
    probability: float  # that the nearest is the walker

    @property
    def certainty(self) -> str:
        return in_words(self.probability)


@dataclass(frozen=True, eq=False)
class People:
    """A page's section on a database."""

    rows: list[LegendEntry]
    others: int  # people past the last row
    verdict: Verdict | None
    charts: dict[str, str]  # pictures by caption


def describe_people(
    enrolled: Sequence[str],
    styles: Sequence[tuple[str, Style]],
    model: MotionModel,
    *,
    names: bool,
    walker: Style | None = None,
    verdict: Verdict | None = None,
) -> People:
    """`enrolled` has each recording's person, and `styles` the 3D recordings.

    People are numbered by distance, by gait or else at random: alphabetical order would give names away.
    """
    counts = Counter(enrolled)
    coefficients = np.array([model.coefficients(style) for _, style in styles]).reshape(-1, len(model.variances))
    distances = dict(verdict.ranking[:_NEAREST_SHOWN]) if verdict else {}
    by_gait = [styles[index][0] for index in np.argsort(coefficients[:, 0])]
    order = list(dict.fromkeys([*distances, *by_gait, *secrets.SystemRandom().sample(list(counts), len(counts))]))
    shown = list(distances) or order[: len(charts.PERSON_COLOURS)]
    rows = [
        LegendEntry(
            label=name if names or (verdict and name == verdict.person) else f"Person {number}",
            shape=list(charts.SHAPES.values())[(number - 1) % len(charts.SHAPES)],
            colour=charts.PERSON_COLOURS[number - 1],
            recordings=counts[name],
            distance=distances.get(name),
        )
        for number, name in enumerate(shown, 1)
    ]
    # Walking and running lie so far apart that one chart of both would show nothing else.
    numbers, clusters = {name: number for number, name in enumerate(shown)}, {}
    owners = np.array([numbers.get(name, len(charts.PERSON_COLOURS)) for name, _ in styles])
    speeds = np.array([style.speed_m_s for _, style in styles])
    star = None
    if walker:
        star = charts.Scatter(model.coefficients(walker)[None], np.array([walker.speed_m_s]), np.zeros(1))
    for activity in [walker.activity] if walker else _ACTIVITIES:
        if chosen := [index for index, (_, style) in enumerate(styles) if style.activity == activity]:
            scatter = charts.Scatter(coefficients[chosen], speeds[chosen], owners[chosen])
            for caption, axes in _CHARTS.items():
                clusters[f"{_ACTIVITIES[activity]}: {caption}"] = charts.scatter_chart(scatter, star, *axes)
    return People(rows, len(order) - len(rows), verdict, clusters)
