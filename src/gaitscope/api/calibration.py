"""Calibrating a rig from a board or from a walk, and printing the board."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from gaitscope.calibration.boards import Board
from gaitscope.calibration.fitting import Lens
from gaitscope.calibration.result import Calibration, calibrate_views
from gaitscope.calibration.rig_files import holds_cameras, source_of, write_rig
from gaitscope.calibration.views import find_views
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike
from gaitscope.tracker.options import check_stature
from gaitscope.video.ahead import in_threads, meanwhile
from gaitscope.video.folders import find_streams
from gaitscope.video.streams import ArrayStream, HalfStream, Stream

if TYPE_CHECKING:
    from gaitscope.stereo.observations import Observations
    from gaitscope.tracker.self_calibration import WalkCalibration


def calibrate(
    boards: PathLike | Mapping[str, Iterable[np.ndarray]],
    board: Board | str,
    output: PathLike | None = None,
    *,
    lens: Lens = "auto",
    picture: PathLike | None = None,
    force: bool = False,
) -> Calibration:
    """Fit a rig to pictures of a board.

    `boards` is a folder with one stream a camera, or each camera's 8-bit images, the nth of each taken together.
    The rig is written to `output` and a picture of its quality to `picture`, where given. A rig that came from
    other pictures is replaced only with `force`.
    """
    if lens not in get_args(Lens):
        raise InputError(f"'{lens}' is not a lens model. Choose from {', '.join(get_args(Lens))}.")
    board = Board.parse(board) if isinstance(board, str) else board
    source = None if isinstance(boards, Mapping) else _source_digest(boards)
    if output is not None:
        _check_output(Path(output), source, force)
    views = find_views(_streams(boards), board)
    try:
        calibration = calibrate_views(views, lens)
    except InputError as error:
        raise error if isinstance(boards, Mapping) else InputError(f"{boards}: {error}") from None
    if output is not None:
        write_rig(calibration.rig, output, source)
    if picture is not None:
        from gaitscope.calibration.picture import write_picture

        write_picture(calibration, Path(picture))
    return calibration


def calibrate_from_walk(
    capture: PathLike, height: float, output: PathLike | None = None, *, fps: float | None = None, force: bool = False
) -> "WalkCalibration":
    """Fit the poses and focal lengths of distant cameras to someone of this stature, in metres, who walks before them.

    `capture` is a folder with one stream a camera; any rig in it is not read. `fps` times images. The rig is written
    to `output`, where given. One that came from other pictures is replaced only with `force`.
    """
    from gaitscope.motion_model import MotionModel
    from gaitscope.stereo.observations import MAX_VIEWS

    capture, source = Path(capture), _source_digest(capture)
    check_stature(height)
    if output is not None:
        _check_output(Path(output), source, force)
    streams = list(find_streams(capture).values())
    if not 2 <= len(streams) <= MAX_VIEWS or any(isinstance(stream, HalfStream) for stream in streams):
        raise InputError(
            f"{capture}: a walk calibrates 2 to {MAX_VIEWS} distant cameras, each with a video of its own. "
            "A stereo camera needs a board, and one camera needs no rig."
        )
    with meanwhile(partial(import_module, "gaitscope.tracker.self_calibration")):
        people = in_threads(partial(_people, fps=fps), streams)
    from gaitscope.tracker import self_calibration

    with about(capture):
        calibration = self_calibration.calibrate_from_walk(people, height, MotionModel.packaged())
    if output is not None:
        write_rig(calibration.rig, output, source)
    return calibration


def write_board(board: Board | str, output: PathLike, *, paper: str | None = None, force: bool = False) -> str:
    """Write a board as a PDF or SVG page at its true size, and return the name of the paper to print it on.

    A file that holds anything else is replaced only with `force`.
    """
    from gaitscope.calibration.printing import print_board

    return print_board(Board.parse(board) if isinstance(board, str) else board, Path(output), paper, force=force)


def _source_digest(folder: PathLike) -> str:
    """Of its path, and not the path itself, since rig files are passed around and a path may hold a name."""
    return hashlib.sha256(os.fsencode(Path(folder).resolve())).hexdigest()[:16]


def _check_output(output: Path, source: str | None, force: bool) -> None:
    if output.is_dir() or output.suffix.lower() != ".toml":
        raise InputError(f"{output}: a rig is written as a TOML file. Give a name such as rig.toml.")
    if output.exists() and output.stat().st_size and not holds_cameras(output):
        raise InputError(f"{output}: exists and is not a rig, so it is never replaced. Choose another name.")
    if output.exists() and not force and (source is None or source_of(output) != source):
        raise InputError(f"{output}: holds a rig from other pictures. Replace it with `force=True`.")


def _people(stream: Stream, fps: float | None) -> "list[Observations]":
    from gaitscope.stereo.capture import open_capture
    from gaitscope.stereo.observing import watch

    return watch(open_capture(stream.path, fps=fps), "learned").everyone()


def _streams(boards: PathLike | Mapping[str, Iterable[np.ndarray]]) -> dict[str, Stream]:
    if isinstance(boards, Mapping):
        streams: dict[str, Stream] = {
            name.lower(): ArrayStream(Path(name), tuple(images)) for name, images in sorted(boards.items())
        }
    else:
        streams = find_streams(Path(boards))
        streams.pop("depth", None)
        # A lone numbered picture beside the streams is no camera.
        if strays := [name for name, stream in streams.items() if len(stream) == 1]:
            streams = {name: stream for name, stream in streams.items() if name not in strays} or streams
    if not streams:
        raise InputError(f"{boards}: holds no pictures of a camera. Name them like left.mp4, left/1.png or left01.jpg.")
    return streams
