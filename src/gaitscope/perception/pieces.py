"""People put together from the pieces of a mask. A shirt that matches the room leaves a head above two legs."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from gaitscope.perception.background import Foreground
from gaitscope.perception.detectors.background import MAX_PEOPLE, above_the_feet
from gaitscope.perception.sightings import Detection, label

MIN_ROWS = 20  # pixels; a smaller figure shows no gait
BRIDGE = np.array([0.04, 0.3])  # of the tallest piece's height (across, up): pieces nearer than this are one person
FRAGMENT = 0.6  # of someone's last height: a shorter piece that lies mostly where they were is theirs


def people_from_pieces(foregrounds: Iterable[Foreground | None]) -> Iterator[list[Detection]]:
    """Everyone in each of some consecutive frames."""
    before: list[np.ndarray] = []
    for foreground in foregrounds:
        people, before = _people(foreground, before) if foreground else ([], [])
        yield people


def _people(foreground: Foreground, before: list[np.ndarray]) -> tuple[list[Detection], list[np.ndarray]]:
    """With their boxes (left, top, right, bottom) in the view, as `before` has those of the last frame."""
    corner = np.tile([foreground.window[1].start, foreground.window[0].start], 2)
    count, groups, stats, _ = cv2.connectedComponentsWithStats(_bridged(foreground.changed))
    boxes, owners = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]] + corner, np.arange(count)
    for box in before:
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
        shared[0] = 0
        theirs = (2 * shared > stats[:, 2] * stats[:, 3]) & (stats[:, 3] < FRAGMENT * (box[3] - box[1]))
        owners[theirs] = owners[shared.argmax()]
    areas = np.bincount(owners, stats[:, cv2.CC_STAT_AREA])
    people, found = [], []
    for owner in 1 + np.argsort(-areas[1:])[:MAX_PEOPLE]:
        changed = foreground.changed & (owners == owner)[groups]
        walker = changed & (foreground.sure | above_the_feet(foreground.sure & changed))
        x, y, width, height = cv2.boundingRect(walker.view(np.uint8))
        if height >= MIN_ROWS:
            people.append(Detection(foreground.window, label(walker, foreground.blind), foreground.colours))
            found.append(np.array([x, y, x + width, y + height]) + corner)
    return people, found


def _bridged(mask: np.ndarray) -> np.ndarray:
    """With a margin about each piece but the largest. A speck's is small, so it joins only what it nearly touches."""
    bridged = mask.astype(np.uint8)
    pieces = cv2.connectedComponentsWithStats(bridged)[2][1:]
    reach = BRIDGE * pieces[:, cv2.CC_STAT_HEIGHT].max(initial=0)
    for x, y, width, height, area in pieces[np.argsort(-pieces[:, cv2.CC_STAT_AREA])[1:]].tolist():
        across, up = np.minimum(reach, np.sqrt(area) * np.array([0.25, 1])).round().astype(int).tolist()
        cv2.rectangle(bridged, (x - across, y - up), (x + width - 1 + across, y + height - 1 + up), 1, cv2.FILLED)
    return bridged
