"""A recording cut into passes through the view, a pass into windows of knots, and fitted windows joined again."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from gaitscope.body_model.linkage import HEADING
from gaitscope.perception.views import View
from gaitscope.tracker.placement import locate, middle
from gaitscope.video.timing import frame_period

LONGEST_BRIDGE_S = 1.5  # the model carries a hidden walker this long; after that, a new pass starts
UNPLACED_S = 0.3  # and this far past the ends of a pass, where one silhouette still shows them
SHORTEST_PASS_S = 0.6  # about one step
WINDOW_KNOTS, OVERLAP_KNOTS = 256, 16


class Trajectory(NamedTuple):
    """Fitted knots."""

    times: np.ndarray
    configurations: np.ndarray  # (knots, 1 + samples, CONFIGURATION_SIZE): the estimate, then draws from the posterior
    confidence: np.ndarray


def plan_windows(views: Sequence[View]) -> list[np.ndarray]:
    """Each window's knots, at the rate of the first view's sightings and, if that is steady, on them.

    The one in which the walker goes furthest comes first, since it shows their body best.
    """
    own, moments = views[0].times, np.unique(np.concatenate([view.times for view in views]))
    if len(own) < 2:
        return []
    placed, period = moments[locate(views, moments, middle)[1] > 0], frame_period(own)
    windows: list[np.ndarray] = []
    for run in np.split(placed, np.flatnonzero(np.diff(placed) > LONGEST_BRIDGE_S) + 1):
        if len(run) < 5 or run[-1] - run[0] < max(SHORTEST_PASS_S, 4 * period):
            continue
        run = moments[(moments > run[0] - UNPLACED_S) & (moments < run[-1] + UNPLACED_S)]
        anchor = own[np.argmin(np.abs(own - run[0]))]
        knots = anchor + period * np.arange(round((run[0] - anchor) / period), round((run[-1] - anchor) / period) + 1)
        count = -(-(len(knots) - OVERLAP_KNOTS) // (WINDOW_KNOTS - OVERLAP_KNOTS))
        edges = np.linspace(0, len(knots) - OVERLAP_KNOTS, count + 1).astype(int)
        windows += [knots[start : stop + OVERLAP_KNOTS] for start, stop in pairwise(edges)] if count > 1 else [knots]
    return sorted(windows, key=lambda knots: -np.linalg.norm(np.diff(_places(views, knots[::8]), axis=0), axis=1).sum())


def _places(views: Sequence[View], times: np.ndarray) -> np.ndarray:
    places, trust = locate(views, times, middle)
    return places[trust > 0]


def during(views: Sequence[View], knots: np.ndarray) -> tuple[View, ...]:
    margin = (knots[1] - knots[0]) / 2
    return tuple(view.during(knots[0] - margin, knots[-1] + margin) for view in views)


def at_frames(windows: Sequence[Trajectory], times: np.ndarray) -> tuple[np.ndarray, ...]:
    """The frames that the windows cover, with the configuration and confidence at each."""
    parts = []
    for trajectory in _joined(windows):
        places = (times - trajectory.times[0]) / (trajectory.times[1] - trajectory.times[0])
        rows = np.flatnonzero((places > -0.7) & (places < len(trajectory.times) - 0.3))
        nearest = np.rint(places[rows]).astype(int).clip(0, len(trajectory.times) - 1)
        curve = CubicSpline(trajectory.times, trajectory.configurations, bc_type="natural")
        parts.append((rows, curve(times[rows]), trajectory.confidence[nearest]))
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def _joined(windows: Sequence[Trajectory]) -> Iterator[Trajectory]:
    """Windows faded into each other where they overlap."""
    fade = np.linspace(0, 1, OVERLAP_KNOTS)[:, None, None]
    run: list[Trajectory] = []
    for window in sorted(windows, key=lambda window: window.times[0]):
        if run and window.times[0] < run[-1].times[-1]:
            earlier, own = run[-1].configurations[-OVERLAP_KNOTS:], window.configurations.copy()
            own[..., HEADING] += 2 * np.pi * np.round((earlier[0, 0, HEADING] - own[0, 0, HEADING]) / (2 * np.pi))
            own[:OVERLAP_KNOTS] = fade * own[:OVERLAP_KNOTS] + (1 - fade) * earlier
            run[-1] = Trajectory(*(part[:-OVERLAP_KNOTS] for part in run[-1]))
            window = window._replace(configurations=own)
        elif run:
            yield Trajectory(*map(np.concatenate, zip(*run, strict=True)))
            run = []
        run.append(window)
    yield Trajectory(*map(np.concatenate, zip(*run, strict=True)))
