"""People put together from the pieces of a mask. A shirt that matches the room leaves a head above two legs."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from gaitscope.perception.background import Foreground
from gaitscope.perception.detectors.background import MAX_PEOPLE, above_the_feet
from gaitscope.perception.sightings import Detection, label

MIN_ROWS = 20  # pixels; a smaller figure shows no gait
JOIN = (0.04, 0.2)  # of their height (across, up): pieces nearer than this are one person
MAX_PIECES = 40  # in a frame; the smaller ones beyond are noise
FRAGMENT = 0.6  # of someone's last height: a shorter piece that lies mostly where they were is theirs


def people_from_pieces(foregrounds: Iterable[Foreground | None]) -> Iterator[list[Detection]]:
    """Everyone in each of some consecutive frames."""
    before: list[np.ndarray] = []
    for foreground in foregrounds:
        people, before = _people(foreground, before) if foreground else ([], [])
        yield people


def _people(foreground: Foreground, before: list[np.ndarray]) -> tuple[list[Detection], list[np.ndarray]]:
    """With their boxes (left, top, right, bottom) in the view, as `before` has those of the last frame."""
    corner = np.tile([foreground.region[1].start, foreground.region[0].start], 2)
    groups, stats = _grouped(foreground.changed)
    boxes, owners, sizes = stats[:, :4] + corner, np.arange(len(stats)), stats[:, 2:4] - stats[:, :2]
    for box in before:
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
        shared[0] = 0
        theirs = (2 * shared > sizes.prod(axis=1)) & (sizes[:, 1] < FRAGMENT * (box[3] - box[1]))
        owners[theirs] = owners[shared.argmax()]
    areas = np.bincount(owners, stats[:, cv2.CC_STAT_AREA])
    people, found = [], []
    for owner in 1 + np.argsort(-areas[1:])[:MAX_PEOPLE]:
        changed = foreground.changed & (owners == owner)[groups]
        walker = changed & (foreground.sure | above_the_feet(foreground.sure & changed))
        x, y, width, height = cv2.boundingRect(walker.view(np.uint8))
        if height >= MIN_ROWS:
            people.append(Detection(foreground.region, label(walker, foreground.blind), foreground.colours))
            found.append(np.array([x, y, x + width, y + height]) + corner)
    return people, found


def _grouped(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's group of pieces (0: none), and each group's left, top, right, bottom and area."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    stats[:, 2:4] = stats[:, :2] + stats[:, 2:4]
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:MAX_PIECES]
    waiting = dict(zip(largest.tolist(), stats[largest].tolist(), strict=True))
    group_of, groups = np.zeros(count, int), [[0] * 5]
    while waiting:
        joined, members = [next(iter(waiting))], []
        while joined:
            group_of[joined] = len(groups)
            members += [waiting.pop(piece) for piece in joined]
            left, top, right, bottom, areas = zip(*members, strict=True)
            group = [min(left), min(top), max(right), max(bottom), sum(areas)]
            joined = [number for number, piece in waiting.items() if _belongs(piece, group)]
        groups.append(group)
    return group_of[np.asarray(labels, int)], np.array(groups)


def _belongs(piece: list[int], group: list[int]) -> bool:
    across, up = (max(piece[axis], group[axis]) - min(piece[axis + 2], group[axis + 2]) for axis in (0, 1))
    heights = piece[3] - piece[1], group[3] - group[1]
    beside = up < -FRAGMENT * min(heights) and heights[0] > FRAGMENT * heights[1]
    reach = piece[4] ** 0.5  # a speck joins only what it nearly touches
    return not beside and across < min(JOIN[0] * heights[1], reach / 4) and up < min(JOIN[1] * sum(heights), reach)
