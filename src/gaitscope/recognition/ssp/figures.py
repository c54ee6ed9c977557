"""A tracked person's place and size in each frame, and the stretches in which it goes one way."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from gaitscope.gait.course import stretches

if TYPE_CHECKING:
    from gaitscope.perception.cutouts import Cutout

SHIN = 0.35  # of the height: the band above the ground in which a cast shadow joins the feet
UPRIGHT = 0.11  # of the height: a leg spans this many rows in one column, and a shadow on the ground does not
FOOT_REACH = 0.07  # of the height, from such a column
EDGE_CONTACT = 0.08  # of the height: a longer contact with the frame's edge means that the walker is cut
HALF_STRIDE = 0.3  # of the height: no foot is further from the trunk, so what touches the edge beyond is shadow
TRAVEL = 0.2  # heights a second, above which a figure goes somewhere; a slow walk is 0.5
MIN_FRAMES = 10
MAX_GAP = 5  # frames for which someone may go unseen within a pass
MAX_FRAMES = 300  # of one pass, since its plot grows with the square


class Figure(NamedTuple):
    """A cut-out without its ground shadow, measured in the frame's pixels."""

    cutout: "Cutout"
    x: float  # of the trunk
    top: float
    height: float
    whole: bool


def unbroken(track: list["Cutout"]) -> list[list["Cutout"]]:
    """A track's parts between absences, such as while its person turns round beyond the picture's edge."""
    steps = np.diff([cutout.number for cutout in track])
    breaks = np.flatnonzero(steps > (MAX_GAP + 1) * (np.median(steps) if len(steps) else 1)) + 1
    return [track[start:stop] for start, stop in pairwise([0, *breaks, len(track)])]


def measure(cutout: "Cutout") -> Figure:
    by_change = cutout.grey is not None and cutout.keypoints is None  # the network knows a shadow from a person
    mask = _without_ground_shadow(cutout.mask) if by_change else cutout.mask
    _, top, _, height = cv2.boundingRect(mask)
    (left, upper), (columns, rows) = cutout.origin, cutout.frame_size
    x = left + mean_column(mask[top : top + height // 2])
    borders = (
        (left == 0 and x < HALF_STRIDE * height, mask[:, :2].any(axis=1)),
        (left + mask.shape[1] == columns and columns - x < HALF_STRIDE * height, mask[:, -2:].any(axis=1)),
        (upper == 0, mask[0]),
        (upper + mask.shape[0] == rows, mask[-_odd(UPRIGHT * height) :].all(axis=0)),
    )
    contact = max(np.count_nonzero(pixels) * at_edge for at_edge, pixels in borders)
    return Figure(cutout._replace(mask=mask), x, upper + top, height, bool(contact < EDGE_CONTACT * height))


def _without_ground_shadow(mask: np.ndarray) -> np.ndarray:
    """Sunlight casts a shadow as sharp as the body. It is told by its shape: it lies, and legs stand."""
    _, top, _, height = cv2.boundingRect(mask)
    axis = mean_column(mask[top : top + height // 3])
    mask = mask * (np.abs(np.arange(mask.shape[1]) - axis) < 0.5 * height)
    legs = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((_odd(UPRIGHT * height), 1), np.uint8), borderValue=0)
    near = cv2.dilate(legs, np.ones((_odd(FOOT_REACH * height), _odd(2 * FOOT_REACH * height)), np.uint8))
    low = top + round((1 - SHIN) * height)
    mask[low:] &= near[low:]
    return mask


def mean_column(mask: np.ndarray) -> float:
    weights = mask.sum(axis=0)
    return float(weights @ np.arange(len(weights)) / max(weights.sum(), 1e-9))


def straight_stretches(figures: list[Figure], rate: float) -> list[list[Figure]]:
    """Runs of whole figures that go one way, one for each tick of an even clock. Turns and stops are left out."""
    figures = _evenly_spaced(figures)
    whole = np.array([figure.whole for figure in figures])
    found = []
    for run in _runs(_median_filtered(whole, 9) > 0.5):
        heading = _headings(figures[run], rate)
        for way in (1, -1):
            found += [figures[run][part] for part in _runs(heading == way)]
    found.sort(key=lambda stretch: stretch[0].cutout.number)
    return [
        stretch[part[0] : part[-1] + 1]
        for stretch in found
        for part in np.array_split(np.arange(len(stretch)), -(-len(stretch) // MAX_FRAMES))
    ]


def _evenly_spaced(figures: list[Figure]) -> list[Figure]:
    """The nearest figure to each tick, so that dropped frames and a varying rate do not bend the plot."""
    clock = np.array([one.cutout.number if one.cutout.time is None else one.cutout.time for one in figures])
    intervals = np.diff(clock)
    usual = np.median(intervals)
    if not intervals.min() > 0 or intervals.max() < 1.5 * usual:
        return figures
    ticks = np.linspace(clock[0], clock[-1], min(round(np.ptp(clock) / usual) + 1, 3 * len(figures)))
    return [figures[index] for index in np.interp(ticks, clock, np.arange(len(clock))).round().astype(int)]


def _headings(figures: list[Figure], rate: float) -> np.ndarray:
    """1 or -1 along the main line of travel, and 0 when standing. Someone on a treadmill is 1 throughout."""
    x, _, height = np.array([figure[1:4] for figure in figures]).T
    columns = figures[0].cutout.frame_size[0]
    second = max(3, _odd(rate))
    height = _median_filtered(height, second).clip(1)
    # Place on the ground in body heights, for a lens whose focal length is about the frame's width.
    ground = np.stack([x - columns / 2, np.full_like(x, columns)], axis=1) / height[:, None]
    frames = np.arange(len(figures))
    later, earlier = np.minimum(frames + second // 2, frames[-1]), np.maximum(frames - second // 2, 0)
    velocity = rate * (ground[later] - ground[earlier]) / (later - earlier)[:, None]
    along = velocity @ np.linalg.svd(velocity, full_matrices=False)[2][0]
    pace = np.quantile(np.abs(along), 0.8)
    return np.ones(len(figures)) if pace < TRAVEL else np.sign(along) * (np.abs(along) > 0.3 * pace)


def _median_filtered(values: np.ndarray, width: int) -> np.ndarray:
    padded = np.pad(values.astype(float), width // 2, mode="edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, width), axis=1)


def _runs(flags: np.ndarray) -> list[slice]:
    return [run for run in stretches(flags) if run.stop - run.start >= MIN_FRAMES]


def _odd(size: float) -> int:
    return 2 * int(size / 2) + 1
