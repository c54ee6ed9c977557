"""The variables of one fit, in named blocks, and the skeleton's configuration that they give at each knot in time.

channels = standing + amplitude · (cycle(style + running · (run's mean - walk's mean), phase) - standing) + departure

Someone stands with the posture that they walk with, so `standing` holds the constant part of their style.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import SIZES, TYPICAL_SIZES
from gaitscope.body_model.linkage import CONFIGURATION_SIZE, HEADING, POSE, ROOT, SCALE
from gaitscope.body_model.pose import POSE_AXES, POSE_SIZE
from gaitscope.body_model.skeleton import SIDES
from gaitscope.motion_model import MotionModel, fourier_terms
from gaitscope.motion_model.channels import TERMS
from gaitscope.motion_model.model import Gaussian
from gaitscope.tracker.keypoint_offsets import TYPICAL_OFFSETS

# Each knot's variables. The first four are laid out like a configuration.
PATH, DEPARTURE = ROOT, POSE
PHASE, AMPLITUDE, RUNNING = range(CONFIGURATION_SIZE, CONFIGURATION_SIZE + 3)
LOCAL_SIZE = CONFIGURATION_SIZE + 3
LOCAL_BLOCKS: dict[str, slice | int] = {
    "path": PATH,  # of the hips, less the sway of each step
    "heading": HEADING,
    "departure": DEPARTURE,  # of each angle from the motion model
    "scale": SCALE,  # how much larger the walker looks here than elsewhere, as a logarithm
    "phase": PHASE,  # in strides
    "amplitude": AMPLITUDE,  # 0 is standing
    "running": RUNNING,  # 0 is walking
}

# The variables that all knots share. These come first; the rest depend on the model and the rig.
_FIXED_WIDTHS = {
    "body": len(SIZES),
    "offsets": len(TYPICAL_OFFSETS),  # of the keypoints from their joints
    "floor": 3,  # its tilt about X and Y, and its height, from the first guess of it
    "belt": 2,  # a treadmill's velocity
}
# For each view: seconds added to its clock, a rotation vector and a shift of the camera, and its log focal length.
VIEW_WIDTHS = {"clocks": 1, "turns": 3, "shifts": 3, "zooms": 1}
_GAUGES = ("clocks", "turns", "shifts")  # the first view's define the time and the rig's frame


@cache
def shared_blocks(components: int, views: int) -> dict[str, slice]:
    widths = _FIXED_WIDTHS | {"style": components} | {name: views * width for name, width in VIEW_WIDTHS.items()}
    return {
        name: slice(stop - widths[name], stop) for name, stop in zip(widths, accumulate(widths.values()), strict=True)
    }


BODY, OFFSETS, FLOOR, BELT = (shared_blocks(0, 0)[name] for name in _FIXED_WIDTHS)

STANDING_KNEE_RAD = np.radians(3)
_MIN_SIZES = np.where(TYPICAL_SIZES > 0, 0.35 * TYPICAL_SIZES, -np.inf)  # below a toddler's: no radius may vanish
_SINES = np.arange(2, TERMS, 2)
_TO_SLOPES = np.zeros((TERMS, TERMS))  # from Fourier terms to their derivatives by phase
_TO_SLOPES[_SINES - 1, _SINES], _TO_SLOPES[_SINES, _SINES - 1] = np.pi * _SINES, -np.pi * _SINES


class Cycle(NamedTuple):
    """What a fit needs of the motion model, as (..., CHANNELS, TERMS) curves whose sway is in metres."""

    mean: np.ndarray
    basis: np.ndarray  # the components that are fitted
    toward_run: np.ndarray
    standing: np.ndarray  # (CHANNELS,) at a style of zero

    @classmethod
    def of(cls, model: MotionModel, components: int, sizes: np.ndarray) -> "Cycle":
        walk, run = walk_and_run(model)
        leg = sizes[SIZES.index("thigh")] + sizes[SIZES.index("shank")]
        units = np.r_[np.ones(POSE_SIZE), [leg] * 3][:, None]
        toward_run = np.tensordot(run.mean - walk.mean, model.basis, 1)
        basis = units * model.basis[:components]
        standing = _at_ease(model.standing) - walk.mean[:components] @ basis[..., 0]
        return cls(units * model.mean, basis, units * toward_run, standing)


class Free(NamedTuple):
    """The indices of the variables that may move."""

    local: np.ndarray
    shared: np.ndarray


@dataclass(frozen=True, eq=False)
class State:
    cycle: Cycle
    period: float  # seconds between knots; the first is at zero
    views: int
    local: np.ndarray  # (knots, LOCAL_SIZE)
    shared: np.ndarray

    def __getitem__(self, block: str) -> np.ndarray:
        """A view of one block's values."""
        return self.local[:, LOCAL_BLOCKS[block]] if block in LOCAL_BLOCKS else self.shared[self.blocks[block]]

    @property
    def blocks(self) -> dict[str, slice]:
        return shared_blocks(len(self.cycle.basis), self.views)

    def free(self, names: Collection[str]) -> Free:
        local, shared = np.zeros(LOCAL_SIZE, bool), np.zeros(len(self.shared), bool)
        for name in names:
            if name in LOCAL_BLOCKS:
                local[LOCAL_BLOCKS[name]] = True
            else:
                shared[self.blocks[name]][VIEW_WIDTHS[name] if name in _GAUGES else 0 :] = True
        return Free(np.flatnonzero(local), np.flatnonzero(shared))

    def moved(self, local: np.ndarray, shared: np.ndarray) -> "State":
        shared = self.shared + shared
        shared[BODY] = np.maximum(shared[BODY], _MIN_SIZES)
        return replace(self, local=self.local + local, shared=shared)

    @cached_property
    def configurations(self) -> np.ndarray:
        """(knots, CONFIGURATION_SIZE)."""
        channels = self._standing + self["amplitude"][:, None] * self._swing(self._terms, self._standing)
        return self.local[:, :CONFIGURATION_SIZE] + self._placed(channels[..., None])[..., 0]

    def jacobians(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the configurations: (knots, CONFIGURATION_SIZE, n) by each knot's own variables, and by the style."""
        terms, cycle, amplitude = self._terms, self.cycle, self["amplitude"][:, None]
        by_phase, by_running = amplitude * self._swing(terms @ _TO_SLOPES, 0), amplitude * terms @ cycle.toward_run.T
        by_local = np.zeros((len(terms), CONFIGURATION_SIZE, LOCAL_SIZE)) + np.eye(CONFIGURATION_SIZE, LOCAL_SIZE)
        by_local[..., PHASE:] = self._placed(np.stack([by_phase, self._swing(terms, self._standing), by_running], -1))
        sway = (self.configurations - self.local[:, :CONFIGURATION_SIZE])[:, :2]
        by_local[:, :2, HEADING] = sway[:, ::-1] * [-1, 1]
        scaled = np.c_[terms[:, :1], amplitude * terms[:, 1:]]
        return by_local, self._placed(np.tensordot(scaled, cycle.basis.T, 1))

    @cached_property
    def _terms(self) -> np.ndarray:
        return fourier_terms(self["phase"])

    @cached_property
    def _standing(self) -> np.ndarray:
        return self.cycle.standing + self["style"] @ self.cycle.basis[..., 0]

    def _swing(self, terms: np.ndarray, about: np.ndarray | float) -> np.ndarray:
        curves = self.cycle.mean + np.tensordot(self["style"], self.cycle.basis, 1)
        return terms @ curves.T + self["running"][:, None] * (terms @ self.cycle.toward_run.T) - about

    def _placed(self, channels: np.ndarray) -> np.ndarray:
        """(knots, CHANNELS, k) as changes of the configuration."""
        sway = about_z(self["heading"]) @ channels[:, POSE_SIZE:]
        return np.concatenate([sway, 0 * sway[:, :1], channels[:, :POSE_SIZE], 0 * sway[:, :1]], axis=1)


def _at_ease(standing: np.ndarray) -> np.ndarray:
    """The model stands on legs as in mid-stance. Someone who really stands has them straighter."""
    standing = standing.copy()
    for side in SIDES:
        hip, knee, ankle = (POSE_AXES.index((f"{side}_{segment}", "y")) for segment in ("thigh", "shank", "foot"))
        standing[[hip, knee, ankle]] += np.array([0.5, -1, 0.5]) * (standing[knee] - STANDING_KNEE_RAD)
    return standing


def walk_and_run(model: MotionModel) -> tuple[Gaussian, Gaussian]:
    """A model that knows only one activity uses it for both."""
    known = [model.activities[name] for name in ("walk", "run") if name in model.activities]
    return known[0], known[-1]


def about_z(angles: np.ndarray) -> np.ndarray:
    """(..., 3, 3) rotations about the vertical."""
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    return np.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], -1).reshape(*angles.shape, 3, 3)
