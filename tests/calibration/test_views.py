from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from gaitscope.api.calibration import calibrate
from gaitscope.calibration import views
from gaitscope.calibration.boards import Board
from gaitscope.calibration.camera import Rig
from gaitscope.errors import InputError
from gaitscope.simulation.boards import board_poses, photograph

BOARD = Board(8, 6, 0.06)  # looks the same upside down


def pictures_of(rig, board=BOARD, count=12):
    poses = board_poses(rig, board, count)
    return {camera.name: photograph(camera, board, poses) for camera in rig}


@pytest.fixture(scope="module")
def pictures(pair):
    return pictures_of(pair)


def write_video(path, images, stamps=None, rate=10, rotation=0):
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=rate, options={"crf": "12", "preset": "ultrafast"})
        video.height, video.width = images[0].shape
        if rotation:
            video.set_display_rotation(rotation)
        for image, stamp in zip(images, stamps or range(len(images)), strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="gray")
            frame.pts, frame.time_base = stamp, Fraction(1, rate)
            container.mux(video.encode(frame))
        container.mux(video.encode())


def test_images_pair_by_number_whatever_the_padding_or_gaps(tmp_path, pictures, pair, assert_same_rig):
    for number, (left, right) in enumerate(zip(*pictures.values(), strict=True), start=1):
        cv2.imwrite(str(tmp_path / f"Left{number}.png"), left)
        if number != 4:
            cv2.imwrite(str(tmp_path / f"right_{number:03}.png"), right)
    cv2.imwrite(str(tmp_path / "setup2.png"), left)
    result = calibrate(tmp_path, BOARD)
    assert_same_rig(result.rig, pair)
    assert not result.views.dropped


def test_side_by_side_video_is_two_cameras(tmp_path, pictures, pair, assert_same_rig):
    write_video(tmp_path / "stereo.mp4", [np.hstack(both) for both in zip(*pictures.values(), strict=True)])
    assert_same_rig(calibrate(tmp_path, BOARD).rig, pair)


def test_videos_pair_by_time_across_rates_and_dropped_frames(tmp_path, pictures, pair, assert_same_rig):
    write_video(tmp_path / "left.mp4", pictures["left"])
    stamps = [stamp for stamp in range(24) if stamp not in (6, 7, 8)]
    write_video(tmp_path / "right.mp4", [pictures["right"][stamp // 2] for stamp in stamps], stamps, rate=20)
    result = calibrate(tmp_path, BOARD)
    assert_same_rig(result.rig, pair)
    assert result.views.seen.sum(axis=1).tolist() == [12, 10]
    assert not result.views.dropped


def test_a_long_set_is_thinned_alike_in_all_cameras(pictures, pair, assert_same_rig, monkeypatch):
    monkeypatch.setattr(views, "MAX_MOMENTS", 12)
    result = calibrate({name: np.repeat(images, 3, axis=0) for name, images in pictures.items()}, BOARD)
    assert result.views.numbers.tolist() == list(range(0, 36, 3))
    assert_same_rig(result.rig, pair)


def test_a_phones_video_is_calibrated_upright(tmp_path, make_camera, assert_same_rig):
    rig = Rig((make_camera("left"), make_camera("phone", (0.3, 0, 0), (0, 0.15, 0), size=(480, 640))))
    pictures = pictures_of(rig)
    write_video(tmp_path / "left.mp4", pictures["left"])
    write_video(tmp_path / "phone.mp4", [np.rot90(image) for image in pictures["phone"]], rotation=-90)
    assert_same_rig(calibrate(tmp_path, BOARD).rig, rig)


@pytest.mark.parametrize("roll", [np.pi / 2, np.pi])
def test_a_camera_may_be_mounted_any_way_up(make_camera, assert_same_rig, roll):
    rig = Rig((make_camera("left"), make_camera("right", (0.1, 0, 0), (0, 0, roll))))
    assert_same_rig(calibrate(pictures_of(rig), BOARD).rig, rig)


def test_a_chessboards_rows_and_columns_may_be_swapped(pictures, pair, assert_same_rig):
    assert_same_rig(calibrate(pictures, "chessboard:6x8:0.06").rig, pair)


def test_an_old_inverted_charuco_board_is_read_and_noted(pair, assert_same_rig, caplog):
    caplog.set_level("INFO")
    printed = Board(6, 5, 0.06, 0.045, "DICT_4X4_50", legacy=True, inverted=True)
    assert_same_rig(calibrate(pictures_of(pair, printed), "charuco:6x7:0.06:0.045:DICT_4X4_50").rig, pair)
    assert "rows and columns swapped, inverted, in the layout of OpenCV before 4.6" in caplog.text


def test_spoilt_pictures_are_dropped_and_named(pictures, pair, assert_same_rig, caplog):
    caplog.set_level("INFO")
    right = list(pictures["right"])
    right[2] = cv2.GaussianBlur(right[2], (0, 0), 2.2)
    right[5] = np.ascontiguousarray(np.rot90(right[5]))
    right[7] = cv2.blur(right[7], (45, 45))
    right[9] = cv2.blur(right[9], (9, 1))
    result = calibrate(pictures | {"right": right}, BOARD)
    assert [(view.cameras, view.number, view.reason.split()[0]) for view in result.views.dropped] == [
        (("right",), 2, "blurred"),
        (("right",), 5, "its"),
        (("right",), 9, "blurred"),
    ]
    assert "right: no board in view 7" in caplog.text
    assert_same_rig(result.rig, pair)


def test_counting_squares_gets_the_size_that_fits(pictures):
    with pytest.raises(InputError, match=r"no board .* camera 'left'.* fit the board chessboard:8x6:0.06"):
        calibrate(pictures, "chessboard:9x7:0.06")


def test_the_camera_without_a_board_is_named(pictures):
    with pytest.raises(InputError, match=r"no board .* camera 'right'"):
        calibrate(pictures | {"right": np.full((12, 120, 160), 128, np.uint8)}, BOARD)


def test_too_few_views_are_refused(pictures):
    with pytest.raises(InputError, match="too few views"):
        calibrate({name: images[:3] for name, images in pictures.items()}, BOARD)
