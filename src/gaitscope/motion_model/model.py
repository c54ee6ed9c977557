"""The PCA motion model: channels at phase μ are (mean + Σ αᵢ basisᵢ) · fourier_terms(μ)."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from gaitscope.body_model.pose import POSE_AXES, POSE_SIZE, mirror_pose
from gaitscope.body_model.skeleton import POINTS
from gaitscope.codec import read_arrays, write_arrays
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.gait.visibility import MOCAP_SENSORS
from gaitscope.motion_model.channels import (
    CHANNEL_SEGMENTS,
    CHANNELS,
    TERM_POWER,
    TERMS,
    displacement_scale,
    fourier_terms,
    mirror_curves,
    typical_points,
)
from gaitscope.motion_model.style import Style

ACTIVITIES = ("walk", "run")
COMPONENTS = 32
FORMAT_VERSION = 1
PACKAGED = Path(__file__).with_name("packaged.npz")

CURVE_NOISE = 0.02  # radians or leg lengths: what one cycle's curve may depart from the model by
ACTIVITY_SHRINKAGE = 0.05  # of the overall variance, added to each activity's: a few runners do not span all running
FILL_PASSES = 3  # of filling in what was not seen, and learning again
WELL_SEEN_CYCLES = 0.9


@dataclass(frozen=True, eq=False)
class Gaussian:
    """One activity's coefficients."""

    mean: np.ndarray  # (K,)
    covariance: np.ndarray  # (K, K)
    people: float  # how many people's worth of cycles it was learnt from


@dataclass(frozen=True, eq=False, repr=False)
class MotionModel:
    """A coefficient is in leg lengths: the root mean square distance that its component moves the body's points."""

    mean: np.ndarray  # (CHANNELS, TERMS)
    basis: np.ndarray  # (K, CHANNELS, TERMS)
    variances: np.ndarray  # (K,) decreasing
    total_variance: float  # of the cycles, kept components or not
    activities: dict[str, Gaussian]

    def __repr__(self) -> str:
        return f"<MotionModel {self.id}: {len(self.variances)} components>"

    @cached_property
    def id(self) -> str:
        """Names the basis: coefficients compare only under one id."""
        return hashlib.sha256(np.append(self.mean, self.basis).astype("<f4").tobytes()).hexdigest()[:12]

    @property
    def explained(self) -> np.ndarray:
        """(K,) the share of variance that the first 1, 2, ... components explain."""
        return np.cumsum(self.variances) / self.total_variance

    @cached_property
    def standing(self) -> np.ndarray:
        """(CHANNELS,) a walk of amplitude zero: its mean posture, on legs that are both as in mid-stance."""
        walk = self.curves(self.activities["walk"].mean) if "walk" in self.activities else self.mean
        stance = fourier_terms(np.linspace(0.15, 0.45, 31)) @ walk.T
        reach = typical_points(stance)[:, POINTS.index("left_ankle"), 0]
        left = np.array([segment in ("left_thigh", "left_shank", "left_foot") for segment, _ in POSE_AXES])
        right = mirror_pose(left * 1.0) != 0
        supporting, pose = stance[np.argmin(np.abs(reach)), :POSE_SIZE], walk[:POSE_SIZE, 0].copy()
        flexion = np.array([axis == "y" for _, axis in POSE_AXES])
        pose[left & flexion], pose[right & flexion] = (
            supporting[left & flexion],
            mirror_pose(supporting)[right & flexion],
        )
        return np.append(pose, np.zeros(3))

    def curves(self, coefficients: np.ndarray) -> np.ndarray:
        """(..., CHANNELS, TERMS) curves of the first (..., k) coefficients."""
        return self.mean + np.tensordot(coefficients, self.basis[: np.shape(coefficients)[-1]], axes=1)

    def coefficients(self, style: Style) -> np.ndarray:
        """(K,) a style's projection on the basis. What was not seen is first filled in from what was."""
        return _scaled(self.basis) @ _scaled(self.completed(style) - self.mean)

    def completed(self, style: Style) -> np.ndarray:
        """A style's (CHANNELS, TERMS) curves, with missing limbs and phases predicted by weighted least squares."""
        if style.cycles_seen.min() >= WELL_SEEN_CYCLES:
            return style.curves
        prior = self.activities.get(style.activity) or Gaussian(0 * self.variances, np.diag(self.variances), 0)
        coverage = style.coverage[CHANNEL_SEGMENTS]
        weighted = np.matmul(self.basis.transpose(1, 0, 2), coverage).transpose(1, 0, 2).reshape(len(self.basis), -1)
        normal = weighted @ self.basis.reshape(len(self.basis), -1).T + CURVE_NOISE**2 * np.linalg.inv(prior.covariance)
        shift = np.linalg.solve(normal, weighted @ (style.curves - self.curves(prior.mean)).ravel())
        predicted = self.curves(prior.mean + shift)
        trust = np.linalg.solve(coverage + 0.02 * np.diag(TERM_POWER), coverage)
        return predicted + np.einsum("cab,cb->ca", trust, style.curves - predicted)

    def extended(self, people: Mapping[str, Sequence[Style]]) -> "MotionModel":
        """This model with a lab's styles or cycles added, each person counting as one of its own did.

        Tracked recordings are left out: they are this model's own output, and would only confirm it.
        """
        people = {name: [style for style in styles if style.sensor in MOCAP_SENSORS] for name, styles in people.items()}
        styles, weights = _weighted(people)
        if not styles:
            return self
        rows = [_with_mirrors(np.array([self.completed(style) for style in styles]), styles, weights)]
        for activity, gaussian in self.activities.items():
            # Points either side of the mean along each axis have the Gaussian's own mean and covariance.
            scatter = gaussian.covariance - ACTIVITY_SHRINKAGE * np.diag(self.variances)
            values, vectors = np.linalg.eigh(scatter)
            axes = (vectors * np.sqrt(len(values) * np.maximum(values, 0))).T
            curves = self.curves(gaussian.mean + np.concatenate([axes, -axes]))
            rows.append((curves, np.full(len(curves), activity), np.full(len(curves), gaussian.people / len(curves))))
        unkept = (self.total_variance - self.variances.sum()) * sum(each.people for each in self.activities.values())
        curves, activities, weights = (np.concatenate(column) for column in zip(*rows, strict=True))
        return _principal_components(curves, activities, weights, len(self.variances), unkept / weights.sum())

    def save(self, path: PathLike) -> None:
        arrays = {name: getattr(self, name) for name in ("mean", "basis", "variances", "total_variance")}
        for activity, gaussian in self.activities.items():
            arrays |= {f"{activity}_{name}": value for name, value in vars(gaussian).items()}
        write_arrays(Path(path), FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "MotionModel":
        with read_arrays(Path(path), FORMAT_VERSION, "a motion model") as arrays:
            count = len(arrays["variances"])
            activities = {
                name: Gaussian(
                    arrays[f"{name}_mean"].reshape(count),
                    arrays[f"{name}_covariance"].reshape(count, count),
                    float(arrays[f"{name}_people"]),
                )
                for name in ACTIVITIES
                if f"{name}_mean" in arrays
            }
            mean, basis = arrays["mean"].reshape(CHANNELS, TERMS), arrays["basis"].reshape(count, CHANNELS, TERMS)
            return cls(mean, basis, arrays["variances"], float(arrays["total_variance"]), activities)

    @staticmethod
    @cache
    def packaged() -> "MotionModel":
        return MotionModel.load(PACKAGED)


def learn(people: Mapping[str, Sequence[Style]], components: int = COMPONENTS) -> MotionModel:
    """PCA of each person's cycles (see `cycles_of`) and their mirror images. Every person counts the same."""
    styles, weights = _weighted(people)
    if len(styles) < 2:
        raise InputError("a motion model needs at least two gait cycles. Add recordings.")
    curves = np.array([style.curves for style in styles])
    seen = np.array([style.cycles_seen[CHANNEL_SEGMENTS] >= WELL_SEEN_CYCLES for style in styles])[..., None]
    typical = (curves * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    model = _principal_components(*_with_mirrors(np.where(seen, curves, typical), styles, weights), components)
    for _ in range(0 if seen.all() else FILL_PASSES):
        curves = np.array([model.completed(style) for style in styles])
        model = _principal_components(*_with_mirrors(curves, styles, weights), components)
    return model


def _weighted(people: Mapping[str, Sequence[Style]]) -> tuple[list[Style], np.ndarray]:
    """A person's weight of 1 is shared between their activities, and then between each one's cycles."""
    styles: list[Style] = []
    weights: list[float] = []
    for own in people.values():
        counts = Counter(style.activity for style in own)
        styles += own
        weights += [1 / (len(counts) * counts[style.activity]) for style in own]
    return styles, np.array(weights)


def _with_mirrors(
    curves: np.ndarray, styles: Sequence[Style], weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    activities = [style.activity for style in styles]
    return np.concatenate([curves, mirror_curves(curves)]), np.tile(activities, 2), np.tile(weights / 2, 2)


def _scaled(curves: np.ndarray) -> np.ndarray:
    """(..., CHANNELS, TERMS) curves as vectors whose length is how far they move the body."""
    return (displacement_scale() @ curves * np.sqrt(TERM_POWER)).reshape(*curves.shape[:-2], -1)


def _principal_components(
    curves: np.ndarray, activities: np.ndarray, weights: np.ndarray, components: int, unkept_variance: float = 0.0
) -> MotionModel:
    mean = np.average(curves, axis=0, weights=weights)
    scaled = _scaled(curves - mean)
    values, vectors = np.linalg.eigh(scaled.T * (weights / weights.sum()) @ scaled)
    kept = np.flatnonzero(values > 1e-12)[::-1][:components]
    axes = vectors[:, kept].T
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]  # LAPACK's signs are arbitrary
    coefficients = scaled @ axes.T
    gaussians = {}
    for activity in ACTIVITIES:
        if (rows := activities == activity).any():
            own, share = coefficients[rows], weights[rows]
            covariance = np.cov(own.T, aweights=share, bias=True) + ACTIVITY_SHRINKAGE * np.diag(values[kept])
            gaussians[activity] = Gaussian(np.average(own, axis=0, weights=share), covariance, float(share.sum()))
    basis = np.linalg.solve(displacement_scale(), axes.reshape(-1, CHANNELS, TERMS)) / np.sqrt(TERM_POWER)
    return MotionModel(mean, basis, values[kept], float(values.sum() + unkept_variance), gaussians)
