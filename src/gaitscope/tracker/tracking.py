"""Observations to Motion: each window is fitted and judged, and those that hold are joined."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS, body_of
from gaitscope.body_model.linkage import ROOT, local_rotations
from gaitscope.errors import TrackingError
from gaitscope.gait import belt_velocity
from gaitscope.motion_model import MotionModel
from gaitscope.stereo.observations import Observations, View, nearest
from gaitscope.tracker.fitting import Fit, fit_all, fit_one
from gaitscope.tracker.judging import Scores, fault, quality, score, segment_confidence
from gaitscope.tracker.options import Variant
from gaitscope.tracker.problem import Problem, Settings, pose_problem
from gaitscope.tracker.result import TrackedMotion
from gaitscope.tracker.state import CLOCKS, FLOOR, State
from gaitscope.tracker.synchronising import synchronised
from gaitscope.tracker.windows import SHORTEST_PASS_S, Stretch, at_frames, place_and_plan

MOST_CLOUD_POINTS = 200_000
LENIENCY = 4.5  # of the quality limits, for a fit with terms left out: it cannot follow the outline as closely
UNSETTLED = "no body settles on what moves. Check that a whole person walks, and that the rig is this capture's"


class Tracking:
    """One capture on its way through the fit. It can be sent between processes."""

    def __init__(self, observations: Observations, model: MotionModel, variant: Variant) -> None:
        if "points" in variant.without and len(observations.views) < 2:
            raise TrackingError(
                "one view's outline cannot tell how far away the walker is. Keep 'points', or add a view."
            )
        components = min(variant.components or len(model.basis), len(model.basis))
        self.settings = Settings(model, components, variant.without, observations.floor is not None)
        if observations.sensor == "silhouettes":
            observations = synchronised(observations, self.settings)
        self.observations = observations
        self.to_rig, self.views, self.waiting = place_and_plan(observations.views, observations.floor)
        if not self.waiting:
            raise TrackingError(
                f"the walker cannot be placed in 3D for even {SHORTEST_PASS_S} s. Record a longer walk, with stereo "
                "cameras or with two that see it from clearly different directions."
            )
        self.first: State | None = None  # the first sound fit, whose body the others keep
        self.stretches: list[Stretch] = []
        self.scores: list[Scores] = []
        self.failures: list[tuple[np.ndarray, str]] = []  # a window's knots, and the cause
        self._posed: list[Problem] = []
        self._pose(1)  # now, so that a worker does it and not the process that fits

    def fit(self) -> None:
        """One window at a time. `fit_together` does the same for many captures at once."""
        while problems := self.problems(1):
            self.record(problems[0], fit_one(problems[0]))

    def problems(self, most: int) -> list[Problem]:
        """Windows that can be fitted now. Each must be recorded before more are asked for."""
        self._pose(most if self.first else 1)
        problems, self._posed = self._posed, []
        return problems

    def record(self, problem: Problem, fit: Fit | None) -> None:
        knots = problem.knots
        if fit is None:
            self.failures.append((knots, UNSETTLED))
            return
        scores, confidence = score(fit), segment_confidence(fit)
        if cause := fault(fit.state, scores, confidence, LENIENCY if self.settings.without else 1):
            self.failures.append((knots, cause))
            return
        self.first = self.first or replace(fit.state)  # a copy, without the derivatives that it has cached
        self.stretches.append(Stretch(knots, fit.state.configurations, confidence))
        self.scores.append(scores)

    def motion(self) -> TrackedMotion:
        """The recorded windows, joined."""
        first, observations, views = self.first, self.observations, self.views
        fitted, failed = (sum(len(knots) for knots, *_ in each) for each in (self.stretches, self.failures))
        if first is None or fitted < failed:
            raise TrackingError(f"the fit failed: {self.failures[0][1]}.")
        gaps = [
            f"the fit failed from {knots[0]:.1f} to {knots[-1]:.1f} s, which is left out" for knots, _ in self.failures
        ]
        rows, configurations, confidence = at_frames(self.stretches, observations.times)
        offsets = [observations.camera_offsets_s.get(view.camera.name, 0) for view in views]
        clocks = {
            view.camera.name: round(float(offsets[i] + first.shared[CLOCKS][i]), 4) for i, view in enumerate(views) if i
        }
        level, rotations = _levelling(first), local_rotations(configurations)
        rotations[:, 0] = level[:3, :3] @ rotations[:, 0]
        cloud, cloud_rows = _cloud(views, observations.times[rows])
        motion = TrackedMotion(
            observations.times[rows],
            rows,
            configurations[:, ROOT] @ level[:3, :3].T + level[:3, 3],
            Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(len(rows), -1, 4),
            SIZE_TO_LENGTHS @ first.sizes,
            confidence,
            observations.sensor,
            floor_to_source=self.to_rig @ np.linalg.inv(level),
            body=body_of(first.sizes),
            quality=quality(self.scores, confidence, clocks, [*observations.notes, *gaps]),
            cloud=(cloud @ level[:3, :3].T + level[:3, 3]).astype(np.float32),
            cloud_frames=rows[cloud_rows],
            camera=observations.first_camera,
        )
        return replace(motion, belt_velocity=belt_velocity(motion))

    def _pose(self, count: int) -> None:
        while self.waiting and len(self._posed) < count:
            knots, sizes = self.waiting.pop(0), self.first.sizes if self.first else None
            try:
                self._posed.append(pose_problem(self.views, knots, self.settings, sizes))
            except np.linalg.LinAlgError:
                self.failures.append((knots, UNSETTLED))


def fit_together(trackings: Sequence[Tracking], lanes: int) -> None:
    """Captures with the same options, `lanes` windows at a time, on JAX's device."""
    from gaitscope.tracker.batching import Together

    while True:
        due: list[tuple[Tracking, Problem]] = []
        for tracking in trackings:
            if len(due) < lanes:
                due += [(tracking, problem) for problem in tracking.problems(lanes - len(due))]
        if not due:
            return
        problems = [problem for _, problem in due]
        for (tracking, problem), fit in zip(due, fit_all(problems, Together(problems, lanes)), strict=True):
            tracking.record(problem, fit)


def _levelling(state: State) -> np.ndarray:
    """The (4, 4) transform from the guessed floor's frame to the fitted floor's."""
    slope_x, slope_y, height = state.shared[FLOOR]
    up, ahead = np.array([-slope_x, -slope_y, 1]), np.array([1, 0, slope_x])
    axes = np.array([ahead, np.cross(up, ahead), up])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return np.vstack([np.c_[axes, -height * axes[:, 2]], [0, 0, 0, 1]])


def _cloud(views: Sequence[View], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the points that were seen at these times, and the row of each one's."""
    total = sum(len(sighting.points.depths) for view in views for sighting in view.sightings)
    step = -(-max(total, 1) // MOST_CLOUD_POINTS)
    clouds = [view.cloud(sighting)[::step].copy() for view in views for sighting in view.sightings]
    moments = np.repeat(np.concatenate([view.times for view in views]), [len(cloud) for cloud in clouds])
    rows = nearest(times, moments)
    near = np.abs(times[rows] - moments) < np.median(np.diff(times))
    return np.concatenate(clouds)[near], rows[near]
