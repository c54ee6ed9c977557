"""Reading one walk, and measuring its gait and its style."""

from typing import TYPE_CHECKING, Unpack

from gaitscope import motion_model
from gaitscope.body_model import Motion
from gaitscope.errors import about
from gaitscope.files import PathLike
from gaitscope.gait.selection import WHOLE, Events, Selection
from gaitscope.motion_model import MotionModel, Style
from gaitscope.pipeline.analysis import Analysis, analysis_of
from gaitscope.pipeline.options import InputOptions, ReadOptions, spelled_out
from gaitscope.pipeline.walks import Walk, load_motion, load_walk, path_of

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk


@spelled_out
def read_input(path: PathLike, **options: Unpack[ReadOptions]) -> "Motion | CameraWalk":
    """A mocap file, a capture (which is tracked), a result folder, or one camera's video or frames.

    With `height`, one camera's pictures are tracked too. The options are those of `track` for video and those of
    `read_motion` for mocap, where `fps` is only for a file that has no rate of its own.
    """
    return load_walk(path, options)


@spelled_out
def analyze(
    walk: Walk,
    *,
    model: MotionModel | None = None,
    start: float | None = None,
    end: float | None = None,
    events: Events = "auto",
    **options: Unpack[InputOptions],
) -> Analysis:
    """Measure a Motion, a Result, a mocap file, a result folder or a capture, which is tracked.

    `model` is by default the packaged one. `start` and `end` choose a part, in seconds on the recording's own clock.
    `events="detect"` ignores the events and force plates in a file. The other options are those of `read_input` for
    that kind of input; any other is a TypeError.
    """
    selection = Selection(start, end, events)
    motion = load_motion(walk, options, selection, model)
    with about(path_of(walk)):
        return analysis_of(motion, selection, model)


def style_of(walk: Walk) -> Style:
    """A walk's style, from the steady part of whichever activity it mostly shows."""
    with about(path_of(walk)):
        return motion_model.style_of(load_motion(walk, {}, WHOLE))


def cycles_of(walk: Walk) -> list[Style]:
    """One style for each of a walk's steady cycles."""
    return motion_model.cycles_of(load_motion(walk, {}, WHOLE))
