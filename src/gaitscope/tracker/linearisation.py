"""The objective about one state. A term adds its residuals in whichever variables suit it, and they are chained here.

what each sighting sees  →  the configurations at the knots, and the cameras  →  the fit's own variables
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gaitscope.body_model.linkage import CONFIGURATION_SIZE
from gaitscope.tracker.cameras import CLOCK, SCENE_MOTION_SIZE, VIEW_SIZE, Cameras, cameras_of, view_columns
from gaitscope.tracker.equations import BAND, Equations
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.variables import LOCAL_SIZE, OFFSETS, State

SEEN_SIZE = CONFIGURATION_SIZE + SCENE_MOTION_SIZE
ON_KNOT = 1e-6  # most sightings lie on a knot, and their weights on the others are rounding errors
_OWN, _SCENE = slice(CONFIGURATION_SIZE), slice(CONFIGURATION_SIZE, SEEN_SIZE)


class Linearisation:
    """Terms add to `at_sightings`, `at_knots` or `in_variables`, and `equations` is their sum."""

    def __init__(self, problem: Problem, state: State, cost_only: bool = False) -> None:
        self.problem, self.state = problem, state
        self.cost_only = cost_only  # no step will be taken from here
        knots = len(state.local)
        self.cost = 0.0
        self.residuals: dict[str, Any] = {}  # what terms leave for the next stage, and for judging the fit

        # Each sighting sees the configuration at its own time, on a parabola through the three nearest knots.
        place = ((problem.times + state["clocks"][problem.owners]) / state.period).clip(-1, knots)
        middle = np.rint(place).clip(1, knots - 2)
        off = (place - middle)[:, None]
        self._first = middle.astype(int) - 1
        self._weights = np.hstack([off * (off - 1) / 2, 1 - off**2, off * (off + 1) / 2])
        near = state.configurations[self._first[:, None] + np.arange(BAND)]
        self.configurations = np.einsum("sk,skc->sc", self._weights, near)
        self._rates = np.einsum("sk,skc->sc", np.hstack([off - 0.5, -2 * off, off + 0.5]), near) / state.period
        self._views = cameras_of([view.camera for view in problem.views], state)
        self.cameras = Cameras(*(column[problem.owners] for column in self._views))

    @cached_property
    def at_sightings(self) -> Equations:
        """In each sighting's configuration and motion of the scene, and the body's sizes and keypoint offsets."""
        return Equations(len(self.problem.times), SEEN_SIZE, OFFSETS.stop, band=1)

    @cached_property
    def at_knots(self) -> Equations:
        """In each knot's configuration, and the shared variables."""
        return Equations(len(self.state.local), CONFIGURATION_SIZE, len(self.state.shared))

    @cached_property
    def in_variables(self) -> Equations:
        return Equations(len(self.state.local), LOCAL_SIZE, len(self.state.shared))

    @cached_property
    def equations(self) -> Equations:
        """Of all that was added, in the fit's variables. Nothing can be added afterwards."""
        self._chain_sightings()
        self.in_variables.add_chained(self.at_knots, *self.state.jacobians(), self.state.blocks["style"])
        del self.at_sightings, self.at_knots
        return self.in_variables

    def _chain_sightings(self) -> None:
        hessians, border, corner = self.at_sightings.band[0], self.at_sightings.border, self.at_sightings.corner
        knots, weights, body = self.at_knots, self._weights, slice(OFFSETS.stop)
        own = hessians[:, _OWN, _OWN]
        for apart in range(BAND):
            if np.abs(pairs := weights[:, : BAND - apart] * weights[:, apart:]).max() > ON_KNOT:
                knots.band[apart] += self._summed(slice(None), pairs, own)
        summed = self._summed(slice(None), weights, border[:, _OWN])
        knots.border[..., body] += summed[..., :-1]
        knots.border[..., -1] += summed[..., -1]
        knots.corner[body, body] += corner[:, :-1]
        knots.corner[body, -1] += corner[:, -1]
        for view, by_variables in enumerate(self._views.by_variables):
            rows, columns = (
                slice(*np.searchsorted(self.problem.owners, [view, view + 1])),
                view_columns(self.state, view),
            )
            chain = np.zeros((rows.stop - rows.start, SEEN_SIZE, VIEW_SIZE))
            chain[:, _SCENE], chain[:, _OWN, CLOCK] = by_variables, self._rates[rows]
            chained, flat = hessians[rows] @ chain, chain.reshape(-1, VIEW_SIZE).T
            crossed = flat @ border[rows].reshape(-1, OFFSETS.stop + 1)
            knots.border[..., columns] += self._summed(rows, weights[rows], chained[:, _OWN])
            knots.corner[np.ix_(columns, columns)] += flat @ chained.reshape(-1, VIEW_SIZE)
            knots.corner[columns, body] += crossed[:, :-1]
            knots.corner[body, columns] += crossed[:, :-1].T
            knots.corner[columns, -1] += crossed[:, -1]

    def _summed(self, rows: slice, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(knots, ...): these sightings' values, each added to its first few knots by its weights."""
        (count, width), knots = weights.shape, len(self.state.local)
        places = (self._first[rows, None] + np.arange(width)).ravel()
        spread = sparse.csc_array((weights.flatten(), places, width * np.arange(count + 1)), (knots, count))
        spread.data[np.abs(spread.data) < ON_KNOT] = 0
        spread.eliminate_zeros()
        return (spread @ values.reshape(count, np.prod(values.shape[1:]))).reshape(knots, *values.shape[1:])
