import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator

from gaitscope.errors import InputError
from gaitscope.recognition.evaluation import Confusion, Probe, Sample, evaluate, summarize
from gaitscope.recognition.metrics import proportion
from gaitscope.recognition.splits import MAX_SPLITS, splits


class NearestNumber(BaseEstimator):
    threshold_ = 1.5

    def fit(self, X, y):
        self.classes_, self.enrolled_ = np.unique(y), list(zip(X, y, strict=True))
        return self

    def distances(self, X):
        return np.array([[min(abs(x - e) for e, p in self.enrolled_ if p == who) for who in self.classes_] for x in X])

    def speeds(self, X):
        return np.ones(len(X))


LABELS = st.tuples(st.sampled_from("ab"), st.sampled_from("123456"), st.sampled_from([None, "x", "y"]), st.booleans())


@given(st.lists(LABELS, max_size=12), st.none() | st.integers(0, 12))
def test_no_trial_or_session_is_on_both_sides_and_every_probe_is_tested_once(labels, cut):
    samples = [
        Sample(str(i), who, 0, trial, session, str(view)) for i, (who, trial, session, view) in enumerate(labels)
    ]
    gallery, probes = (samples, None) if cut is None else (samples[:cut], samples[cut:])
    tested = []
    for enrolled, left_out in splits(gallery, probes):
        tested += left_out
        for a, b in ((a, b) for a in enrolled for b in left_out):
            assert a.trial != b.trial and a.group == b.group
            assert not (a.session and (a.person, a.session) == (b.person, b.session))
    assert sorted(each.name for each in tested) == sorted(each.name for each in (samples if cut is None else probes))


def test_a_large_list_has_few_splits_that_keep_everyone_enrolled():
    samples = [Sample(f"{person}-{trial}", str(person), 0) for trial in range(2) for person in range(500)]
    found = list(splits(samples))
    assert len(found) == MAX_SPLITS
    assert all({each.person for each in probes} <= {each.person for each in gallery} for gallery, probes in found)


class NearestAmongOthers(NearestNumber):
    """Distances as a share of the second nearest's, so that everyone enrolled shapes them."""

    threshold_ = 0.5

    def distances(self, X):
        distances = super().distances(X)
        return distances / np.sort(distances, axis=1)[:, 1:2]


def test_false_accepts_are_measured_with_the_person_really_left_out():
    values = {"ana": [0, 0.1], "her twin": [1, 1.1], "bo": [50, 50.1], "cy": [101, 101.1]}
    result = evaluate(NearestAmongOthers(), [Sample(f"{x}", who, x) for who, own in values.items() for x in own])
    assert result.accepted.value == 1
    assert {probe.person for probe in result.probes if probe.named_as_stranger} == {"ana", "her twin"}
    assert result.false_accept_rate.value == 0.5


def test_the_figures_of_a_small_study():
    values = {"ana": [0, 1], "bo": [10, 11, 2.6], "cy": [30]}
    samples = [Sample(f"{who}{x}", who, x, speed_m_s=1.25) for who, own in values.items() for x in own]
    result = evaluate(NearestNumber(), samples)
    assert (result.rank_1.value, result.rank_1.count, result.rank_5.value) == (0.8, 5, 1)
    assert (result.accepted.value, result.strangers_unknown.value, result.false_accept_rate.value) == (0.8, 1, 0)
    assert result.confusions == (Confusion("bo", "ana", 1),)
    assert result.speed_error_m_s.value == pytest.approx(0.25)
    assert result.probes[0].distances == {"ana": 1, "bo": 2.6, "cy": 30}
    json.dumps(asdict(result), allow_nan=False)


@pytest.mark.parametrize(("apart", "expected"), [(0, 0.5), (2, 0.159), (20, 0)])
def test_the_equal_error_rate_of_two_normal_distributions(apart, expected):
    draws = np.random.default_rng(0).normal([0, apart], size=(2000, 2))
    rate = summarize([Probe("", str(i), {str(i): own, "x": other}, 0, True) for i, (own, other) in enumerate(draws)])
    assert rate.equal_error_rate.value == pytest.approx(expected, abs=0.02)
    assert rate.equal_error_rate.low <= rate.equal_error_rate.value <= rate.equal_error_rate.high


def test_a_rate_has_wilsons_interval():
    estimate = proportion([True] * 23 + [False])
    assert (estimate.low, estimate.high, estimate.count) == pytest.approx((0.798, 0.993, 24), abs=1e-3)


def test_a_confident_answer_to_a_stranger_counts_as_wrong():
    probe = Probe("", "ana", {"ana": 0.5}, 0.7, True, probability=0.95, named_at=(0.05, 0.2), named_as_stranger_at=())
    fooled = replace(probe, probability_as_stranger=0.92, named_as_stranger_at=(0.2,))
    result = summarize([probe, fooled, replace(probe, probability=0.5, named_at=())])
    assert (result.confident_right.value, result.confident_right.count) == (pytest.approx(2 / 3), 3)
    points = [(each.accepted.value, each.false_accept_rate.value) for each in result.operating_points]
    assert 3 * np.array(points) == pytest.approx(np.array([[0, 0], [0, 0], [2, 0], [2, 1]]))


def test_one_session_alone_cannot_be_evaluated():
    with pytest.raises(InputError, match="two trials or sessions"):
        evaluate(NearestNumber(), [Sample(name, "ana", 0, session="monday") for name in "ab"])
