"""`MarkerTrial`: a marker file's landmarks, repaired, in metres with Z up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.aliases import Aliases
from gaitscope.mocap.floor import upright_axes
from gaitscope.mocap.markers.centres import reach
from gaitscope.mocap.markers.labels import find_landmarks
from gaitscope.mocap.markers.repair import repaired
from gaitscope.mocap.recording import MocapError, Points, Recording
from gaitscope.mocap.screening import stands_still
from gaitscope.mocap.units import choose_unit
from gaitscope.mocap.vectors import first_seen, or_unseen, seen

_HIGH = ("hip", "trochanter", "asis", "waist_front", "psis")
_LOW = ("ankle", "ankle_lateral", "heel", "metatarsal_2", "toe", "metatarsal_5")


@dataclass(frozen=True, eq=False)
class MarkerTrial:
    markers: Points
    source_axes: np.ndarray  # the upright axes, as columns, in the file's frame
    unit_m: float
    still: bool


def marker_trial(
    path: Path, recording: Recording, aliases: Aliases, units: str | float | None, up: str | None
) -> MarkerTrial:
    markers = find_landmarks(recording, aliases.among(recording.labels), aliases.subject)
    high, low = _leg_ends(markers, recording.labels)
    leg = reach(high, low)
    scale = choose_unit(path, leg, units, recording.unit_m)
    axes = upright_axes(high - low, up)
    upright = {name: scale * points @ axes for name, points in markers.items()}
    return MarkerTrial(
        repaired(upright, recording.rate_hz), axes, scale, stands_still(markers.values(), leg, recording.duration_s)
    )


def _leg_ends(markers: Points, labels: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Paths near the hips and near the ankles, one side after the other."""
    remedy = "Name its markers in an alias file (--aliases)."
    if not any(labels):
        raise MocapError("its points have no labels. Label the markers in the capture software, and export it again.")
    if all("#" in name for name in markers):
        raise MocapError(f"no anatomical landmark among its labels ({', '.join(labels[:6])}, ...). {remedy}")
    at = or_unseen(markers)
    high, low = (
        np.concatenate([first_seen(*(at[f"{side}_{name}"] for name in names)) for side in SIDES])
        for names in (_HIGH, _LOW)
    )
    if not seen(high - low).any():
        raise MocapError(f"no frame has landmarks both on the pelvis and on a foot. {remedy}")
    return high, low
