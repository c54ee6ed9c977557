"""Observations to Motion: each window is fitted and judged, and those that hold are joined."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from gaitscope import gait
from gaitscope.body_model import Motion
from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS, SIZE_TO_STATURE, body_of
from gaitscope.body_model.linkage import HEADING, POSE, ROOT, local_rotations
from gaitscope.calibration.camera import Camera
from gaitscope.errors import TrackingError
from gaitscope.motion_model import MotionModel
from gaitscope.perception.views import View, nearest
from gaitscope.stereo.observations import Observations
from gaitscope.tracker import judging
from gaitscope.tracker.cameras import fitted_cameras, levelling
from gaitscope.tracker.first_guess import pose_problem
from gaitscope.tracker.judging import timing_fault
from gaitscope.tracker.objective import fit
from gaitscope.tracker.options import Variant
from gaitscope.tracker.placement import floor_frame, in_frame, with_apparent_depths
from gaitscope.tracker.problem import Settings
from gaitscope.tracker.result import Quality, TrackedMotion
from gaitscope.tracker.scaling import reconverged, rescaled
from gaitscope.tracker.synchronising import synchronised
from gaitscope.tracker.uncertainty import SAMPLES, uncertainty
from gaitscope.tracker.variables import State, about_z
from gaitscope.tracker.windows import SHORTEST_PASS_S, Trajectory, at_frames, plan_windows
from gaitscope.video.ahead import in_threads

MAX_CLOUD_POINTS = 200_000
STATURE_TOLERANCE = 0.03  # a fitted stature is this near the true one, so a smaller difference says nothing of the rig
RIG_SCALE_SD, STATURE_SCALE_SD = 0.002, 0.015  # of the scene's size, by what set it
UNSETTLED = "no body settles on what was seen. Check that the rig is this capture's"


class FittedWindow(NamedTuple):
    """One window's fit."""

    state: State
    sizes: np.ndarray  # (1 + SAMPLES, sizes): the estimate, then draws from the posterior
    trajectory: Trajectory
    scores: judging.FitScores
    cost: float
    covariance: np.ndarray  # of the shared variables
    fault: str | None


class Tracking:
    """One walker on the way through the fit. It can be sent between processes."""

    def __init__(
        self,
        observations: Observations,
        model: MotionModel,
        variant: Variant,
        stature_m: float | None = None,
        free_cameras: frozenset[str] = frozenset(),
    ) -> None:
        has_depth = observations.sensor in ("stereo", "depth")
        self.has_scale = len(observations.views) > 1 or (has_depth and "points" not in variant.without)
        self.has_scale &= "shifts" not in free_cameras
        if not self.has_scale and stature_m is None:
            raise TrackingError("one view cannot tell how far away the walker is. Keep 'points', or give their height.")
        if variant.summed_field and not has_depth:
            raise TrackingError("the paper's tracker fits points, which only stereo and depth cameras give.")
        components = min(variant.components or len(model.basis), len(model.basis))
        free_cameras |= frozenset() if observations.lens_is_known else {"zooms"}
        kept = None if self.has_scale else stature_m
        self.settings = Settings(
            model, components, variant.without, variant.summed_field, False, kept, bool(stature_m), free_cameras
        )
        self.given = self.observations = observations
        self.stature_m, self.scale_sd = stature_m, RIG_SCALE_SD
        self._is_fitted = False
        self._refusal: TrackingError | None = None
        self.windows: list[FittedWindow] = []
        self.notes = list(observations.notes)

    def fit(self) -> None:
        """It raises no error of ours: `motion` does, so that one walker's failure stops no other's fit."""
        try:
            if not self._is_fitted:
                self._fit()
        except TrackingError as error:
            self._refusal = error
        self._is_fitted = True

    def _fit(self) -> None:
        if self.observations.sensor == "silhouettes":
            self.observations = synchronised(self.observations, self.settings)
        self._begin(self.observations)
        if not self.has_scale:
            self.scale_sd = STATURE_SCALE_SD
        elif self.stature_m and self.windows:
            self._correct_scale(self.stature_m)
        waiting = self._plan[1:]
        while waiting and all(window.fault for window in self.windows):
            self.windows += filter(None, [self._fit_window(waiting.pop(0))])
        # The others keep the first sound one's body and cameras, and so do not depend on each other.
        self.windows += filter(None, in_threads(self._fit_window, waiting))

    def motion(self) -> TrackedMotion:
        """The sound windows, joined. If there are too few, the error holds the failed fit as its `attempt`."""
        self.fit()
        if self._refusal:
            raise self._refusal
        sound = [window for window in self.windows if not window.fault]
        if 2 * sum(len(window.state.local) for window in sound) < sum(map(len, self._plan)):
            failed = [window for window in self.windows if window.fault]
            error = TrackingError(f"the fit failed: {failed[0].fault if failed else UNSETTLED}.")
            error.attempt = self._joined(failed[:1])[0] if failed else None
            raise error
        starts = {window.trajectory.times[0] for window in sound}
        gaps = [knots for knots in self._plan if knots[0] not in starts]
        notes = [f"the fit failed from {knots[0]:.1f} to {knots[-1]:.1f} s, which is left out" for knots in gaps]
        motion, samples = self._joined(sound, [*self.notes, *self._doubts(), *notes])
        if cause := timing_fault(motion, report := gait.analyze(motion)):
            error = TrackingError(f"{cause}.")
            error.attempt = motion
            raise error
        quality = motion.quality
        if report.cadence_steps_min is None:
            quality = replace(quality, notes=(*quality.notes, "no whole stride was seen, so most measures are missing"))
        spreads = uncertainty(report, [gait.analyze(one) for one in samples], self.scale_sd, self.observations.sensor)
        return replace(motion, quality=quality, uncertainty=spreads)

    @property
    def reference(self) -> FittedWindow:
        """The window whose body, floor and cameras the others keep: the first that is sound."""
        return min(self.windows, key=lambda window: window.fault is not None)

    @property
    def cameras(self) -> list[Camera]:
        """Each view's, as fitted, in the fitted floor's frame."""
        return fitted_cameras([view.camera for view in self._views], self.reference.state)

    def _begin(self, observations: Observations) -> None:
        """Place these observations on a floor, and fit their first window."""
        views = with_apparent_depths(observations.views, self.settings.stature_m)
        frame = floor_frame(views, observations.floor, np.unique(np.concatenate([view.times for view in views])))
        self._views = [in_frame(view, frame[0]) for view in views] if frame else []
        self._plan = plan_windows(self._views) if frame else []
        if not frame or not self._plan:
            raise TrackingError(
                f"the walker cannot be placed in 3D for even {SHORTEST_PASS_S} s. Record a longer walk, with the "
                "whole body in view."
            )
        self.observations, self._to_rig, self.windows = observations, frame[0], []
        self.settings = replace(self.settings, floor_is_measured=frame[1])
        self.windows += filter(None, [self._fit_window(self._plan[0])])

    def _correct_scale(self, stature_m: float) -> None:
        given, total = self.observations, 1.0
        ways = [rescaled, reconverged] if given.sensor == "stereo" and len(given.views) == 1 else [rescaled]
        for _ in range(3):  # a fit at a very wrong scale is held back by what is plausible
            if not self.windows or abs((factor := stature_m / self._stature()) - 1) < STATURE_TOLERANCE:
                break
            total, trials = total * factor, []
            for way in ways:
                self._begin(way(given, total))
                trials.append((self.windows[0].cost if self.windows else np.inf, way))
            ways = [min(trials, key=lambda trial: trial[0])[1]]
            if ways[0] is not trials[-1][1]:
                self._begin(ways[0](given, total))
        if total != 1:
            self.scale_sd = STATURE_SCALE_SD
            self.notes.append(
                f"by the rig the walker is {stature_m / total:.2f} m tall, not {stature_m:.2f} m, so its scale was "
                f"corrected by {total - 1:+.0%}; calibrate it again"
            )

    def _fit_window(self, knots: np.ndarray) -> FittedWindow | None:
        first = self.reference.state if self.windows and not self.reference.fault else None
        try:
            final, _, factor = fit(pose_problem(self._views, knots, self.settings, first))
        except np.linalg.LinAlgError:
            return None
        state, scores, confidence = final.state, judging.score(final), judging.segment_confidence(final)
        states = [state, *map(state.moved, *factor.samples(SAMPLES, np.random.default_rng(0)))]
        configurations = np.stack([one.configurations for one in states], axis=1)
        if first:
            configurations = _transformed(configurations, np.linalg.inv(levelling(first)) @ levelling(state))
        sizes = np.array([one["body"] * np.exp(one["scale"].mean()) for one in states])
        trajectory = Trajectory(knots, configurations, confidence)
        fault = judging.fault(final, scores, confidence)
        kept = replace(state)  # without what it has cached
        return FittedWindow(kept, sizes, trajectory, scores, final.cost, factor.shared_covariance(), fault)

    def _stature(self) -> float:
        return float(SIZE_TO_STATURE @ self.reference.sizes[0])

    def _doubts(self) -> list[str]:
        doubts, stature, state = [], self._stature(), self.reference.state
        if self.stature_m is None and not judging.USUAL_STATURES_M[0] < stature < judging.USUAL_STATURES_M[1]:
            doubts.append(
                f"the walker comes out {stature:.2f} m tall; if that is wrong, so are the speed and the lengths, and "
                "giving their height corrects them"
            )
        for view, turn in zip(self._views, np.linalg.norm(state["turns"].reshape(-1, 3), axis=1), strict=True):
            if turn > 0:
                doubts.append(f"camera '{view.camera.name}' was {np.degrees(turn):.1f}° off the rig, and was corrected")
        return doubts

    def _joined(
        self, windows: Sequence[FittedWindow], notes: Sequence[str] = ()
    ) -> tuple[TrackedMotion, Iterator[Motion]]:
        """The estimate, and draws from the posterior, made one at a time since long ones are large."""
        observations, first, level = self.observations, windows[0], levelling(windows[0].state)
        rows, configurations, confidence = at_frames([window.trajectory for window in windows], observations.times)
        samples = (
            _motion(observations, rows, configurations[:, index], sizes, confidence)
            for index, sizes in enumerate(first.sizes)
        )
        motion = next(samples)
        clocks = {
            view.camera.name: round(float(observations.camera_offsets_s.get(view.camera.name, 0) + clock), 4)
            for view, clock in zip(self._views[1:], first.state["clocks"][1:], strict=True)
        }
        means = judging.summary([window.scores for window in windows])
        outline, depth, keypoint = (None if np.isnan(one) else round(1000 * float(one), 1) for one in means[2:5])
        shares = 1 - means.unexplained, 1 - means.unsupported, confidence.any(axis=1).mean()
        explained, supported, observed = (round(float(share), 3) for share in shares)
        left_out = tuple(sorted(self.settings.without))
        quality = Quality(
            outline,
            depth,
            explained,
            supported,
            observed,
            clocks,
            tuple(notes),
            keypoint,
            observations.detector,
            left_out,
        )
        cloud, cloud_rows = _cloud(self._views, motion.times)
        camera, zoom = observations.first_camera, np.exp(first.state["zooms"][0])
        tracked = TrackedMotion(
            **{name: getattr(motion, name) for name in motion.__dataclass_fields__}
            | {"floor_to_source": self._to_rig @ level},
            body=body_of(first.sizes[0]),
            quality=quality,
            cloud=((cloud - level[:3, 3]) @ level[:3, :3]).astype(np.float32),
            cloud_frames=rows[cloud_rows],
            camera=replace(camera, matrix=camera.matrix @ np.diag([zoom, zoom, 1])),
            shake=_shake(observations.views[0], camera),
        )
        return tracked, samples


def fit_together(trackings: Sequence[Tracking], lanes: int) -> None:
    """Fit this many at a time in one process, so that their image terms share JAX's device."""
    with ThreadPoolExecutor(lanes) as threads:
        list(threads.map(Tracking.fit, trackings))


def _motion(
    observations: Observations, rows: np.ndarray, configurations: np.ndarray, sizes: np.ndarray, confidence: np.ndarray
) -> Motion:
    rotations = Rotation.from_matrix(local_rotations(configurations).reshape(-1, 3, 3), assume_valid=True)
    quaternions, lengths = rotations.as_quat().reshape(len(rows), -1, 4), SIZE_TO_LENGTHS @ sizes
    motion = Motion(
        observations.times[rows], rows, configurations[:, ROOT], quaternions, lengths, confidence, observations.sensor
    )
    return replace(motion, belt_velocity=gait.belt_velocity(motion))


def _shake(view: View, camera: Camera) -> np.ndarray:
    scale = camera.matrix[0, 0] / view.camera.matrix[0, 0]
    return np.c_[view.times, scale * np.array([sighting.shake for sighting in view.sightings])]


def _transformed(configurations: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """In another floor's frame, which is tilted only a little."""
    moved, pelvis = configurations.copy(), slice(POSE.start, POSE.start + 3)
    moved[..., ROOT] = configurations[..., ROOT] @ transform[:3, :3].T + transform[:3, 3]
    turned = about_z(-configurations[..., HEADING]) @ transform[:3, :3] @ local_rotations(configurations)[..., 0, :, :]
    moved[..., pelvis] = Rotation.from_matrix(turned.reshape(-1, 3, 3)).as_rotvec().reshape(moved[..., pelvis].shape)
    return moved


def _cloud(views: Sequence[View], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the points that were seen at these times, and the row of each one's."""
    total = sum(len(sighting.points.depths) for view in views for sighting in view.sightings)
    step = -(-max(total, 1) // MAX_CLOUD_POINTS)
    clouds = [view.cloud(sighting)[::step].copy() for view in views for sighting in view.sightings]
    moments = np.repeat(np.concatenate([view.times for view in views]), [len(cloud) for cloud in clouds])
    rows = nearest(times, moments)
    near = np.abs(times[rows] - moments) < np.median(np.diff(times))
    return np.concatenate(clouds)[near], rows[near]
