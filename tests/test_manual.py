"""The manual's examples run, and its links lead somewhere. Blocks marked `py` need a vendor's SDK, and are not run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import gaitscope
from gaitscope.cli import app
from gaitscope.simulation.boards import render_boards
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk

ROOT = Path(__file__).parents[1]
GUIDE = ROOT / "docs" / "guide.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != GUIDE and "python" in dict(blocks(page))], ids=lambda page: page.name
)
def test_python_examples_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in (code for language, code in blocks(page) if language == "python"):
        exec(code, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"# prints (.*)", code)


def test_the_guide_from_start_to_end(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    walks = {"ana-1": (0, 1), "ana-2": (0, 2), "bo-1": (1, 1), "cy-1": (2, 1)}
    motions = {name: walk(make_person(person), seed=seed) for name, (person, seed) in walks.items()}
    for name, motion in motions.items():
        gaitscope.export(motion, f"mocap/{name}.c3d")
    render_boards(render(Scene(motions["ana-2"]), "walks/walk-01").rig, "boards")
    turning = walk(make_person(150), stand_first=0.7, duration=3.6, turn_deg=-70)
    render(Scene(turning, rig="wide", fps=15, direction_deg=50, seed=150), "phones/first")
    shutil.copy("walks/walk-01/left.mp4", "clip.mp4")
    for rig in Path().glob("*/*/rig.toml"):
        rig.unlink()

    for language, text in blocks(GUIDE):
        if language == "csv":
            Path("people.csv").write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.splitlines():
                assert not app(shlex.split(line)[1:], standalone_mode=False), line
    printed = capsys.readouterr().out
    assert re.search(r"out/walk-01: ana\b", printed)
    assert abs(float(re.search(r"speed: (\S+) m/s", printed)[1])) < 0.03
    assert float(re.search(r"knee_flexion: .* about it (\S+)°", printed)[1]) < 3
    assert {page.parent.name for page in Path("out").glob("*/report.html")} == {"clip", "first", "walk-01", "ana-2"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
