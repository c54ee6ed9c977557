import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from gaitscope.errors import InputError
from gaitscope.recognition.evaluation import Sample, evaluate
from gaitscope.recognition.ssp import METHODS, FusedClassifier, Signature, UnitClassifier, read_walk, signature
from gaitscope.recognition.ssp.extractor import SignatureExtractor
from gaitscope.recognition.ssp.joints import JOINTS, ORDERS
from gaitscope.recognition.ssp.paper import CLASSIFIERS
from gaitscope.recognition.ssp.subspaces import matching_distances, tally, vote_distances

NAMES = ["ana", "bo", "cy", "di"]


@pytest.mark.parametrize(
    "classifier", [FusedClassifier(), *(UnitClassifier(classifier=name) for name in CLASSIFIERS)], ids=repr
)
def test_new_walks_are_recognised(enrolled, take, classifier):
    probes = [take(name, 3) for name in NAMES]
    assert list(classifier.fit(*enrolled).predict(probes)) == NAMES
    assert classifier.accepts(probes).all()


@pytest.mark.parametrize("people", [1, 2, 4])
def test_one_walk_a_person_is_enough_and_a_stranger_is_unknown(take, people):
    classifier = FusedClassifier().fit([take(name, 0) for name in NAMES[:people]], NAMES[:people])
    assert classifier.predict([take("ana", 1)])[0] == "ana"
    assert classifier.accepts([take("ana", 1), take("stranger", 1)]).tolist() == [True, False]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("people", [1, 2])
def test_the_smallest_galleries_work(take, method, people):
    classifier = METHODS[method]().fit([take(name, 0) for name in NAMES[:people]], NAMES[:people])
    distances = classifier.distances([take("ana", 0)])
    assert np.isfinite(distances).all() and distances.argmin() == 0


@pytest.mark.parametrize("speed", [0.8, 0.0], ids=["overground", "treadmill"])
def test_left_and_right_are_alike(enrolled, puppet, speed):
    frames = puppet().crossing(speed=speed)
    right, left = FusedClassifier().fit(*enrolled).distances([read_walk(frames, 25), read_walk(frames[..., ::-1], 25)])
    assert left == pytest.approx(right, rel=0.03) and right.argmin() == 0


@pytest.mark.parametrize("method", METHODS)
def test_the_view_is_worked_out(enrolled, take, method):
    walks, names = enrolled
    fronts = [take(name, number, True) for name in NAMES for number in (0, 1)]
    classifier = METHODS[method]().fit(walks + fronts, names + [name for name in NAMES for _ in (0, 1)])
    assert classifier.views_ == pytest.approx({"side": 0, "front": 90}, abs=8)
    assert list(classifier.predict([take("bo", 3), take("cy", 3, True)])) == ["bo", "cy"]


def test_a_view_that_nobody_is_enrolled_in_names_nobody(enrolled, take, caplog):
    assert not FusedClassifier().fit(*enrolled).accepts([take(name, 0, True) for name in NAMES]).any()
    assert "Nobody is enrolled in the front view" in caplog.text


def test_even_the_same_shape_names_nobody_from_another_line_of_travel(enrolled, take):
    turned = Signature(tuple(replace(one, angle=60.0) for one in take("bo", 3).passes))
    (distances,) = FusedClassifier().fit(*enrolled).distances([turned])
    assert distances.argmin() == 1 and distances.min() >= 1


def test_names_for_one_view_share_a_gallery(enrolled, take):
    walks, names = enrolled
    classifier = UnitClassifier().fit(walks, names, views=["0"] * 3 + ["180"] * 3 + [None] * 6)
    assert list(classifier.views_) == ["0"]
    assert list(classifier.predict([take(name, 3) for name in NAMES])) == NAMES


def test_one_gallery_can_hold_all_views(enrolled, take):
    walks, names = enrolled
    classifier = UnitClassifier(gallery="all").fit([*walks, take("bo", 0, True)], [*names, "bo"])
    assert list(classifier.views_) == ["all"] and classifier.predict([take("cy", 3)])[0] == "cy"


def test_a_walk_without_a_cadence_is_recognised(enrolled, take):
    untimed = Signature(tuple(replace(one, cadence_steps_min=None) for one in take("di", 3).passes))
    classifier = FusedClassifier().fit(*enrolled)
    assert classifier.predict([untimed])[0] == "di" and classifier.accepts([untimed])[0]


def test_keypoints_count_where_both_sides_have_them(enrolled, take):
    def with_joints(walk, seed):
        curves = np.random.default_rng(seed).normal(0, 0.05, (len(JOINTS), 2, len(ORDERS)))
        return Signature(tuple(replace(one, joints=curves) for one in walk.passes))

    walks, names = enrolled
    probes = [with_joints(take("bo", 3), seed) for seed in (1, 2)]
    assert np.array_equal(*FusedClassifier().fit(walks, names).distances(probes))
    mixed = [
        with_joints(walk, NAMES.index(name)) if name != "di" else walk for walk, name in zip(walks, names, strict=True)
    ]
    own, someone_elses = FusedClassifier().fit(mixed, names).distances(probes)
    assert own.argmin() == 1 and own[1] < someone_elses[1] and np.isfinite(own).all()


def test_the_majority_of_votes_wins_and_nearness_breaks_ties():
    people = np.array([0, 1, 1, 2])
    distances = np.array([[0.1, 0.5, 0.6, 0.9], [0.8, 0.7, 0.9, 0.6]])
    assert vote_distances(*tally(distances, people, 3, neighbours=3)).argsort().tolist() == [1, 0, 2]
    assert vote_distances(*tally(distances, people, 3, neighbours=1)).argsort().tolist() == [0, 2, 1]


def test_template_matching_forgives_five_pixels():
    unit = np.random.default_rng(0).random((1, 32, 32))
    near, far = matching_distances(np.concatenate([np.roll(unit, shift, axis=1) for shift in (5, 6)]), unit)[:, 0]
    assert near == pytest.approx(0, abs=1e-9) and far > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_scikit_learn_can_drive_them(enrolled, puppet, method):
    classifier = clone(METHODS[method]())
    assert is_classifier(classifier) and cross_val_score(classifier, *enrolled, cv=3).mean() > 0.9
    slow, quick = puppet(swing=0.3, girth=0.1), puppet(swing=0.5)
    pipeline = make_pipeline(SignatureExtractor(fps=25, radius=2), classifier)
    pipeline.fit([slow.crossing(), quick.crossing()], ["slow", "quick"])
    assert list(pipeline.predict([quick.crossing(start=0.3), slow.crossing(start=0.6)])) == ["quick", "slow"]


@pytest.mark.parametrize(
    "classifier, cause",
    [
        (UnitClassifier(classifier="svm"), "subspace-lda"),
        (UnitClassifier(neighbours=0), "neighbours"),
        (UnitClassifier(components=2.5), "components"),
        (UnitClassifier(template="grey"), "Ready silhouettes"),
        (FusedClassifier(plot_weight=-1), "plot_weight"),
        (FusedClassifier(0, 0, 0), "more than 0"),
        (FusedClassifier(false_accept_rate=2.0), "false_accept_rate"),
    ],
)
def test_bad_parameters_are_named(enrolled, classifier, cause):
    with pytest.raises(InputError, match=cause):
        classifier.fit(*enrolled)


def test_the_branch_loads_no_heavy_library():
    check = "import sys, gaitscope.recognition.ssp; sys.exit(bool({'sklearn', 'numba', 'jax'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_real_silhouettes_from_the_side(data):
    videos = sorted((data / "monocular" / "casia-a").glob("*-00_?.mkv"))
    samples = [Sample(video.name, video.name.split("-")[0], signature(read_walk(video))) for video in videos]
    best = evaluate(FusedClassifier(), samples)
    assert best.rank_1.value >= 0.97 and best.accepted.value >= 0.95 and best.false_accept_rate.value <= 0.05
    assert evaluate(UnitClassifier(), samples).rank_1.value >= 0.7
