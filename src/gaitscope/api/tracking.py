"""`track`: a capture or one camera's video in, a `TrackedMotion` out; and the stages on the way."""

import logging
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from gaitscope.errors import GaitscopeError, InputError, SceneError, TrackingError, about
from gaitscope.motion_model import MotionModel
from gaitscope.stereo.capture import IN_MEMORY, Capture, Frames, RigSource, open_capture
from gaitscope.stereo.observations import Observations
from gaitscope.stereo.observing import Crowd, watch
from gaitscope.tracker.options import check_stature, choose_variant
from gaitscope.tracker.result import TrackedMotion
from gaitscope.video.ahead import import_ahead

if TYPE_CHECKING:
    from gaitscope.tracker.tracking import Tracking

log = logging.getLogger(__name__)

MIN_ADDRESS_SPACE = 3e9  # bytes, mostly for the code and the threads of JAX, Numba and OpenCV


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


def point_clouds(capture: Frames | Observations, **options: Any) -> list[PointCloud]:
    """The walker's points, view by view and frame by frame. The options are those of `observe`."""
    if isinstance(capture, Observations):
        _refuse(options)
    observations = capture if isinstance(capture, Observations) else observe(capture, **options)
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
    options = {name: value for name, value in locals().items() if value is not None}
    if walker is not None and not isinstance(walker, int):
        raise TypeError("track() follows one walker, by number; track_all(..., walker='all') follows everyone")
    return begin_tracking(**options)[0].motion()


@dataclass
class Job:
    """One walker between being observed and being fitted. It can be sent between processes."""

    tracking: "Tracking"
    capture: Capture | None

    def motion(self) -> TrackedMotion:
        path = self.capture.path if self.capture else IN_MEMORY
        try:
            with about(path):
                motion = self.tracking.motion()
        except TrackingError as error:
            if self.capture:
                _illustrate(error, self.capture, self.tracking.given.views)
            raise
        for note in motion.quality.notes:
            log.warning("%s: %s.", path, note)
        return replace(motion, capture=None if path == IN_MEMORY else path.resolve())


def begin_tracking(
    capture: Frames | Observations,
    *,
    height: float | None = None,
    model: MotionModel | None = None,
    tracker: str = "full",
    without: Collection[str] = (),
    **options: Any,
) -> list[Job]:
    """All of `track` that comes before the fit, for the one walker or, with `walker="all"`, for each."""
    variant, opened = choose_variant(tracker, without), None
    check_stature(height)
    _check_address_space()
    if isinstance(capture, Observations):
        _refuse(options)
        walkers = [capture]
    else:
        walker, detector = options.pop("walker", 1), options.pop("detector", None)
        opened = open_capture(capture, span=(options.pop("start", None), options.pop("end", None)), **options)
        if len(opened.rig) == 1 and not opened.is_depth and height is None:
            raise InputError(f"{opened.path}: one camera needs the walker's stature. Give it in metres as `height=`.")
        import_ahead("gaitscope.tracker.tracking")  # it loads JAX, which a bad input need not wait for
        walkers = _observed(opened, detector, walker)
    from gaitscope.tracker.tracking import Tracking

    with about(opened.path if opened else IN_MEMORY):
        return [Job(Tracking(one, model or MotionModel.packaged(), variant, height), opened) for one in walkers]


def _check_address_space() -> None:
    """Past such a limit JAX's native code ends the whole process, where no error can be caught."""
    if sys.platform != "win32":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < MIN_ADDRESS_SPACE:
            raise TrackingError(
                f"there is too little memory: this process may address {limit / 1e9:.1f} GB, and tracking needs "
                f"{MIN_ADDRESS_SPACE / 1e9:.0f} GB, of which it fills about one. Raise the limit (`ulimit -v`)."
            )


def _observed(capture: Capture, detector: Any, walker: int | str) -> list[Observations]:
    crowd: Crowd | None = None
    try:
        crowd = watch(capture, detector)
        return crowd.everyone() if walker == "all" else [crowd.observations(int(walker))]
    except SceneError as error:
        _illustrate(error, capture, [each.people[0] for each in crowd.watched] if crowd else [])
        raise


def _illustrate(error: GaitscopeError, capture: Capture, views: Collection[Any]) -> None:
    from gaitscope.report.failure import failure_picture

    with suppress(InputError):  # the first error says more
        error.picture = failure_picture(capture, views, getattr(error, "attempt", None))


def _refuse(options: Mapping[str, Any]) -> None:
    if options:
        raise TypeError(f"the option {min(options)!r} has no effect on Observations; give it to observe()")
