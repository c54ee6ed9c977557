"""One Gauss-Newton step on the least-squares problem of a stretch of walking, in NumPy or in JAX."""

from collections.abc import Sequence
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

    def padded(self, count: int) -> "Moments":
        spare = count - len(self.times)
        return Moments(np.pad(self.times, (0, spare)), np.pad(self.views, [(0, spare), (0, 0)]))


class Normal(NamedTuple):
    """The image terms' Hessian and gradient, for a block of sightings."""

    own: Array  # (sightings, CONFIGURATION_SIZE, CONFIGURATION_SIZE)
    by_sizes: Array  # (sightings, CONFIGURATION_SIZE, sizes)
    gradient: Array  # (sightings, CONFIGURATION_SIZE)
    of_sizes: Array  # (sizes, sizes), summed over the block
    sizes_gradient: Array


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
    """The sizes, and each sighting's configuration followed by its weight, as the image terms take them."""
    xp, shares = state.xp, _shares(moments, state)
    novelty = xp.clip(shares.at_times(state.local[:, AMPLITUDE, None]), STANDING_WEIGHT, 1)
    weights = novelty * xp.minimum(state.period / REFERENCE_PERIOD_S, 1) * moments.views.sum(1, keepdims=True)
    poses = xp.concat([shares.at_times(state.configurations), weights], axis=1)
    return state.sizes.astype(np.float32), poses.astype(np.float32)


def advance(
    moments: Moments,
    terms: MotionTerms,
    state: State,
    images: Sequence[Normal],
    slack: float,
    reach: float,
    free: tuple[int, ...],
) -> State:
    """The state moved by `reach` times the step, given the image terms' equations at `bodies_seen`."""
    equations = _image_equations(moments, state, images)
    for term in terms.on_configurations:
        term.add(equations, state, slack)
    equations = equations.chained(state.by_local, state.by_style)
    for term in terms.on_unknowns:
        term.add(equations, state, slack)
    local, shared = equations.solve(np.array(free), STRIDES**-2)
    return state.moved(reach * local, reach * shared)


def _shares(moments: Moments, state: State) -> Shares:
    return knot_shares(state, moments.times + moments.views @ state.shared[CLOCKS])


def _image_equations(moments: Moments, state: State, blocks: Sequence[Normal]) -> Equations:
    xp, size, knots, shares = state.xp, CONFIGURATION_SIZE, len(state.times), _shares(moments, state)
    own, by_sizes, gradient, of_sizes, sizes_gradient = zip(*blocks, strict=True)
    own, by_sizes, gradient = map(xp.concat, (own, by_sizes, gradient))
    own *= (1 + ROUNDING * np.eye(size)).astype(np.float32)
    # A view's clock moves its sightings along the configuration's rate of change.
    rates, views = shares.at_times(state.rates).astype(np.float32), moments.views
    by_clock, sizes_by_clock = (rates[:, None] @ own)[:, 0], views.T @ (rates[:, None] @ by_sizes)[:, 0]

    equations = Equations(state.live, size, STYLE.start)
    equations.own = summed_into(knots, shares.knots, shares.weights**2, own)
    equations.next = summed_into(knots, shares.knots[:1], shares.weights[:1] * shares.weights[1:], own)
    for columns, part in [(BODY, by_sizes), (CLOCKS, by_clock[..., None] * views[:, None]), (-1, gradient)]:
        equations.border = added(equations.border, (..., columns), summed_into(knots, *shares, part))
    for index, part in [
        ((BODY, BODY), sum(of_sizes) * (1 + ROUNDING * np.eye(BODY.stop))),
        ((CLOCKS, CLOCKS), xp.diag((by_clock * rates).sum(1) @ views)),
        ((CLOCKS, BODY), sizes_by_clock),
        ((BODY, CLOCKS), sizes_by_clock.T),
        ((BODY, -1), sum(sizes_gradient)),
        ((CLOCKS, -1), (gradient * rates).sum(1) @ views),
    ]:
        equations.corner = added(equations.corner, index, part)
    return equations
