"""Where on the body a detector's keypoints lie. They are not joint centres, so each has an offset that is fitted."""

import numpy as np

from gaitscope.body_model.anatomy import SIZE_TO_LENGTHS, SIZES
from gaitscope.body_model.linkage import attach
from gaitscope.body_model.skeleton import POINT_OFFSETS, POINT_SEGMENTS, POINTS
from gaitscope.perception.keypoints import KEYPOINTS

# keypoint: the skeleton's point that it lies near, and its offset forward, outward and up in that point's segment,
# in metres on a typical body, with the spread of that offset between people, clothes and points of view.
_PLACES: dict[str, tuple[str, tuple[float, float, float], float | tuple[float, float, float]]] = {
    "nose": ("head", (0.115, 0, -0.005), 0.012),
    "ear": ("head", (0.020, 0.075, 0.005), 0.012),
    "shoulder": ("shoulder", (0, 0, -0.005), 0.005),
    "elbow": ("elbow", (0, 0, -0.005), 0.004),
    "wrist": ("wrist", (0, 0, 0), 0.004),
    "hip": ("hip", (0.01, 0, -0.025), 0.005),
    "knee": ("knee", (0, 0, 0), (0.004, 0.02, 0.004)),
    "ankle": ("ankle", (0, 0, 0.01), 0.004),
    "heel": ("heel", (0.010, 0, 0.025), 0.006),
    "toe": ("toe", (0.030, 0, 0.015), 0.008),
}
TYPICAL_OFFSETS = np.array([offset for _, offset, _ in _PLACES.values()], float).ravel()
OFFSET_SD_M = np.ravel([np.broadcast_to(spread, 3) for *_, spread in _PLACES.values()])


def _places() -> tuple[np.ndarray, np.ndarray]:
    points, to_offsets = [], np.zeros((len(KEYPOINTS), 3, len(SIZES) + len(TYPICAL_OFFSETS)))
    for name, own in zip(KEYPOINTS, to_offsets, strict=True):
        side, _, kind = name.rpartition("_")
        point, start = _PLACES[kind][0], len(SIZES) + 3 * list(_PLACES).index(kind)
        points.append(POINTS.index(point if point in POINTS else f"{side}_{point}"))
        own[:, : len(SIZES)] = POINT_OFFSETS[points[-1]] @ SIZE_TO_LENGTHS
        own[:, start : start + 3] = np.diag([1, -1 if side == "right" else 1, 1])
    return POINT_SEGMENTS[points], to_offsets


ATTACHED_KEYPOINTS = attach(*_places())  # their parameters are the sizes, followed by the offsets
