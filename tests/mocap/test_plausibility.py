import numpy as np
import pytest

from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.errors import InputError
from gaitscope.mocap import read_motion


@pytest.mark.parametrize(
    ("first", "second"),
    [("left_heel", "left_toe"), ("left_knee_lateral", "left_ankle_lateral"), ("left_ankle_lateral", "left_wrist_back")],
)
def test_wrong_labels_are_refused(first, second, skin_markers, trc_text, saved):
    markers = {name: path for name, path in skin_markers().items() if "medial" not in name}
    markers[first], markers[second] = markers[second], markers[first]
    with pytest.raises(InputError, match="which point has which label"):
        read_motion(saved("walk.trc", trc_text(markers)))


def test_a_brief_impossibility_is_not_observed(centres, trc_text, saved):
    centres["left_ankle"][50:70, 2] += 0.3 * np.hanning(20)
    confidence = read_motion(saved("walk.trc", trc_text(centres))).confidence
    assert not confidence[57:63, [SEGMENTS.index("left_shank"), SEGMENTS.index("left_foot")]].any()
    assert confidence[:50].all()
    assert confidence[:, SEGMENTS.index("right_foot")].all()


def test_an_impossible_arm_is_left_out(centres, trc_text, saved):
    centres["left_wrist"] = centres["right_toe"]
    confidence = read_motion(saved("walk.trc", trc_text(centres))).confidence
    assert [name for name, seen in zip(SEGMENTS, confidence.any(axis=0), strict=True) if not seen] == ["left_forearm"]
