from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.motion_model.channels import ORDERS
from gaitscope.recognition.features import LIMB_LENGTHS, MIRROR_INDEX, MIRROR_SIGN, SIZE, feature_vectors
from gaitscope.recognition.population import UNMEASURED_STRANGERS, Population, learn_population
from gaitscope.recognition.scatter import Scatter
from gaitscope.recognition.speed import style_speed
from gaitscope.recognition.tracker_errors import learn_tracker_errors
from gaitscope.recognition.training import Example, train


@given(st.floats(-0.5, 0.5))
def test_features_do_not_depend_on_where_the_cycle_starts(walker, shift):
    def shifted(curves):
        turned, result = (curves[:, 1::2] + 1j * curves[:, 2::2]) * np.exp(2j * np.pi * shift * ORDERS[1::2]), +curves
        result[:, 1::2], result[:, 2::2] = turned.real, turned.imag
        return result

    style = walker(0)
    later = replace(style, curves=shifted(style.curves), directions=shifted(style.directions))
    assert feature_vectors([later]) == pytest.approx(feature_vectors([style]), abs=1e-9)


@given(st.integers(0, 1000), st.integers(1, 20))
def test_a_covariance_with_unseen_features_is_positive_and_mirror_symmetric(seed, count):
    random = np.random.default_rng(seed)
    covariance = Scatter.of(random.normal(size=(count, SIZE)), 1.0 * (random.random((count, SIZE)) > 0.3)).covariance(5)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9
    assert np.allclose(covariance[np.ix_(MIRROR_INDEX, MIRROR_INDEX)] * np.outer(MIRROR_SIGN, MIRROR_SIGN), covariance)


def test_a_trackers_bias_is_learnt_and_survives_saving(walker, tmp_path):
    styles = [walker(person) for person in range(3)]
    pairs = [
        (style, replace(style, lengths=1.02 * style.lengths, leg_length=1.02 * style.leg_length, sensor="stereo"))
        for style in styles
    ]
    learn_population({str(index): [style] for index, style in enumerate(styles)}, pairs).save(tmp_path / "p.npz")
    population = Population.load(tmp_path / "p.npz")
    assert population.tracker.bias[LIMB_LENGTHS] == pytest.approx(np.log(1.02))
    assert population.tracker.gain[LIMB_LENGTHS] == pytest.approx(1)
    assert np.abs(population.tracker.noise.products[LIMB_LENGTHS, LIMB_LENGTHS]).max() < 1e-9


def test_strangers_are_measured_within_a_lab_and_by_sensor(walker):
    examples = [
        Example(f"lab {person % 2}", str(person), walker(person, speed)) for person in range(6) for speed in (1.1, 1.5)
    ]
    strangers = train(examples).strangers
    assert (strangers[:, 0, 0] != UNMEASURED_STRANGERS[0]).all() and (strangers[:, 0, 1] > 0).all()
    assert (strangers[:, 1:] == UNMEASURED_STRANGERS).all()


@pytest.mark.parametrize("speed", [0.8, 1.3, 1.7, 3.0])
def test_speed_comes_from_style_cadence_and_leg_length_alone(walker, speed):
    style = replace(walker(4, speed), speed_m_s=99.0)
    assert style_speed(style) == pytest.approx(speed, rel=0.08)
    assert style_speed(replace(style, leg_length=2 * style.leg_length)) == pytest.approx(2 * style_speed(style))


def test_a_tracker_that_leans_on_its_prior_gets_a_low_gain_despite_one_failed_fit(walker):
    styles = [walker(person) for person in range(20, 30)] * 4
    typical = np.exp(np.log([style.lengths for style in styles]).mean(axis=0))
    pairs = [(style, replace(style, lengths=np.sqrt(style.lengths * typical))) for style in styles]
    pairs[0] = styles[0], replace(styles[0], lengths=2 * typical)
    errors = learn_tracker_errors(pairs, {"walk": feature_vectors(styles).mean(axis=0)})
    assert errors.gain[LIMB_LENGTHS] == pytest.approx(0.55, abs=0.05)
    assert np.sqrt(np.diag(errors.noise.covariance(0))[LIMB_LENGTHS]).max() < 0.01
