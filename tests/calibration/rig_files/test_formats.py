import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.api.contents import info
from gaitscope.calibration.camera import Rig
from gaitscope.calibration.rig_files import read_rig, write_rig
from gaitscope.errors import InputError

LAYOUTS = ["anipose", "kalibr", "zed", "ros", "opencv-yaml", "opencv-xml", "opencv-json", "opencv-split"]
LAYOUTS += ["caliscope", "easymocap", "qualisys"]
NAMES = {"kalibr": {"cam0": "Left", "CAM1": "right"}, "caliscope": {"cam_0": "left", "cam_1": "right"}}
SAVED_AS = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs and no-break spaces": lambda text: text.replace("\n  ", "\n\t").replace(": ", ":\xa0"),
    "blank lines": lambda text: "\n" + text.replace("\n", "  \n\n"),
}


def read(layout, paths):
    return read_rig(paths, NAMES.get(layout), (1280, 720))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", SAVED_AS)
def test_every_format_gives_the_same_rig(edited, assert_is_sample, layout, saved):
    assert_is_sample(read(layout, edited(layout, SAVED_AS[saved])))


@given(count=st.integers(1, 12), seed=st.integers(0, 1000))
def test_a_written_rig_reads_back(tmp_path_factory, make_camera, count, seed):
    random, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "çà.toml"
    rig = Rig(
        tuple(
            make_camera(
                f'caméra "{index}"', *random.normal(0, 2, (2, 3)), terms=np.ones(4 + index % 2), fisheye=not index % 2
            )
            for index in range(count)
        )
    )
    write_rig(rig, path)
    tables = list(tomllib.loads(path.read_text("utf-8")))
    assert tables == sorted(tables)
    for found, true in zip(read_rig(path), rig, strict=True):
        assert (found.name, found.size, found.fisheye) == (true.name, true.size, true.fisheye)
        for part in ("matrix", "distortions", "rotation", "translation"):
            assert getattr(found, part) == pytest.approx(getattr(true, part), abs=1e-7)


def test_kalibr_chains_each_camera_to_the_one_before(samples, tmp_path, sample_rig):
    chain = yaml.safe_load(samples["kalibr"][0].read_text())
    chain["cam2"] = chain["cam1"] | {"distortion_model": "equidistant"}
    (tmp_path / "chain.yaml").write_text(yaml.safe_dump(chain))
    third, step = read_rig(tmp_path / "chain.yaml")["cam2"], sample_rig["right"]
    assert third.fisheye
    assert third.translation == pytest.approx(step.rotation @ step.translation + step.translation)


@pytest.mark.parametrize("key", ["T_cam_imu", "T_imu_cam"])
def test_kalibr_cameras_may_be_placed_by_the_imu(samples, tmp_path, assert_is_sample, key):
    chain = yaml.safe_load(samples["kalibr"][0].read_text())
    first = np.vstack([np.column_stack([cv2.Rodrigues(np.array([1.0, 2, 0.5]))[0], [0.1, 0.2, 0.3]]), [0, 0, 0, 1]])
    for name, pose in {"cam0": first, "cam1": chain["cam1"].pop("T_cn_cnm1") @ first}.items():
        chain[name][key] = (pose if key == "T_cam_imu" else np.linalg.inv(pose)).tolist()
    (tmp_path / "chain.yaml").write_text("%YAML:1.0\n" + yaml.safe_dump(chain))
    assert_is_sample(read("kalibr", [tmp_path / "chain.yaml"]))


def test_zed_takes_the_videos_resolution(samples):
    assert read_rig(samples["zed"], size=(672, 376))["right"].matrix[0, 0] == 349
    with pytest.raises(InputError, match="holds 1280×720, 672×376, but a camera's frames are 2560×720"):
        read_rig(samples["zed"], size=(2560, 720))


def test_zed_reads_decimal_commas(edited, assert_is_sample):
    assert_is_sample(read_rig(edited("zed", lambda text: text.replace(".", ","))))


def test_zed_prefers_its_finer_lens_model(edited):
    rational = "[LEFT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4\nk5=5\nk6=6\np1=0.1\np2=0.2\n"
    fisheye = "[RIGHT_DISTO]\nk1=0.1\nk2=0.2\nk3=0.3\nk4=0.4\n"
    left, right = read_rig(edited("zed", lambda text: text + rational + fisheye))
    assert (left.fisheye, left.distortions.tolist()) == (False, [1, 2, 0.1, 0.2, 3, 4, 5, 6])
    assert (right.fisheye, right.distortions.tolist()) == (True, [0.1, 0.2, 0.3, 0.4])


def echoed(tmp_path, focal, terms, model="plumb_bob"):
    matrix = np.array([[focal, 0, 400], [0, focal, 250], [0, 0, 1]])
    message = {"width": 800, "height": 500, "distortion_model": model, "D": terms, "K": matrix.ravel().tolist()}
    message |= {"R": np.eye(3).ravel().tolist(), "P": np.pad(matrix, [(0, 0), (0, 1)]).ravel().tolist()}
    (tmp_path / "depth.yaml").write_text(yaml.safe_dump(message) + "---\n")
    return tmp_path / "depth.yaml"


@pytest.mark.parametrize(
    ("focal", "terms", "model", "fisheye"),
    [
        (600, [], "plumb_bob", False),
        (600, [-0.28, 0.07, 0.001, 0.0], "plumb_bob", False),
        (290, [-0.05, 0.008, -0.007, 0.002], "plumb_bob", True),
        (600, [-0.05, 0.008, -0.007, 0.002], "equidistant", True),
        (600, [0.1] * 8, "rational_polynomial", False),
    ],
)
def test_one_echoed_ros_camera_is_a_rig(tmp_path, focal, terms, model, fisheye):
    (camera,) = read_rig(echoed(tmp_path, focal, terms, model))
    assert (camera.name, camera.fisheye, camera.distortions[: len(terms)].tolist()) == ("depth", fisheye, terms)


def test_four_ros_terms_that_could_be_either_model_are_refused(tmp_path):
    with pytest.raises(InputError, match="may be a fisheye's"):
        read_rig(echoed(tmp_path, 600, [-0.05, 0.1, -0.2, 0.1]))


def test_opencv_keys_go_by_several_names(tmp_path, sample_rig, write_storage, assert_is_sample):
    left, right = sample_rig
    lenses = {"cameraMatrixL": left.matrix, "distL": left.distortions, "K2": right.matrix, "D_right": right.distortions}
    pose = {"Rot": cv2.Rodrigues(right.rotation)[0], "Trans": 1000 * right.translation}
    assert_is_sample(read_rig(write_storage(tmp_path / "a.yml", **lenses, **pose, imageSize=np.array([1280, 720.0]))))


def test_four_opencv_terms_need_their_model_named(tmp_path, sample_rig, write_storage):
    entries = {"camera_matrix": sample_rig["left"].matrix, "distortion_coefficients": np.full((4, 1), 0.01)}
    with pytest.raises(InputError, match="fisheye_model"):
        read_rig(write_storage(tmp_path / "a.xml", **entries))
    assert read_rig(write_storage(tmp_path / "a.xml", **entries, fisheye_model=1))["a"].fisheye


def test_an_opencv_file_without_a_size_must_suit_the_video(samples):
    with pytest.raises(InputError, match="not 1920×1080"):
        read_rig(samples["opencv-split"], size=(1920, 1080))


@pytest.fixture
def unitless(tmp_path, make_camera):
    def write(distance, turn, metadata=""):
        rig = Rig((make_camera("a"), make_camera("b", (distance, 0, 0), (0, turn, 0))))
        write_rig(rig, tmp_path / "rig.toml")
        cameras, _ = (tmp_path / "rig.toml").read_text().split("[metadata]")
        (tmp_path / "rig.toml").write_text(f"{cameras}[metadata]\n{metadata}")
        return tmp_path / "rig.toml"

    return write


@pytest.mark.parametrize(
    ("distance", "turn", "metadata", "metres"),
    [
        (0.1, 0, "", 0.1),
        (100, 0, "", 0.1),
        (50, 0, "", 0.05),
        (3, 0, "", 3),
        (6, 1.5, "", 6),
        (6000, 1.5, "", 6),
        (400, 1.5, 'units = "cm"', 4),
        (3.3, 0, "units = 0.025", 0.0825),
    ],
)
def test_the_unit_is_stated_or_recognised(unitless, caplog, distance, turn, metadata, metres):
    assert np.linalg.norm(read_rig(unitless(distance, turn, metadata))["b"].centre) == pytest.approx(metres)
    assert ("millimetres" in caplog.text) == (distance != metres and not metadata)


@pytest.mark.parametrize(
    ("distance", "turn", "metadata"),
    [(12, 0, ""), (400, 1.5, ""), (1e6, 1.5, ""), (100, 0, 'units = "m"')],
)
def test_a_doubtful_unit_is_refused(unitless, distance, turn, metadata):
    with pytest.raises(InputError, match="State the unit"):
        read_rig(unitless(distance, turn, metadata))


def test_an_opencv_pair_in_board_squares_is_refused(samples, tmp_path, write_storage):
    pose = write_storage(tmp_path / "extrinsics.yml", R=np.eye(3), T=np.array([-3.3, 0, 0]))
    with pytest.raises(InputError, match="board squares"):
        read_rig([pose, samples["opencv-split"][1]])


def test_a_repeated_camera_is_refused(tmp_path, sample_rig):
    write_rig(Rig((*sample_rig, replace(sample_rig["right"], name="top"))), tmp_path / "rig.toml")
    with pytest.raises(InputError, match="'right' and 'top' are in the same place"):
        read_rig(tmp_path / "rig.toml")


def test_names_may_be_swapped_but_not_invented_or_merged(samples):
    assert read_rig(samples["zed"], {"left": "right", "right": "left"}).names == ("right", "left")
    with pytest.raises(InputError, match="Its cameras are left, right"):
        read_rig(samples["zed"], {"cam0": "left"})
    with pytest.raises(InputError, match="two cameras are named 'right'"):
        read_rig(samples["zed"], {"left": "right"})


@pytest.mark.parametrize(
    ("pattern", "baseline", "fisheye"),
    [
        ("kalibr/euroc*", 0.1101, False),
        ("kalibr/rs_t265*", 0.0627, True),
        ("kalibr/tum_vi*", 0.1011, True),
        ("ros/fisheye*", 0.1170, True),
        ("zed/*", 0.12, False),
        ("pose2sim.toml", 2.8535, False),
    ],
)
def test_real_files(data, pattern, baseline, fisheye):
    first, second, *_ = read_rig(sorted((data / "calibration/files").glob(pattern)))
    assert first.rotation[0] @ (second.centre - first.centre) > 0
    assert np.linalg.norm(second.centre - first.centre) == pytest.approx(baseline, abs=1e-4)
    assert first.fisheye == fisheye


def test_half_of_an_easymocap_pair_names_the_other(samples):
    with pytest.raises(InputError, match=r"Give its extri\.yml too"):
        read_rig(samples["easymocap"][0])


def test_qualisys_video_saved_at_half_size(samples, sample_rig):
    point = np.array([0.4, -0.3, 3.0])
    pixel = read_rig(samples["qualisys"], size=(640, 360))["right"].project(point)
    assert 2 * pixel + 0.5 == pytest.approx(sample_rig["right"].project(point))


def test_a_real_qualisys_file_agrees_with_its_conversion_by_pose2sim(data):
    ours, theirs = (read_rig(data / "calibration/files" / name) for name in ("qualisys.qca.txt", "pose2sim.toml"))
    for camera, converted in zip(ours, theirs, strict=True):
        assert camera.size == converted.size
        for part in "matrix", "rotation", "translation":
            assert getattr(camera, part) == pytest.approx(getattr(converted, part), abs=1e-3)


def test_real_easymocap_and_caliscope_files(data):
    rig = read_rig(sorted((data / "calibration/files/easymocap").glob("*.yml")))
    assert [rig.baselines_m["2", other] for other in "345"] == pytest.approx([5.638, 1.639, 2.784], abs=1e-3)
    assert read_rig(data / "calibration/caliscope-charuco/camera_array.toml").names == (
        "cam_0",
        "cam_1",
        "cam_2",
        "cam_3",
    )


def test_info_takes_a_pair_of_files_and_a_qualisys_text(samples):
    first, second = samples["easymocap"]
    for held in info(first, rig=[second]), info(samples["qualisys"][0]):
        assert held["baselines_m"] == pytest.approx({"left-right": 0.12}, abs=1e-4)
