"""A Result goes wherever a Motion does, and no option is passed over."""

import pytest

import gaitscope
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
    assert "Stance (%)" in result._repr_html_()


@pytest.mark.parametrize("call", ["analyze", "export", "write_report", "view"])
@pytest.mark.parametrize("option", [{"nonsense": 3}, {"nonsense": None}, {"walker": 2}, {"fps": 30}])
def test_an_option_without_effect_is_a_type_error(result, tmp_path, call, option):
    output = {"export": [tmp_path / "a.trc"], "write_report": [tmp_path / "a.html"]}.get(call, [])
    for given in (result, result.motion, result.folder, gaitscope.export(result, tmp_path / "walk.bvh")):
        with pytest.raises(TypeError, match=next(iter(option))) as refusal:
            getattr(gaitscope, call)(given, *output, **option)
        assert "--" not in str(refusal.value)


def test_a_capture_is_tracked_with_the_model_that_is_given(result, tmp_path, monkeypatch):
    for name in ("left.mp4", "right.mp4"):
        (tmp_path / name).write_text(name)
    calls, model = [], gaitscope.MotionModel.packaged()
    monkeypatch.setattr("gaitscope.api.tracking.track", lambda _, **options: calls.append(options) or result.motion)
    gaitscope.analyze(tmp_path, model=model, walker=2)
    assert calls == [{"model": model, "walker": 2}]


def test_a_report_of_a_part_is_stored_as_that_part(result, tmp_path):
    gait = gaitscope.analyze(result, start=1)
    stored = gaitscope.read_result(gaitscope.write_result(tmp_path / "part", result, gait).folder)
    assert stored.motion.times[0] == pytest.approx(1)
    assert stored.gait.heel_strikes_s == gait.heel_strikes_s
