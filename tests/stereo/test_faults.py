"""Cameras and editors that misbehave: the frames come out right, or the capture is refused with the cause."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitscope.calibration.camera import Camera, Rig
from gaitscope.errors import InputError
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.sensor import write_video
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.stereo import frame_sets
from gaitscope.stereo.capture import open_capture
from gaitscope.stereo.groups import find_groups
from gaitscope.stereo.lag_check import check_lag
from gaitscope.stereo.rig_check import check_rig
from gaitscope.video.folders import find_streams
from gaitscope.video.streams import VideoStream

SIZE = (192, 64)
PAIR = Rig(
    tuple(
        Camera(name, SIZE, np.array([[150, 0, 96], [0, 150, 32], [0, 0, 1.0]]), translation=np.array([x, 0, 0]))
        for name, x in (("left", 0), ("right", -0.1))
    )
)


def read(capture):
    return [one for stretch in frame_sets.read_stretches(capture, find_groups(capture.rig)[0]) for one in stretch]


def check(capture):
    group, sets = find_groups(capture.rig)[0], read(capture)
    check_rig(capture.path, group, sets[len(sets) // 2])
    check_lag(sets, group, [capture.streams[camera.name] for camera in group.cameras])


def filmed(folder, duration, **scene):
    truth = render(Scene(walk(make_person(7), duration=duration), seed=7, **scene), folder)
    return truth.rig, {name: [frame.image for frame in stream.read()] for name, stream in find_streams(folder).items()}


@pytest.fixture(scope="module")
def triplet(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("triplet"), 2.2)


@pytest.fixture(scope="module")
def fast_pair(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("pair"), 2, rig="pair", fps=30, distance_m=3)


def losing(frames, name, lost):
    kept = {camera: np.delete(images, lost, 0) if camera == name else images for camera, images in frames.items()}
    return {camera: images[: len(kept[name])] for camera, images in kept.items()}


def test_sound_captures_pass(triplet, fast_pair):
    for (rig, frames), fps in ((triplet, 14), (fast_pair, 30)):
        assert check(open_capture(frames, rig, fps=fps)) is None


def test_so_does_a_walker_who_is_small_and_goes_away(tmp_path):
    render(Scene(walk(make_person(3), speed=1.1, duration=4.2), seed=3, direction_deg=50), tmp_path)
    assert check(open_capture(tmp_path)) is None


@pytest.mark.parametrize(("name", "lost"), [("left", [3]), ("right", [15]), ("top", [25]), ("left", [14, 15, 16])])
def test_a_camera_that_loses_frames_is_out_of_step(triplet, name, lost):
    rig, frames = triplet
    with pytest.raises(InputError, match="out of step"):
        check(open_capture(losing(frames, name, lost), rig, fps=14))


def test_so_is_one_of_a_pair_whose_video_is_thinned(fast_pair):
    rig, frames = fast_pair
    with pytest.raises(InputError, match=r"out of step, and by 1\.\d s .* 0\.03 s before"):
        check(open_capture(losing(frames, "right", [31]), rig, fps=30))


@pytest.mark.parametrize(("name", "axis"), [("left", "y"), ("right", "y"), ("right", "x"), ("top", "x")])
@pytest.mark.parametrize("degrees", [0.1, -0.1, 0.2])
def test_a_bumped_triplet_is_refused(triplet, name, axis, degrees):
    rig, frames = triplet
    turn = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    bumped = replace(rig[name], rotation=turn @ rig[name].rotation, translation=turn @ rig[name].translation)
    rig = Rig(tuple(bumped if camera.name == name else camera for camera in rig))
    with pytest.raises(InputError, match=r"^[^.]*(\.\d[^.]*)?calibrat"):
        check(open_capture({camera: images[14:17] for camera, images in frames.items()}, rig, fps=14))


def card(number):
    """The filmed frame of this number: a bar that moves, above a strip that spells the number."""
    image = np.full((*SIZE[::-1], 3), 90, np.uint8)
    image[:40, 8 * (number % 22) :][:, :16] = 220
    image[48:] = (60 + 100 * (number >> np.arange(8) & 1)).repeat(24)[:, None]
    return image


def number_in(image):
    return int((image[56, 12::24].reshape(8, -1)[:, 0] > 110) @ 2 ** np.arange(8))


def edit(folder, names, numbers, rate):
    for name in names:
        images = (np.tile(card(number), (1, 1 + (name == "stereo"), 1)) for number in numbers)
        size = (SIZE[0] * (1 + (name == "stereo")), SIZE[1])
        write_video(folder / f"{name}.mp4", zip(np.arange(len(numbers)) / rate, images, strict=True), size, rate)
    return open_capture(folder, None if names == ["phone"] else PAIR)


@pytest.mark.parametrize(
    ("filmed_hz", "file_hz"), [(14, 25), (14, 30), (14, 60), (15, 30), (24, 25), (25, 30), (24, 60), (30, 60), (50, 60)]
)
@pytest.mark.parametrize("names", [["phone"], ["left", "right"]])
def test_repeated_frames_are_left_out_and_the_others_run_evenly(tmp_path, filmed_hz, file_hz, names):
    capture = edit(tmp_path, names, (np.arange(4 * file_hz) * filmed_hz + file_hz // 2) // file_hz, file_hz)
    sets = read(capture)
    numbers = np.array([[number_in(image) for image in one.images] for one in sets])
    assert (numbers == numbers[:, :1]).all()
    inner = slice(2, -2)
    assert set(np.diff(numbers[inner, 0])) == {frame_sets.thinning(1 / filmed_hz)}
    assert np.ptp(([one.time for one in sets] - numbers[:, 0] / filmed_hz)[inner]) < 0.008
    assert len(capture.streams[names[0]].times) == 4 * file_hz


def test_repeats_are_found_side_by_side_and_after_a_still_stretch(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_sets, "STRETCH_FRAMES", 30)
    sets = read(edit(tmp_path, ["stereo"], np.rint(np.arange(-150, 120).clip(0) / 30 * 14).astype(int), 30))
    times, numbers = np.transpose([(one.time, number_in(one.images[1])) for one in sets])
    assert (np.diff(times) > 0).all() and np.diff(times).max() < 0.11
    np.testing.assert_allclose(times[times > 6], 5 + numbers[times > 6] / 14, atol=0.008)


def test_a_frame_that_fills_in_for_a_lost_one_moves_no_other(tmp_path):
    numbers = np.arange(60)
    numbers[[20, 33]] -= 1
    sets = read(edit(tmp_path, ["phone"], numbers, 15))
    np.testing.assert_allclose([one.time for one in sets], np.unique(numbers) / 15)


def test_slow_motion_that_was_made_by_repeating_is_refused(tmp_path):
    with pytest.raises(InputError, match="slow motion"):
        read(edit(tmp_path, ["phone"], np.arange(80) // 4, 15))


@pytest.mark.parametrize("rate", [14, 60])
def test_ordinary_video_is_decoded_once(tmp_path, monkeypatch, rate):
    capture, numbers, pick = edit(tmp_path, ["phone"], np.arange(200), rate), [], VideoStream.pick
    monkeypatch.setattr(VideoStream, "pick", lambda *given: (numbers.append(one.number) or one for one in pick(*given)))
    sets = read(capture)
    assert [number_in(one.images[0]) for one in sets] == list(range(0, 200, frame_sets.thinning(1 / rate)))
    assert len(set(numbers)) == len(numbers) <= len(sets) + 20


def test_a_stretch_is_bounded_by_its_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_sets, "STRETCH_BYTES", 10**6)
    capture = edit(tmp_path, ["left", "right"], np.arange(100), 14)
    stretches = list(frame_sets.read_stretches(capture, find_groups(capture.rig)[0]))
    held = [
        sum(image.nbytes for one in sets for image in (*one.images, *one.halves, one.thumbnail)) for sets in stretches
    ]
    assert sum(map(len, stretches)) == 100 and 0.8e6 < max(held) <= 1e6


@pytest.mark.parametrize(
    ("name", "cause"), [("lost-frame", "out of step"), ("bumped-triplet", "calibration no longer")]
)
def test_recorded_faults_are_refused(data, name, cause):
    with pytest.raises(InputError, match=cause):
        check(open_capture(data / "faults" / name))


def test_a_recording_with_repeats_runs_at_its_filmed_rate(data):
    times = [one.time for one in read(open_capture(data / "faults/repeated-frames"))]
    np.testing.assert_allclose(np.diff(times[1:-1]), 1 / 14, atol=0.004)
