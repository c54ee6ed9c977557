from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitscope.motion_model.channels import ORDERS
from gaitscope.recognition.features import CADENCE, LIMB_LENGTHS, MIRROR_INDEX, MIRROR_SIGN, feature_vectors
from gaitscope.recognition.population import Population
from gaitscope.recognition.speed import style_speed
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


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([1.1, 1.5, 3.0]), st.booleans()), min_size=1, max_size=6))
def test_covariances_from_any_few_recordings_are_positive_and_mirror_symmetric(walker, recordings):
    def seen(style, whole):
        return replace(style, coverage=style.coverage * (whole | (np.arange(len(style.coverage)) < 9))[:, None, None])

    population = train([Example(str(who), seen(walker(who, speed), whole)) for who, speed, whole in recordings])
    for covariance in (each for own in population.activities.values() for each in (own.between, own.within)):
        assert np.linalg.eigvalsh(covariance).min() > -1e-9
        mirrored = covariance[np.ix_(MIRROR_INDEX, MIRROR_INDEX)] * np.outer(MIRROR_SIGN, MIRROR_SIGN)
        assert np.allclose(mirrored, covariance)


def test_a_trackers_bias_is_learnt_for_each_renderer_and_survives_saving(walker, tmp_path):
    examples = [Example(str(person), walker(person)) for person in range(3)]
    for renderer, scale in (("thin", 1.02), ("stout", 1.06)):
        for each in examples[:3]:
            tracked = replace(each.style, lengths=scale * each.style.lengths, sensor="stereo", knee_sd_deg=3.0)
            examples.append(Example(each.person, tracked, each.style, renderer))
    train(examples).save(tmp_path / "p.npz")
    errors = Population.load(tmp_path / "p.npz").tracker
    assert errors.bias[LIMB_LENGTHS] == pytest.approx(np.log([1.02, 1.06]).mean(), abs=1e-5)
    assert np.diag(errors.bias_spread)[LIMB_LENGTHS] == pytest.approx(np.log([1.02, 1.06]).var(ddof=1), rel=1e-3)
    assert (errors.gain[LIMB_LENGTHS], errors.knee_sd_deg) == (pytest.approx(1), 3)
    assert np.abs((errors.noise + errors.personal)[LIMB_LENGTHS, LIMB_LENGTHS]).max() < 1e-9


def test_the_change_of_cadence_with_pace_is_learnt_within_people(walker):
    examples = [Example(str(person), walker(person, speed)) for person in range(6) for speed in (1.1, 1.5)]
    assert train(examples).activities["walk"].slope[CADENCE] == pytest.approx(0.45, abs=0.1)  # the simulator's rule


@pytest.mark.parametrize("speed", [0.8, 1.3, 1.7, 3.0])
def test_speed_comes_from_style_cadence_and_leg_length_alone(walker, speed):
    style = replace(walker(4, speed), speed_m_s=99.0)
    assert style_speed(style) == pytest.approx(speed, rel=0.08)
    assert style_speed(replace(style, leg_length=2 * style.leg_length)) == pytest.approx(2 * style_speed(style))


def test_a_tracker_that_leans_on_its_prior_gets_a_low_gain(walker):
    styles = {str(person): walker(person) for person in range(20, 30)}
    typical = np.exp(np.log([style.lengths for style in styles.values()]).mean(axis=0))
    examples = [Example(person, style) for person, style in styles.items()]
    examples += [Example(who, replace(one, lengths=np.sqrt(one.lengths * typical)), one) for who, one in styles.items()]
    assert train(examples).tracker.gain[LIMB_LENGTHS] == pytest.approx(0.5, abs=0.01)
