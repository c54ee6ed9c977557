import av
import cv2
import numpy as np
import pytest

from gaitscope.errors import InputError
from gaitscope.video.folders import find_streams, open_stream
from gaitscope.video.streams import VideoStream


def write_video(path, count=40, codec="libx264", size=(64, 48), options=None):
    """Frame n has the grey level 5n, under some noise that keeps the file from being tiny."""
    random = np.random.default_rng(0)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=20, options=options, width=size[0], height=size[1])
        for number in range(count):
            image = (5 * number + random.integers(0, 30, (*size[::-1], 3))).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("ü b.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.mts", "libx264")]
)
def test_times_are_those_of_the_decoded_frames(tmp_path, name, codec):
    stream = VideoStream(write_video(tmp_path / name, codec=codec))
    np.testing.assert_allclose(stream.times, [frame.time for frame in stream.read()], atol=1e-6)
    np.testing.assert_allclose(np.diff(stream.times), 0.05, atol=1e-3)
    picked = list(stream.pick({3, 30}, "gray"))
    assert [frame.number for frame in picked] == [3, 30]
    np.testing.assert_allclose([frame.image.mean() for frame in picked], [29.5, 164.5], atol=4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts", "a.avi"])
@pytest.mark.parametrize("step", [2, 3, 7])
def test_passing_over_b_frames_changes_no_frame_that_is_read(tmp_path, name, step):
    path = write_video(tmp_path / name, options={"x264-params": "bframes=3:b-adapt=0:scenecut=0:keyint=16"})
    with av.open(str(path)) as container:
        every = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    picked = list(VideoStream(path).pick(range(1, 40, step), "gray"))
    assert [frame.number for frame in picked] == list(range(1, 40, step))
    np.testing.assert_array_equal([frame.image for frame in picked], every[1::step])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_cut_video_is_refused(tmp_path, name, share):
    path = write_video(tmp_path / name, size=(160, 120))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        len(VideoStream(path))


def test_streams_are_found_in_every_layout_and_images_sort_by_number(tmp_path):
    write_video(tmp_path / "Top.MP4")
    (tmp_path / "left").mkdir()
    (tmp_path / "notes.txt").write_text("ignored")
    for number in (10, 9, 1):
        for name in (f"left/{number}.png", f"right{number}.png"):
            cv2.imwrite(str(tmp_path / name), np.full((4, 4), number, np.uint8))
    streams = find_streams(tmp_path, fps=10)
    assert list(streams) == ["left", "right", "top"]
    for name in ("left", "right"):
        assert [(frame.time, frame.image[0, 0]) for frame in streams[name].read("gray")] == [
            (0.1, 1),
            (0.9, 9),
            (1, 10),
        ]


def test_side_by_side_images_become_left_and_right(tmp_path):
    cv2.imwrite(str(tmp_path / "stereo_0.png"), np.repeat([[10, 200]], 4, axis=1).astype(np.uint8))
    halves = {name: next(stream.read("gray")).image.tolist() for name, stream in find_streams(tmp_path).items()}
    assert halves == {"left": [[10] * 4], "right": [[200] * 4]}


def test_two_streams_for_one_camera_are_refused(tmp_path):
    write_video(tmp_path / "left.mp4")
    write_video(tmp_path / "stereo.mp4")
    with pytest.raises(InputError, match="both camera 'left'"):
        find_streams(tmp_path)


def test_a_corrupt_image_is_named(tmp_path):
    (tmp_path / "001.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"001\.png: not a readable image"):
        list(open_stream(tmp_path).read())


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    before, _, after = path.read_bytes().rpartition(b"Lavf")
    path.write_bytes(before + "Gång".encode("latin-1") + after)
    assert len(VideoStream(path)) == 40


def test_an_image_past_the_limit_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((4321, 8192), np.uint8))
    with pytest.raises(InputError, match="8K"):
        next(open_stream(tmp_path).read("gray"))
