"""The pages, as `write_report` writes them and as Chromium shows them."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import gaitscope
from gaitscope.gait.pooling import pool_trials
from gaitscope.report.player import player_data
from gaitscope.report.population import population_bands
from gaitscope.report.study import study_page
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.storage.fingerprints import source_hash
from gaitscope.storage.results import Origin

WALKER = "<script>document.title='broken'</script>"
OTHERS = ("Zoë Quist", "$x^$ =1+1")
CANVAS = "document.getElementById('scene').toDataURL()"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    database = gaitscope.Database.create(tmp_path_factory.mktemp("lab") / "lab.db")
    for seed, name in enumerate((WALKER, *OTHERS), 1):
        for speed in (1.2, 1.4):
            database.enroll(walk(make_person(seed), speed=speed, fps=30, seed=seed), name)
    return database


@pytest.fixture(scope="module")
def result(tmp_path_factory, tracked):
    origin = Origin(source_hash=source_hash(tracked.capture, "capture", walker=7))
    return gaitscope.write_result(tmp_path_factory.mktemp("out") / "walk-1", tracked, origin=origin).folder


@pytest.fixture(scope="module")
def report(result, lab):
    return gaitscope.write_report(result, db=lab.path)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a file offline, and fails on any script error, broken picture or request for something else."""
    context, problems = browser.new_context(offline=True, reduced_motion="reduce"), []

    def opened(path):
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or sent.url[:5] == "data:" or problems.append(sent))
        page.goto(path.as_uri())
        page.wait_for_function("() => [...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield opened
    context.close()
    assert not problems


def test_the_player_plays_scrubs_and_turns(visit, report):
    page = visit(report)
    first, picture = page.evaluate(CANVAS), page.get_attribute("#video", "src")
    page.fill("#frame", "14")
    expect(page.locator("#clock")).to_have_text("1.00 s")
    later = page.evaluate(CANVAS)
    assert later != first
    assert page.get_attribute("#video", "src") != picture
    page.drag_and_drop("#scene", "#scene", target_position={"x": 20, "y": 20})
    assert page.evaluate(CANVAS) != later
    page.click("#play")
    expect(page.locator("#clock")).not_to_have_text("1.00 s")


def test_the_page_gives_the_figures_and_keeps_text_as_text(visit, report, result):
    page = visit(report)
    assert report == result / "report.html"
    assert page.title() == "walk-1 · gaitscope"
    speed = gaitscope.read_result(result).figures["speed_m_s"]
    expect(page.locator(".headlines")).to_contain_text(
        re.compile(rf"Identified as{WALKER} [a-z ]+, [a-z ]*\d+%\s+Speed{speed:.2f} m/s")
    )
    expect(page.locator("#curves img")).to_have_count(11)
    expect(page.locator("#people img")).to_have_count(3)
    expect(page.locator("#quality")).to_contain_text("a passer-by was <ignored>")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def printed_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


def test_a_walk_prints_as_two_pages_with_both_sides_and_the_bands_key(visit, tmp_path, report, motion, tracked):
    troubled = replace(tracked, quality=replace(tracked.quality, notes=("a long note on the fit " * 8,) * 3))
    others = [gaitscope.write_report(each, tmp_path / f"{len(each)}.html", video=False) for each in (motion, troubled)]
    for path in (report, *others):
        page = visit(path)
        assert printed_pages(page) == 2
        page.emulate_media(media="print")
        expect(page.locator("#player")).to_be_hidden()
        expect(page.locator("#measures")).to_contain_text("BothLeftRight")
        assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('.key.band')).borderTopWidth)") > 5


def test_on_a_phone_the_slider_is_wide_and_no_word_is_broken(visit, report):
    page = visit(report)
    page.set_viewport_size({"width": 320, "height": 640})
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.locator("#frame").bounding_box()["width"] > 250
    assert page.locator("#strides tr").nth(1).bounding_box()["height"] < 35


def test_each_side_the_uncertainty_and_what_was_filled_are_shown(visit, tmp_path, tracked, monkeypatch):
    monkeypatch.setattr(type(tracked), "stature_m", 1.74)
    hidden = replace(tracked, confidence=tracked.confidence * (np.arange(len(tracked)) % 5 > 0)[:, None])
    uncertainty = {"speed_m_s": 0.02, "stride_length_m": None, "knee_flexion_deg": 2.7}
    hidden = replace(hidden, uncertainty=uncertainty, quality=replace(hidden.quality, left_out=("feet",)))
    page, gait = visit(gaitscope.write_report(hidden, tmp_path / "a.html", video=False)), gaitscope.analyze(hidden)
    expect(page.locator(".headlines")).to_contain_text(f"{gait.speed_m_s:.2f} ± 0.02 m/s")
    expect(page.locator(".headlines")).to_contain_text("Fitted stature1.74 m")
    expect(page.locator("#curves")).to_contain_text(re.compile(r"Knee flexion ± 2\.7° filled L [12]\d%, R [12]\d%"))
    expect(page.locator("#quality")).to_contain_text("left out of the fit: feet")
    stance = page.locator("#measures tr", has_text="Stance %").locator("td")
    expect(stance).to_contain_text([f"{each.stance_percent:.1f}" for each in (gait, gait.left, gait.right)])


def test_a_studys_page_gives_each_persons_change_and_fits_a_phone(visit, tmp_path):
    speeds = {
        (WALKER, "slow"): 1.0,
        (WALKER, "brisk"): 1.4,
        ("bo", "brisk"): 1.5,
        ("bo", "slow"): 1.3,
        ("cy", "brisk"): 1.2,
    }
    pools = [
        pool_trials(*cell, [gaitscope.analyze(walk(make_person(1), speed=speed, fps=30))])
        for cell, speed in speeds.items()
    ]
    (tmp_path / "study.html").write_text(study_page("trial", pools, None), "utf-8")
    page = visit(tmp_path / "study.html")
    expect(page.locator("#group tr", has_text="Speed").locator("td")).to_contain_text(["1.15", "1.37", "+0.30 (0.14)"])
    expect(page.locator(".person h2")).to_have_text([WALKER, "bo", "cy"])
    expect(page.locator(".person").first.locator("tr", has_text="Speed")).to_contain_text("+0.40")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_other_people_and_paths_stay_off_the_page(report, tracked, lab):
    text = report.read_text(encoding="utf-8")
    assert "Person 2" in text
    for private in (*OTHERS, str(tracked.capture), str(lab.path.parent), str(report.parent)):
        assert private not in text


def test_names_are_given_and_video_left_out_on_request(tmp_path, result, report, lab):
    text = gaitscope.write_report(result, tmp_path / "a.html", db=lab, names=True, video=False).read_text("utf-8")
    assert all(name in text for name in OTHERS)
    assert "image/jpeg" not in text
    assert "image/jpeg" in report.read_text("utf-8")


def test_a_stranger_is_not_given_the_nearest_name(tmp_path, lab):
    page = gaitscope.write_report(walk(make_person(11), stiff_knee="left"), tmp_path / "a.html", db=lab)
    text = page.read_text("utf-8")
    assert "someone unknown" in text
    assert not any(name in text for name in ("broken", *OTHERS))


def test_another_video_in_the_captures_place_is_never_shown(tmp_path, tracked, motion):
    render(Scene(motion[:10], "pair", size=(320, 240), seed=1), tmp_path / "capture")
    origin = Origin(source_hash=source_hash(tracked.capture, "capture"))
    result = gaitscope.write_result(tmp_path / "walk", replace(tracked, capture=tmp_path / "capture"), origin=origin)
    text = gaitscope.write_report(result.folder).read_text("utf-8")
    assert "image/jpeg" not in text
    assert "moved or changed" in text
    assert "image/jpeg" in gaitscope.write_report(result.folder, capture=tracked.capture).read_text("utf-8")
    with pytest.raises(gaitscope.InputError, match="not the capture that was tracked"):
        gaitscope.write_report(result.folder, capture=tmp_path / "capture")


def test_unobserved_arms_have_no_curves_and_no_bones(visit, tmp_path, legs_only):
    page = visit(gaitscope.write_report(legs_only, tmp_path / "legs.html"))
    assert not re.search("Shoulder|Elbow", page.inner_text("#curves"))
    assert page.evaluate("walk.points[0].filter(Boolean).length") == 11


def test_less_than_a_step_still_has_a_page(visit, tmp_path, motion, lab):
    page = visit(gaitscope.write_report(motion[:5], tmp_path / "short.html", db=lab))
    expect(page.locator("main")).to_contain_text("no whole stride")
    expect(page.locator("main")).to_contain_text("could not be compared")


def test_a_databases_page_names_nobody(visit, tmp_path, lab):
    page = visit(gaitscope.write_report(lab.path, tmp_path / "lab.html"))
    expect(page.locator("img")).to_have_count(4)
    expect(page.locator("#people td:first-child")).to_contain_text(["Person 1", "Person 2", "Person 3"])
    assert not any(name in page.content() for name in ("broken", *OTHERS))


def test_an_empty_database_has_its_model(tmp_path):
    page = gaitscope.write_report(gaitscope.Database.create(tmp_path / "lab.db"), tmp_path / "lab.html")
    assert "Variance explained" in page.read_text("utf-8")


def test_one_cameras_page_has_the_plot_and_units(visit, tmp_path, motion):
    render(Scene(motion, "single", size=(320, 240), fps=20, distance_m=5), tmp_path / "video")
    walked = gaitscope.read_input(tmp_path / "video")
    page = visit(gaitscope.write_report(walked, tmp_path / "camera.html"))
    assert page.locator(".units img").count() >= 2
    expect(page.get_by_alt_text("Self-similarity plot")).to_have_count(1)
    expect(page.get_by_alt_text("Silhouettes")).to_have_count(1)
    assert "Silhouettes" not in gaitscope.write_report(walked, tmp_path / "camera.html", video=False).read_text("utf-8")


def test_a_long_walk_plays_a_bounded_excerpt_from_its_first_stride():
    long = walk(make_person(0), duration=30, stand_first=12, fps=30)
    data = player_data(long, gaitscope.analyze(long), None)
    assert data["is_excerpt"]
    assert len(data["times"]) == 300
    assert 11 < data["times"][0] < 13.5


def test_the_band_peaks_where_a_walkers_knee_does():
    low, high = np.degrees(population_bands(gaitscope.MotionModel.packaged(), "walk")["knee_flexion"])
    assert 50 < low.max() < high.max() < 80
    assert np.argmax(low + high) / 50 == pytest.approx(0.72, abs=0.04)
