"""A state to start from, with no help from the user: path and heading from the silhouettes' middles, then phase."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaitscope.body_model.anatomy import TYPICAL_SIZES
from gaitscope.body_model.linkage import HEADING
from gaitscope.motion_model import MotionModel
from gaitscope.stereo.observations import View
from gaitscope.tracker import phasing
from gaitscope.tracker.arrays import summed_into
from gaitscope.tracker.measurements import Measurement
from gaitscope.tracker.placement import locate, middle, smooth, stature
from gaitscope.tracker.solver import knot_shares
from gaitscope.tracker.state import (
    AMPLITUDE,
    BELT,
    BODY,
    LOCAL_SIZE,
    PATH,
    PHASE,
    RUNNING,
    STYLE,
    Cycle,
    State,
    about_z,
    walk_and_run,
)

PATH_SMOOTHING_S = 0.17  # removes the sway of each step, and keeps turns
MOVING_M_S = 0.35  # slower than this, the direction of travel says little about the heading
IN_PLACE_M = 0.9  # a walker who stays within this is on a treadmill, or is not walking
GUESSED_STATURES_M = (0.8, 2.3)
TREADMILL_HEADINGS = 12
TREADMILL_SPEEDS_M_S = (0.0, 0.6, 1.3, 2.0, 3.2)


def first_guess(
    views: Sequence[View],
    seen: Measurement,
    times: np.ndarray,
    knots: np.ndarray,
    model: MotionModel,
    components: int,
    sizes: np.ndarray | None,
) -> State:
    """`views` are in the floor frame, and `seen` holds their sightings, which are at these `times`."""
    period = knots[1] - knots[0]
    stiffness = (PATH_SMOOTHING_S / period) ** 4
    middles, trust = locate(views, knots, middle)
    path = smooth(middles[:, :2], trust, stiffness, outlier=0.15)
    shared = np.zeros(STYLE.start + components)
    guessed = TYPICAL_SIZES * np.clip(stature(views, knots, path), *GUESSED_STATURES_M) / TYPICAL_SIZES[0]
    shared[BODY] = guessed if sizes is None else sizes
    shared[STYLE] = walk_and_run(model)[0].mean[:components]
    state = State(Cycle.of(model, components), knots, np.zeros((len(knots), LOCAL_SIZE)), shared)
    table, scale = phasing.pose_table(state), state.sizes[0] / TYPICAL_SIZES[0]
    shares = knot_shares(state, times)

    def losses_for(headings: np.ndarray) -> np.ndarray:
        losses = phasing.pose_losses(table, seen, shares.at_times(path), shares.at_times(headings[:, None])[:, 0])
        return summed_into(len(knots), *shares, losses)

    velocity = np.gradient(path, period, axis=0)
    speeds = np.linalg.norm(velocity, axis=1)
    if np.linalg.norm(np.ptp(path, axis=0)) > IN_PLACE_M * scale and speeds.max() > MOVING_M_S:
        moving = speeds > MOVING_M_S
        headings = np.interp(knots, knots[moving], np.unwrap(np.arctan2(velocity[moving, 1], velocity[moving, 0])))
        route, _ = phasing.cheapest_route(losses_for(headings), speeds, scale, period)
    else:
        trials = []
        for heading in np.arange(TREADMILL_HEADINGS) * 2 * np.pi / TREADMILL_HEADINGS:
            losses = losses_for(np.full(len(knots), heading))
            for speed in TREADMILL_SPEEDS_M_S:
                route, cost = phasing.cheapest_route(losses, np.full(len(knots), speed), scale, period)
                trials.append((cost, heading, speed, route))
        _, heading, speed, route = min(trials, key=lambda trial: trial[0])
        headings, speeds = np.full(len(knots), heading), np.full(len(knots), speed)
        shared[BELT] = -speed * np.array([np.cos(heading), np.sin(heading)])

    local, even = state.local, np.ones(len(knots))
    due = phasing.stride_rates(speeds, scale)[range(len(knots)), route] * period
    nominal, stepping = np.cumsum(due), ~phasing.STANDS[route]
    lead = np.unwrap((phasing.PHASES[route] - nominal)[stepping], period=1)
    phases = nominal + (np.interp(knots, knots[stepping], lead) if stepping.any() else 0)
    amplitudes = phasing.AMPLITUDES[route]
    rough = np.c_[phases, amplitudes, phasing.RUNS[route], table.paths[route]]
    local[:, [PHASE, AMPLITUDE, RUNNING]], offsets = np.hsplit(smooth(rough, even, stiffness), 2)
    local[:, HEADING] = headings
    local[:, PATH] = np.c_[path, 0 * even] + (about_z(headings) @ offsets[..., None])[..., 0]
    return replace(state, local=local, shared=shared)
