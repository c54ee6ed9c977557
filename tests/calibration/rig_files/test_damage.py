import contextlib
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gaitscope.calibration.rig_files import read_rig
from gaitscope.errors import InputError

LAYOUTS = ["anipose", "kalibr", "zed", "ros", "opencv-yaml", "opencv-xml", "opencv-json"]
LAYOUTS += ["caliscope", "easymocap", "qualisys"]
TOKENS = [
    "",
    "nan",
    "inf",
    "1e999",
    "-1",
    "0",
    "9" * 400,
    "true",
    "[]",
    "{}",
    "[[1]]",
    '"a"',
    "*a",
    "\x00",
    "\n",
    "é",
    "<",
    ":",
]


@pytest.mark.parametrize(
    ("layout", "old", "new", "cause"),
    [
        ("anipose", "700.5", "700,5", "'matrix' of .cam_0. must be 9 numbers, written with a decimal point"),
        ("anipose", "-0.12,", "-0,12,", "must be 3 numbers"),
        ("anipose", "-0.12,", "nan,", "must be 3 numbers"),
        ("anipose", "translation = [-0.12", "position = [-0.12", "has no 'translation'"),
        ("anipose", "[1280, 720]", "[320, 240]", "outside its 320×240 image"),
        ("anipose", "642.0], [0.0, 701.5, 358.0], [0.0, 0.0,", "0.0], [0.0, 701.5, 0.0], [642, 358,", "transpose"),
        ("anipose", '"right"', '"LEFT"', "two cameras are named 'left'"),
        ("anipose", "[cam_1]", "[cam_0]", "not valid TOML"),
        ("anipose", "format = 1", "format = 2", "later version"),
        ("kalibr", "pinhole", "omni", "omni-radtan, which is not supported"),
        ("kalibr", "cam1", "cam0", "'cam0' is given twice"),
        ("kalibr", "[0.0, 1.0, 0.0,", "[0.0, -1.0, 0.0,", "must be a rotation"),
        ("zed", "Baseline=120", "Baseline=0.12", "millimetres"),
        ("zed", "CV_HD=0.02", "", "has no 'CV_HD'"),
        ("ros", "plumb_bob", "double_sphere", "must be one of"),
        ("opencv-xml", "<opencv_storage>", '<!DOCTYPE a [<!ENTITY b "c">]><opencv_storage>', "DOCTYPE"),
        ("opencv-yaml", "\nT:", "\nX:", "no R and T"),
    ],
)
def test_a_fault_is_named_with_its_file(edited, layout, old, new, cause):
    paths = edited(layout, lambda text: text.replace(old, new))
    with pytest.raises(InputError, match=cause) as failure:
        read_rig(paths)
    assert str(paths[0]) in str(failure.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"name: a\n", "no cameras"),
        (b"#" * 3_000_000, "past the limit"),
        (b"a: " + b"[" * 100_000, "not valid YAML"),
        (b"a: &a [*a]", "not valid YAML"),
        (
            b"a0: &a0 [1]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(60)),
            "no cameras",
        ),
        (b"a: !!python/object/apply:os.getcwd []", "no cameras"),
    ],
    ids=["empty", "other", "huge", "deep", "circular", "doubling", "python"],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "rig.yaml").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_rig(tmp_path / "rig.yaml")


def test_formats_do_not_mix(samples):
    with pytest.raises(InputError, match="different formats"):
        read_rig(samples["zed"] + samples["kalibr"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_truncated_file_never_gives_other_values(samples, tmp_path, layout):
    whole, (path, *others) = read_rig(samples[layout]), samples[layout]
    text = path.read_text()
    for length in range(0, len(text), 11):
        (tmp_path / path.name).write_text(text[:length])
        with contextlib.suppress(InputError):
            for camera in read_rig([tmp_path / path.name, *others], size=(1280, 720)):
                assert np.allclose(camera.translation, whole[camera.name].translation)
                assert np.allclose(camera.distortions, whole[camera.name].distortions)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(TOKENS)), min_size=1, max_size=3))
def test_any_damage_gives_a_sound_rig_or_a_message(edited, layout, edits):
    def damage(text):
        pieces = re.findall(r"[\w.+-]+|\s+|.", text)
        for place, token in edits:
            pieces[place % len(pieces)] = token
        return "".join(pieces)

    with contextlib.suppress(InputError):
        for camera in read_rig(edited(layout, damage)):
            assert np.isfinite(camera.project(camera.centre + camera.rotation[2])).all()
