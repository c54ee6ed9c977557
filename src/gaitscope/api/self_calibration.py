"""`calibrate_from_walk`: a rig of distant cameras, with no board."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gaitscope.api.calibration import check_output, source_digest
from gaitscope.calibration.rig_files import write_rig
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike
from gaitscope.motion_model import MotionModel
from gaitscope.stereo.capture import open_capture
from gaitscope.stereo.observations import MAX_VIEWS, Observations
from gaitscope.stereo.observing import watch
from gaitscope.tracker.options import check_stature
from gaitscope.video.ahead import import_ahead, in_threads
from gaitscope.video.folders import find_streams
from gaitscope.video.streams import HalfStream, Stream

if TYPE_CHECKING:
    from gaitscope.tracker.self_calibration import WalkCalibration


def calibrate_from_walk(
    capture: PathLike, height: float, output: PathLike | None = None, *, fps: float | None = None, force: bool = False
) -> "WalkCalibration":
    """Fit the poses and focal lengths of distant cameras to someone of this stature, in metres, who walks before them.

    `capture` is a folder with one stream a camera; any rig in it is not read. `fps` times images. The rig is written
    to `output`, where given. One that came from other pictures is replaced only with `force`.
    """
    capture, source = Path(capture), source_digest(capture)
    check_stature(height)
    if output is not None:
        check_output(Path(output), source, force)
    streams = list(find_streams(capture).values())
    if not 2 <= len(streams) <= MAX_VIEWS or any(isinstance(stream, HalfStream) for stream in streams):
        raise InputError(
            f"{capture}: a walk calibrates 2 to {MAX_VIEWS} distant cameras, each with a video of its own. "
            "A stereo camera needs a board, and one camera needs no rig."
        )
    import_ahead("gaitscope.tracker.self_calibration")
    people = in_threads(partial(_people, fps=fps), streams)
    from gaitscope.tracker import self_calibration

    with about(capture):
        calibration = self_calibration.calibrate_from_walk(people, height, MotionModel.packaged())
    if output is not None:
        write_rig(calibration.rig, output, source)
    return calibration


def _people(stream: Stream, fps: float | None) -> list[Observations]:
    return watch(open_capture(stream.path, fps=fps), "learned").everyone()
