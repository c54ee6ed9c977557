"""The cues that the default classifier weighs, and how unlike two passes are by each.

Each cue is a part of the body or of the motion, compared on its own, so a coat or a bag spoils some cues without
drowning the others.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gaitscope.recognition.ssp.joints import ARMS, JOINTS, LEGS
from gaitscope.recognition.ssp.shapes import COVER_MEAN, COVER_STEP, COVER_STRIDE, EDGE_HALF_STEP, EDGE_MEAN, EDGE_STEP
from gaitscope.recognition.ssp.signatures import PassSignature

SHIFT_RIDGE = 0.2  # of the slopes' energy: keeps the shift that is forgiven to about a pixel
DAMPING = 3.0  # how hard the directions in which one person's passes differ are turned down
MAX_VARIATIONS = 300  # passes from which those directions are learnt
FLOOR = 0.01  # of a typical distance, so that a pass compared with itself has a finite logarithm
CADENCE_SPREAD = 0.04  # relative change of one person's cadence between walks


class Cue(NamedTuple):
    kind: Literal["shape", "motion", "keypoint", "plot", "cadence"]
    terms: tuple[int, ...]  # of a signature's shape, or of its joints' curves
    rows: slice  # of the shape's images, or of JOINTS
    weight: float
    front_weight: float  # from the front or the back, where little of the movement shows
    typical: float  # the distance between two people's passes: the least of its medians in CASIA A's views and KTH


_HEAD, _TRUNK, _THIGHS, _KNEES, _SHINS = slice(0, 10), slice(10, 26), slice(26, 39), slice(33, 45), slice(39, 52)
_UPPER, _ALL = slice(0, 26), slice(None)
_ABOVE_HIPS, _LEGS = slice(JOINTS.index(LEGS[0])), slice(JOINTS.index(LEGS[0]), None)
_ARMS = slice(JOINTS.index(ARMS[0]), _LEGS.start)

# The cues and their round weights were chosen on KTH, and the front's on CASIA A. Fitted weights did no better.
CUES = (
    Cue("shape", COVER_MEAN, _HEAD, 0.25, 1.5, 0.02),
    Cue("shape", COVER_MEAN, _THIGHS, 0.0, 1.0, 0.015),
    Cue("shape", EDGE_MEAN, _TRUNK, 0.25, 1.0, 0.1),
    Cue("shape", COVER_MEAN, _TRUNK, 0.5, 1.0, 0.021),
    Cue("shape", COVER_MEAN, _SHINS, 0.5, 1.0, 0.015),
    Cue("shape", EDGE_MEAN, _HEAD, 1.0, 1.5, 0.094),
    Cue("shape", EDGE_MEAN, _THIGHS, 0.75, 1.0, 0.056),
    Cue("shape", EDGE_MEAN, _SHINS, 1.0, 1.0, 0.031),
    Cue("motion", COVER_STEP, _UPPER, 0.5, 0.5, 0.73),
    Cue("motion", COVER_STEP, _THIGHS, 0.5, 0.5, 0.16),
    Cue("motion", COVER_STEP, _SHINS, 0.5, 0.5, 0.063),
    Cue("motion", EDGE_STEP + EDGE_HALF_STEP, _HEAD, 1.0, 0.25, 0.9),
    Cue("motion", EDGE_STEP, _THIGHS, 1.0, 0.5, 0.28),
    Cue("motion", EDGE_STEP + EDGE_HALF_STEP, _KNEES, 1.0, 0.25, 0.21),
    Cue("motion", EDGE_STEP, _SHINS, 1.0, 0.25, 0.13),
    Cue("motion", EDGE_HALF_STEP, _SHINS, 1.0, 0.0, 0.27),
    Cue("motion", COVER_STRIDE, _ALL, 1.0, 1.5, 0.19),  # how left and right differ
    Cue("keypoint", (0,), _ABOVE_HIPS, 0.75, 0.5, 0.0084),  # posture and proportions
    Cue("keypoint", (0,), _LEGS, 0.5, 0.25, 0.0011),
    Cue("keypoint", tuple(range(1, 9)), _ARMS, 0.75, 0.5, 0.69),
    Cue("keypoint", tuple(range(1, 5)), _LEGS, 0.75, 0.25, 0.13),
    Cue("plot", (), _ALL, 0.25, 0.25, 0.0071),
    Cue("cadence", (), _ALL, 1.0, 1.0, 2.1),
)


def is_shown(cue: Cue, one: PassSignature) -> bool:
    return {"keypoint": one.joints, "cadence": one.cadence_steps_min}.get(cue.kind, one) is not None


def measure(cue: Cue, one: PassSignature) -> np.ndarray:
    """(terms, rows, columns) images, or else a vector."""
    if cue.kind == "plot":
        return one.units[0, :, ::2, ::2].mean(axis=0, dtype=np.float32, keepdims=True)
    if cue.kind == "cadence":
        return np.log([one.cadence_steps_min or np.nan]) / CADENCE_SPREAD
    if cue.kind == "keypoint" and one.joints is not None:
        return 50 * one.joints[cue.rows][..., list(cue.terms)].ravel()  # in a template's pixels
    return one.shape[list(cue.terms), cue.rows].astype(np.float32)


class CueMatcher:
    """Distances by one cue from any pass to the enrolled passes of one view. All of them must show the cue."""

    def __init__(self, cue: Cue, passes: Sequence[PassSignature], people: np.ndarray) -> None:
        self.cue = cue
        vectors = np.stack([measure(cue, one).ravel() for one in passes])
        # One camera cannot tell which foot leads, and starting from the other one changes these terms' sign.
        self._unsigned = cue.terms == COVER_STRIDE
        self._directions, self._cuts = _variations(vectors, people, self._unsigned)
        self._enrolled = vectors if cue.kind == "cadence" else self._damped(vectors)
        self._energy = 2 * np.sum(vectors**2) / len(vectors) + 1e-9

    def log_distances(self, passes: Sequence[PassSignature]) -> np.ndarray:
        """(passes, enrolled): 0 for two typical people. A squared distance is a share of two passes' energy."""
        measured = np.stack([measure(self.cue, one) for one in passes])
        if self.cue.kind == "cadence":
            return np.log1p((measured - self._enrolled.T) ** 2) - np.log(self.cue.typical)
        return np.log(self._squares(measured) / self._energy / self.cue.typical + FLOOR)

    def _squares(self, measured: np.ndarray) -> np.ndarray:
        """For images, after the small shift of the picture that lessens each most, to first order."""
        count, vectors = len(measured), self._damped(measured.reshape(len(measured), -1))
        lengths = np.sum(vectors**2, axis=1)[:, None] + np.sum(self._enrolled**2, axis=1)
        products = vectors @ self._enrolled.T
        if measured.ndim == 2:
            return (lengths - 2 * products).clip(0)
        slopes = self._damped(np.stack(np.gradient(measured, axis=(2, 3)), axis=1).reshape(2 * count, -1))
        pulls, slopes = (slopes @ self._enrolled.T).reshape(count, 2, -1), slopes.reshape(count, 2, -1)
        normal = slopes @ slopes.mT
        normal += (SHIFT_RIDGE * np.trace(normal, axis1=1, axis2=2)[:, None, None] / 2 + 1e-9) * np.eye(2)
        options = []
        for sign in (1, -1) if self._unsigned else (1,):
            pull = sign * pulls - slopes @ vectors[..., None]
            options.append(lengths - 2 * sign * products - np.sum(pull * (np.linalg.inv(normal) @ pull), axis=1))
        return np.min(options, axis=0).clip(0)

    def _damped(self, vectors: np.ndarray) -> np.ndarray:
        return vectors - (vectors @ self._directions.T * self._cuts) @ self._directions


def _variations(vectors: np.ndarray, people: np.ndarray, unsigned: bool) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which one person's passes differ, and the share of each that is to be taken away."""
    groups = [vectors[people == person] for person in np.unique(people)]
    if unsigned:
        groups = [group * np.where(group @ group[0] < 0, -1, 1).astype(np.float32)[:, None] for group in groups]
    residuals = np.concatenate([vectors[:0], *(group - group.mean(axis=0) for group in groups if len(group) > 1)])
    residuals = residuals[:: 1 + len(residuals) // MAX_VARIATIONS]
    variances, mixes = np.linalg.eigh(residuals @ residuals.T)
    real = variances > 1e-4 * variances.max(initial=1e-2)
    variances, mixes = variances[real], mixes[:, real]
    relative = variances * len(variances) / max(variances.sum(), 1e-9)
    return mixes.T @ residuals / np.sqrt(variances)[:, None], 1 - 1 / np.sqrt(1 + DAMPING * relative)
