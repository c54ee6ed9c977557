"""A person's mask from the network's and the background model's together.

The network knows a person from a shadow or a screen, but its edge is soft and it drops hands and heads before clutter.
The difference from the room has the exact edge, wherever the room is known and the clothes stand out from it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.perception.background import DOUBTFUL, TAKEN, Background, Foreground
from gaitscope.perception.blazepose import PoseEstimate
from gaitscope.perception.detectors.background import above_the_feet
from gaitscope.perception.keypoints import both
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture
from gaitscope.perception.sightings import BACKGROUND, UNKNOWN, WALKER, Detection, label
from gaitscope.video.images import Region, dilated, eroded, opened

# As shares of the side of the network's square, which is about 2.4 m.
EDGE_ERROR = 0.01  # of the network's mask
MARGIN = 0.06  # how far beyond that mask a hand or a head may be
SWING = 0.06  # and how much further a foot may swing between two frames that the network sees
MAX_WRONG, MAX_MISSED = 0.04, 0.3  # of a plain person's area: what the background model mislabels, or leaves unknown
MAX_DOUBTFUL = 0.15  # of the network's mask; with more of it unchanged, the clothes simply match the room
UNSURE_LOGIT = -1.5  # above this the network does not rule a person out
MIN_PIXELS = 100
_KNEES = both("knee")


class Segmented(NamedTuple):
    pose: PoseEstimate
    detection: Detection
    is_plain: bool  # the background model alone gives much the same mask


def segment(
    picture: Picture, pose: PoseEstimate, others: Sequence[PoseEstimate], background: Background
) -> Segmented | None:
    if (region := _region(picture, pose)) is None or (foreground := background.foreground(picture, region)) is None:
        return None
    logits, reach = _logits(pose, region), max(round(EDGE_ERROR * pose.roi.side), 1)
    taken = np.zeros(logits.shape, bool)
    for other in others:
        theirs = _logits(other, region)
        # Of two people who overlap, the larger is the nearer.
        taken |= (theirs > 0) & ((logits <= 0) | (other.roi.side > pose.roi.side))
    person, reliable = (logits > 0) & ~taken, ~background.unreliable[region]
    sure = foreground.sure & reliable & ~dilated(taken, reach)

    # Below the knees, hard shadows and reflections pass for sure changes.
    reachable = dilated(person, reach)
    knees = max(int(pose.keypoints.pixels[_KNEES, 1].min()) - region[0].start, 0)
    reachable[:knees] |= dilated(opened(sure[:knees], 1), 1) if knees else False
    stands_out = dilated(person & foreground.changed & ~foreground.faint, reach + 1)
    unchanged = reliable & ~foreground.changed
    overshoot = (unchanged & stands_out & ~eroded(person, reach)) | (
        opened(unchanged, reach) & background.patterned[region]
    )
    # Where someone stands out from the room nearly all over, a patch that does not may be furniture behind them.
    doubtful = opened(person & unchanged, reach) & ~overshoot
    doubtful &= np.count_nonzero(doubtful) < MAX_DOUBTFUL * np.count_nonzero(person)
    walker = _joined((person & ~overshoot & ~doubtful) | (sure & reachable), person) & ~foreground.blind
    if np.count_nonzero(walker) < MIN_PIXELS:
        return None
    unsure = (logits > UNSURE_LOGIT) & ~overshoot & ~dilated(walker, 1)
    unknown = (foreground.sure & reliable) | doubtful | unsure | dilated(taken, reach) | foreground.blind
    alone = _without_network(foreground, reliable)
    wrong = np.count_nonzero(opened((alone == WALKER) & ~walker, 1) | opened((alone == BACKGROUND) & walker, 1))
    missed = np.count_nonzero(opened((alone == UNKNOWN) & walker, 1))
    is_plain = not taken.any() and wrong / MAX_WRONG + missed / MAX_MISSED < np.count_nonzero(walker)
    return Segmented(
        pose, Detection(region, label(walker, unknown), foreground.colours, pose.keypoints), bool(is_plain)
    )


def segment_between(
    picture: Picture, before: Segmented, after: Segmented, share: float, background: Background
) -> Detection | None:
    """By the background model alone, this share of the way from one segmented frame to the next, or beside one."""
    (rows, columns), (later_rows, later_columns) = before.detection.region, after.detection.region
    sides = np.array([1 - share, share]) @ [[columns.start, columns.stop], [later_columns.start, later_columns.stop]]
    swing = SWING * (3 if before is after else 1) * before.pose.roi.side
    left, right = ((sides + np.array([-swing, swing])).clip(0, picture.size[0]) // 2 * 2).astype(int).tolist()
    region = np.s_[min(rows.start, later_rows.start) : max(rows.stop, later_rows.stop), left:right]
    if (foreground := background.foreground(picture, region)) is None:
        return None
    labels = _without_network(foreground, ~background.unreliable[region])
    return Detection(region, labels, foreground.colours) if np.count_nonzero(labels == WALKER) >= MIN_PIXELS else None


def _without_network(foreground: Foreground, reliable: np.ndarray) -> np.ndarray:
    sure = foreground.sure & reliable
    walker = sure | (foreground.changed & above_the_feet(sure))
    walker = _joined(walker, eroded(walker, 2))
    return label(walker, foreground.changed | foreground.blind | ~reliable | dilated(walker & foreground.faint, 2))


def occupancy(picture: Picture, poses: Sequence[PoseEstimate]) -> np.ndarray:
    """A thumbnail of where these people are, as `plate` takes it."""
    height, width = picture.thumbnail.shape[:2]
    levels = np.zeros((height, width), np.uint8)
    for pose in poses:
        shrunk = pose._replace(to_frame=pose.to_frame / THUMBNAIL_SCALE)
        person, side = _logits(shrunk, np.s_[0:height, 0:width]) > UNSURE_LOGIT, pose.roi.side / THUMBNAIL_SCALE
        levels[dilated(person, MARGIN * side / 2) & (levels == 0)] = DOUBTFUL
        levels[dilated(person, 1)] = TAKEN
    return levels


def _region(picture: Picture, pose: PoseEstimate) -> Region | None:
    x, y, width, height = cv2.boundingRect((pose.logits[::2, ::2] > 0).view(np.uint8))
    corners = 2 * np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]])
    corners, margin = corners @ pose.to_frame[:, :2].T + pose.to_frame[:, 2], MARGIN * pose.roi.side
    (left, top), (right, bottom) = (
        (corner.clip(0, picture.size) // 2 * 2).astype(int).tolist()
        for corner in (corners.min(0) - margin, corners.max(0) + margin)
    )
    return np.s_[top:bottom, left:right] if width and min(right - left, bottom - top) >= 16 else None


def _logits(pose: PoseEstimate, region: Region) -> np.ndarray:
    rows, columns = region
    to_region = pose.to_frame - [[0, 0, columns.start], [0, 0, rows.start]]
    size = columns.stop - columns.start, rows.stop - rows.start
    return cv2.warpAffine(pose.logits, to_region, size, borderValue=-10.0)


def _joined(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The mask's patches that hold seeds, with their pinholes filled."""
    joined, seeds = np.zeros(mask.shape, np.uint8), dilated(seeds, 2)
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) > 12 and seeds[*np.asarray(contour, int)[:, 0, ::-1].T].any():
            cv2.drawContours(joined, [contour], 0, 1, cv2.FILLED)
    return joined.view(bool) & ~opened(~mask, 1)
