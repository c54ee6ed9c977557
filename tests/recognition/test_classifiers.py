import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score

from gaitscope.body_model.anatomy import TYPICAL_SIZES, body_of
from gaitscope.body_model.skeleton import LENGTHS, SEGMENTS
from gaitscope.errors import InputError
from gaitscope.mocap import read_motion
from gaitscope.motion_model import style_of
from gaitscope.motion_model.channels import ORDERS
from gaitscope.motion_model.directions import DIRECTION_SEGMENTS
from gaitscope.recognition.methods import METHODS
from gaitscope.recognition.population import Population

PEOPLE = range(6)
NAMES = [f"p{person}" for person in PEOPLE]
ARMS = [index for index, segment in enumerate(SEGMENTS) if segment.endswith("arm")]


def enrolled(walker, method="best", **parameters):
    return METHODS[method](**parameters).fit([walker(person) for person in PEOPLE], NAMES)


def without_arms(style, placeholder):
    coverage, directions = style.coverage.copy(), style.directions.copy()
    coverage[ARMS], directions[np.isin(DIRECTION_SEGMENTS, ARMS)] = 0, placeholder
    return replace(style, coverage=coverage, directions=directions)


@pytest.mark.parametrize("method", ["best", "style"])
@pytest.mark.parametrize("packaged", [True, False])
def test_one_recording_a_person_recognises_another_speed(walker, method, packaged):
    probes = [walker(person, 1.45, 1) for person in PEOPLE]
    assert list(enrolled(walker, method, packaged=packaged).predict(probes)) == NAMES


@pytest.mark.parametrize("people", [3, 6])
def test_the_enrolled_are_accepted_and_strangers_are_not(walker, people):
    named = []
    for first in range(0, len(PEOPLE), people):
        gallery = PEOPLE[first : first + people]
        classifier = METHODS["best"]().fit([walker(person) for person in gallery], [NAMES[i] for i in gallery])
        assert classifier.distances([walker(first, 1.45, 1)]).min() < classifier.threshold_
        strangers = classifier.distances([walker(person) for person in range(20, 70)])
        named += list(strangers.min(axis=1) < classifier.threshold_)
    assert np.mean(named) <= 0.1


def test_only_best_looks_at_size(walker):
    probe = walker(0, 1.3, 1)
    taller = replace(probe, lengths=1.1 * probe.lengths, leg_length=1.1 * probe.leg_length)
    taller = replace(taller, speed_m_s=1.1**0.5 * probe.speed_m_s)  # the same pace for those legs
    same, changed = enrolled(walker, "style").distances([probe, taller])
    assert changed == pytest.approx(same)
    same, changed = enrolled(walker, "best").distances([probe, taller])
    assert changed[0] > 1.2 * same[0]


def test_missing_arms_are_left_out_on_either_side(walker):
    probe = walker(2, 1.4, 1)
    first, second = enrolled(walker).distances([without_arms(probe, 0), without_arms(probe, 2)])
    assert first == pytest.approx(second, rel=1e-4)
    assert first.argmin() == 2
    legs_only = METHODS["best"]().fit([without_arms(walker(person), person) for person in PEOPLE], NAMES)
    assert legs_only.predict([probe]) == "p2"


def test_an_error_costs_less_in_a_limb_that_was_hardly_seen(walker):
    probe = replace(walker(1, 1.3, 1), sensor="stereo")
    directions, coverage = probe.directions.copy(), probe.coverage.copy()
    directions[np.isin(DIRECTION_SEGMENTS, ARMS), 1:3] *= 0.2
    coverage[ARMS] *= 0.1
    probes = [
        replace(each, directions=seen)
        for each in (probe, replace(probe, coverage=coverage))
        for seen in (probe.directions, directions)
    ]
    sure, sure_but_wrong, doubtful, doubtful_and_wrong = enrolled(walker).distances(probes)[:, 1]
    assert doubtful_and_wrong / doubtful < sure_but_wrong / sure


def test_a_runner_enrolled_walking_is_ranked_by_build(walker):
    assert list(enrolled(walker).predict([walker(person, 3.0) for person in PEOPLE])) == NAMES


@pytest.mark.parametrize(("method", "packaged"), [("best", True), ("style", False), ("pca-kmeans", True)])
def test_enrolling_one_by_one_equals_fitting_at_once(walker, method, packaged):
    styles, names = [walker(person, speed) for speed in (1.1, 1.5) for person in PEOPLE], NAMES * 2
    gradual, at_once = METHODS[method](packaged=packaged), METHODS[method](packaged=packaged).fit(styles, names)
    for style, name in zip(styles, names, strict=True):
        gradual.partial_fit([style], [name])
    probe = [walker(3, 1.3, 1)]
    assert gradual.distances(probe) == pytest.approx(at_once.distances(probe), rel=1e-3)
    assert gradual.threshold_ == pytest.approx(at_once.threshold_)


@pytest.mark.parametrize("method", METHODS)
def test_they_are_scikit_learn_classifiers(walker, method):
    classifier = clone(METHODS[method]().set_params(false_accept_rate=0.2))
    assert is_classifier(classifier) and classifier.get_params()["false_accept_rate"] == 0.2
    styles = [walker(person, 1.3, trial) for trial in (0, 1) for person in PEOPLE]
    assert cross_val_score(classifier, styles, NAMES * 2, cv=2).min() > 0.8


@pytest.mark.parametrize("weighting", ["mahalanobis", "variance"])
def test_the_papers_distance_and_speed(walker, weighting):
    classifier = enrolled(walker, "pca-kmeans", weighting=weighting, components=4)
    classifier.partial_fit([walker(9, 0.8)], ["slow"])
    probe, model = walker(9, 0.85, 1), classifier.model_
    gaps = np.array([model.coefficients(walker(person)) - model.coefficients(probe) for person in PEOPLE])[:, :4]
    weights = 1 / model.variances[:4] if weighting == "mahalanobis" else model.variances[:4]
    ratios = classifier.distances([probe])[0, :6] / np.sqrt(gaps**2 @ weights)
    assert ratios == pytest.approx(ratios[0])
    assert classifier.predict([probe]) == "slow"
    assert classifier.speeds([probe]) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("method", "parameters"),
    [("best", {"false_accept_rate": 5}), ("pca-kmeans", {"components": 0}), ("pca-kmeans", {"weighting": "x"})],
)
def test_a_bad_parameter_is_named(walker, method, parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        enrolled(walker, method, **parameters)


def test_a_lab_whose_markers_shift_every_posture_alike_gets_much_the_same_distances(walker):
    offset = np.random.default_rng(0).normal(0, 0.2, walker(0).directions.shape) * (ORDERS == 0)
    usual = [walker(person) for person in PEOPLE] + [walker(0, 1.45, 1)] + [walker(other) for other in range(20, 30)]
    shifted = [replace(style, directions=style.directions + offset) for style in usual]
    first, second = (METHODS["best"]().fit(lab[:6], NAMES).distances(lab[6:]) for lab in (usual, shifted))
    assert second == pytest.approx(first, abs=0.05) and second[0].argmin() == 0


def test_a_persons_walks_bear_on_their_run(walker):
    def distance(scale):
        walk = replace(walker(0), lengths=scale * walker(0).lengths)
        gallery = [walker(person, 3.0) for person in PEOPLE] + [walk] + [walker(person) for person in PEOPLE[1:]]
        return METHODS["best"]().fit(gallery, NAMES * 2).distances([walker(0, 3.2, 1)])[0, 0]

    assert distance(1.0) < 0.95 * distance(1.1)


def test_recognition_imports_neither_scikit_learn_nor_jax():
    code = "import sys, gaitscope.recognition.methods; print({'sklearn', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_markers_find_their_person_in_a_gallery_of_skeletons(data):
    trials = ["02_01.bvh", "07_01.bvh", "08_01.bvh", "16_15.bvh", "35_01.bvh"]
    gallery = [style_of(read_motion(data / "mocap/cmu" / trial)) for trial in trials]
    probe = style_of(read_motion(data / "mocap/cmu/02_01.c3d"))
    assert METHODS["best"]().fit(gallery, trials).predict([probe]) == "02_01.bvh"


def test_a_gallery_of_one_accepts_them_and_nobody_else(data):
    """With nobody else enrolled, the threshold rests on how alike real people are; simulated ones are more so."""
    paths = (
        sorted((data / "mocap/schreiber").glob("*_C4_*.c3d"))[:6]
        + sorted((data / "mocap/schreiber").glob("*_C5_*.c3d"))[:6]
    )
    styles = [style_of(read_motion(path)) for path in paths]
    classifier = METHODS["best"]().fit(styles[1:2], ["second"])
    assert list(classifier.distances(styles[6:])[:, 0] < classifier.threshold_) == [
        False,
        True,
        False,
        False,
        False,
        False,
    ]


def test_a_person_is_compared_at_the_probes_speed(walker):
    others = [walker(person, speed) for person in PEOPLE[1:] for speed in (0.8, 1.7)]
    names = [name for name in NAMES[1:] for _ in range(2)]
    near, both = (
        METHODS["style"]().fit([walker(0, speed) for speed in speeds] + others, ["p0"] * len(speeds) + names)
        for speeds in ([1.7], [0.8, 1.7])
    )
    probe = [walker(0, 1.7, 1)]
    assert both.distances(probe)[0, 0] == pytest.approx(near.distances(probe)[0, 0], rel=0.1)


def test_stature_counts_between_videos_only(walker):
    def taller(style):
        return replace(style, lengths=style.lengths + 0.1 * (np.array(LENGTHS) == "trunk"))

    probe = replace(walker(0, 1.3, 1), sensor="stereo")
    assert np.allclose(*enrolled(walker).distances([probe, taller(probe)]))
    videos = METHODS["best"]().fit([replace(walker(person), sensor="stereo") for person in PEOPLE], NAMES)
    same, changed = videos.distances([probe, taller(probe)])[:, 0]
    assert changed > same


@pytest.mark.parametrize("others", [[], PEOPLE[1:]])
def test_the_only_person_enrolled_from_video_is_named_from_video(walker, others):
    def filmed(style, seed):
        noise = np.random.default_rng(seed).normal(0, 0.004, style.directions.shape)
        return replace(style, sensor="stereo", directions=style.directions + noise)

    gallery = [filmed(walker(0), 0), *map(walker, others)]
    classifier = METHODS["best"]().fit(gallery, NAMES[: len(gallery)])
    (distances,) = classifier.distances([filmed(walker(0, 1.45, 1), 1)])
    assert distances.argmin() == 0 and distances[0] < classifier.threshold_


def tracked(style, girth=1.0, knee_sd=1.0, sensor="stereo"):
    """As the tracker would give it; `knee_sd` is a multiple of a usual track's."""
    body = body_of(TYPICAL_SIZES)
    body = body._replace(radii=body.radii * [girth, girth, 1] * style.leg_length / 0.84)
    return replace(style, sensor=sensor, body=body, knee_sd_deg=knee_sd * Population.packaged().tracker.knee_sd_deg)


def test_the_bodys_girth_counts_between_videos_only(walker):
    probes = [tracked(walker(0, 1.3, 1), girth) for girth in (0.85, 1.15)]
    assert np.allclose(*enrolled(walker).distances(probes))
    videos = METHODS["best"]().fit([tracked(walker(person), 0.85 + 0.06 * person) for person in PEOPLE], NAMES)
    same, changed = videos.distances(probes)[:, 0]
    assert same < changed


def test_an_uncertain_track_is_forgiven_its_noise(walker):
    clean, classifier = walker(1, 1.3, 1), enrolled(walker)
    noise = np.random.default_rng(0).normal(0, 0.05, (10, *clean.directions.shape))
    noisy = [replace(clean, directions=clean.directions + each) for each in noise]
    boasting, frank = (classifier.distances([tracked(one, knee_sd=sd) for one in noisy])[:, 1] for sd in (1, 5))
    assert frank.mean() < boasting.mean()


def test_a_height_that_was_typed_in_is_no_evidence(walker):
    def sized(style, scale):
        changed = replace(style, lengths=scale * style.lengths, leg_length=scale * style.leg_length)
        return tracked(replace(changed, speed_m_s=scale**0.5 * style.speed_m_s), knee_sd=2, sensor="monocular")

    for gallery in ([walker(person) for person in PEOPLE], [sized(walker(person), 1) for person in PEOPLE]):
        right, wrong = METHODS["best"]().fit(gallery, NAMES).distances([sized(walker(2, 1.3, 1), s) for s in (1, 1.1)])
        assert right.argmin() == 2 and wrong == pytest.approx(right, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_the_enrolled_get_a_higher_probability_than_strangers(walker, method):
    classifier = enrolled(walker, method)
    own = classifier.predict_proba([walker(person, 1.3, 1) for person in PEOPLE]).diagonal()
    strangers = classifier.predict_proba([walker(person) for person in range(20, 30)]).max(axis=1)
    assert np.median(own) > 2 * np.median(strangers)
