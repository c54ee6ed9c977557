"""Learning a `Population`, with its strangers' scores measured in labs that it had not seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from gaitscope.motion_model import Style
from gaitscope.recognition.features import ALL_PARTS, STYLE_PARTS
from gaitscope.recognition.population import Population, learn_population
from gaitscope.recognition.strangers import LEAST_PEOPLE, Query, level_and_spread, query_strangers


@dataclass(frozen=True, eq=False)
class Example:
    lab: str  # strangers are compared within a lab: across labs the markers alone tell them apart
    person: str
    style: Style
    true_style: Style | None = None  # where `style` was tracked from a rendering: the mocap behind it


def train(examples: Sequence[Example]) -> Population:
    """Each lab is left out in turn, as a user's lab is."""
    found: dict[tuple[int, int], list[list[Query]]] = defaultdict(list)
    for lab in sorted({example.lab for example in examples}):
        tested = _by_person(each for each in examples if each.lab == lab)
        if len(tested) >= LEAST_PEOPLE and (others := [each for each in examples if each.lab != lab]):
            unseen = _learn(others)
            for with_lengths, parts in enumerate((STYLE_PARTS, ALL_PARTS)):
                for videos, queries in query_strangers(unseen, parts, tested).items():
                    found[with_lengths, videos].append(queries)
    population = _learn(examples)
    strangers = population.strangers.copy()
    for (with_lengths, videos), labs in found.items():
        # The rate for video is high already, so no lab may exceed it. That for mocap holds over all the people.
        groups = labs if videos else [[query for queries in labs for query in queries]]
        strangers[with_lengths, videos] = max((level_and_spread(each, videos) for each in groups), key=itemgetter(1))
    return replace(population, strangers=strangers)


def _learn(examples: Sequence[Example]) -> Population:
    people = _by_person(example for example in examples if example.true_style is None)
    return learn_population(people, [(each.true_style, each.style) for each in examples if each.true_style])


def _by_person(examples: Iterable[Example]) -> dict[str, list[Style]]:
    people = defaultdict(list)
    for example in examples:
        people[example.person].append(example.style)
    return people
