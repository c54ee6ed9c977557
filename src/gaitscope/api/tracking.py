"""`track`: a capture or one camera's video in, a `TrackedMotion` out; and the stages on the way."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, Unpack, cast

import numpy as np

from gaitscope.motion_model import MotionModel
from gaitscope.pipeline.options import OBSERVATIONS, CloudOptions, refuse_options, spelled_out
from gaitscope.pipeline.tracking import track_one
from gaitscope.stereo.capture import Frames, RigSource, open_capture
from gaitscope.stereo.observations import Observations
from gaitscope.stereo.observing import watch
from gaitscope.tracker.result import TrackedMotion


class PointCloud(NamedTuple):
    camera: str  # the reference camera of the stereo group, or the depth camera
    time: float
    points: np.ndarray  # (n, 3) metres in the rig's frame
    sigmas: np.ndarray  # (n,) the standard error of each point's depth


def observe(
    capture: Frames,
    *,
    rig: RigSource | None = None,
    camera_names: Mapping[str, str] | None = None,
    fps: float | None = None,
    recorded_fps: float | None = None,
    masks: Frames | None = None,
    background: Frames | None = None,
    depth_scale: float | None = None,
    walker: int = 1,
    detector: Literal["learned", "background"] | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Observations:
    """The walker's keypoints, silhouettes and points in every view.

    `capture`, `masks` and `background` are folders, or each camera's images by its name; `capture` may also be one
    camera's video. `rig` replaces the folder's `rig.toml`, and `camera_names` maps a rig file's names to streams.
    `fps` times images, `recorded_fps` retimes videos, and `start` and `end` are seconds on the first camera's clock.
    `depth_scale` is metres a unit of depth images if not millimetres, and `walker` counts people from 1, the nearest.
    `detector` is by default the learned one, if its weights can be had.
    """
    opened = open_capture(capture, rig, camera_names, fps, masks, background, recorded_fps, (start, end), depth_scale)
    return watch(opened, detector).observations(walker)


@spelled_out
def point_clouds(capture: Frames | Observations, **options: Unpack[CloudOptions]) -> list[PointCloud]:
    """The walker's points, view by view and frame by frame. The options are those of `observe`."""
    if isinstance(capture, Observations):
        refuse_options(options, OBSERVATIONS)
    observations = capture if isinstance(capture, Observations) else observe(capture, **cast("Any", options))
    return [
        PointCloud(view.camera.name, sighting.time, view.cloud(sighting), sighting.points.sigmas)
        for view in observations.views
        for sighting in view.sightings
        if len(sighting.points.depths)
    ]


def track(
    capture: Frames | Observations,
    *,
    height: float | None = None,
    model: MotionModel | None = None,
    tracker: str = "full",
    without: Collection[str] = (),
    rig: RigSource | None = None,
    camera_names: Mapping[str, str] | None = None,
    fps: float | None = None,
    recorded_fps: float | None = None,
    masks: Frames | None = None,
    background: Frames | None = None,
    depth_scale: float | None = None,
    walker: int | None = None,
    detector: Literal["learned", "background"] | None = None,
    start: float | None = None,
    end: float | None = None,
) -> TrackedMotion:
    """Fit the body to a capture. A failed fit raises `TrackingError`, whose `picture` shows what was seen and fitted.

    `height` is the walker's stature in metres, as filmed. One camera needs it, and with a rig it checks the scale.
    `model` replaces the packaged motion model, for one with `Database.model`. `tracker="paper"` fits one steady style
    of six components to the points alone, and `without` names single terms to leave out. The other options are those
    of `observe`.
    """
    return track_one(**{name: value for name, value in locals().items() if value is not None})
