"""`evaluate`: how well a method recognises the people in a list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack, cast

from gaitscope.errors import InputError
from gaitscope.pipeline.enrolment import Lists, entries_of, run_entries
from gaitscope.pipeline.inputs import kind_of
from gaitscope.pipeline.jobs import Outcome, Progress
from gaitscope.pipeline.options import ReadOptions, spelled_out
from gaitscope.pipeline.sensors import Described, branch, check_method, describe
from gaitscope.pipeline.walks import load_walk
from gaitscope.recognition import evaluation
from gaitscope.recognition.evaluation import Estimate, Sample
from gaitscope.recognition.metrics import proportion
from gaitscope.storage.fingerprints import source_hash
from gaitscope.storage.lists import Entry, column_name


@dataclass(frozen=True, repr=False)
class Evaluation(evaluation.Performance):
    """The fields are the keys of `evaluate --json`."""

    method: str
    parameters: dict[str, Any]
    packaged: bool  # whether the packaged statistics were used: they flatter people whom they were learnt from
    activity_right: Estimate | None  # of the probes whose row states an activity
    left_out: tuple[Outcome[Any], ...]  # rows that could not be read, and so are in no figure


@spelled_out
def evaluate(
    gallery: Lists,
    probes: Lists | None = None,
    *,
    within: str | None = None,
    method: str = "best",
    parameters: Mapping[str, Any] | None = None,
    packaged: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> Evaluation:
    """Score `probes` against `gallery` or, without them, leave each trial or session of `gallery` out in turn.

    With `within`, a probe meets only the rows that share its value in that column. Without `packaged`, the classifier
    learns from the gallery alone, for people whose recordings went into the packaged statistics.
    """
    check_method(method, parameters)
    enrolled = entries_of(gallery)
    entries = enrolled + (entries_of(probes) if probes is not None else [])
    groups = _groups(entries, within)
    read: list[tuple[int, Sample, Described]] = []
    left_out = []
    for row, outcome in enumerate(run_entries(_read, entries, options, jobs, scheduler)):
        if outcome.value is None:
            left_out.append(outcome)
        else:
            entry, (walk, trial) = entries[row], outcome.value
            speed = walk.speed_m_s if entry.speed_m_s is None else entry.speed_m_s
            session = entry.session and entry.session.casefold()
            sample = Sample(str(entry.path), entry.person, walk.features, trial, session, groups[row], speed)
            read.append((row, sample, walk))
        if progress:
            progress(outcome, len(entries))

    kinds = {walk.kind: sample.name for _, sample, walk in read}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds['camera']} is one camera's and {kinds['motion']} is 3D, and the two kinds cannot be compared. "
            "Evaluate each kind from a list of its own."
        )
    if not kinds:
        raise InputError(f"no listed recording could be read. {left_out[0].message if left_out else 'List some.'}")
    classifier = branch(next(iter(kinds))).classifier(method, parameters)
    if not packaged and "packaged" in classifier.get_params():
        classifier.set_params(packaged=False)
    tested = read if probes is None else [each for each in read if each[0] >= len(enrolled)]
    views = {id(walk.features): entries[row].view for row, _, walk in read}
    figures = evaluation.evaluate(
        cast("evaluation.Classifier", _WithViews(classifier, views)) if "camera" in kinds else classifier,
        _unique([sample for row, sample, _ in read if row < len(enrolled)]),
        None if probes is None else _unique([sample for _, sample, _ in tested]),
    )
    activities = [walk.activity == entries[row].activity for row, _, walk in tested if entries[row].activity]
    return Evaluation(
        **vars(figures),
        method=method,
        parameters=(settings := classifier.get_params()),
        packaged=bool(settings.get("packaged") and not settings.get("population")),
        activity_right=proportion(activities),
        left_out=tuple(left_out),
    )


@dataclass(frozen=True)
class _WithViews:
    """Fits a single-camera classifier with its gallery's listed views, as a database does. Probes give none."""

    classifier: Any
    views: Mapping[int, str | None]  # by the identity of each recording's features

    def __sklearn_clone__(self) -> "_WithViews":
        return self

    def fit(self, X: Sequence[Any], y: Sequence[str]) -> Any:
        from sklearn.base import clone

        return clone(self.classifier).fit(X, y, views=[self.views[id(features)] for features in X])


def _read(_: Entry, options: Mapping[str, Any], path: Path) -> tuple[Described, str | None]:
    return describe(load_walk(path, options)), source_hash(path, kind_of(path), options.get("walker", 1))


def _groups(entries: Sequence[Entry], within: str | None) -> Sequence[str | None]:
    if within is None:
        return [None] * len(entries)
    column = column_name(within)
    cells = [entry.columns.get(column) or getattr(entry, column, None) for entry in entries]
    for entry, cell in zip(entries, cells, strict=True):
        if cell is None:
            raise InputError(
                f"{entry.path}: its row has no '{within}'. Fill that column in, or give within=... one of: "
                f"{', '.join(name for name, text in entry.columns.items() if text)}."
            )
    return [str(cell).casefold() for cell in cells]


def _unique(samples: Sequence[Sample]) -> list[Sample]:
    """Each recording once. Under a second name it is an error, as it is in a database."""
    first: dict[str, Sample] = {}
    for sample in samples:
        if (known := first.setdefault(sample.trial or sample.name, sample)).person != sample.person:
            raise InputError(
                f"{sample.name} ('{sample.person}') is the same recording as {known.name} ('{known.person}'). "
                "Correct the list."
            )
    return list(first.values())
