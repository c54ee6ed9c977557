import numpy as np
import pytest

from gaitscope.errors import InputError
from gaitscope.mocap.markers.labels import find_landmarks, with_people_numbered
from gaitscope.mocap.recording import RawRecording

LEGS = ["LASI", "RASI", "SACR", "LKNE", "RKNE", "LANK", "RANK", "LHEE", "RHEE"]


def labelled(labels, subject=None):
    """Landmark to label, told by giving every label its own position."""
    positions = np.tile(np.arange(1.0, len(labels) + 1)[:, None] * [1, 2, 3], (2, 1, 1))
    found = find_landmarks(RawRecording(tuple(labels), positions, 100), {}, subject)
    return {name: labels[int(path[0, 0]) - 1] for name, path in found.items()}


@pytest.mark.parametrize(
    ("label", "landmark"),
    [
        ("R.Knee.Medial", "right_knee_medial"),
        ("L_FME", "left_knee_medial"),
        ("r_mknee_study", "right_knee_medial"),
        ("r met", "right_metatarsal_5"),
        ("Toe_Left", "left_toe"),
        ("WaistLFront", "left_waist_front"),
        ("L.Elbow", "left_elbow_lateral"),
        ("SCL1", "left_shank#scl1"),
        ("RTHAP", "right_thigh#rthap"),
    ],
)
def test_spellings(label, landmark):
    assert labelled([*LEGS, label])[landmark] == label


@pytest.mark.parametrize("prefix", ["Matt:", "Skeleton_001_", "Ana María "])
def test_prefixes_are_seen_through(prefix):
    assert labelled([prefix + label for label in LEGS]).keys() == labelled(LEGS).keys()


def test_bare_joint_names_are_centres_only_without_pelvis_markers():
    assert "left_knee" in labelled(["LHip", "LKnee", "LAnkle"])
    assert "left_knee_lateral" in labelled(["L.ASIS", "L.Knee", "L.Ankle"])


def test_two_people_need_a_choice():
    labels = [f"{person}:{label}" for person in ("Ana", "Bo") for label in LEGS]
    with pytest.raises(InputError, match=r"several people \(Ana, Bo\)"):
        labelled(labels)
    assert labelled(labels, "Bo")["left_asis"] == "Bo:LASI"


def test_zeros_are_gaps_and_a_repeated_label_gives_its_first_real_path():
    positions = np.zeros((2, 3, 3))
    positions[0, 1], positions[:, 2] = [1, 2, 3], [4, 5, 6]
    path = find_landmarks(RawRecording(("LKNE",) * 3, positions, 100), {})["left_knee_lateral"]
    np.testing.assert_equal(path[:, 0], [1, np.nan])


@pytest.mark.parametrize(
    "labels",
    [
        ["LLE", "LME", "LLM", "LMM", "LFM", "LVM"],
        ["LLEP", "LMEP", "LLML", "LMML", "LMT1", "L5TH"],
        ["LxLatCon", "LxMedCon", "LxLatMal", "LxMedMal", "LxMeta1", "LxMeta5"],
        ["l_knjntln", "l_knee_med", "l_ankle", "l_ankle_med", "l_met1", "l_met5"],
    ],
)
def test_other_sets_legs(labels):
    found = labelled(["LASIS", *labels])
    names = ["knee_lateral", "knee_medial", "ankle_lateral", "ankle_medial", "metatarsal_1", "metatarsal_5"]
    assert [found[f"left_{name}"] for name in names] == labels


def test_short_spellings_give_way():
    found = labelled(["L.ASIS", "L.Knee", "LLE", "LEL", "LMEP"])
    assert (found["left_knee_lateral"], found["left_elbow_medial"]) == ("L.Knee", "LMEP")


@pytest.mark.parametrize("filler", [9999.999, -9999.999, 9.999999, 1e30])
def test_fillers_are_gaps(filler):
    path = find_landmarks(RawRecording(("LKNE",), np.array([[[1, 2, 3]], [[filler] * 3]]), 100), {})[
        "left_knee_lateral"
    ]
    np.testing.assert_equal(path, [[1, 2, 3], [np.nan] * 3])


@pytest.mark.parametrize("mark", ["", "_1", " (2)"])
def test_a_second_person_under_the_same_labels_needs_a_choice(mark):
    first = np.random.default_rng(0).uniform(0, 1, (2, len(LEGS), 3))

    def with_second(shift):
        labels = (*LEGS, *(label + mark for label in LEGS))
        return with_people_numbered(RawRecording(labels, np.hstack([first, first + shift]), 100))

    with pytest.raises(InputError, match=r"several people \(1, 2\)"):
        find_landmarks(with_second(1), {})
    np.testing.assert_equal(find_landmarks(with_second(1), {}, "2")["left_asis"], first[:, 0] + 1)
    np.testing.assert_equal(find_landmarks(with_second(0.002), {})["left_asis"], first[:, 0])  # a filtered copy
