"""Galleries and probes that never share a trial or a session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

MAX_SPLITS = 200  # beyond this, several people's sessions are left out together, so the cost stays linear
MAX_STRANGER_SPLITS = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """One labelled recording, from any sensor."""

    name: str
    person: str
    features: Any  # what the classifier takes
    trial: str | None = None  # equal for copies of one recording, such as a content hash; by default the name
    session: str | None = None  # one person's recordings that must not be split
    group: str | None = None  # probes meet only the gallery of their own group, such as a view
    speed_m_s: float | None = None  # the true speed


Split = tuple[list[Sample], list[Sample]]  # gallery, probes


def splits(gallery: Sequence[Sample], probes: Sequence[Sample] | None = None) -> Iterator[Split]:
    """Without probes, each trial or session of the gallery is left out in turn."""
    tested = gallery if probes is None else probes
    unit = _units([*gallery, *(probes or [])])
    for group in dict.fromkeys(sample.group for sample in tested):
        members = [sample for sample in gallery if sample.group == group]
        candidates = [sample for sample in tested if sample.group == group]
        enrolled = {unit[sample] for sample in members}
        by_person = sorted(candidates, key=lambda sample: sample.person)
        shared = dict.fromkeys(unit[sample] for sample in by_person if unit[sample] in enrolled)
        fold_of = {key: index % MAX_SPLITS for index, key in enumerate(shared)}
        folds = defaultdict(list)
        for sample in candidates:
            folds[fold_of.get(unit[sample], -1)].append(sample)
        for fold, left_out in folds.items():
            yield [sample for sample in members if fold_of.get(unit[sample]) != fold], left_out


def stranger_splits(gallery: Sequence[Sample], probes: Sequence[Sample]) -> Iterator[Split]:
    """Each person's probes, against the gallery without that person."""
    for group in dict.fromkeys(sample.group for sample in probes):
        members, candidates = ([each for each in samples if each.group == group] for samples in (gallery, probes))
        people = sorted({sample.person for sample in candidates})
        for fold in range(min(len(people), MAX_STRANGER_SPLITS)):
            absent = set(people[fold::MAX_STRANGER_SPLITS])
            yield from splits(
                [sample for sample in members if sample.person not in absent],
                [sample for sample in candidates if sample.person in absent],
            )


def _units(samples: Sequence[Sample]) -> dict[Sample, int]:
    """A number for each set of samples that trials and sessions link, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[tuple[str, ...], int] = {}
    links = [
        (row, first.setdefault(key, row))
        for row, sample in enumerate(samples)
        for key in [(sample.trial or sample.name,), *([(sample.person, sample.session)] if sample.session else [])]
    ]
    if not links:
        return {}
    graph = coo_array(([1] * len(links), tuple(zip(*links, strict=True))), shape=(len(samples),) * 2)
    return dict(zip(samples, connected_components(graph, directed=False)[1].tolist(), strict=True))
