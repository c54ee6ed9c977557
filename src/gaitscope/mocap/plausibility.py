"""Whether a body is anatomically possible: bones keep their length, and joints stay within their range.

Wrong labels, shifted columns and failed reconstructions all end here, whatever the format.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaitscope.body_model.motion import Motion
from gaitscope.body_model.skeleton import PARENTS, SEGMENTS, SIDES
from gaitscope.mocap.recording import MocapError, Points
from gaitscope.mocap.vectors import norm, or_unseen, seen, typical

_MAX_IMPOSSIBLE_SHARE = 0.2  # of the frames; fewer are marked as not observed
_MAX_STRETCH = 0.17  # leg lengths, a third of a thigh; markerless joints wander by half of that
# segment: (its two ends, its greatest usual length in leg lengths)
_BONES = {
    "thigh": ("hip", "knee", 0.65),
    "shank": ("knee", "ankle", 0.65),
    "foot": ("ankle", "toe", 0.35),
    "upper_arm": ("shoulder", "elbow", 0.5),
    "forearm": ("elbow", "wrist", 0.45),
}
# segment: (its joint, the limits in degrees of its Cardan angles about the parent's Y, X and Z axes).
# They are well past any gait's, a sprinter's or a patient's.
_RANGES = {
    "pelvis": ("pelvis", [(-65, 65), (-50, 50), (-180, 180)]),
    "thigh": ("hip", [(-135, 70), (-70, 70), (-85, 85)]),
    "shank": ("knee", [(-35, 170), (-45, 45), (-85, 85)]),
    "foot": ("ankle", [(-70, 90), (-70, 70), (-85, 85)]),
}


def without_impossible_frames(motion: Motion, centres: Points) -> Motion:
    """Confidence 0 where a limb is impossible; an error where a leg often is. `centres` gave the motion."""
    confidence = motion.confidence.copy()
    for segment, fault, rows in (*_stretched_bones(motion, centres), *_overbent_joints(motion)):
        observed = motion.confidence[:, SEGMENTS.index(segment)] > 0
        share = (rows & observed).sum() / max(1, observed.sum())
        if share > _MAX_IMPOSSIBLE_SHARE and segment.endswith("arm"):
            rows = observed  # gait is measured without the arms
        elif share > _MAX_IMPOSSIBLE_SHARE:
            raise MocapError(
                f"its labels give a body that is not anatomically possible: {fault} in {share:.0%} of the frames. "
                "Check which point has which label, and that the columns line up with their names."
            )
        confidence[rows, SEGMENTS.index(segment)] = 0
    for child, parent in enumerate(PARENTS):
        if parent >= 0:
            confidence[confidence[:, parent] < motion.confidence[:, parent], child] = 0
    return replace(motion, confidence=confidence)


def _stretched_bones(motion: Motion, centres: Points) -> Iterator[tuple[str, str, np.ndarray]]:
    at = or_unseen(centres)
    for side in SIDES:
        for part, (start, end, longest) in _BONES.items():
            spans = norm(at[f"{side}_{start}"] - at[f"{side}_{end}"])[motion.frames]
            if seen(spans).any():
                usual = min(typical(spans), longest * motion.leg_length)
                stretched = np.abs(spans - usual) > _MAX_STRETCH * motion.leg_length
                yield f"{side}_{part}", f"the {side} {end} leaves its distance from the {start}", stretched


def _overbent_joints(motion: Motion) -> Iterator[tuple[str, str, np.ndarray]]:
    for index, segment in enumerate(SEGMENTS):
        side, _, part = segment.rpartition("_")
        if part in _RANGES:
            joint, limits = _RANGES[part]
            angles, (low, high) = np.degrees(_cardan_angles(motion, index)), np.transpose(limits)
            name = f"{side} {joint}".strip()
            yield segment, f"the {name} turns past its range", ((angles < low) | (angles > high)).any(axis=1)


def _cardan_angles(motion: Motion, segment: int) -> np.ndarray:
    """(frames, 3) about Y, X and Z in turn. The pelvis's are about its own heading."""
    axes, parent = motion.orientations[:, segment], PARENTS[segment]
    if parent < 0:
        up = axes[:, 2]
        return np.column_stack([np.arctan2(-up[:, 0], up[:, 2]), np.arcsin(np.clip(up[:, 1], -1, 1)), 0 * up[:, 0]])
    turn = motion.orientations[:, parent].mT @ axes
    return np.column_stack(
        [
            np.arctan2(turn[:, 0, 2], turn[:, 2, 2]),
            -np.arcsin(np.clip(turn[:, 1, 2], -1, 1)),
            np.arctan2(turn[:, 1, 0], turn[:, 1, 1]),
        ]
    )
