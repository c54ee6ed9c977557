"""How unlike a probe and an enrolled person are, measured against how much one person varies.

For a difference d with covariance C if it is one person, and C + 2T if it is two, the likelihood ratio is a function of
dᵀ (C⁻¹ − (C + 2T)⁻¹) d. That is divided by how far the two lie from the lab's average: a shared oddity is better
evidence than two ordinary gaits, and an odd gait also varies more. Each part of the body is scored on its own, and
their logarithms are added, so that one part gone wrong cannot outvote the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitscope.motion_model import ACTIVITIES, Style
from gaitscope.recognition.features import BUILD, LIMB_LENGTHS, POSTURE, SIZE, STATURE, feature_vectors, per_feature
from gaitscope.recognition.population import Population
from gaitscope.recognition.scatter import Scatter
from gaitscope.recognition.templates import MOST_CYCLES, Kind, Templates
from gaitscope.recognition.tracker_errors import TrackerErrors

# Degrees of freedom at which learnt correlations count half.
SPREAD_HALF_TRUST, WITHIN_HALF_TRUST, TRACKER_HALF_TRUST = 15.0, 20.0, 40.0
LUCK = 0.2  # of one person's usual unlikeness, added to all: a part that agrees better than that does so by chance
ORDINARY = 1.0  # features' worth of average oddity in every part, since a few features say little
LEVELLING = 2.0  # features' worth by which strangers agree by chance: without it, fewer parts would score lower
LONE_ODDITY = 0.4  # about what two people of one lab have
LAB_HALF_TRUST = 8.0  # enrolled people at which their own spread counts as much as the population's
OTHER_ACTIVITY_SHARE = 0.2  # how much a runner's variation says about a walker's, and the reverse
UNLEARNT_WITHIN = 0.25  # of the variance between recordings, until one person's repeats say otherwise
ACROSS_ACTIVITIES = 30.0  # times the spread between people: how someone walks says next to nothing of how they run

_MOVEMENT = np.outer(*[np.arange(SIZE) < BUILD.start] * 2)  # the part of a covariance that is not about lengths


def _variances(motion: float, posture: float, lengths: float, joints: float = 0.0) -> np.ndarray:
    """A covariance from standard deviations: degrees for motion and posture, and shares of a length.

    `joints` moves the knee or the elbow along its limb, which lengthens one segment and shortens the other.
    """
    deviations = np.full(SIZE, np.radians(motion))
    deviations[POSTURE], deviations[BUILD] = np.radians(posture), lengths
    covariance = np.diag(deviations**2)
    covariance[LIMB_LENGTHS, LIMB_LENGTHS] += joints**2 * np.kron(np.eye(2), [[1, -1], [-1, 1]])
    return covariance


# What the training recordings cannot show. Their markers were put on once, each came from one lab, and the rendered
# walkers are simpler than real ones.
NEW_SESSION = _variances(0.06, 1.5, 0.01)
OTHER_SOURCE = _variances(0.3, 3.0, 0.015, joints=0.03)
REAL_VIDEO = _variances(0.3, 1.5, 0.005, joints=0.01)


class Scores(NamedTuple):
    values: np.ndarray  # (n,) a little under 1 for anyone at random, and lower for the same person
    deviation: float  # of a stranger's, in theory: it grows as fewer parts can be compared


@dataclass(frozen=True, eq=False)
class Comparison:
    population: Population
    parts: tuple[np.ndarray, ...]  # of the features that the method may look at
    gallery: Mapping[Kind, Templates]  # it adds to what is known of how people differ and vary

    def scores(self, probe: Style) -> dict[Kind, Scores]:
        """A probe against everyone who is enrolled, for each kind of recording."""
        vector = self._from_average(Kind.of(probe), feature_vectors([probe]))[0]
        found = {}
        for group in dict.fromkeys((kind.activity, kind.source) for kind in self.gallery):
            kinds = [kind for kind in self.gallery if (kind.activity, kind.source) == group]
            templates = {kind: self._from_average(kind, self.gallery[kind].at_speed_of(probe)) for kind in kinds}
            # Markers, file formats and cameras shift everyone alike, so the average is the gallery's own.
            total = sum(rows.sum(axis=0) * kind.features for kind, rows in templates.items())
            lab = total / np.maximum(sum(len(rows) * kind.features for kind, rows in templates.items()), 1)
            same, apart = self._covariances(probe, kinds)
            for kind, rows in templates.items():
                rows -= lab
                found[kind] = self._by_parts(_comparable(Kind.of(probe), kind), vector - lab, rows, same, apart)
        return found

    def _by_parts(
        self, seen: np.ndarray, vector: np.ndarray, templates: np.ndarray, same: np.ndarray, apart: np.ndarray
    ) -> Scores:
        total, weights, variance = np.zeros(len(templates)), 0.0, 0.0
        for used in filter(len, (part[seen[part]] for part in self.parts)):
            block, mine, theirs = np.ix_(used, used), vector[used], templates[:, used]
            one, two = same[block], same[block] + apart[block]
            metric = np.linalg.inv(one) - np.linalg.inv(two)
            expected = metric @ two
            metric /= np.trace(expected)  # now two people's unlikeness is 1 on average, and one person's is `usual`
            usual, freedom = np.sum(metric * one), np.trace(expected) ** 2 / np.sum(expected * expected.T)
            weighted = theirs @ metric.astype(theirs.dtype)
            oddity = np.einsum("ij,ij->i", weighted, theirs) + mine @ metric @ mine + LUCK * usual
            unlike = np.maximum(oddity - 2 * (weighted @ mine), LUCK * usual)
            if not theirs.any():  # one person is their own average, and so has no oddity to go by
                oddity = LONE_ODDITY + LUCK * usual
            # Less than in proportion to the freedom: a part's errors go together more than any covariance knows.
            weight = np.cbrt(freedom) * np.sqrt(-np.log(usual))
            total += weight * np.log(unlike / (oddity + ORDINARY / freedom) * (1 + LEVELLING / freedom))
            weights += weight
            variance += weight**2 * 2 / freedom  # of the logarithm of a χ²
        if not weights:
            return Scores(total + np.inf, 1.0)
        # The cube root of a χ² is nearly normal, also in the tail where look-alikes are (Wilson and Hilferty).
        return Scores(np.exp(total / weights / 3), np.sqrt(variance) / weights / 3)

    def _covariances(self, probe: Style, kinds: Sequence[Kind]) -> tuple[np.ndarray, np.ndarray]:
        """Of the difference between a probe and a template: if they are one person, and what being two adds."""
        own, kind = Kind.of(probe), kinds[0]  # they differ only in what was seen
        # Less than a couple of cycles' worth of clear sight makes a segment noisier.
        doubt = np.sqrt(MOST_CYCLES / np.clip(per_feature(probe.cycles_seen), 0.05, MOST_CYCLES))
        same = self._within(own) * np.outer(doubt, doubt) + self._within(kind)
        enrolled = sum((self.gallery[each].between(each) for each in kinds), Scatter())
        spread = (self._spread(own.activity) + self._spread(kind.activity)) / 2
        gains = np.outer(*[self._errors(kind).gain] * 2)
        apart = 2 * enrolled.with_prior(spread * gains, LAB_HALF_TRUST).covariance(0.0) / gains
        if own.source != kind.source:
            same = same + OTHER_SOURCE
        if own.activity != kind.activity:
            same = same + ACROSS_ACTIVITIES * apart * _MOVEMENT
        return same, apart

    def _from_average(self, kind: Kind, vectors: np.ndarray) -> np.ndarray:
        """How the true gait behind these features departs from the average person's."""
        tracker = self._errors(kind)
        average = self.population.means[kind.activity] + tracker.bias
        return np.divide(np.subtract(vectors, average, dtype=np.float32), tracker.gain, dtype=np.float32)

    def _spread(self, activity: str) -> np.ndarray:
        return self.population.spread[activity].covariance(SPREAD_HALF_TRUST) + NEW_SESSION

    def _errors(self, kind: Kind) -> TrackerErrors:
        return self.population.tracker if kind.source == "video" else TrackerErrors()

    def _tracker(self) -> np.ndarray:
        return self.population.tracker.noise.covariance(TRACKER_HALF_TRUST) + REAL_VIDEO

    def _within(self, kind: Kind) -> np.ndarray:
        """The covariance of one recording of this kind about its person's mean."""
        unlearnt = UNLEARNT_WITHIN * self._spread(kind.activity) * _MOVEMENT
        scatter = self._repeats(kind.activity, video=False).with_prior(unlearnt, 1.0)
        covariance = scatter.covariance(WITHIN_HALF_TRUST) + NEW_SESSION
        if kind.source != "video":
            return covariance
        scatter = self._repeats(kind.activity, video=True).with_prior(covariance + self._tracker(), WITHIN_HALF_TRUST)
        return scatter.covariance(0.0) + NEW_SESSION

    def _repeats(self, activity: str, video: bool) -> Scatter:
        known = [] if video else [(each, self.population.within[each]) for each in ACTIVITIES]
        known += [
            (kind.activity, own.within) for kind, own in self.gallery.items() if (kind.source == "video") == video
        ]
        return sum((scatter * (1 if each == activity else OTHER_ACTIVITY_SHARE) for each, scatter in known), Scatter())


def _comparable(first: Kind, second: Kind) -> np.ndarray:
    """(SIZE,) the features that both have."""
    seen = first.features & second.features
    seen[STATURE] &= first.source == second.source == "video"
    return seen
