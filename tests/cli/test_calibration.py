import shutil

import cv2
import numpy as np
import pytest

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.calibration.rig_files import read_rig
from gaitscope.cli import main
from gaitscope.simulation.boards import render_boards

SPEC = "chessboard:9x6:0.06"


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("échiquier")
    matrix = np.array([[400.0, 0, 240], [0, 400, 180], [0, 0, 1]])
    right = Camera("right", (480, 360), matrix, translation=np.array([-0.12, 0, 0]))
    render_boards(Rig((Camera("left", (480, 360), matrix), right)), folder, views=8)
    return folder


def exit_status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_calibrate_writes_a_rig_its_figures_and_a_picture(boards, tmp_path, capsys):
    assert exit_status("calibrate", boards, "--board", SPEC, "-o", tmp_path / "rig.toml") == 0
    assert read_rig(tmp_path / "rig.toml")["right"].centre[0] == pytest.approx(0.12, abs=2e-4)
    assert cv2.imread(str(tmp_path / "rig-quality.png")).std() > 10
    printed = capsys.readouterr().out
    assert all(figure in printed for figure in ("coverage", "on views left out", "depth error at 4 m"))


def test_only_force_replaces_a_rig_from_other_pictures(boards, tmp_path, capsys):
    options = ("--board", SPEC, "-o", tmp_path / "rig.toml")
    others = shutil.copytree(boards, tmp_path / "others")
    assert [exit_status("calibrate", folder, *options) for folder in (boards, boards, others)] == [0, 0, 1]
    assert "--force" in capsys.readouterr().err
    assert exit_status("calibrate", others, *options, "--force") == 0


def test_a_refusal_names_the_folder_and_writes_nothing(tmp_path, capsys):
    assert exit_status("calibrate", tmp_path, "--board", SPEC, "-o", tmp_path / "rig.toml") == 1
    assert f"{tmp_path}: holds no pictures" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_board_writes_a_page_and_says_how_to_use_it(tmp_path, capsys):
    assert exit_status("board", "-o", tmp_path / "board.pdf") == 0
    assert (tmp_path / "board.pdf").read_bytes().startswith(b"%PDF")
    assert "A3 at 100%" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["board.pdf", "board.svg"])
def test_only_force_replaces_another_page(name, tmp_path, capsys):
    output = ("-o", tmp_path / name)
    assert [exit_status("board", *spec, *output) for spec in ([SPEC], [SPEC], ["chessboard:4x3:0.02"])] == [0, 0, 1]
    assert "replace it with --force." in capsys.readouterr().err
    assert exit_status("board", "chessboard:4x3:0.02", *output, "--force") == 0


def test_calibrate_never_replaces_what_is_not_a_rig(tmp_path, capsys):
    (tmp_path / "aliases.toml").write_text('left_heel = "TalonG"')
    assert exit_status("calibrate", tmp_path, "--board", SPEC, "-o", tmp_path / "aliases.toml", "--force") == 1
    assert "never replaced" in capsys.readouterr().err
