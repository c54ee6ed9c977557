import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_t

from gaitscope.recognition import plda
from gaitscope.recognition.scoring import ScoreCalibration, cohort_normalised, fit_calibration, in_words, joined

SCORES = st.lists(st.floats(-8, 20) | st.just(-np.inf), min_size=1, max_size=30).map(np.array)


@pytest.mark.parametrize("people", [12, 100, 1000])
def test_a_calibration_from_small_galleries_gives_the_false_accept_rate_in_any(people):
    random = np.random.default_rng(0)
    calibration = fit_calibration(random.normal(5, 1.2, 200), random.normal(0, 1.2, (2000, 12)))
    best = random.normal(0, 1.2, (3000, people)).max(axis=1)
    assert np.mean(best >= calibration.threshold(0.05, people)) == pytest.approx(0.05, abs=0.02)


def test_probabilities_come_true_as_often_as_they_say():
    random = np.random.default_rng(1)
    calibration = fit_calibration(random.normal(3, 1, 2000), random.normal(0, 1, (500, 10)))
    scores, enrolled = random.normal(0, 1, (4000, 10)), np.arange(4000) % 2 == 0
    scores[enrolled, 0] += 3
    said = np.array([calibration.probabilities(row).max() for row in scores])
    right = enrolled & (scores.argmax(axis=1) == 0)
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 0.9), (0.9, 1)):
        chosen = (said > low) & (said <= high)
        assert right[chosen].mean() == pytest.approx(said[chosen].mean(), abs=0.05)


@given(SCORES)
def test_probabilities_follow_the_ranking_and_leave_room_for_a_stranger(scores):
    chances = ScoreCalibration(1, 3, -8).probabilities(cohort_normalised(scores))
    assert chances.min() >= 0 and chances.sum() <= 1 + 1e-9
    assert np.diff(chances[np.argsort(scores)]).min(initial=0) >= -1e-12
    assert not chances[np.isinf(scores)].any()


def test_a_likeness_to_everyone_is_no_evidence_and_twins_share_the_probability():
    assert cohort_normalised(np.array([5.0, 4.8, 5.2, 4.9])).max() < 1
    assert ScoreCalibration(1, 3, -8).probabilities(np.array([9.0, 9.0, 0.0]))[:2] == pytest.approx(0.5, abs=1e-3)


@given(SCORES, st.integers(2, 50))
def test_more_walks_add_evidence_but_never_without_bound(scores, walks):
    seen = np.isfinite(scores)
    once, often = joined(scores[None]), joined(np.tile(scores, (walks, 1)))
    assert np.array_equal(once, scores) and np.isneginf(often[~seen]).all()
    assert (np.abs(scores[seen]) <= np.abs(often[seen]) + 1e-9).all()
    assert (np.abs(often[seen]) <= 1.3 * np.abs(scores[seen]) + 1e-9).all()


def test_words_never_round_up_to_certainty():
    assert [in_words(each) for each in (0.999, 0.899, 0.001)] == [
        "almost certain, over 99%",
        "likely, 89%",
        "unlikely, under 1%",
    ]


@given(st.integers(0, 1000), st.integers(1, 6))
def test_plda_is_the_ratio_of_two_student_densities(seed, size):
    random = np.random.default_rng(seed)
    between, noise, other_noise = (each @ each.T for each in random.normal(size=(3, size, size + 2)))
    model, zero = plda.Covariances(between + noise, between + other_noise, between), np.zeros((size, size))
    probe, template = random.normal(size=(2, size))
    same, apart = (
        multivariate_t(shape=np.block([[model.probe, shared], [shared, model.template]]), df=plda.FREEDOM)
        for shared in (between, zero)
    )
    expected = same.logpdf(np.r_[probe, template]) - apart.logpdf(np.r_[probe, template])
    assert plda.log_likelihood_ratios(probe, template[None], model, 0)[0] == pytest.approx(expected, abs=1e-6)
