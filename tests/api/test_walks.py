"""A Result goes wherever a Motion does, and no option is passed over."""

import inspect
import logging

import pytest

import gaitscope
from gaitscope.pipeline import tracking
from gaitscope.simulation.walkers import make_person, walk


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return gaitscope.write_result(tmp_path_factory.mktemp("out") / "walk", walk(make_person(1), speed=1.2, fps=30))


def test_a_result_is_analysed_exported_reported_and_viewed(result, tmp_path, monkeypatch):
    assert gaitscope.analyze(result).speed_m_s == pytest.approx(1.2, abs=0.01)
    assert (
        gaitscope.export(result, tmp_path / "a.bvh").read_bytes()
        == gaitscope.export(result.motion, tmp_path / "b.bvh").read_bytes()
    )
    assert gaitscope.write_report(result) == result.folder / "report.html"
    shown = []
    monkeypatch.setattr("gaitscope.report.viewer.show", lambda motion, _: shown.append(len(motion)))
    gaitscope.view(result, end=1)
    assert shown == [31]
    assert len(repr(result)) < len(str(result.folder)) + 60
    assert len(repr(gaitscope.analyze(result))) < 100
    assert gaitscope.style_of(result).speed_m_s == gaitscope.style_of(result.motion).speed_m_s
    assert len(gaitscope.cycles_of(result)) == len(gaitscope.cycles_of(result.motion)) > 0
    assert len(repr(gaitscope.MotionModel.packaged())) < 100
    assert "Stance (%)" in result._repr_html_()


@pytest.mark.parametrize("call", ["analyze", "export", "write_report", "view"])
@pytest.mark.parametrize("option", [{"nonsense": 3}, {"nonsense": None}, {"walker": 2}, {"fps": 30}])
def test_an_option_without_effect_is_a_type_error(result, tmp_path, call, option):
    output = {"export": [tmp_path / "a.trc"], "write_report": [tmp_path / "a.html"]}.get(call, [])
    for given in (result, result.motion, result.folder, gaitscope.export(result, tmp_path / "walk.bvh")):
        with pytest.raises(TypeError, match=next(iter(option))) as refusal:
            getattr(gaitscope, call)(given, *output, **option)
        assert "--" not in str(refusal.value)


def test_recognition_refuses_an_option_without_effect_and_a_batch_says_so(result, tmp_path, caplog):
    db, file = gaitscope.Database.create(tmp_path / "lab.db"), gaitscope.export(result, tmp_path / "walk.bvh")
    db.enroll(file, "ana", up="y", walker=None)
    for call in (db.identify, gaitscope.read_input, gaitscope.info):
        for given, option in ((file, {"rig": "rig.toml"}), (result.folder, {"up": "y"})):
            with pytest.raises(TypeError, match=f"`{next(iter(option))}=` has no effect"):
                call(given, **option)
    with caplog.at_level(logging.WARNING):
        outcomes = db.identify_all([file, result.folder], up="y", walker=2)
    assert [outcome.value.person for outcome in outcomes] == ["ana", "ana"]
    assert caplog.messages == ["`walker=` has no effect on any of these inputs."]


def test_every_public_signature_names_its_options():
    values = [getattr(gaitscope, name) for name in gaitscope.__all__] + list(vars(gaitscope.Database).values())
    for function in filter(inspect.isfunction, values):
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
        assert inspect.Parameter.VAR_KEYWORD not in kinds, function
    assert {"height", "units", "start"} <= inspect.signature(gaitscope.analyze).parameters.keys()


def test_a_capture_is_tracked_with_the_model_that_is_given(result, tmp_path, monkeypatch):
    for name in ("left.mp4", "right.mp4"):
        (tmp_path / name).write_text(name)
    calls, model = [], gaitscope.MotionModel.packaged()
    monkeypatch.setattr(tracking, "track_one", lambda _, **options: calls.append(options) or result.motion)
    gaitscope.analyze(tmp_path, model=model, walker=2)
    assert calls == [{"model": model, "walker": 2}]


def test_a_report_of_a_part_is_stored_as_that_part(result, tmp_path):
    gait = gaitscope.analyze(result, start=1)
    stored = gaitscope.read_result(gaitscope.write_result(tmp_path / "part", result, gait).folder)
    assert stored.motion.times[0] == pytest.approx(1)
    assert stored.gait.heel_strikes_s == gait.heel_strikes_s
