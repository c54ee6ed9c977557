"""One walk from whatever stands for it: a path to any input, a result, or a walk in memory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitscope.body_model import Motion
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike
from gaitscope.gait.selection import WHOLE, Selection
from gaitscope.motion_model import MotionModel
from gaitscope.pipeline.options import IN_MEMORY, RESULT, SILHOUETTES, VIDEO, chosen, reading_of, refuse_options
from gaitscope.storage.results import Result, read_result

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk

Walk = Motion | Result | PathLike


def path_of(walk: Any) -> Path | None:
    """Where a walk lies, if anywhere."""
    return walk.folder if isinstance(walk, Result) else Path(walk) if isinstance(walk, str | os.PathLike) else None


def load_walk(
    walk: "Walk | CameraWalk",
    options: Mapping[str, Any],
    selection: Selection = WHOLE,
    model: MotionModel | None = None,
) -> "Motion | CameraWalk":
    """The selected part of a walk. Video is tracked, but one camera's without a height gives its silhouettes."""
    loaded = walk.motion if isinstance(walk, Result) else walk
    with about(path_of(walk)):
        if isinstance(loaded, str | os.PathLike):
            loaded = _read(Path(loaded), options, selection, model)
        else:
            refuse_options(options, IN_MEMORY)
        if isinstance(loaded, Motion):
            return selection.apply(loaded)
        refuse_options(chosen(selection), SILHOUETTES)
        return loaded


def load_motion(
    walk: Walk, options: Mapping[str, Any], selection: Selection, model: MotionModel | None = None
) -> Motion:
    """As `load_walk`, where only 3D will do."""
    flat = isinstance(walk, str | os.PathLike) and reading_of(Path(walk), options) is SILHOUETTES
    if flat or not isinstance(motion := load_walk(walk, options, selection, model), Motion):
        raise InputError(
            f"{path_of(walk) or 'the walk'}: one camera gives no 3D motion without the walker's height. "
            "Give `height=`, or a result of `track` or `analyze`."
        )
    return motion


def camera_stream(path: Path) -> Path:
    """The video or folder of frames, also where it lies alone inside `path`."""
    from gaitscope.video.folders import find_streams

    inner = [stream.path for stream in find_streams(path).values()] if path.is_dir() else []
    return inner[0] if inner and inner[0].exists() else path


def _read(
    path: Path, options: Mapping[str, Any], selection: Selection, model: MotionModel | None
) -> "Motion | CameraWalk":
    refuse_options(options, reading := reading_of(path, options))
    if reading is RESULT:
        return read_result(path).motion
    if reading is VIDEO:
        from gaitscope.pipeline.tracking import track_one

        span = {name: value for name, value in chosen(selection).items() if name != "events"}
        return track_one(path, model=model, **options, **span)
    if reading is SILHOUETTES:
        from gaitscope.recognition.ssp import read_walk

        return read_walk(camera_stream(path), **options)
    from gaitscope.mocap import read_motion

    return read_motion(path, **options)
