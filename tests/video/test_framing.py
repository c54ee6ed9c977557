from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.stereo.capture import TYPICAL_FOCAL_LENGTH, open_capture
from gaitscope.video.folders import find_streams, open_stream
from gaitscope.video.streams import shrunk

PICTURE = cv2.resize(np.random.default_rng(0).integers(60, 200, (3, 4, 3), np.uint8), (160, 96))


def write(path, image=PICTURE, turn=None, options=(), **settings):
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=25, options={"crf": "8", **dict(options)})
        video.height, video.width = image.shape[:2]
        for name, value in settings.items():
            setattr(video.codec_context, name, value)
        if turn:
            video.set_display_rotation(*turn)
        for _ in range(3):
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(video.encode())
    return path


def assert_shows(stream, expected, pixels="bgr", shrink=1):
    (frame,) = stream.pick({1}, pixels, shrink)
    assert frame.image.shape == expected.shape and frame.image.flags.c_contiguous
    assert np.abs(frame.image - expected.astype(int)).mean() < 3


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_picture_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, degrees, is_mirrored):
    expected = np.rot90(PICTURE, degrees // 90)[:, :: -1 if is_mirrored else 1]
    assert_shows(open_stream(write(tmp_path / "a.mp4", turn=(degrees, is_mirrored))), expected)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p", "yuv422p", "yuv420p10le", "gray"])
@pytest.mark.parametrize("pixels", ["bgr", "gray"])
def test_shrinking_while_converting_is_shrinking_afterwards(tmp_path, pixel_format, pixels):
    stream = open_stream(write(tmp_path / "a.mp4", turn=(180,), pix_fmt=pixel_format))
    for factor in (2, 3):
        assert_shows(stream, shrunk(next(stream.read(pixels)).image, factor), pixels, factor)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p"])
def test_grey_from_the_luma_plane_is_ffmpegs(tmp_path, pixel_format):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], (16, 1, 3))
    with av.open(str(path := write(tmp_path / "a.mp4", ramp, pix_fmt=pixel_format))) as container:
        expected = next(container.decode(video=0)).to_ndarray(format="gray")
    np.testing.assert_array_equal(next(open_stream(path).read("gray")).image, expected)


def test_interlaced_video_shows_one_moment(tmp_path):
    combed = cv2.cvtColor(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    first = combed.copy()
    combed[1::2] = combed[1::2, ::-1]
    stream = open_stream(write(tmp_path / "a.mts", combed, options={"flags": "+ildct+ilme"}))
    assert_shows(stream, first)
    assert_shows(stream, shrunk(first, 2)[..., 0], "gray", 2)


@pytest.mark.parametrize("name", ["a.mp4", "a.mts", "a.mkv"])
def test_oblong_pixels_are_made_square_unless_the_rig_describes_them(tmp_path, name):
    squeezed = cv2.resize(PICTURE, (120, 96))
    path = write(tmp_path / name, squeezed, sample_aspect_ratio=Fraction(4, 3))
    assert_shows(find_streams(tmp_path)["a"], PICTURE)
    for expected in (PICTURE, squeezed):
        rig = Rig((Camera("a", expected.shape[1::-1], np.eye(3)),))
        assert_shows(open_capture(path, rig).streams["a"], expected)


@pytest.mark.parametrize("bars", [(0, 0, 60, 60), (20, 20, 0, 0)])
def test_black_bars_are_cut_unless_the_rig_or_the_masks_have_them(tmp_path, bars):
    barred = cv2.copyMakeBorder(PICTURE, *bars, cv2.BORDER_CONSTANT)
    path = write(tmp_path / "a.mp4", barred)
    assert_shows(open_stream(path), PICTURE)
    for source, masks, expected in ((path, None, PICTURE), (tmp_path, None, PICTURE), (path, {"a": [barred]}, barred)):
        capture = open_capture(source, masks=masks)
        assert capture.rig["a"].matrix[0, 0] == TYPICAL_FOCAL_LENGTH * 160
        assert_shows(capture.streams["a"], expected)
    assert_shows(open_capture(path, Rig((Camera("a", barred.shape[1::-1], np.eye(3)),))).streams["a"], barred)


def test_a_silhouette_in_the_middle_of_the_picture_is_not_between_bars(tmp_path):
    silhouette = cv2.ellipse(np.zeros_like(PICTURE), (80, 48), (14, 40), 0, 0, 360, (255, 255, 255), cv2.FILLED)
    assert_shows(open_stream(write(tmp_path / "a.mp4", silhouette)), silhouette)
