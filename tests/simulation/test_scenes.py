from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitscope.body_model.skeleton import POINTS
from gaitscope.calibration.rig_files import read_rig
from gaitscope.errors import InputError
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.video.folders import find_streams

SMALL = (240, 180)
INSIDE = [POINTS.index(name) for name in POINTS if name.endswith(("hip", "knee", "ankle", "shoulder", "elbow", "head"))]


@pytest.fixture(scope="module")
def motion():
    return walk(make_person(0), duration=0.5)


def frames(folder, name, pixels="gray"):
    return np.array([frame.image for frame in find_streams(folder)[name].read(pixels)])


def at(image, pixels):
    x, y = np.rint(pixels).astype(int).T
    return image[y, x]


@pytest.mark.parametrize(
    ("rig", "names"),
    [
        ("trinocular", {"left", "right", "top"}),
        ("side-by-side", {"left", "right"}),
        ("rectified", {"left", "right"}),
        ("two-rigs", {"left", "right", "top", "far-left", "far-right", "far-top"}),
        ("wide", {"cam0", "cam1"}),
        ("depth", {"depth"}),
    ],
)
def test_true_joints_lie_on_every_cameras_mask_through_the_written_rig(tmp_path, motion, rig, names):
    truth = render(
        Scene(motion, rig, size=SMALL), tmp_path / "walk", masks=tmp_path / "masks", background=tmp_path / "room"
    )
    cameras = read_rig([tmp_path / "walk/rig.toml"])
    assert set(cameras.names) == set(find_streams(tmp_path / "walk")) == set(find_streams(tmp_path / "room")) == names
    for camera in cameras:
        masks = frames(tmp_path / "masks", camera.name)
        assert frames(tmp_path / "walk", camera.name).shape == masks.shape == (8, 180, 240)
        for mask, joints in zip(masks, truth.motion.source_points, strict=True):
            assert at(mask, camera.project(joints[INSIDE])).all()


def test_floor_texture_matches_across_a_rectified_pair_to_a_fraction_of_a_pixel(tmp_path, motion):
    truth = render(Scene(motion[:2], "rectified", seed=3), tmp_path)
    left, right = (frames(tmp_path, name)[0] for name in ("left", "right"))
    x, y = np.meshgrid(np.linspace(-0.8, 0.8, 7), np.linspace(-1.6, -1.1, 3))
    floor = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel(), 1 + 0 * x.ravel()]) @ truth.motion.floor_to_source.T
    start, expected = (truth.rig[name].project(floor[:, :3]).astype(np.float32) for name in ("left", "right"))
    assert np.abs(start - expected)[:, 1].max() < 1e-3
    aligned = cv2.warpPerspective(left, cv2.findHomography(start, expected)[0], (640, 480), flags=cv2.INTER_CUBIC)
    for x, y in expected[1:-1:3].astype(int):
        patches = [image[y - 20 : y + 20, x - 20 : x + 20] for image in (aligned, right)]
        _, shift = cv2.findTransformECC(*patches, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION)
        assert np.abs(shift[:, 2]).max() < 0.15


def test_depth_is_millimetres_to_the_skin_with_holes(tmp_path, motion):
    truth = render(Scene(motion, "depth", size=SMALL, colour=True), tmp_path)
    depth, hips = frames(tmp_path, "depth", "raw"), truth.motion.source_points[:, POINTS.index("pelvis")]
    seen = np.array([at(image, truth.rig["depth"].project(hip)) for image, hip in zip(depth, hips, strict=True)])
    assert depth.dtype == np.uint16
    assert 0.1 < np.median(hips[:, 2] - seen / 1000) < 0.3
    assert 0.01 < (depth[:, 120:] == 0).mean() < 0.15
    assert len(frames(tmp_path, "color")) == len(depth)


def test_time_stamps_are_uneven_and_the_second_clock_is_offset(tmp_path):
    motion = walk(make_person(0), duration=1.5)
    scene = Scene(motion, "wide", ("variable-rate", "dropped-frames"), size=SMALL, fps=30, clock_offset_s=0.3)
    truth = render(scene, tmp_path / "walk", masks=tmp_path / "masks")
    first, second = ([frame.time for frame in stream.read()] for stream in find_streams(tmp_path / "walk").values())
    assert first == pytest.approx(truth.motion.times, abs=1e-4)
    assert len(first) < 46
    assert np.std(np.diff(first)) > 0.005
    for stamp, mask in zip(second, frames(tmp_path / "masks", "cam1"), strict=True):
        joints = truth.original.source_points[round((stamp + 0.3) * 100), POINTS.index("pelvis")]
        assert at(mask, truth.rig["cam1"].project(joints))


@pytest.mark.parametrize(
    "condition",
    [
        "pillar",
        "passer-by",
        "skirt",
        "backpack",
        "plain-clothes",
        "wall-coloured-clothes",
        "motion-blur",
        "reflecting-floor",
        "sun",
        "bold-prints",
        "webcam",
    ],
)
def test_a_condition_changes_the_picture(tmp_path, motion, condition):
    for name, conditions in (("usual", ()), ("changed", (condition,))):
        render(Scene(motion[:20], "single", conditions, size=SMALL, noise=0), tmp_path / name)
    usual, changed = (frames(tmp_path / name, "camera").astype(int) for name in ("usual", "changed"))
    assert (np.abs(usual - changed) > 12).sum() > 20


@pytest.mark.parametrize("condition", ["exposure-drift", "flicker"])
def test_light_varies_in_an_empty_room(tmp_path, motion, condition):
    render(Scene(motion, "single", ("empty", condition), size=SMALL), tmp_path / "walk", masks=tmp_path / "masks")
    assert np.ptp(frames(tmp_path / "walk", "camera").mean(axis=(1, 2))) > 4
    assert not frames(tmp_path / "masks", "camera").any()


def test_a_near_wall_takes_the_shadow_and_a_bare_room_shows_nothing_else(tmp_path, motion):
    scene = Scene(motion[:2], "single", ("near-wall", "bare-room"), size=SMALL, noise=0)
    truth = render(scene, tmp_path / "walk", masks=tmp_path / "masks", background=tmp_path / "room")
    image, mask, room = (frames(tmp_path / name, "camera")[0] for name in ("walk", "masks", "room"))
    knee = int(truth.rig["camera"].project(truth.motion.source_points[0, POINTS.index("left_knee")])[1])
    shaded = (image < 0.85 * room) & (cv2.dilate(mask, np.ones((5, 5))) == 0)
    assert shaded[:knee].sum() > 50
    assert room[:80].std() < 2


def test_a_film_plays_in_an_empty_monochrome_room(tmp_path, motion):
    render(Scene(motion, "single", ("empty", "screen", "monochrome"), size=SMALL), tmp_path)
    images = frames(tmp_path, "camera", "bgr")
    assert np.ptp(images, axis=-1).max() <= 2
    assert 0.02 < (np.ptp(images[..., 0], axis=0) > 25).mean() < 0.2


def test_a_rolling_shutter_shows_lower_rows_later(tmp_path, motion):
    still = motion.rotations_xyzw[:1].repeat(len(motion), axis=0)
    gliding = replace(motion, root=motion.root[0] + np.outer(motion.times, (8, 0, 0)), rotations_xyzw=still)
    middles = []
    for name, conditions in (("global", ()), ("rolling", ("rolling-shutter",))):
        truth = render(Scene(gliding[:16], "single", conditions), tmp_path / "walk", masks=tmp_path / name)
        mask = frames(tmp_path / name, "camera")[1] > 0
        rows = np.flatnonzero(mask.sum(axis=1) > 10)
        middles.append((mask @ np.arange(640)) / np.maximum(mask.sum(axis=1), 1))
    pixels_a_second = 8 * truth.rig["camera"].matrix[0, 0] / 4
    readout_s = 480 * np.polyfit(rows, (middles[1] - middles[0])[rows], 1)[0] / pixels_a_second
    assert readout_s == pytest.approx(0.025, abs=0.003)


def test_a_treadmills_belt_moves(tmp_path):
    render(Scene(walk(make_person(0), duration=0.3, treadmill=True), "single", ("empty",), noise=0), tmp_path)
    change = np.ptp(frames(tmp_path, "camera"), axis=0)
    assert (change[300:] > 8).sum() > 500
    assert (change[:280] > 8).sum() < 50


@pytest.mark.parametrize("options", [{"rig": "quad"}, {"conditions": ["rain"]}, {"size": (321, 240)}])
def test_impossible_scenes_are_refused(motion, options):
    with pytest.raises(InputError, match="Choose"):
        Scene(motion, **options)
