"""Left and right: exchanged labels are put back, and a body that is mirrored throughout is refused.

For each pair of points, d = left - right changes sign where the labels are exchanged. The frames to exchange back are
those that best keep d smooth and pointing as the d of the joint above does, found by the Viterbi algorithm.
"""

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.gaps import fill_short_gaps
from gaitscope.mocap.recording import MocapError, Points
from gaitscope.mocap.vectors import across, dot, first_seen, norm, or_unseen, seen, typical, unit

_FOREFOOT = ("metatarsal_2", "toe", "toe_tip", "metatarsal_5", "metatarsal_1")
# level: (the level above it, its landmarks and clusters). The first that is well seen speaks for the level.
_LEVELS = {
    "pelvis": ("", ("asis", "waist_front", "hip", "trochanter", "psis", "waist_back", "iliac_crest")),
    "knee": ("pelvis", ("knee_lateral", "knee", "thigh#", "fibula_head", "tibial_tuberosity", "knee_medial")),
    "ankle": ("knee", ("ankle_lateral", "ankle", "shank#", "heel", "ankle_medial", *_FOREFOOT, "foot#")),
    "shoulder": ("pelvis", ("acromion", "shoulder")),
    "elbow": ("shoulder", ("elbow_lateral", "elbow", "elbow_medial", "upper_arm#")),
    "wrist": ("elbow", ("wrist", "wrist_back", "wrist_radial", "wrist_ulnar", "forearm#")),
}
_CROSSING = ("wrist",)  # folded arms cross them for good, so they lean toward the elbows' labelling instead

# Costs, in units of one kink in a path.
_SEAM_COST = 0.3
_SEAM_IN_GAP_COST = 1.5
_CROSSED_COST_PER_S = 20.0  # a crossing of 0.1 s, as in a turn or a run, costs less than its two seams would
_TRUST_IN_LABELS = 0.2  # added to the agreement, which runs from -1 to 1
_MIN_KINK = 0.02  # leg lengths
_KINK_RATIO = 4.0  # times the path's typical second difference
_CLEARLY_APART = 0.1  # leg lengths; nearer points, such as the medial knee markers, say less about their sides
_TOUCHING = 0.06  # leg lengths; joints come this near only where a filter has smeared an exchange
_BLUR_S = 0.11  # either side of an exchange that a low-pass filter has smeared
_MIRRORED_SHARE = 0.9  # of the frames
# Typical sizes of what points forward, in leg lengths: two feet, the pelvis's depth, two bent knees.
_FEET, _PELVIS_DEPTH, _KNEES = 0.4, 0.2, 0.15


def check_handedness(points: Points, rate_hz: float, leg: float) -> None:
    """Mirrored axes and exchanged sides look alike but disagree on which leg is which, so neither is mended."""
    for left, right in _pairs(points, "pelvis")[:1]:
        apart = points[left] - points[right]
        exchanged, _ = _exchanges(apart, _agreement(apart, _leftward(points, leg), leg), rate_hz, leg)
        if exchanged[seen(apart)].mean() > _MIRRORED_SHARE:
            raise MocapError(
                "the body is a mirror image, so left and right are exchanged or the axes are left-handed. "
                "Export it with right-handed axes, or correct the labels."
            )


def with_sides_mended(points: Points, rate_hz: float, leg: float) -> tuple[Points, dict[str, float]]:
    """The points under their true sides, and for how many seconds each mended landmark had been exchanged."""
    points, mended_s = dict(points), {}
    directions, states = {"": _leftward(points, leg)}, {"": np.zeros(len(next(iter(points.values()))), bool)}
    for level, (above, _) in _LEVELS.items():
        directions[level], states[level] = directions[above], states[above]
        for place, (left, right) in enumerate(_pairs(points, level)):
            apart = points[left] - points[right]
            if level in _CROSSING:
                agreement = np.where(states[above], -2 * _TRUST_IN_LABELS, 0.0)
            else:
                agreement = _agreement(apart, directions[level], leg)
            exchanged, unsure = _exchanges(apart, agreement, rate_hz, leg)
            if exchanged.any():
                pair = np.where(exchanged[:, None], [points[right], points[left]], [points[left], points[right]])
                # The midpoint is right whatever the labels, so around a seam only d has to be bridged.
                bridge = fill_short_gaps(np.where(unsure[:, None], np.nan, pair[0] - pair[1]), rate_hz, 5 * _BLUR_S)
                bridged = pair.mean(axis=0) + np.array([bridge, -bridge]) / 2
                points[left], points[right] = np.where(unsure[:, None], bridged, pair)
                mended_s[left.removeprefix("left_").partition("#")[0]] = exchanged.sum() / rate_hz
            if not place:
                directions[level], states[level] = unit(points[left] - points[right]), exchanged
    return points, mended_s


def _pairs(points: Points, level: str) -> list[tuple[str, str]]:
    """A level's left and right names, with the pair that speaks for it first."""
    pairs: list[tuple[str, str]] = []
    for part in _LEVELS[level][1]:
        lefts, rights = (
            sorted(name for name in points if "".join(name.partition("#")[:2]) == f"{side}_{part}") for side in SIDES
        )
        if len(lefts) == len(rights):
            pairs += zip(lefts, rights, strict=True)
    aparts = {pair: points[pair[0]] - points[pair[1]] for pair in pairs}
    pairs = [pair for pair in pairs if seen(aparts[pair]).any()]
    best = first_seen(*(aparts[pair] for pair in pairs)) if pairs else None
    return sorted(pairs, key=lambda pair: aparts[pair] is not best)


def _leftward(points: Points, leg: float) -> np.ndarray:
    """(frames, 3) toward the body's true left, up to unit length. It adds both sides, so their labels do not matter."""
    at = or_unseen(points)

    def middle(*parts: str) -> np.ndarray:
        return first_seen(*((at[f"left_{part}"] + at[f"right_{part}"]) / 2 for part in parts))

    ankles = middle("ankle", "ankle_lateral", "heel")
    up = unit(typical(middle(*_LEVELS["pelvis"][1]) - first_seen(ankles, middle(*_FOREFOOT))))
    cues = [
        2 * (middle(*_FOREFOOT) - middle("heel", "ankle", "ankle_lateral")) / _FEET,
        (middle("asis", "waist_front") - first_seen(middle("psis", "waist_back"), at["sacrum"])) / _PELVIS_DEPTH,
        (2 * middle("knee", "knee_lateral") - middle("hip", "trochanter") - ankles) / _KNEES,
    ]
    forward = sum(_at_most_unit(np.nan_to_num(across(cue / leg, up))) for cue in cues)
    return _at_most_unit(np.cross(up, forward))


def _at_most_unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(norm(vectors), 1)[:, None]


def _agreement(apart: np.ndarray, direction: np.ndarray, leg: float) -> np.ndarray:
    return np.nan_to_num(dot(_at_most_unit(apart / (_CLEARLY_APART * leg)), direction))


def _exchanges(apart: np.ndarray, agreement: np.ndarray, rate_hz: float, leg: float) -> tuple[np.ndarray, np.ndarray]:
    """The (frames,) in which a pair is exchanged, and those around a seam in which neither labelling is right."""
    rows = np.flatnonzero(seen(apart))
    seams = _seam_costs(apart, leg)[rows[:-1]]
    seams[np.diff(rows) > 1] = _SEAM_IN_GAP_COST
    costs = (agreement[rows] + _TRUST_IN_LABELS) * _CROSSED_COST_PER_S / rate_hz
    states = _cheapest_states(costs.tolist(), seams.tolist())

    exchanged, unsure = np.interp(np.arange(len(apart)), rows, states) > 0.5, np.zeros(len(apart), bool)
    for seam in np.flatnonzero(np.diff(states)):
        blur = int(_BLUR_S * rate_hz) if seams[seam] > 0 and rows[seam + 1] == rows[seam] + 1 else 0
        unsure[max(0, rows[seam] + 1 - blur) : rows[seam + 1] + blur] = True
    return exchanged, unsure


def _seam_costs(apart: np.ndarray, leg: float) -> np.ndarray:
    """What an exchange after each frame adds to the path's kinks: negative where it removes a jump."""
    padded = np.pad(apart, [(1, 2), (0, 0)], constant_values=np.nan)
    before, last, first, after = (padded[shift : shift + len(apart)] for shift in range(4))
    tolerance = np.fmax(_MIN_KINK * leg, _KINK_RATIO * typical(norm(before - 2 * last + first)))

    def kinks(sign: int) -> np.ndarray:
        bends = norm(np.array([before - 2 * last + sign * first, last + sign * (after - 2 * first)]))
        return np.minimum(bends / tolerance, 1) ** 2

    added = np.nan_to_num(kinks(-1) - kinks(1), nan=0.5).sum(axis=0)
    move = first - last
    nearest = norm(last + np.clip(-dot(last, move) / (dot(move, move) + 1e-12), 0, 1)[:, None] * move)
    return np.minimum(added, added * np.fmin(nearest / (_TOUCHING * leg), 1) ** 2) + _SEAM_COST


def _cheapest_states(costs: list[float], seams: list[float]) -> np.ndarray:
    """The 0s and 1s with the least sum of `costs` at each 1 and `seams` at each change."""
    margins = [costs[0]]  # how much dearer the best path that ends in 1 is than the best that ends in 0
    for cost, seam in zip(costs[1:], seams, strict=True):
        margins.append(cost + min(margins[-1], seam) - min(margins[-1] + seam, 0))
    states = [margins[-1] < 0]
    for margin, seam in zip(margins[-2::-1], seams[::-1], strict=True):
        states.append(margin < (seam if states[-1] else -seam))
    return np.array(states[::-1], dtype=int)
