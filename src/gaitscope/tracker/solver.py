"""One Gauss-Newton step on the least-squares problem of a stretch of walking, in NumPy or in JAX."""

from typing import NamedTuple, Protocol

import numpy as np

from gaitscope.body_model.kinematics import Array
from gaitscope.body_model.linkage import CONFIGURATION_SIZE
from gaitscope.tracker.arrays import added, summed_into
from gaitscope.tracker.equations import Equations
from gaitscope.tracker.state import AMPLITUDE, BODY, CLOCKS, LOCAL_SIZE, PHASE, REFERENCE_PERIOD_S, STYLE, State

STANDING_WEIGHT = 0.25  # frames in which the walker hardly moves repeat each other's errors
# Damping, as the size of a step that costs as much as one sigma: it holds what nothing else does, such as the phase
# of someone standing, and keeps a step within the range where its linearisation is true.
STRIDES = np.where(np.arange(LOCAL_SIZE) == PHASE, 0.05, 0.3)
ROUNDING = 1e-5  # single precision's error in the images' normal equations, as a share of their diagonal


class MotionTerm(Protocol):
    def add(self, equations: Equations, state: State, slack: float) -> None: ...


class MotionTerms(NamedTuple):
    on_configurations: tuple[MotionTerm, ...]
    on_unknowns: tuple[MotionTerm, ...]


class Moments(NamedTuple):
    """Each sighting sees the configuration at its own time, on its own view's clock."""

    times: Array  # (sightings,)
    views: Array  # (sightings, MAX_VIEWS) 1 for its own; a row of zeros is padding


class Shares(NamedTuple):
    """The weights that interpolate linearly between knots."""

    knots: Array  # (2, times): the one before and the one after
    weights: Array

    def at_times(self, values: Array) -> Array:
        """(times, k) from (knots, k)."""
        return (self.weights[..., None] * values[self.knots]).sum(0)


def knot_shares(state: State, times: Array) -> Shares:
    xp = times.__array_namespace__()
    place = xp.clip((times - state.times[0]) / state.period, 0, state.count - 1)
    before = xp.minimum(place.astype(int), state.count - 2)
    return Shares(xp.stack([before, before + 1]), xp.stack([before + 1 - place, place - before]))


def bodies_seen(moments: Moments, state: State) -> tuple[Array, Array]:
    """The sizes and each sighting's configuration, as the image terms take them."""
    return state.sizes.astype(np.float32), _shares(moments, state).at_times(state.configurations).astype(np.float32)


def advance(
    moments: Moments, terms: MotionTerms, state: State, normal: Array, slack: float, reach: float, free: tuple[int, ...]
) -> State:
    """The state moved by `reach` times the step, given each sighting's normal equations at `bodies_seen`."""
    equations = _image_equations(moments, state, normal)
    for term in terms.on_configurations:
        term.add(equations, state, slack)
    equations = equations.chained(state.by_local, state.by_style)
    for term in terms.on_unknowns:
        term.add(equations, state, slack)
    local, shared = equations.solve(np.array(free), STRIDES**-2)
    return state.moved(reach * local, reach * shared)


def _shares(moments: Moments, state: State) -> Shares:
    return knot_shares(state, moments.times + moments.views @ state.shared[CLOCKS])


def _image_equations(moments: Moments, state: State, normal: Array) -> Equations:
    xp, size, knots, shares = state.xp, CONFIGURATION_SIZE, len(state.times), _shares(moments, state)
    amplitudes = shares.at_times(state.local[:, AMPLITUDE, None])[:, 0]
    novelty = xp.clip(amplitudes, STANDING_WEIGHT, 1) * xp.minimum(state.period / REFERENCE_PERIOD_S, 1)
    novelty *= moments.views.sum(1)
    rows, weights = normal[:, :size], shares.weights * novelty
    own = rows[..., :size] * (1 + ROUNDING * np.eye(size))
    # A view's clock moves its sightings along the configuration's rate of change.
    rates = shares.at_times(state.rates)
    by_clock = xp.concat([(rates[:, None] @ own)[:, 0], (rates[:, None] @ rows[..., size:])[:, 0]], axis=1)

    equations = Equations(state.live, size, STYLE.start)
    equations.own = summed_into(knots, shares.knots, weights * shares.weights, own)
    equations.next = summed_into(knots, shares.knots[:1], weights[:1] * shares.weights[1:], own)
    clock_columns = by_clock[:, :size, None] * moments.views[:, None]
    between = xp.zeros((*rows.shape[:2], CLOCKS.start - BODY.stop))
    border = xp.concat([rows[..., size:-1], between, clock_columns, rows[..., -1:]], axis=-1)
    equations.border = summed_into(knots, shares.knots, weights, border)

    of_sizes, of_views = xp.einsum("n,nij->ij", novelty, normal[:, size:-1, size:]), novelty * moments.views.T
    of_clocks = of_views @ by_clock[:, size:]
    for index, part in [
        ((BODY, BODY), of_sizes[:, :-1] * (1 + ROUNDING * np.eye(len(of_sizes)))),
        ((CLOCKS, CLOCKS), xp.diag(of_views @ (by_clock[:, :size] * rates).sum(1))),
        ((CLOCKS, BODY), of_clocks[:, :-1]),
        ((BODY, CLOCKS), of_clocks[:, :-1].T),
        ((BODY, -1), of_sizes[:, -1]),
        ((CLOCKS, -1), of_clocks[:, -1]),
    ]:
        equations.corner = added(equations.corner, index, part)
    return equations
