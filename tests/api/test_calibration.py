"""Whole calibrations of the recorded board sets."""

import tomllib

import numpy as np
import pytest

from gaitscope.api.calibration import calibrate
from gaitscope.calibration.rig_files import read_rig
from gaitscope.errors import InputError


def test_rendered_triplet(data):
    folder = data / "calibration/simulated-triplet"
    truth = read_rig(folder / "truth.toml")
    for (a, b), length in calibrate(folder, "chessboard:9x6:0.06").baselines_m.items():
        assert length == pytest.approx(np.linalg.norm(truth[a].centre - truth[b].centre), abs=2.5e-4)


@pytest.mark.parametrize(("name", "opencv_px", "squares"), [("opencv", 0.22, 3.33), ("ghosh", 0.25, 3.88)])
def test_real_chessboards(data, name, opencv_px, squares):
    result = calibrate(data / f"calibration/{name}-chessboard", "chessboard:6x9:0.025")
    assert result.quality.error_px < opencv_px
    assert result.baselines_m["left", "right"] / 0.025 == pytest.approx(squares, rel=0.01)
    assert not result.views.dropped


def test_four_webcams_with_a_small_inverted_board(data, caplog):
    folder = data / "calibration/caliscope-charuco"
    tables = tomllib.loads((folder / "camera_array.toml").read_text())["cameras"]
    centres = {f"cam_{key}": -np.array(table["translation"]) @ table["rotation"] for key, table in tables.items()}
    for (a, b), length in calibrate(folder, "charuco:4x5:0.054:0.0405:DICT_4X4_1000").baselines_m.items():
        assert length == pytest.approx(np.linalg.norm(centres[a] - centres[b]), rel=0.05)
    assert "poor coverage" in caplog.text


@pytest.mark.parametrize(
    ("name", "named", "fits"),
    [
        ("opencv-chessboard", "chessboard:10x7:0.025", "chessboard:9x6:0.025"),
        ("ghosh-chessboard", "chessboard:8x6:0.025", "chessboard:9x6:0.025"),
        ("caliscope-charuco", "charuco:7x5:0.054:0.0405:DICT_5X5_50", "charuco:4x5:0.054:0.0405:DICT_4X4_1000"),
    ],
)
def test_the_right_board_is_suggested(data, name, named, fits):
    with pytest.raises(InputError, match=f"fit the board {fits}"):
        calibrate(data / "calibration" / name, named)
