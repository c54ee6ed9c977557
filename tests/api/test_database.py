import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import gaitscope
from gaitscope import Database, InputError, Motion, MotionModel, TrackedMotion
from gaitscope.body_model.anatomy import TYPICAL_SIZES, body_of


@pytest.mark.parametrize("method", ["best", "style", "pca-kmeans"])
def test_a_new_trial_is_ranked_and_timed(lab, trial, method):
    found = lab.identify(trial("bo", 1), method=method)
    distances = [each.distance for each in found.ranking]
    assert (found.ranking[0].person, len(distances), found.activity) == ("bo", 3, "walk")
    assert distances == sorted(distances)
    assert found.speed_m_s == pytest.approx(1.3, abs=0.02)
    assert found.style_speed_m_s == pytest.approx(1.3, abs=0.3)


def test_a_stranger_is_unknown_until_another_program_enrols_them(lab, trial):
    assert lab.identify(trial("dee", 1)).person is None
    Database.open(lab.path).enroll(trial("dee"), "dee")
    assert lab.identify(trial("dee", 1)).person == "dee"
    Database.open(lab.path).forget("dee")
    assert {each.person for each in lab.identify(trial("dee", 1)).ranking} == {"ana", "bo", "cy"}


def test_enrolling_one_more_does_not_fit_again(lab, trial, monkeypatch):
    from gaitscope.pipeline.sensors import branch

    lab.identify(trial("ana", 1))
    monkeypatch.setattr(type(branch("motion").classifier("best")), "fit", lambda *_: pytest.fail("fitted again"))
    lab.enroll(trial("dee"), "dee")
    assert lab.identify(trial("dee", 1)).person == "dee"


def test_an_answer_does_not_depend_on_earlier_calls(tmp_path, trial):
    db = Database.create(tmp_path / "lab.db")
    for person in ("cy", "bo", "ana"):
        db.enroll(trial(person), person)
        answers = [db.identify(trial("cy", 1), method=method) for method in ("pca-kmeans", "best")]
    for found in answers:
        fresh = Database.open(db.path).identify(trial("cy", 1), method=found.method)
        assert (found.threshold, found.probability) == pytest.approx((fresh.threshold, fresh.probability))
        assert found.threshold > 0


def test_enrolling_a_file_again_replaces_what_was_read_from_it(lab, trial, tmp_path):
    gaitscope.export(trial("dee"), path := tmp_path / "dee.trc")
    first = lab.enroll(path, "dee", session="monday", units="mm")
    assert lab.enroll(path, "dee", units="mm") == first
    lab.identify(trial("dee", 1))
    old = lab.load(first).root[20].tobytes()
    with closing(sqlite3.connect(lab.path)) as connection:  # as an earlier release might have read it
        connection.executescript(f"UPDATE recordings SET hash = 'older' WHERE hash = '{first.hash}'")
        connection.executescript(
            f"UPDATE contents SET hash = 'older', content = 'stale content' WHERE hash = '{first.hash}'"
        )
        connection.executescript(f"DELETE FROM features WHERE hash = '{first.hash}'")
    (outcome,) = lab.enroll_all([gaitscope.Entry(path, "dee")], units="mm")
    assert outcome.value.added and lab.recordings[3:] == [first]
    assert lab.load(first).root[20].tobytes() == old and b"stale content" not in lab.path.read_bytes()
    assert lab.identify(trial("dee", 1)).person == "dee"


def test_results_and_lists_of_walks_go_where_a_motion_does(lab, trial, tmp_path):
    gaitscope.write_result(tmp_path / "dee-walk", trial("dee"))
    result = gaitscope.read_result(tmp_path / "dee-walk")
    assert lab.enroll(result, "dee").name == "dee-walk"
    found = lab.identify([result, trial("dee", 1)])
    assert (found.person, found.walks, found.input) == ("dee", 2, result.folder)
    assert found.speed_m_s == pytest.approx(1.25, abs=0.03) and found.probability > 0.9
    assert repr(found).startswith("<Identification: 'dee' (")
    for call in (lambda: lab.identify(result, nonsense=1), lambda: lab.enroll(trial("dee"), "dee", fps=25)):
        with pytest.raises(TypeError):
            call()


def test_a_tracked_walk_is_kept_with_its_body_and_uncertainty(lab, trial):
    extras = dict.fromkeys(("quality", "camera", "cloud", "cloud_frames")) | {"sensor": "stereo"}
    parts = {each.name: getattr(trial("dee"), each.name) for each in fields(Motion)} | extras
    tracked = TrackedMotion(**parts, body=body_of(TYPICAL_SIZES), uncertainty={"knee_flexion_deg": 2.5})
    style = gaitscope.style_of(lab.load(lab.enroll(tracked, "dee")))
    assert style.knee_sd_deg == 2.5 and np.array_equal(style.body.radii, tracked.body.radii)


def test_threads_share_one_database(lab, trial):
    with ThreadPoolExecutor(3) as pool:
        assert [found.person for found in pool.map(lab.identify, [trial(name, 1) for name in lab.people])] == lab.people


def test_it_keeps_the_whole_motion_and_nothing_of_the_video(lab, trial):
    motion = trial("dee")
    extras = dict.fromkeys(("body", "quality", "camera", "cloud_frames")) | {"cloud": np.full(9, 12.345)}
    tracked = TrackedMotion(
        **{each.name: getattr(motion, each.name) for each in fields(Motion)}, **extras, capture=Path("/secret/room")
    )
    stored = lab.load(lab.enroll(tracked, "dee"))
    assert type(stored) is Motion
    np.testing.assert_array_equal(stored.rotations_xyzw, motion.rotations_xyzw)
    assert b"secret" not in lab.path.read_bytes()
    assert np.float64(12.345).tobytes() not in lab.path.read_bytes()


def test_a_result_folder_is_the_same_recording_as_its_motion(lab, trial, tmp_path):
    gaitscope.write_result(tmp_path / "again", trial("ana"))
    assert lab.enroll(tmp_path / "again", "ana").name == "ana-first"
    with pytest.raises(InputError, match=r"again.*already enrolled as 'ana'"):
        lab.enroll(tmp_path / "again", "bo")
    assert len(lab.recordings) == 3


def test_forgetting_leaves_no_trace_in_the_file_or_the_model(lab, trial):
    before, motion = lab.model.id, trial("dee")
    recording = lab.enroll(motion, "Dee Vanishing", name="clinic-visit", session="private-session")
    assert lab.model.id not in (before, MotionModel.packaged().id)
    with closing(sqlite3.connect(lab.path)) as connection:
        (cached,) = connection.execute("SELECT features FROM features WHERE hash = ?", (recording.hash,)).fetchone()
    traces = [b"Vanishing", b"vanishing", b"clinic-visit", b"private-session", recording.hash.encode()]
    traces += [motion.root[20].tobytes(), motion.lengths[:2].tobytes(), cached.partition(b"\n")[2][:16]]
    assert all(trace in lab.path.read_bytes() for trace in traces)
    assert lab.forget("Dee  Vanishing") == [recording]
    assert not any(trace in lab.path.read_bytes() for trace in traces)
    assert lab.model.id == before
    assert list(lab.path.parent.iterdir()) == [lab.path]


def test_one_recording_is_forgotten_by_id_or_by_an_unambiguous_name(lab, trial):
    anas, bos = (lab.enroll(trial(person, 1), person, name="Walk01.c3d") for person in ("ana", "bo"))
    with pytest.raises(InputError, match=f"2 recordings.*{anas.id}"):
        lab.forget("Walk01.c3d")
    assert lab.forget("bo", "Walk01.c3d") == [bos]
    for name in ("P02/Walk01.c3d", "", anas.id[:2], "nobody"):
        with pytest.raises(InputError, match="no person or recording"):
            lab.forget(name)
    assert lab.forget(anas.id) == [anas]
    assert len(lab.recordings) == 3


@pytest.mark.parametrize("change", ["UPDATE features SET recipe = 'older'", "DELETE FROM features"])
def test_stale_features_are_made_again(lab, trial, change):
    before = lab.identify(trial("bo", 1))
    with closing(sqlite3.connect(lab.path)) as connection:
        rows = connection.execute("SELECT * FROM features ORDER BY hash").fetchall()
        connection.executescript(change)
        assert Database.open(lab.path).identify(trial("bo", 1)) == before
        assert connection.execute("SELECT * FROM features ORDER BY hash").fetchall() == rows


def test_a_wrong_method_or_parameter_lists_the_choices(lab, trial):
    with pytest.raises(InputError, match=re.escape("Choose from: best, style, pca-kmeans")):
        lab.identify(trial("bo"), method="ssp")
    with pytest.raises(InputError, match=r"no parameter 'k'.*components"):
        lab.identify(trial("bo"), method="pca-kmeans", parameters={"k": 3})
    with pytest.raises(TypeError, match="has no option 'fsp'"):
        lab.identify("walk.c3d", fsp=25)


def test_a_name_in_another_case_is_not_taken_for_a_recording(lab, trial):
    lab.enroll(trial("dee"), "Dee", name="dee")
    with pytest.raises(InputError, match="but 'Dee'"):
        lab.forget("dee")
