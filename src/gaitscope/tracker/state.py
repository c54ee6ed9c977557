"""The unknowns of one fit, and the skeleton's configuration that they give at each knot in time.

channels = standing + amplitude · (cycle(α + running · (run's mean - walk's mean), phase) - standing) + departure
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import SIZES, TYPICAL_SIZES
from gaitscope.body_model.kinematics import Array
from gaitscope.body_model.linkage import CONFIGURATION_SIZE, HEADING, POSE, ROOT
from gaitscope.body_model.pose import POSE_SIZE
from gaitscope.motion_model import MotionModel, fourier_terms
from gaitscope.motion_model.channels import TERMS
from gaitscope.motion_model.model import Gaussian
from gaitscope.stereo.observations import MAX_VIEWS

# Each knot has a smooth path, a heading and the pose's departure from the model, laid out like a configuration; then:
PATH, DEPARTURE = ROOT, POSE
PHASE, AMPLITUDE, RUNNING = range(CONFIGURATION_SIZE, CONFIGURATION_SIZE + 3)
LOCAL_SIZE = CONFIGURATION_SIZE + 3

# Shared by all knots: body sizes, the floor's height a·x + b·y + c, a belt's velocity, what is added to each
# view's clock, and the style α.
BODY = slice(0, len(SIZES))
FLOOR = slice(BODY.stop, BODY.stop + 3)
BELT = slice(FLOOR.stop, FLOOR.stop + 2)
CLOCKS = slice(BELT.stop, BELT.stop + MAX_VIEWS)
STYLE = slice(CLOCKS.stop, None)

REFERENCE_PERIOD_S = 1 / 14  # frames closer in time repeat each other's errors, and count for less
UNSTEADY_M_S2 = 0.8  # at this acceleration a gait is twice as free as a steady one

_LEG = np.isin(SIZES, ("thigh", "shank")) * 1.0
_LEAST_SIZES = np.where(TYPICAL_SIZES > 0, 0.35 * TYPICAL_SIZES, -np.inf)  # below a toddler's: no radius may vanish
_SINES = np.arange(2, TERMS, 2)
_TO_SLOPES = np.zeros((TERMS, TERMS))  # from Fourier terms to their derivatives by phase
_TO_SLOPES[_SINES - 1, _SINES], _TO_SLOPES[_SINES, _SINES - 1] = np.pi * _SINES, -np.pi * _SINES


class Cycle(NamedTuple):
    """What a fit needs of the motion model, as (..., CHANNELS, TERMS) curves."""

    mean: Array
    basis: Array  # the components that are fitted
    toward_run: Array
    standing: Array  # (CHANNELS,)

    @classmethod
    def of(cls, model: MotionModel, components: int) -> "Cycle":
        walk, run = walk_and_run(model)
        toward_run = np.tensordot(run.mean - walk.mean, model.basis, 1)
        return cls(model.mean, model.basis[:components], toward_run, model.standing)


@dataclass(frozen=True, eq=False)
class State:
    """Its arrays are all NumPy's or all JAX's."""

    cycle: Cycle
    times: Array  # (knots,) evenly spaced; repeats of the last are padding
    local: Array  # (knots, LOCAL_SIZE)
    shared: Array

    @property
    def xp(self) -> Any:
        return self.local.__array_namespace__()

    @property
    def period(self) -> Array:
        return self.times[1] - self.times[0]

    @cached_property
    def live(self) -> Array:
        """(knots,) False for padding."""
        return self.xp.concat([np.array([True]), self.times[1:] > self.times[:-1]])

    @cached_property
    def count(self) -> Array:
        return self.live.sum()

    @property
    def sizes(self) -> Array:
        return self.shared[BODY]

    @property
    def configurations(self) -> Array:
        """(knots, CONFIGURATION_SIZE)."""
        return self._linearised[0]

    @property
    def by_local(self) -> Array:
        """(knots, CONFIGURATION_SIZE, LOCAL_SIZE) derivatives of the configurations."""
        return self._linearised[1]

    @property
    def by_style(self) -> Array:
        """(knots, CONFIGURATION_SIZE, components)."""
        return self._linearised[2]

    @property
    def rates(self) -> Array:
        """(knots, CONFIGURATION_SIZE) derivatives by time."""
        before, after = (self.xp.clip(np.arange(len(self.times)) + side, 0, self.count - 1) for side in (-1, 1))
        seconds = self.period * self.xp.maximum(after - before, 1)
        return (self.configurations[after] - self.configurations[before]) / seconds[:, None]

    @cached_property
    def unrest(self) -> Array:
        """(knots, 1): 1 in steady walking, and more in starts, stops, turns and runs, which a cycle describes ill."""
        xp, local = self.xp, self.local
        acceleration = xp.linalg.norm(xp.diff(local[:, :2], n=2, axis=0), axis=1) / self.period**2
        acceleration = acceleration[xp.clip(np.arange(len(local)) - 1, 0, self.count - 3)]
        restless = acceleration / UNSTEADY_M_S2 + xp.abs(1 - local[:, AMPLITUDE]) + local[:, RUNNING]
        return xp.sqrt(1 + 3 * xp.minimum(restless, 2) ** 2)[:, None]

    def moved(self, local: Array, shared: Array) -> "State":
        least = np.pad(_LEAST_SIZES, (0, len(shared) - BODY.stop), constant_values=-np.inf)
        return replace(self, local=self.local + local, shared=self.xp.maximum(self.shared + shared, least))

    @cached_property
    def _linearised(self) -> tuple[Array, Array, Array]:
        xp, cycle, local = self.xp, self.cycle, self.local
        terms = fourier_terms(local[:, PHASE])
        slopes = terms @ _TO_SLOPES
        amplitude, running = local[:, AMPLITUDE, None], local[:, RUNNING, None]
        curves, toward_run = (cycle.mean + xp.tensordot(self.shared[STYLE], cycle.basis, 1)).T, cycle.toward_run.T
        swing = terms @ curves + running * (terms @ toward_run) - cycle.standing
        # Columns: the channels; their derivatives by phase, amplitude and running; and by each component.
        by_phase = amplitude * (slopes @ curves + running * (slopes @ toward_run))
        own = xp.stack([cycle.standing + amplitude * swing, by_phase, swing, amplitude * (terms @ toward_run)], -1)
        channels = xp.concat([own, xp.tensordot(amplitude * terms, cycle.basis.T, 1)], axis=-1)

        sway = (self.sizes @ _LEG) * about_z(local[:, HEADING]) @ channels[:, POSE_SIZE:]
        columns = xp.concat([sway, 0 * sway[:, :1], channels[:, :POSE_SIZE]], axis=1)
        identity = xp.broadcast_to(np.eye(CONFIGURATION_SIZE), (len(local), CONFIGURATION_SIZE, CONFIGURATION_SIZE))
        by_local = xp.concat([identity, columns[..., 1:4]], axis=-1)
        return local[:, :CONFIGURATION_SIZE] + columns[..., 0], by_local, columns[..., 4:]


def walk_and_run(model: MotionModel) -> tuple[Gaussian, Gaussian]:
    """A model that knows only one activity uses it for both."""
    known = [model.activities[name] for name in ("walk", "run") if name in model.activities]
    return known[0], known[-1]


def about_z(angles: Array) -> Array:
    """(..., 3, 3) rotations about the vertical."""
    xp = angles.__array_namespace__()
    cos, sin, zero = xp.cos(angles), xp.sin(angles), xp.zeros_like(angles)
    return xp.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], -1).reshape(*angles.shape, 3, 3)
