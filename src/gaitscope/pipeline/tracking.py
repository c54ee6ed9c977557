"""Tracking one capture, in two halves: observing its walkers, and then fitting each."""

import logging
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaitscope.errors import GaitscopeError, InputError, SceneError, TrackingError, about
from gaitscope.motion_model import MotionModel
from gaitscope.pipeline.options import OBSERVATIONS, OptionError, refuse_options
from gaitscope.stereo.capture import IN_MEMORY, Capture, Frames, open_capture
from gaitscope.stereo.groups import find_groups
from gaitscope.stereo.observations import Observations
from gaitscope.stereo.observing import Crowd, watch
from gaitscope.tracker.options import check_stature, choose_variant
from gaitscope.tracker.result import TrackedMotion
from gaitscope.video.ahead import meanwhile

if TYPE_CHECKING:
    from gaitscope.tracker.tracking import Tracking

log = logging.getLogger(__name__)

MIN_ADDRESS_SPACE = 3e9  # bytes, mostly for the code and the threads of JAX, Numba and OpenCV


@dataclass
class PendingFit:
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


def track_one(capture: Frames | Observations, **options: Any) -> TrackedMotion:
    if not isinstance(options.get("walker", 1), int):
        raise OptionError("`walker=` must be a number here. Only tracking into result folders follows everyone.")
    return begin_tracking(capture, **options)[0].motion()


def begin_tracking(
    capture: Frames | Observations,
    *,
    height: float | None = None,
    model: MotionModel | None = None,
    tracker: str = "full",
    without: Collection[str] = (),
    **options: Any,
) -> list[PendingFit]:
    """All of `track` that comes before the fit, for the one walker or, with `walker="all"`, for each."""
    variant, opened = choose_variant(tracker, without), None
    check_stature(height)
    _check_address_space()
    if isinstance(capture, Observations):
        refuse_options(options, OBSERVATIONS)
        walkers = [capture]
    else:
        walker, detector = options.pop("walker", 1), options.pop("detector", None)
        opened = open_capture(capture, span=(options.pop("start", None), options.pop("end", None)), **options)
        if len(opened.rig) == 1 and not opened.is_depth and height is None:
            raise InputError(f"{opened.path}: one camera needs the walker's stature. Give it in metres as `height=`.")
        has_points = opened.is_depth or any(len(group.cameras) > 1 for group in find_groups(opened.rig))
        with meanwhile(partial(_prepare_fit, has_points)):
            walkers = _observed(opened, detector, walker)
    from gaitscope.tracker.tracking import Tracking

    with about(opened.path if opened else IN_MEMORY):
        return [PendingFit(Tracking(one, model or MotionModel.packaged(), variant, height), opened) for one in walkers]


def _prepare_fit(has_points: bool) -> None:
    """Importing JAX and loading the fit's program take a second, and compiling it the first time several."""
    import_module("gaitscope.tracker.tracking")
    import_module("gaitscope.tracker.terms.surface").compile_ahead(has_points)


def _check_address_space() -> None:
    """Past such a limit JAX's native code ends the whole process, where no error can be caught."""
    if sys.platform != "win32":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < MIN_ADDRESS_SPACE:
            raise TrackingError(
                f"there is too little memory: this process may address {limit / 1e9:.1f} GB, and tracking needs "
                f"{MIN_ADDRESS_SPACE / 1e9:.0f} GB, of which it fills one to two. Raise the limit (`ulimit -v`)."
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
