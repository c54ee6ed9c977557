from dataclasses import replace

import numpy as np
import pytest

from gaitscope.body_model.pose import POSE_AXES
from gaitscope.body_model.skeleton import POINTS
from gaitscope.codec import write_arrays
from gaitscope.errors import InputError
from gaitscope.motion_model import CHANNELS, TERMS, MotionModel, learn, style_of
from gaitscope.motion_model.channels import mirror_channels, mirror_curves, typical_points


@pytest.fixture(scope="module")
def styles(play, walker_curves):
    return [style_of(play(walker_curves(seed), seconds=2.5)) for seed in range(6)]


def test_the_packaged_model_is_symmetric_and_stands_upright():
    model = MotionModel.packaged()
    assert model.basis.shape == (32, CHANNELS, TERMS)
    assert set(model.activities) == {"walk", "run"}
    assert (np.diff(model.explained) > 0).all() and 0.9 < model.explained[-1] < 1
    assert mirror_curves(model.mean) == pytest.approx(model.mean, abs=1e-9)
    assert mirror_channels(model.standing) == pytest.approx(model.standing, abs=1e-6)
    assert typical_points(model.standing)[POINTS.index("left_ankle")][[0, 2]] == pytest.approx([0, -1], abs=0.03)


def test_learning_spans_its_cycles_with_uncorrelated_coefficients(styles):
    model = learn({str(index): [style] for index, style in enumerate(styles)})
    assert model.explained[-1] == pytest.approx(1)
    assert model.curves(model.coefficients(styles[0])) == pytest.approx(styles[0].curves, abs=1e-6)
    mirrors = [replace(style, curves=mirror_curves(style.curves)) for style in styles]
    coefficients = np.array([model.coefficients(style) for style in styles + mirrors])
    assert np.cov(coefficients.T, bias=True) == pytest.approx(np.diag(model.variances), abs=1e-9)


def test_a_person_with_many_cycles_counts_once(styles):
    once, often = learn({"a": styles[:1], "b": styles[1:2]}), learn({"a": styles[:1] * 9, "b": styles[1:2]})
    assert often.mean == pytest.approx(once.mean)
    assert often.variances == pytest.approx(once.variances)


def test_extending_equals_learning_from_everyone(styles):
    first, lab = {str(index): [style] for index, style in enumerate(styles[:5])}, {"new": styles[5:]}
    extended, whole = learn(first).extended(lab), learn(first | lab)
    assert extended.mean == pytest.approx(whole.mean, abs=1e-8)
    assert extended.variances == pytest.approx(whole.variances[: len(extended.variances)], rel=1e-4)


def test_a_labs_stiff_knee_extends_the_model_but_a_tracked_one_does_not(styles):
    model, curves = MotionModel.packaged(), styles[0].curves.copy()
    curves[POSE_AXES.index(("left_shank", "y")), 1:] = 0
    stiff = replace(styles[0], curves=curves)
    extended = model.extended({"patient": [stiff]})
    before, after = (np.linalg.norm(each.curves(each.coefficients(stiff)) - curves) for each in (model, extended))
    assert after < 0.7 * before
    assert extended.id != model.id
    assert model.extended({"patient": [replace(stiff, sensor="stereo")]}) is model


def test_a_saved_model_loads_with_its_id(tmp_path):
    model = MotionModel.packaged()
    model.save(tmp_path / "modèle")
    loaded = MotionModel.load(tmp_path / "modèle")
    assert loaded.id == model.id
    assert loaded.activities["run"].covariance == pytest.approx(model.activities["run"].covariance)


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "model.npz"
    MotionModel.packaged().save(path)
    whole = path.read_bytes()
    for content in (whole[:-99], whole[:500] + bytes(99) + whole[599:], b"text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a motion model"):
            MotionModel.load(path)
    write_arrays(path, 99, {})
    with pytest.raises(InputError, match="newer"):
        MotionModel.load(path)
