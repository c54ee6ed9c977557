"""One window of a recording, as the fit takes it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaitscope.motion_model import MotionModel
from gaitscope.perception.keypoints import Keypoints
from gaitscope.perception.sightings import Sighting
from gaitscope.perception.views import View
from gaitscope.tracker.variables import State

REFERENCE_PERIOD_S = 1 / 14  # frames closer in time repeat each other's errors, and count for less
STANDING_WEIGHT = 0.25  # so do frames in which the walker hardly moves
UNSTEADY_M_S2 = 0.8  # at this acceleration a gait is twice as free as a steady one


@dataclass(frozen=True)
class Settings:
    model: MotionModel
    components: int
    without: Collection[str] = ()  # of options.TERMS
    summed_field: bool = False  # the paper's distance from a point to the skin, in place of ours
    floor_is_measured: bool = False
    stature_m: float | None = None
    scale_is_known: bool = False  # by the walker's stature, besides the rig
    free_cameras: frozenset[str] = frozenset()  # the blocks of the views' variables that are fitted besides the clocks


@dataclass(frozen=True, eq=False)
class Problem:
    """Arrays over sightings hold one view's after another's."""

    settings: Settings
    views: tuple[View, ...]  # placed on the guessed floor
    knots: np.ndarray  # on the capture's clock
    start: State  # the first guess
    is_first: bool  # later windows keep the first one's body and cameras
    in_place: bool  # the walker hardly travels, and may be on a treadmill

    @cached_property
    def sightings(self) -> list[Sighting]:
        return [sighting for view in self.views for sighting in view.sightings]

    @cached_property
    def times(self) -> np.ndarray:
        """From the first knot."""
        return np.concatenate([view.times for view in self.views]) - self.knots[0]

    @cached_property
    def owners(self) -> np.ndarray:
        """Each sighting's view."""
        return np.repeat(range(len(self.views)), [len(view.sightings) for view in self.views])

    @cached_property
    def matrices(self) -> np.ndarray:
        """Each sighting's camera matrix, before any zoom."""
        return np.array([view.camera.matrix for view in self.views])[self.owners]

    @cached_property
    def keypoints(self) -> Keypoints:
        return Keypoints(*map(np.concatenate, zip(*(view.keypoints for view in self.views), strict=True)))

    @cached_property
    def has_keypoints(self) -> bool:
        return any(view.has_keypoints for view in self.views)

    @cached_property
    def has_points(self) -> bool:
        return any(len(sighting.points.depths) for sighting in self.sightings)

    @cached_property
    def weights(self) -> np.ndarray:
        """How much news each sighting brings."""
        gaps = [np.diff(view.times, prepend=-np.inf, append=np.inf) for view in self.views]
        spacing = np.concatenate([np.minimum(gap[:-1], gap[1:]) for gap in gaps]) / REFERENCE_PERIOD_S
        moving = np.interp(self.times, self.knots - self.knots[0], self.start["amplitude"])
        return spacing.clip(max=2) * moving.clip(STANDING_WEIGHT, 1)

    @cached_property
    def metres_a_pixel(self) -> np.ndarray:
        """At the walker, in each sighting, by the first guess."""
        knots = np.rint(self.times / self.start.period).astype(int).clip(0, len(self.knots) - 1)
        cameras = [view.camera for view in self.views]
        depths = np.array([self.start["path"] @ one.rotation[2] + one.translation[2] for one in cameras])
        return depths[self.owners, knots].clip(0.5) / self.matrices[:, 0, 0]

    @cached_property
    def unsteadiness(self) -> np.ndarray:
        """(knots, 1): 1 in steady walking, and more in starts, stops, turns and runs, which a cycle describes ill."""
        start = self.start
        acceleration = np.linalg.norm(np.diff(start["path"][:, :2], n=2, axis=0), axis=1) / start.period**2
        unsteady = np.pad(acceleration, 1, "edge") / UNSTEADY_M_S2 + np.abs(1 - start["amplitude"]) + start["running"]
        return np.sqrt(1 + 3 * np.minimum(unsteady, 2) ** 2)[:, None]
