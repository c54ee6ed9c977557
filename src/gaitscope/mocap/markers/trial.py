"""`MarkerTrial`: a marker file's landmarks, repaired, in metres with Z up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.aliases import Aliases
from gaitscope.mocap.floor import upright_axes
from gaitscope.mocap.markers.centres import reach
from gaitscope.mocap.markers.labels import find_landmarks, with_people_numbered
from gaitscope.mocap.markers.repair import repaired
from gaitscope.mocap.recording import MocapError, Points, RawRecording
from gaitscope.mocap.screening import check_depth, stands_still
from gaitscope.mocap.sides import check_handedness, with_sides_mended
from gaitscope.mocap.units import choose_unit
from gaitscope.mocap.vectors import first_seen, or_unseen, seen

_HIGH = ("hip", "trochanter", "asis", "waist_front", "psis")
_LOW = ("ankle", "ankle_lateral", "heel", "metatarsal_2", "toe", "metatarsal_5")
_FOREFOOT = ("metatarsal_2", "toe", "metatarsal_5", "toe_tip")


@dataclass(frozen=True, eq=False)
class MarkerTrial:
    markers: Points
    source_axes: np.ndarray  # the upright axes, as columns, in the file's frame
    unit_m: float
    still: bool
    mended_s: dict[str, float]  # landmark: for how long its left and right labels had been exchanged


def marker_trial(
    path: Path, recording: RawRecording, aliases: Aliases, units: str | float | None, up: str | None
) -> MarkerTrial:
    recording = with_people_numbered(recording)
    markers = find_landmarks(recording, aliases.among(recording.labels), aliases.subject)
    high, low = _leg_ends(markers, recording.labels)
    leg = reach(high.reshape(-1, 3), low.reshape(-1, 3))
    still = stands_still(markers.values(), leg, recording.duration_s)
    mended_s: dict[str, float] = {}
    if not still and leg > 0:
        check_depth(markers.values(), leg)
        check_handedness(markers, recording.rate_hz, leg)
        markers, mended_s = with_sides_mended(markers, recording.rate_hz, leg)
        high, low = _leg_ends(markers, recording.labels)
    scale = choose_unit(path, leg, units, recording.unit_m)
    axes = upright_axes(high, low, _both_sides(markers, _FOREFOOT), up)
    upright = {name: scale * points @ axes for name, points in markers.items()}
    return MarkerTrial(repaired(upright, recording.rate_hz), axes, scale, still, mended_s)


def _leg_ends(markers: Points, labels: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The (2, frames, 3) left and right paths near the hips, and those near the ankles."""
    remedy = "Name its markers in an alias file (`aliases=`)."
    if not any(labels):
        raise MocapError("its points have no labels. Label the markers in the capture software, and export it again.")
    if all("#" in name for name in markers):
        raise MocapError(f"no anatomical landmark among its labels ({', '.join(labels[:6])}, ...). {remedy}")
    high, low = _both_sides(markers, _HIGH), _both_sides(markers, _LOW)
    if not seen((high - low).reshape(-1, 3)).any():
        raise MocapError(f"no frame has landmarks both on the pelvis and on a foot. {remedy}")
    return high, low


def _both_sides(markers: Points, names: tuple[str, ...]) -> np.ndarray:
    at = or_unseen(markers)
    return np.stack([first_seen(*(at[f"{side}_{name}"] for name in names)) for side in SIDES])
