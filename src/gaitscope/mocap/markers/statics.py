"""A walk's static trial: the one given, or one in its folder on which the markers sit just as they do in the walk."""

import logging
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, combinations
from pathlib import Path

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.errors import InputError
from gaitscope.mocap.aliases import Aliases
from gaitscope.mocap.formats import read_recording
from gaitscope.mocap.markers.clusters import members
from gaitscope.mocap.markers.trial import marker_trial
from gaitscope.mocap.recording import MocapError, Points, naming
from gaitscope.mocap.vectors import distance, typical

log = logging.getLogger(__name__)

_FIRM_SEGMENTS = ("pelvis", *(f"{side}_{segment}" for side in SIDES for segment in ("shank", "foot")))
_WANTED = tuple(f"{side}_{joint}_medial" for side in SIDES for joint in ("knee", "ankle"))
# The RMS difference in the distances between markers on a segment: 2 to 8 mm between one person's standing
# and walking, and 8 mm or more between people.
_SAME_PLACEMENT_M = 0.006
_OTHER_PLACEMENT_M = 0.010
_MIN_DISTANCES = 9
_SEARCHED_BYTES = 4e6  # static trials are short, so the folder's smallest files are looked at, up to this much


def given_static(markers: Points, path: Path, aliases: Aliases, units: str | float | None, up: str | None) -> Points:
    with naming(path):
        pose = _standing_pose(path, aliases, units, up)
        if pose is None:
            raise MocapError("not a static trial of markers: give one in which the person stands still.")
    mismatch = _mismatch(markers, pose, fewest=1)
    if not mismatch < _OTHER_PLACEMENT_M:
        raise MocapError(
            f"its markers do not sit as they do in {path}, which is another person's or another session's. "
            "Give its own static trial, or none."
        )
    return pose


def nearby_static(
    markers: Points, path: Path, aliases: Aliases, units: str | float | None, up: str | None
) -> Points | None:
    """Looked for only if the walk lacks the medial markers, which are what a static trial adds."""
    if all(name in markers for name in _WANTED) or "left_knee" in markers:
        return None
    poses = {}
    for other, stamp in _smallest_neighbours(path):
        pose = _remembered_pose(other, stamp, aliases, units, up)
        if pose is not None and any(name in pose and name not in markers for name in _WANTED):
            poses[other] = pose
    mismatches = {other: _mismatch(markers, pose, _MIN_DISTANCES) for other, pose in poses.items()}
    best = min(mismatches, key=mismatches.__getitem__, default=None)
    if best is None or mismatches[best] > _SAME_PLACEMENT_M:
        return None
    log.info("%s: using the static trial %s, whose markers sit alike (`static=` gives another).", path, best.name)
    return poses[best]


def _smallest_neighbours(path: Path) -> list[tuple[Path, tuple[int, int]]]:
    """Files of the same format, each with its size and time of change."""
    stamps = {}
    for other in path.parent.glob(f"*{path.suffix}"):
        with suppress(OSError):
            if other != path and other.is_file():
                stamps[other] = (other.stat().st_size, other.stat().st_mtime_ns)
    ordered = sorted(stamps.items(), key=lambda entry: (entry[1][0], entry[0]))
    totals = accumulate(size for _, (size, _) in ordered)
    return [entry for entry, total in zip(ordered, totals, strict=True) if total <= _SEARCHED_BYTES]


@lru_cache(maxsize=1024)
def _remembered_pose(
    path: Path, stamp: tuple[int, int], aliases: Aliases, units: str | float | None, up: str | None
) -> Points | None:
    """`stamp` only keys the cache. A neighbour's faults are not this walk's."""
    try:
        return _standing_pose(path, aliases, units, up)
    except InputError:
        return None


def _standing_pose(path: Path, aliases: Aliases, units: str | float | None, up: str | None) -> Points | None:
    recording = read_recording(path)
    if recording.hierarchy is not None:
        return None
    trial = marker_trial(path, recording, aliases, units, up)
    return {name: typical(points)[None] for name, points in trial.markers.items()} if trial.still else None


def _mismatch(markers: Points, pose: Points, fewest: int) -> float:
    differences = np.array(
        [
            distance(markers[a], markers[b]) - distance(pose[a], pose[b])
            for segment in _FIRM_SEGMENTS
            for a, b in combinations([name for name in members(markers, segment) if name in pose], 2)
        ]
    )
    differences = differences[np.isfinite(differences)]
    return float(np.sqrt(np.mean(differences**2))) if len(differences) >= fewest else np.inf
