"""Learning a `Population` from recordings of known people, and from renderings of them that were tracked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaitscope.motion_model import ACTIVITIES, Style
from gaitscope.recognition.features import BUILD, GIRTHS, MIRROR_INDEX, MIRROR_SIGN, SIZE, feature_vectors, pace
from gaitscope.recognition.population import GaitStatistics, Population, TrackerErrors
from gaitscope.recognition.speed import learn_stride_weights
from gaitscope.recognition.templates import RecordingKind

HALF_TRUST = 10.0  # degrees of freedom at which learnt correlations count half
MAX_REPEATS = 3.0  # degrees of freedom from one person, so that someone with many trials is not the whole population
SLOPE_RIDGE = 0.05  # the squared change of pace that one pair of a usual and a fast walk shows
UNLEARNT_WITHIN = 0.25  # of the variance between people, until someone's repeats say otherwise
MIN_GAIN = 0.5  # a feature that the tracker follows less than this is mostly noise anyway

# Each feature and its twin on the other side. Shrinkage keeps these covariances, so it still knows that symmetric
# changes are common and one-sided ones are rare, and that sizes go together.
_TWINS = np.eye(SIZE, dtype=bool) | np.eye(SIZE, dtype=bool)[MIRROR_INDEX]
_TWINS[BUILD, BUILD] = True


@dataclass(frozen=True, eq=False)
class Example:
    person: str
    style: Style
    true_style: Style | None = None  # where `style` was tracked from a rendering: the mocap behind it
    renderer: str = ""  # and what drew the body: the tracker's bias depends on where joints lie in the skin


def train(examples: Sequence[Example], half_trust: float = HALF_TRUST) -> Population:
    recorded = [each for each in examples if each.true_style is None]
    people = defaultdict(list)
    for each in recorded:
        people[each.person].append(each.style)
    stride_weights = learn_stride_weights(people)
    activities = {}
    for activity in ACTIVITIES:
        own = [each for each in recorded if each.style.activity == activity]
        activities[activity] = _gait_statistics(own or recorded, stride_weights[activity], half_trust)
    # Build does not depend on the activity: that the few runners were tall says nothing of running.
    everyone = _gait_statistics(recorded, stride_weights["walk"], half_trust)
    for statistics in activities.values():
        statistics.mean[BUILD] = everyone.mean[BUILD]
        for own_part, common in ((statistics.between, everyone.between), (statistics.within, everyone.within)):
            own_part[BUILD], own_part[:, BUILD] = 0, 0
            own_part[BUILD, BUILD] = common[BUILD, BUILD]
    population = Population(activities, TrackerErrors())
    tracked = [each for each in examples if each.true_style is not None]
    return replace(population, tracker=_tracker_errors(tracked, population)) if tracked else population


def _gait_statistics(examples: Sequence[Example], stride_weights: np.ndarray, half_trust: float) -> GaitStatistics:
    styles = [each.style for each in examples]
    vectors, seen, paces = feature_vectors(styles), _seen(styles), np.array([[pace(style)] for style in styles])
    people = _numbered([each.person for each in examples])
    sources = _numbered([f"{each.person} {RecordingKind.of(each.style).source}" for each in examples])
    changes, repeats = _repeats(vectors, seen, sources)
    quickening, _ = _repeats(paces * np.ones(SIZE), seen, sources)
    slope = _mirrored_mean((repeats * changes * quickening).sum(0) / ((repeats * quickening**2).sum(0) + SLOPE_RIDGE))
    slope[BUILD] = 0
    vectors -= paces * slope
    weights = seen / np.bincount(people)[people, None]
    mean = _symmetric_mean(vectors, weights)
    between = _covariance(vectors - mean, weights, half_trust)
    freedom = (repeats + repeats[:, MIRROR_INDEX]).sum(axis=0) / 2
    trust = np.sqrt(freedom / (freedom + 1))
    within = _covariance(changes - quickening * slope, repeats, half_trust) * np.outer(trust, trust)
    unlearnt = np.sqrt(UNLEARNT_WITHIN * (1 - trust**2))
    unlearnt[BUILD] = 0
    return GaitStatistics(mean, slope, between, within + between * np.outer(unlearnt, unlearnt), stride_weights)


def _tracker_errors(examples: Sequence[Example], population: Population) -> TrackerErrors:
    tracks, truths = [each.style for each in examples], [each.true_style or each.style for each in examples]
    statistics = [population.activities[style.activity] for style in truths]
    average = np.array([own.mean + pace(style) * own.slope for own, style in zip(statistics, truths, strict=True)])
    tracked, true = feature_vectors(tracks) - average, feature_vectors(truths) - average
    seen = _seen(tracks) * np.where(np.arange(SIZE) < BUILD.start, _seen(truths), 1)
    renderers = _numbered([each.renderer for each in examples])

    seen = seen * len(examples) / (renderers.max() + 1) / np.bincount(renderers)[renderers, None]  # each counts alike

    x, y = (each - _group_means(each, seen, renderers)[renderers] for each in (true, tracked))
    followed, spread = (each + each[MIRROR_INDEX] for each in (np.sum(seen * x * y, 0), np.sum(seen * x * x, 0)))
    gain = np.clip(followed / np.maximum(spread, 1e-12), MIN_GAIN, 1)
    gain[GIRTHS] = 0  # mocap has none
    errors, weights = tracked - gain * true, seen
    for _ in range(2):
        squares = seen * (errors - _group_means(errors, weights, renderers)[renderers]) ** 2
        sizes = (squares / ((weights * squares).sum(0) / np.maximum(weights.sum(0), 1e-9) + 1e-12)).mean(1) + 1e-9
        # A track with more than the median error, as under a skirt, counts for less.
        weights = seen * np.minimum(1, np.median(sizes) / sizes)[:, None] ** 2
    biases = np.array([_mirrored_mean(each) for each in _group_means(errors, weights, renderers)])
    total = _covariance(errors - biases[renderers], weights)
    noise = _covariance(*_repeats(errors, weights, _numbered([f"{one.renderer} {one.person}" for one in examples])))
    offsets = biases - biases.mean(axis=0)
    return TrackerErrors(
        bias=biases.mean(axis=0),
        gain=gain,
        personal=_excess(total, noise),
        noise=noise,
        bias_spread=offsets.T @ offsets / max(len(offsets) - 1, 1),
        knee_sd_deg=float(np.median([style.knee_sd_deg or TrackerErrors.knee_sd_deg for style in tracks])),
    )


def _seen(styles: Sequence[Style]) -> np.ndarray:
    """(n, SIZE) 1 where seen, else 0."""
    return np.array([RecordingKind.of(style).features for style in styles], dtype=float)


def _numbered(labels: Sequence[str]) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _group_means(vectors: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((2, groups.max() + 1, SIZE))
    np.add.at(sums[0], groups, vectors * weights)
    np.add.at(sums[1], groups, weights)
    return sums[0] / np.maximum(sums[1], 1e-9)


def _repeats(vectors: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each recording's departure from its group's mean, scaled to be unbiased, and its degrees of freedom."""
    counts = np.bincount(groups)[groups, None]
    departures = (vectors - _group_means(vectors, weights, groups)[groups]) * np.sqrt(counts / (counts - 1).clip(1))
    return departures, weights * np.minimum(counts - 1, MAX_REPEATS) / counts


def _covariance(departures: np.ndarray, weights: np.ndarray, half_trust: float = HALF_TRUST) -> np.ndarray:
    """(SIZE, SIZE) from (n, SIZE) departures and weights, with left and right pooled and correlations shrunk."""
    weighted, freedom = departures * np.sqrt(weights), weights.sum(axis=0)
    products = weighted.T @ weighted
    products += products[np.ix_(MIRROR_INDEX, MIRROR_INDEX)] * np.outer(MIRROR_SIGN, MIRROR_SIGN)
    scale = np.sqrt(np.maximum(freedom + freedom[MIRROR_INDEX], 1e-9))
    return products / np.outer(scale, scale) * np.where(_TWINS, 1, freedom.max() / (freedom.max() + half_trust))


def _excess(total: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The covariance that is nearest to total − part."""
    scale = np.outer(*[np.sqrt(np.diag(total)) + 1e-9] * 2)
    values, vectors = np.linalg.eigh((total - part) / scale)
    return vectors * values.clip(0) @ vectors.T * scale


def _mirrored_mean(vector: np.ndarray) -> np.ndarray:
    return (vector + vector[MIRROR_INDEX] * MIRROR_SIGN) / 2


def _symmetric_mean(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The (SIZE,) weighted mean of (n, SIZE) vectors and their mirror images."""
    weight = weights.sum(axis=0)
    return 2 * _mirrored_mean((vectors * weights).sum(axis=0)) / np.maximum(weight + weight[MIRROR_INDEX], 1e-9)
