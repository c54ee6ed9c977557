"""Files whose stamps or packets do not simply give their frames' times."""

import re
from fractions import Fraction

import av
import numpy as np
import pytest

from gaitscope.stereo.capture import open_capture
from gaitscope.video.folders import open_stream
from gaitscope.video.streams import HalfStream, VideoStream


def write(path, stamps=range(30), rate=30, codec="libx264", tags=(), options=None):
    """Frame n has the grey level 20 + 7n."""
    muxer = {"movflags": "use_metadata_tags"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=muxer) as container:
        container.metadata.update(tags)
        video = container.add_stream(codec, rate=rate, options=options, width=64, height=48)
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 + 7 * number, np.uint8), "bgr24")
            frame.pts = stamp
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def assert_runs_at(stream, rate, count=30):
    frames = list(stream.read("gray"))
    assert [frame.time for frame in frames] == stream.times.tolist()
    np.testing.assert_allclose(stream.times - stream.times[0], np.arange(count) / rate, atol=0.03 / rate)
    np.testing.assert_allclose([frame.image.mean() for frame in frames], 20 + 7 * np.arange(count), atol=3.4)


def test_b_frames_in_avi_are_timed_in_the_order_that_they_are_shown(tmp_path):
    assert_runs_at(open_stream(write(tmp_path / "a.avi", options={"x264-params": "bframes=3:b-adapt=0"})), 30)


def test_an_avi_that_holds_its_first_frame(tmp_path):
    assert_runs_at(open_stream(write(tmp_path / "a.avi", [0, *range(12, 41)], codec="mpeg4")), 30)


def test_a_real_avi_that_holds_its_first_frame(data):
    np.testing.assert_allclose(np.diff(open_stream(data / "real-single/lab-2.avi").times), 1 / 60)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(
    ("tag", "plays", "filmed"),
    [("240.000000", 30, 240), ("120", 120, 120), ("60", 30, 30), ("nan", 30, 30), ("fast", 30, 30)],
)
def test_a_phones_tag_retimes_only_slow_motion(tmp_path, name, tag, plays, filmed):
    stream = open_stream(write(tmp_path / name, rate=plays, tags={"com.android.capture.fps": tag}))
    assert np.ptp(stream.times) == pytest.approx(29 / filmed, rel=0.005)


def test_the_given_rate_overrides_the_tag_also_side_by_side(tmp_path):
    path = write(tmp_path / "a.mkv", tags={"com.android.capture.fps": "240"})
    assert_runs_at(open_capture(path, recorded_fps=100).streams["a"], 100)
    assert_runs_at(HalfStream(path, VideoStream(path, recorded_fps=100), 1), 100)


@pytest.mark.parametrize("name", ["a.mts", "a.mp4"])
def test_two_fields_that_are_coded_apart_are_one_frame(tmp_path, name):
    """Camcorders write these. No encoder in FFmpeg does, so the stream is spelt out from ITU-T H.264, 7.3."""
    sequence = f"{77:08b}{0:08b}{30:08b}" + golomb(0, 0, 0, 4, 2) + "0" + golomb(0, 0) + "00100"
    headers = unit(0x67, sequence) + unit(0x68, golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "100")
    with av.open(str(tmp_path / name), "w") as container:
        video = container.add_mux_stream("h264", rate=50, width=16, height=32)
        for number in range(60):
            frame, is_bottom = divmod(number, 2)
            luma = 235 if is_bottom else round(16 + (20 + 7 * frame) * 219 / 255)
            packet = av.Packet(headers * (number == 0) + field(number, luma))
            packet.stream, packet.time_base, packet.is_keyframe = video, Fraction(1, 50), number == 0
            packet.pts = packet.dts = number
            container.mux(packet)
    assert_runs_at(open_stream(tmp_path / name), 25)


def golomb(*values):
    return "".join(f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1) for value in values)


def unit(header, bits):
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    payload = int(bits, 2).to_bytes(len(bits) // 8)
    return b"\0\0\0\1" + bytes([header]) + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", payload)


def field(number, luma):
    """A slice of one uncompressed macroblock."""
    bits = golomb(0, 7, 0) + f"{number // 2 % 16:04b}1{number % 2}" + golomb(0) * (number == 0)
    bits += f"{number:08b}" + ("0" if number else "00") + golomb(0, 1, 25)
    return unit(0x61 if number else 0x65, bits + "0" * (-len(bits) % 8) + f"{luma:08b}" * 256 + f"{128:08b}" * 128)
