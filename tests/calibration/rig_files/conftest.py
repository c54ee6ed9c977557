from pathlib import Path

import cv2
import numpy as np
import pytest
import tomli_w
import yaml

from gaitscope.calibration.camera import Rig

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def sample_rig(make_camera):
    """The rig that every sample file describes."""
    left = make_camera("left", size=(1280, 720), terms=[-0.17, 0.025, 0.0005, -1e-05, 0])
    right = make_camera("right", turn=(0, 0.02, 0), size=(1280, 720), terms=[-0.175, 0.027, 0, 0.0002, 0])
    left.matrix[:2] = [[700.5, 0, 642], [0, 701.5, 358]]
    right.matrix[:2] = [[698, 0, 636.5], [0, 699, 364]]
    right.translation[:] = [-0.12, 0.001, 0.002]
    return Rig((left, right))


@pytest.fixture(scope="session")
def write_storage():
    """Written by OpenCV itself."""

    def write(path, **entries):
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
        for key, value in entries.items():
            storage.write(key, value)
        storage.release()
        return path

    return write


def qualisys_text(rig):
    def element(tag, names, values):
        return f"<{tag} " + " ".join(f'{name}="{value}"' for name, value in zip(names, values, strict=True)) + "/>"

    lines = ["<calibration>", "<cameras>"]
    for camera in rig:
        (fx, _, cx), (_, fy, cy), _ = camera.matrix
        lens = ["focalLengthU", "focalLengthV", "centerPointU", "centerPointV"]
        terms = ["radialDistortion1", "radialDistortion2", "tangentalDistortion1", "tangentalDistortion2"]
        pose = [*"xyz", *(f"r{row}{column}" for row in "123" for column in "123")]
        lines += [
            f'<camera active="1" model="Miqus Video" serial="{camera.name}">',
            element("fov_video", ["left", "top", "right", "bottom"], [100, 0, 1379, 719]),
            element("transform", pose, [*1000 * camera.centre, *(camera.rotation * [[1], [-1], [-1]]).ravel()]),
            element("intrinsic", lens + terms, [*64 * np.array([fx, fy, cx + 100, cy]), *camera.distortions[:4]]),
            "</camera>",
        ]
    return "\n".join([*lines, '<camera active="1" model="Arqus A5" serial="1"/>', "</cameras>", "</calibration>"])


@pytest.fixture(scope="session")
def samples(tmp_path_factory, sample_rig, write_storage):
    """The sample rig's files in each format."""
    folder = tmp_path_factory.mktemp("rigs")
    left, right = sample_rig
    lenses = {"M1": left.matrix, "D1": left.distortions[None], "M2": right.matrix, "D2": right.distortions[None]}
    pose = {"R": right.rotation, "T": right.translation[:, None]}
    size = {"image_width": 1280, "image_height": 720}
    r1, r2, p1, p2, *_ = cv2.stereoRectify(*lenses.values(), left.size, *pose.values())
    for camera, turn, projection in ((left, r1, p1), (right, r2, p2)):
        arrays = {
            "camera_matrix": camera.matrix,
            "distortion_coefficients": camera.distortions[None],
            "rectification_matrix": turn,
            "projection_matrix": projection,
        }
        info = {key: {"rows": len(a), "cols": a.shape[1], "data": a.ravel().tolist()} for key, a in arrays.items()}
        info |= size | {"camera_name": f"narrow_stereo/{camera.name}", "distortion_model": "plumb_bob"}
        (folder / f"{camera.name}.yaml").write_text(yaml.safe_dump(info, default_flow_style=None))
    tables = {
        str(number): {"cam_id": number, "size": list(camera.size), "ignore": False}
        | {key: getattr(camera, key).tolist() for key in ("matrix", "distortions", "rotation", "translation")}
        for number, camera in enumerate(sample_rig)
    }
    unplaced = {"2": {"cam_id": 2, "translation": "null"}}
    (folder / "camera_array.toml").write_text(tomli_w.dumps({"cameras": tables | unplaced}))
    (folder / "lab.qca.txt").write_text(qualisys_text(sample_rig))
    names = 'names:\n   - "left"\n   - "right"\n'
    for file, entries in {
        "intri.yml": lambda c: {f"K_{c.name}": c.matrix, f"dist_{c.name}": c.distortions[None]},
        "extri.yml": lambda c: {f"R_{c.name}": cv2.Rodrigues(c.rotation)[0], f"T_{c.name}": c.translation[:, None]},
    }.items():
        path = write_storage(folder / file, **entries(left), **entries(right))
        path.write_text(path.read_text() + names)
    return {
        "caliscope": [folder / "camera_array.toml"],
        "easymocap": [folder / "intri.yml", folder / "extri.yml"],
        "qualisys": [folder / "lab.qca.txt"],
        "anipose": [SAMPLES / "version-1.toml"],
        "kalibr": [SAMPLES / "camchain.yaml"],
        "zed": [SAMPLES / "zed.conf"],
        "ros": [folder / "right.yaml", folder / "left.yaml"],
        "opencv-yaml": [write_storage(folder / "stereo.yml", **lenses, **pose, **size)],
        "opencv-xml": [write_storage(folder / "stereo.xml", **lenses, **pose, **size)],
        "opencv-json": [write_storage(folder / "stereo.json", **lenses, **pose, **size)],
        "opencv-split": [
            write_storage(folder / "extrinsics.yml", **pose, R1=r1, R2=r2, P1=p1, P2=p2),
            write_storage(folder / "intrinsics.yml", **lenses),
        ],
    }


@pytest.fixture
def edited(samples, tmp_path):
    """A format's sample files, with their text changed."""

    def edit(layout, change):
        for path in samples[layout]:
            content = change(path.read_text())
            (tmp_path / path.name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [tmp_path / path.name for path in samples[layout]]

    return edit


@pytest.fixture(scope="session")
def assert_is_sample(sample_rig, assert_same_rig):
    def check(rig):
        assert_same_rig(rig, sample_rig, metres=1e-7, focal=1e-9, radians=1e-7)
        for camera in sample_rig:
            assert np.allclose(rig[camera.name].matrix, camera.matrix)
            assert np.allclose(rig[camera.name].distortions, camera.distortions)

    return check
