import pytest

from gaitscope.errors import InputError
from gaitscope.pipeline.inputs import kind_of
from gaitscope.pipeline.options import options_for
from gaitscope.storage.fingerprints import fingerprint, source_hash


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize(
    ("files", "given", "kind"),
    [
        (["walk.C3D"], "walk.C3D", "mocap"),
        (["walk.csv"], "walk.csv", "mocap"),
        (["walk.MOV"], "walk.MOV", "camera"),
        (["w/0001.png", "w/0002.png"], "w", "camera"),
        (["w/frame-1.jpg", "w/frame-2.jpg"], "w", "camera"),
        (["w/left.mp4", "w/right.mp4"], "w", "capture"),
        (["w/left.mp4", "w/rig.toml"], "w", "capture"),
        (["w/left01.jpg", "w/right01.jpg", "w/original.svo"], "w", "capture"),
        (["w/stereo.mp4"], "w", "capture"),
        (["w/depth/1.png"], "w", "capture"),
        (["w/result.json", "w/motion.npz", "w/overlay.mp4"], "w", "result"),
    ],
)
def test_the_kind_is_recognised(tmp_path, files, given, kind):
    lay_out(tmp_path, *files)
    assert kind_of(tmp_path / given) == kind


@pytest.mark.parametrize(
    ("files", "given", "remedy"),
    [
        (["a.svo"], "a.svo", "svo_export.py --mode 2"),
        (["w/a.SVO2", "w/rig.toml"], "w", "svo_export.py --mode 2"),
        (["a.bag"], "a.bag", "pyrealsense2"),
        (["w/a.db3"], "w", "16-bit"),
        (["w/a.c3d"], "w", r"\*\.c3d"),
        (["w/summary.csv"], "w", "several results"),
        (["w/motion.npz", "w/joints.csv"], "w/joints.csv", "Give its folder"),
        (["w/stereo.mp4"], "w/stereo.mp4", "Give its folder"),
        (["1.png"], "1.png", "single picture"),
        (["a.fbx"], "a.fbx", r"\.c3d"),
        ([], "missing", "no such file"),
    ],
)
def test_anything_else_is_refused_with_the_remedy(tmp_path, files, given, remedy):
    lay_out(tmp_path, *files)
    with pytest.raises(InputError, match=remedy):
        kind_of(tmp_path / given)


def test_the_fingerprint_follows_what_decides_the_result(tmp_path):
    lay_out(tmp_path, "w/left.mp4", "w/right/1.png", "w/rig.toml", "masks/left/1.png")

    def stamp(model="m", **options):
        own = options_for(tmp_path / "w", {"masks": tmp_path / "masks", **options}, among_several=False)
        return fingerprint(tmp_path / "w", source_hash(tmp_path / "w", "capture"), own, model)

    stamps = [stamp(), stamp(model="lab"), stamp(fps=30.0), stamp(without=["feet"])]
    lay_out(tmp_path, "w/notes.txt", "w/left.mp4")
    assert stamp(fps=None) == stamps[0]
    for name in ("w/left.mp4", "w/right/1.png", "w/rig.toml", "masks/left/1.png"):
        (tmp_path / name).write_text("changed")
        stamps.append(stamp())
    assert len(set(stamps)) == len(stamps)


def test_one_captures_masks_are_never_given_to_several(tmp_path):
    options = options_for(tmp_path / "w", {"masks": tmp_path / "m", "background": tmp_path / "b"}, among_several=True)
    assert options == {"masks": tmp_path / "m/w", "background": tmp_path / "b"}
