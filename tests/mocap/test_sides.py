import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, filtfilt

from gaitscope.body_model.skeleton import POINTS, opposite
from gaitscope.errors import InputError
from gaitscope.mocap import read_motion
from gaitscope.mocap.sides import check_handedness, with_sides_mended
from gaitscope.simulation.walkers import make_person, walk

LEG = ("knee", "ankle", "heel", "toe", "thigh", "shank")
PARTS = [LEG, (*LEG, "hip"), ("knee",), ("ankle",), ("toe",), ("",)]


def exchanged(points, parts, rows):
    mixed = {name: path.copy() for name, path in points.items()}
    for name in points:
        if any(part in name for part in parts):
            mixed[name][rows] = points[opposite(name)][rows]
    return mixed


def worst_m(points, truth):
    return max(np.nanmax(np.abs(points[name] - truth[name])) for name in truth)


@given(parts=st.sampled_from(PARTS), start=st.integers(15, 110), frames=st.integers(2, 125), on_skin=st.booleans())
def test_exchanges_are_put_back(walker, skin_markers, parts, start, frames, on_skin):
    truth = {name: walker.point(name) for name in POINTS}
    if on_skin:
        truth = {name: path for name, path in skin_markers().items() if not name[-1].isdigit()}
    mended, _ = with_sides_mended(exchanged(truth, parts, slice(start, start + frames)), 50, walker.leg_length)
    assert worst_m(mended, truth) < 0.03


def test_an_exchange_that_starts_in_a_gap(walker, centres):
    mixed = exchanged(centres, LEG, slice(60, None))
    mixed["left_ankle"][55:65] = np.nan
    assert worst_m(with_sides_mended(mixed, 50, walker.leg_length)[0], centres) < 0.03


def test_an_exchange_that_a_filter_has_smeared(walker, centres):
    mixed = exchanged(centres, LEG, slice(60, None))
    smeared = {name: filtfilt(*butter(2, 6, fs=50), path, axis=0) for name, path in mixed.items()}
    assert worst_m(with_sides_mended(smeared, 50, walker.leg_length)[0], centres) < 0.08


@pytest.mark.parametrize(("activity", "fps"), [("walk", 25), ("run", 25), ("run", 100)])
def test_noisy_gait_with_true_labels_is_left_alone(activity, fps):
    motion = walk(make_person(2), activity=activity, duration=4, fps=fps)
    noise = np.random.default_rng(0).normal(0, 0.015, motion.points.shape)
    points = dict(zip(POINTS, (motion.points + noise).swapaxes(0, 1), strict=True))
    check_handedness(points, fps, motion.leg_length)
    assert with_sides_mended(points, fps, motion.leg_length)[1] == {}


def test_folded_arms_are_left_alone(walker, centres):
    centres["left_wrist"], centres["right_wrist"] = centres["right_elbow"], centres["left_elbow"]
    assert with_sides_mended(centres, 50, walker.leg_length)[1] == {}


def test_a_mended_file_says_so(skin_markers, trc_text, saved, error_mm, caplog):
    markers = {name.replace("thigh", "th").replace("shank", "tb"): path for name, path in skin_markers().items()}
    mixed = exchanged(markers, (*LEG, "_th", "_tb"), slice(40, 55))
    assert error_mm(read_motion(saved("walk.trc", trc_text(mixed))), ("knee", "ankle")) < 1
    assert "exchanged for up to 0.30 s" in caplog.text


@pytest.mark.parametrize("on_skin", [True, False])
def test_a_mirror_image_is_refused(on_skin, centres, skin_markers, trc_text, saved):
    points = skin_markers() if on_skin else centres
    for wrong in exchanged(points, ("",), slice(None)), {name: path * [1, -1, 1] for name, path in points.items()}:
        with pytest.raises(InputError, match="mirror image"):
            read_motion(saved("walk.trc", trc_text(wrong)))


def test_a_skeleton_with_its_sides_exchanged_is_refused(bvh_text, saved):
    names = {segment: bvh_text.names[opposite(segment)] for segment in bvh_text.names}
    with pytest.raises(InputError, match="mirror image"):
        read_motion(saved("walk.bvh", bvh_text(names)))
