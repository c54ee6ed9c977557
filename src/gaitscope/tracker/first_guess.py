"""A state to start from, with no help from the user: the path, the way the walker faces, and then the phase."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gaitscope.body_model.anatomy import SIZE_TO_STATURE, TYPICAL_SIZES
from gaitscope.perception.keypoints import both
from gaitscope.perception.views import View, nearest
from gaitscope.tracker import phasing
from gaitscope.tracker.keypoint_offsets import TYPICAL_OFFSETS
from gaitscope.tracker.placement import locate, middle, smooth, stature
from gaitscope.tracker.problem import REFERENCE_PERIOD_S, Problem, Settings
from gaitscope.tracker.variables import (
    BODY,
    LOCAL_SIZE,
    OFFSETS,
    PHASE,
    Cycle,
    State,
    about_z,
    shared_blocks,
    walk_and_run,
)
from gaitscope.tracker.windows import during

PATH_SMOOTHING_S = 0.17  # removes the sway of each step, and keeps turns
APPARENT_SMOOTHING_S = 0.35  # the same where only the walker's apparent size tells how far away they are
MOVING_M_S = 0.35  # slower than this, the direction of travel says little about the heading
BRISK_M_S = 0.7  # faster than this, people hardly go sideways or turn on the spot
IN_PLACE_M = 0.9  # a walker who stays within this is on a treadmill, or is not walking
GUESSED_STATURES_M = (0.8, 2.3)
TYPICAL_STATURE_M = SIZE_TO_STATURE @ TYPICAL_SIZES
TREADMILL_HEADINGS = 12
TREADMILL_SPEEDS_M_S = (0.0, 0.6, 1.3, 2.0, 3.2)
FACING_SMOOTHING_S, BOUT_S = 0.12, 0.7
CLEARLY = 0.6  # the mean cosine between facing and travel from which someone goes plainly forward, or backward


def pose_problem(views: Sequence[View], knots: np.ndarray, settings: Settings, first: State | None) -> Problem:
    """`views` are placed on the guessed floor. A later window starts from the `first` one's body and cameras."""
    views, period = during(views, knots), knots[1] - knots[0]
    one_eyed = len(views) == 1 and all(np.isnan(sighting.depth) for sighting in views[0].sightings)
    middles, trust = locate(views, knots, middle)
    stiffness = ((APPARENT_SMOOTHING_S if one_eyed else PATH_SMOOTHING_S) / period) ** 4
    path = smooth(middles[:, :2], trust / trust.mean() * 0.8, stiffness, outlier=0.15 * (1 + one_eyed))
    blocks = shared_blocks(settings.components, len(views))
    shared = first.shared.copy() if first else np.zeros(blocks["zooms"].stop)
    if first is None:
        scale = (settings.stature_m or np.clip(stature(views, knots, path), *GUESSED_STATURES_M)) / TYPICAL_STATURE_M
        shared[BODY], shared[OFFSETS] = scale * TYPICAL_SIZES, scale * TYPICAL_OFFSETS
    shared[blocks["style"]], shared[blocks["belt"]] = walk_and_run(settings.model)[0].mean[: settings.components], 0
    cycle = Cycle.of(settings.model, settings.components, shared[BODY])
    state = State(cycle, period, len(views), np.zeros((len(knots), LOCAL_SIZE)), shared)
    in_place = np.linalg.norm(np.ptp(path, axis=0)) < IN_PLACE_M * shared[0] / TYPICAL_SIZES[0]
    _set_gait(state, views, knots, path, bool(in_place))
    return Problem(settings, views, knots, state, first is None, bool(in_place))


def _set_gait(state: State, views: Sequence[View], knots: np.ndarray, path: np.ndarray, in_place: bool) -> None:
    """Fill in each knot's variables from the cheapest route through the table of poses."""
    table, scale, period = phasing.pose_table(state), state["body"][0] / TYPICAL_SIZES[0], state.period
    velocity, trials = np.gradient(path, period, axis=0), []
    for headings in _headings(views, knots, velocity, in_place):
        losses = np.zeros((len(knots), len(phasing.PHASES)))
        for view in (view for view in views if view.sightings):
            near = nearest(knots, view.times)
            spacing = np.median(np.diff(view.times)) if len(view.times) > 1 else period
            weight = min(spacing / period, 2 * REFERENCE_PERIOD_S / period)
            np.add.at(losses, near, weight * phasing.pose_losses(table, view, path[near], headings[near]))
        forward = velocity[:, 0] * np.cos(headings) + velocity[:, 1] * np.sin(headings)
        for belt in TREADMILL_SPEEDS_M_S if in_place else (0,):
            speeds = np.full(len(knots), belt) if belt else forward
            trials.append((*phasing.cheapest_route(losses, speeds, scale, period), headings, belt, speeds))
    route, _, headings, belt, speeds = min(trials, key=lambda trial: trial[1])

    due = phasing.stride_rates(speeds, scale)[range(len(knots)), route] * period
    nominal, stepping = np.cumsum(due), ~phasing.STANDS[route]
    lead = np.unwrap((phasing.PHASES[route] - nominal)[stepping], period=1)
    phases = nominal + (np.interp(knots, knots[stepping], lead) if stepping.any() else 0)
    rough = np.c_[phases, phasing.AMPLITUDES[route], phasing.RUNS[route], table.paths[route]]
    state.local[:, PHASE:], offsets = np.hsplit(smooth(rough, np.ones(len(knots)), (PATH_SMOOTHING_S / period) ** 4), 2)
    state["heading"][:] = headings
    state["path"][:] = np.c_[path, 0 * knots] + (about_z(headings) @ offsets[..., None])[..., 0]
    state["belt"][:] = -belt * about_z(np.median(headings))[:2, 0]


def _headings(views: Sequence[View], knots: np.ndarray, velocity: np.ndarray, in_place: bool) -> Iterator[np.ndarray]:
    """Those worth trying, each at every knot."""
    speeds, period = np.linalg.norm(velocity, axis=1, keepdims=True), knots[1] - knots[0]
    if any(view.has_keypoints for view in views):
        facing = _facing(views, knots)
        # The direction of travel is the more exact, for as long as they plainly go forward or backward along it.
        travel = velocity / np.maximum(speeds, MOVING_M_S) * (not in_place)
        agreement = gaussian_filter1d((facing * travel).sum(1, keepdims=True), BOUT_S / period, axis=0, mode="nearest")
        way = np.where(agreement < -CLEARLY, -1, (1 + agreement / CLEARLY).clip(0, 1))
        surety = way * (speeds / BRISK_M_S).clip(max=2) ** 4
        yield _angles(facing + surety * travel, knots, np.ones(len(knots), bool))
    elif in_place or speeds.max() < MOVING_M_S:
        yield from (
            np.full(len(knots), angle) for angle in np.arange(TREADMILL_HEADINGS) * 2 * np.pi / TREADMILL_HEADINGS
        )
    else:
        yield _angles(velocity, knots, speeds[:, 0] > MOVING_M_S)


def _facing(views: Sequence[View], knots: np.ndarray) -> np.ndarray:
    """(knots, 2) unit vectors, square to the line through the shoulders and hips of the detector's guess in 3D."""
    sums = np.zeros((len(knots), 2))
    for view in (view for view in views if view.sightings):
        trunk = view.keypoints.lifted[:, both("shoulder", "hip")]
        left = (trunk[:, ::2] - trunk[:, 1::2]).sum(1) @ view.camera.rotation
        np.add.at(sums, nearest(knots, view.times), np.c_[left[:, 1], -left[:, 0]])
    period = knots[1] - knots[0]
    # The wider average fills the gaps, and outvotes a few frames in which front and back are confused.
    smoothed = sum(
        gaussian_filter1d(sums, seconds / period, axis=0) for seconds in (FACING_SMOOTHING_S, 3 * FACING_SMOOTHING_S)
    )
    return smoothed / (np.linalg.norm(smoothed, axis=1, keepdims=True) + 1e-9)


def _angles(directions: np.ndarray, knots: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.interp(knots, knots[known], np.unwrap(np.arctan2(directions[known, 1], directions[known, 0])))
