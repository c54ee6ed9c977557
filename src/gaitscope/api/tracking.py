"""`track`: a capture in, a `TrackedMotion` out; and the stages on the way."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gaitscope.api.reading import about
from gaitscope.errors import InputError, TrackingError
from gaitscope.gait import analyze
from gaitscope.motion_model import MotionModel
from gaitscope.stereo.capture import IN_MEMORY, Frames, RigSource, open_capture
from gaitscope.stereo.observations import Observations
from gaitscope.stereo.observing import observe_capture
from gaitscope.tracker.options import choose_variant
from gaitscope.tracker.result import TrackedMotion

if TYPE_CHECKING:
    from gaitscope.tracker.tracking import Tracking

log = logging.getLogger(__name__)

# Steps a minute, a little over a toddler's and a sprinter's. Only this shows a wrong frame rate.
MOST_WALKING_CADENCE, MOST_RUNNING_CADENCE = 190, 330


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
    masks: Frames | None = None,
    background: Frames | None = None,
    depth_scale: float | None = None,
    walker: int = 1,
) -> Observations:
    """The walker's silhouettes and points in every view.

    `capture`, `masks` and `background` are folders, or each camera's images by its name. `rig` replaces the folder's
    `rig.toml`, and `camera_names` maps a rig file's names to streams. `fps` times images, `depth_scale` is metres a
    unit of depth images if not millimetres, and `walker` counts people from 1, the nearest.
    """
    if depth_scale is not None and not 0 < depth_scale <= 1:
        raise InputError(f"A depth scale of {depth_scale:g} is not metres a unit. Millimetres are 0.001.")
    return observe_capture(
        open_capture(capture, rig, camera_names, fps, masks, background), walker, depth_scale or 0.001
    )


def point_clouds(capture: Frames | Observations, **options: Any) -> list[PointCloud]:
    """The walker's points, view by view and frame by frame. The options are those of `observe`."""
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
    model: MotionModel | None = None,
    tracker: str = "full",
    without: Collection[str] = (),
    **options: Any,
) -> TrackedMotion:
    """Fit the body to a capture; the other options are those of `observe`. A failed fit raises `TrackingError`.

    `model` replaces the packaged motion model, for one with `Database.model`. `tracker="paper"` fits one steady style
    of six components to the points alone, and `without` names single terms to leave out.
    """
    tracking = begin_tracking(capture, model=model, tracker=tracker, without=without, **options)
    tracking.fit()
    return end_tracking(capture, tracking)


def begin_tracking(
    capture: Frames | Observations,
    *,
    model: MotionModel | None,
    tracker: str = "full",
    without: Collection[str] = (),
    **options: Any,
) -> "Tracking":
    """All of `track` that comes before the fit."""
    variant = choose_variant(tracker, without)
    observations = capture if isinstance(capture, Observations) else observe(capture, **options)
    from gaitscope.tracker.tracking import Tracking  # loads JAX, which a bad input need not wait for

    with about(_path(capture) or IN_MEMORY):
        return Tracking(observations, model or MotionModel.packaged(), variant)


def end_tracking(capture: Frames | Observations, tracking: "Tracking") -> TrackedMotion:
    """All of `track` that comes after the fit."""
    path = _path(capture)
    with about(path or IN_MEMORY):
        motion = tracking.motion()
        _check_cadence(motion)
    for note in motion.quality.notes:
        log.warning("%s: %s.", path or IN_MEMORY, note)
    return replace(motion, capture=path and path.resolve())


def _path(capture: Frames | Observations) -> Path | None:
    return None if isinstance(capture, Observations | Mapping) else Path(capture)


def _check_cadence(motion: TrackedMotion) -> None:
    gait = analyze(motion)
    cadence = gait.cadence_steps_min or 0
    if cadence > (MOST_WALKING_CADENCE if gait.activity == "walk" else MOST_RUNNING_CADENCE):
        raise TrackingError(
            f"{cadence:.0f} steps a minute is too quick for this gait, so the frame rate is probably wrong. "
            "Check --fps, or the rate at which the videos were saved."
        )
