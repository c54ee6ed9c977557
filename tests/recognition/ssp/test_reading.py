import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitscope.errors import InputError
from gaitscope.recognition.ssp import read_walk, signature


def filmed(silhouettes, seed=0):
    """A dark figure before a textured scene, with noise."""
    rng = np.random.default_rng(seed)
    scene = 150 + cv2.GaussianBlur(rng.normal(0, 40, silhouettes.shape[1:]), (0, 0), 2)
    return (np.where(silhouettes, 45, scene) + rng.normal(0, 2, silhouettes.shape)).astype(np.uint8)


@settings(max_examples=12)
@given(st.floats(85, 140), st.floats(0, 1), st.sampled_from([1, -1]), st.sampled_from([15, 25, 30, 60]))
def test_cadence_and_phase_are_found(puppet, cadence, start, way, fps):
    person = puppet(cadence=cadence)
    (one,) = read_walk(person.crossing(round(2.6 * fps), start, way, fps=fps), fps).passes
    assert one.cadence_steps_min == pytest.approx(cadence, rel=0.025)
    steps_off = 2 * (one.phases - person.phases(one.frames[-1] + 1, start, fps)[one.frames])
    assert np.abs(steps_off - steps_off.round()).max() < 0.15


def test_the_phase_follows_a_cadence_that_drifts(puppet):
    phases = np.cumsum(np.linspace(102, 118, 280)) / 120 / 25
    frames = np.zeros((280, 110, 90), np.uint8)
    for frame, phase in zip(frames, phases, strict=True):
        puppet().draw(frame, 45, 95, 80, phase)
    (one,) = read_walk(frames, 25).passes
    assert np.ptp(one.phases - phases) < 0.08


def test_templates_keep_one_height_as_the_walker_comes_nearer(puppet):
    walk = read_walk(puppet().approaching(), 25)
    heights = walk.passes[0].templates().any(axis=2).sum(axis=1)
    assert [part.mean() for part in np.array_split(heights, 3)] == pytest.approx([50] * 3, abs=2)
    assert walk.cadence_steps_min == pytest.approx(110, abs=3)
    assert signature(walk).passes[0].view == "front"


def test_a_video_has_passes_with_empty_stretches_and_cut_walkers_left_out(puppet):
    there, back = (puppet().crossing(125, way=way, size=(120, 200)) for way in (1, -1))
    silhouettes = np.concatenate([there, np.zeros_like(there[:40]), back])
    walk = read_walk(filmed(silhouettes), 25, detector="background")
    assert [np.sign(one.centres[-1, 0] - one.centres[0, 0]) for one in walk.passes] == [1, -1]
    for one in walk.passes:
        assert one.strides > 2
        assert np.count_nonzero(silhouettes[one.frames][:, :, [0, -1]], axis=(1, 2)).max() < 12
        binary, foreground, grey = (one.templates(kind) for kind in ("binary", "foreground", "grey"))
        assert np.median(foreground[binary]) < 60 and not foreground[~binary].any() and np.median(grey) > 130
    assert walk.cadence_steps_min == pytest.approx(110, abs=2)


def test_a_turn_and_a_stop_split_a_track(puppet):
    there, back = puppet().crossing(), puppet().crossing(way=-1)
    first, second = read_walk(np.concatenate([there, there[[-1] * 40], back]), 25).passes
    assert first.frames[-1] < 78 and second.frames[0] > 102


def test_of_two_walkers_at_once_the_nearer_is_used(puppet, caplog):
    near, far = puppet(cadence=100).crossing(), puppet(cadence=130).crossing(height=50, way=-1, size=(90, 280))
    walk = read_walk(np.concatenate([far, near], axis=1), 25)
    assert walk.cadence_steps_min == pytest.approx(100, abs=2)
    assert "only the nearest" in caplog.text


@pytest.mark.parametrize(
    "saved",
    [lambda f: f > 0, lambda f: f // 255, lambda f: 255 - f, lambda f: np.stack([f] * 3, axis=-1), lambda f: iter(f)],
    ids=["bool", "labels", "inverted", "three channels", "iterator"],
)
def test_silhouettes_read_alike_however_they_are_saved(puppet, saved):
    frames = puppet().crossing()
    assert np.array_equal(read_walk(saved(frames)).passes[0].silhouettes, read_walk(frames).passes[0].silhouettes)


def test_a_folder_with_missing_frames_needs_no_rate(puppet, tmp_path):
    folder = tmp_path / "gång"
    folder.mkdir()
    for number, frame in enumerate(puppet().crossing()):
        if number not in (20, 21, 45):
            (folder / f"{number}.png").write_bytes(cv2.imencode(".png", frame)[1].tobytes())
    untimed, timed = read_walk(folder), read_walk(folder, fps=25)
    assert untimed.cadence_steps_min is None
    assert timed.cadence_steps_min == pytest.approx(110, abs=2)
    assert untimed.passes[0].phases == pytest.approx(timed.passes[0].phases)
    with pytest.raises(InputError, match="no grey templates"):
        timed.passes[0].templates("grey")


@pytest.mark.parametrize("cadence, front", [(50, False), (170, False), (180, True)])
def test_slow_walkers_and_runners_are_read(puppet, cadence, front):
    mover = puppet(cadence=cadence)
    walk = read_walk(mover.approaching() if front else mover.crossing(110, size=(120, 480)), 25)
    assert walk.cadence_steps_min == pytest.approx(cadence, rel=0.03)
    assert walk.activity == ("walk" if cadence < 100 else None)


def test_a_cadence_that_nobody_has_is_refused(puppet):
    with pytest.raises(InputError, match="steps a minute"):
        read_walk(puppet().crossing(), 6)


@settings(max_examples=8)
@given(st.integers(24, 34), st.floats(0, 1))
def test_about_one_stride_from_the_side_is_enough(puppet, count, start):
    (one,) = read_walk(puppet().crossing(count, start), 25).passes
    assert one.cadence_steps_min == pytest.approx(110, rel=0.06)
    steps_off = 2 * (one.phases - puppet().phases(count, start)[one.frames])
    assert np.abs(steps_off - steps_off.round()).max() < 0.15


def test_a_head_that_is_cut_off_from_the_legs_stays_with_them(puppet):
    frames = puppet().crossing()
    frames[30:36, 33:62] = 0
    (one,) = read_walk(frames, 25).passes
    assert len(one.frames) == 70 and one.silhouettes[30:36, :20].any(axis=(1, 2)).all()


def test_other_movers_are_not_walkers(puppet):
    gliding, waving, box = np.zeros((3, 70, 120, 280), np.uint8)
    for index in range(70):
        puppet().draw(gliding[index], 50 + 2.6 * index, 100, 80, 0.1)
        puppet().draw(waving[index], 140, 100, 80, index * 110 / 120 / 25)
        waving[index, 68:] = waving[0, 68:]
        box[index, 50:90, 10 + 2 * index : 110 + 2 * index] = 255
    for frames in (gliding, waving, box):
        with pytest.raises(InputError, match="no walker found"):
            read_walk(frames, 25)


@pytest.mark.parametrize(
    "frames, fps, cause",
    [
        ([], 25, "nobody moves"),
        (np.full((30, 60, 60), 90, np.uint8), 25, "nobody moves"),
        (np.zeros((30, 60, 60)), 25, "float64"),
        (np.zeros((60, 60), np.uint8), 25, "shape"),
        (np.zeros((30, 8, 8), np.uint8), 25, "too small"),
        ([np.zeros((60, 60), bool), np.zeros((60, 70), bool)], 25, "differs in size"),
        (np.zeros((30, 60, 60), bool), 0, "frame rate"),
    ],
)
def test_unusable_frames_get_the_cause(frames, fps, cause):
    with pytest.raises(InputError, match=cause):
        read_walk(frames, fps, detector="background")


def test_a_single_step_is_refused(puppet):
    with pytest.raises(InputError, match="a stride or more"):
        read_walk(puppet().crossing(16), 25)


@settings(max_examples=25)
@given(
    st.integers(0, 999), st.integers(1, 40), st.integers(24, 130), st.integers(24, 130), st.sampled_from([None, 1, 25])
)
def test_drifting_blotches_never_crash_the_reader(seed, count, rows, columns, fps):
    rng = np.random.default_rng(seed)
    fields = np.cumsum(rng.normal(size=(count, 5, 5, 3)), axis=0)
    frames = np.stack([cv2.resize(field, (columns, rows), interpolation=cv2.INTER_CUBIC) for field in fields])
    frames = [frames[..., 0] > 2, np.uint8(128 + 30 * frames.clip(-4, 4)), np.uint8(60 + 90 * (frames[..., 0] > 3))][
        seed % 3
    ]
    with pytest.raises(InputError, match="no walker found"):
        read_walk(frames, fps, detector="background")


def test_real_video_gives_its_listed_passes(data):
    folder = data / "monocular" / "kth"
    listed = dict(line.split(maxsplit=1) for line in (folder / "passes.txt").read_text().splitlines())
    name = "person14-d3.mp4"  # sun and a bag
    spans = [list(map(int, span.split("-"))) for span in listed[name].split(",")]
    for one, (first, last) in zip(read_walk(folder / name, detector="learned").passes, spans, strict=True):
        assert first <= np.median(one.frames) + 1 <= last and one.keypoints is not None


def test_real_frames_read_as_their_video(data):
    folder = data / "monocular" / "casia-a"
    (video,), (frames,) = read_walk(folder / "fyc-00_1.mkv").passes, read_walk(folder / "fyc-00_1-frames").passes
    assert np.array_equal(video.silhouettes, frames.silhouettes) and np.allclose(video.phases, frames.phases)
