"""People found by BlazePose. Each is picked up once, where something moves, and then followed both ways in time.

The network that gives keypoints needs a square about the person, which the last frame's keypoints predict. So small
people and backs, which the detection network misses, are kept once they have been found in any frame.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from gaitscope.perception.background import Background, differs, sort_pixels
from gaitscope.perception.blazepose import ROI_MARGIN, PoseEstimate, Roi, estimate_pose, find_people
from gaitscope.perception.detectors.background import MAX_PEOPLE
from gaitscope.perception.keypoints import Keypoints, both
from gaitscope.perception.pictures import THUMBNAIL_SCALE, Picture, keyframes
from gaitscope.perception.segmentation import Segmented, occupancy, segment, segment_between
from gaitscope.perception.sightings import WALKER, Detection
from gaitscope.video.ahead import in_threads
from gaitscope.video.images import dilated, opened

MIN_SCORE, MIN_NEW_SCORE = 0.5, 0.9  # to keep someone, and to take up someone new
MIN_ROI_PX = 48  # a smaller person shows no gait
MISPLACED = 0.1  # of its side: a square that is this far from the one that the network asks for is tried again
MAX_GROWTH = 1.4  # of a square between frames; more is a jump to something else
PLATE_KEYFRAMES = 6  # fewer than otherwise will do, since their people are known
MAX_STRIDE = 0.6  # of a square's side: nobody goes further between two of the network's calls
SAME_PERSON = 0.6  # of a mask, that lies in another
SURER = 0.05  # the lead in mean confidence by which one pose of a person replaces another
PATIENCE_S = 0.25  # someone is looked for this long after they were last seen
SPARSE_PERIOD_S = 0.29  # between the network's calls, where the background model may serve the frames between
SEARCH_EVERY_S, WHOLE_VIEW_EVERY_S = 0.5, 4.0
MAX_TRIES_A_FRAME, MAX_TRIES_A_PLACE = 2, 2  # leaves and screens move all the time, and are nobody
_TRUNK = both("shoulder", "hip")


class PoseSearch:
    """Goes through a recording stretch by stretch."""

    def __init__(self) -> None:
        self._carried: list[Roi] = []

    def find(self, every: Sequence[Picture], chosen: Sequence[int]) -> list[list[PoseEstimate]]:
        """Everyone in each of the chosen pictures."""
        pictures = [every[index] for index in chosen]
        self._next = [every[index + 1 if index + 1 < len(every) else index - 1] for index in chosen]
        self._pictures: Sequence[Picture] = pictures
        self._poses: list[list[PoseEstimate]] = [[] for _ in pictures]
        self._failures: list[Roi] = []
        self._period = float(np.median(np.diff([one.time for one in pictures]))) if len(pictures) > 1 else 1.0
        for index in self._spread(WHOLE_VIEW_EVERY_S):
            size = np.array(pictures[index].size)
            for roi in find_people(pictures[index].crop, Roi(size / 2, np.array([0, -size.max() / 2]))):
                self._take_up(index, roi)
        for roi in self._carried:  # after those, since a search from the middle goes both ways at once
            self._take_up(0, roi)
        usual = sort_pixels([pictures[index].thumbnail.copy() for index in keyframes(pictures)])
        for index in self._spread(SEARCH_EVERY_S):
            for patch in self._moving_patches(index, usual[len(usual) // 2]):
                self._search(index, patch)
        self._carried = [pose.roi for pose in self._poses[-1]]
        self._pictures = self._next = []  # which are large
        return self._poses

    def _spread(self, seconds: float) -> list[int]:
        """Indices this far apart, from the middle outward: that is where a walker is most likely to be whole."""
        count, step = len(self._pictures), max(round(seconds / self._period), 1)
        return sorted(range(count // 2 % step, count, step), key=lambda index: abs(index - count // 2))

    def _moving_patches(self, index: int, usual: np.ndarray) -> Iterator[Roi]:
        """Squares about the largest patches that move and belong to nobody yet."""
        now, lag = self._pictures[index].thumbnail, max(round(PATIENCE_S / self._period), 1)
        other = self._pictures[index - lag if index >= lag else min(index + lag, len(self._pictures) - 1)].thumbnail
        unusual = differs(now, usual).astype(np.uint8)
        for pose in self._poses[index]:
            reach = 0.12 * pose.roi.side
            corners = np.array([pose.keypoints.pixels.min(0) - reach, pose.keypoints.pixels.max(0) + reach])
            (left, top), (right, bottom) = (corners / THUMBNAIL_SCALE).clip(0).astype(int)
            unusual[top:bottom, left:right] = 0
        moving = (unusual > 0) & differs(now, other)
        count, parts, boxes, _ = cv2.connectedComponentsWithStats(opened(dilated(unusual > 0, 1), 2).view(np.uint8))
        amounts = np.bincount(parts[moving], minlength=count) * (np.arange(count) > 0)
        # Beside someone who is known, a patch that is wider than tall is a shadow on the floor.
        amounts *= (boxes[:, 3] > boxes[:, 2]) | (not self._poses[index])
        amounts *= THUMBNAIL_SCALE * boxes[:, 3] > MIN_ROI_PX / ROI_MARGIN
        for part in np.argsort(-amounts)[:MAX_TRIES_A_FRAME]:
            corner, size = THUMBNAIL_SCALE * boxes[part, :2], THUMBNAIL_SCALE * boxes[part, 2:4]
            patch = Roi(corner + size / 2, np.array([0, -ROI_MARGIN * size.max() / 2]))
            tries = sum(_misplacement(failure, patch) < 2 * MISPLACED for failure in self._failures)
            if amounts[part] > 0.1 * boxes[part, 4] and tries < MAX_TRIES_A_PLACE:
                yield patch

    def _search(self, index: int, patch: Roi) -> None:
        # What moves may be only the legs, so the detection network gets a wider square.
        found = find_people(self._pictures[index].crop, patch._replace(up=1.6 * patch.up))
        found = [roi for roi in found if not self._is_known(index, roi)]
        if not any([self._take_up(index, roi) for roi in found or ([] if self._poses[index] else [patch])]):  # noqa: C419
            self._failures.append(patch)

    def _is_known(self, index: int, roi: Roi) -> bool:
        return any(_misplacement(pose.roi, roi) < 2 * MISPLACED for pose in self._poses[index])

    def _take_up(self, index: int, roi: Roi) -> bool:
        """Follow whoever is in this square, if they are someone new."""
        if self._is_known(index, roi) or len(self._poses[index]) >= MAX_PEOPLE:
            return False
        pose = _settled(self._pictures[index], roi, tries=4)
        if pose is None or pose.score < MIN_NEW_SCORE or not self._add(index, pose):
            return False
        elapsed, velocity = self._next[index].time - self._pictures[index].time, np.zeros(2)
        if elapsed and (moved := _settled(self._next[index], pose.roi, tries=2)):
            velocity = (moved.roi.centre - pose.roi.centre) / elapsed
        in_threads(partial(self._follow, index, pose, velocity), (1, -1))
        return True

    def _follow(self, start: int, pose: PoseEstimate, velocity: np.ndarray, direction: int) -> None:
        """Until they are lost or meet a pose that is known. `velocity` is in pixels a second."""
        last, roi = start, pose.roi
        for index in range(start + direction, len(self._pictures) if direction > 0 else -1, direction):
            picture = self._pictures[index]
            elapsed = picture.time - self._pictures[last].time
            if abs(elapsed) > max(PATIENCE_S, 1.5 * self._period):
                break
            expected = roi._replace(centre=roi.centre + velocity * elapsed)
            found = _settled(picture, expected, tries=2)
            if found is None or not 1 / MAX_GROWTH < found.roi.side / roi.side < MAX_GROWTH:
                continue
            if not self._add(index, found):
                break
            velocity = (velocity + (found.roi.centre - roi.centre) / elapsed) / 2
            # The square's size and lean are smoothed, since one frame's error would spoil the next.
            last, roi = index, Roi(found.roi.centre, (roi.up + 2 * found.roi.up) / 3)

    def _add(self, index: int, pose: PoseEstimate) -> bool:
        """Unless they are known. A search that strayed onto them from a shadow has a poor pose, which gives way."""
        known = self._poses[index]
        same = [other for other in known if _are_one(pose, other)]
        if any(other.keypoints.confidence.mean() > pose.keypoints.confidence.mean() - SURER for other in same):
            return False
        known[:] = [*(other for other in known if all(other is not one for one in same)), pose]
        return True


class LearnedDetector:
    """The network's masks, with the background model's edges.

    If it is `sparse`, the network sees only a few frames of each step. The background model alone then serves those
    between, wherever it would have got the nearest ones right. That suits views whose depth says more than keypoints.
    """

    def __init__(self, sparse: bool, empty_room: Sequence[np.ndarray] = ()) -> None:
        self._search, self._sparse, self._empty_room = PoseSearch(), sparse, empty_room

    def begin(self, pictures: Sequence[Picture]) -> tuple[list[int], list[np.ndarray]]:
        """Take the next stretch. Returns its keyframes, and where the people are in their thumbnails."""
        period = np.median(np.diff([one.time for one in pictures])) if len(pictures) > 1 else 1.0
        self._step = step = max(int(SPARSE_PERIOD_S / period), 1) if self._sparse else 1
        self._pictures, self._called = pictures, keyframes(pictures, -(-(len(pictures) - 1) // step) + 1)
        self._poses: dict[int, list[PoseEstimate]] = {}  # frees the last stretch's masks
        self._poses = dict(zip(self._called, self._search.find(pictures, self._called), strict=True))
        keys = [self._called[key] for key in keyframes(self._called, PLATE_KEYFRAMES)]
        occupied = [occupancy(pictures[key], self._poses[key]) for key in keys]
        self._background = Background([pictures[key] for key in keys], occupied, self._empty_room)
        return keys, occupied

    def detections(self) -> Iterator[list[Detection]]:
        """Everyone in each of the stretch's pictures."""
        called = {index: self._segmented(self._pictures[index], self._poses[index]) for index in self._called}
        known = [index for index in self._called if called[index]] if self._sparse else self._called
        for index, picture in enumerate(self._pictures):
            if index in known:
                yield [one.detection for one in called[index]]
                continue
            # Someone half behind a pillar is no person to the network, so its nearest frames with people are used.
            place = bisect(known, index)
            before, after = (
                [one for one in side if abs(one - index) <= self._step + 1] for side in (known[:place], known[place:])
            )
            share = (index - before[-1]) / (after[0] - before[-1]) if before and after else 0.0
            yield self._between(picture, called[before[-1]] if before else [], called[after[0]] if after else [], share)
        self._pictures = ()

    def _segmented(self, picture: Picture, poses: Sequence[PoseEstimate]) -> list[Segmented]:
        found = (segment(picture, pose, [one for one in poses if one is not pose], self._background) for pose in poses)
        return [one for one in found if one]

    def _between(
        self, picture: Picture, before: list[Segmented], after: list[Segmented], share: float
    ) -> list[Detection]:
        pairs = [
            (one, min(after, key=lambda later: _misplacement(one.pose.roi, later.pose.roi))) for one in before if after
        ]
        pairs = [(one, later) for one, later in pairs if _misplacement(one.pose.roi, later.pose.roi) < MAX_STRIDE]
        paired = {id(one) for pair in pairs for one in pair}
        # Someone who is seen on one side only is coming into view, or going out of it.
        pairs += [(one, one) for one in (*before, *after) if id(one) not in paired]
        plain = [(one, later) for one, later in pairs if one.is_plain and later.is_plain]
        rois = [
            _blend(one.pose.roi, later.pose.roi, share) for one, later in pairs if not (one.is_plain and later.is_plain)
        ]
        poses: list[PoseEstimate] = []
        for roi in rois:
            if (pose := _settled(picture, roi, tries=2)) and not any(_are_one(pose, other) for other in poses):
                poses.append(pose)
        found = [segment_between(picture, *pair, share, self._background) for pair in plain]
        return [*filter(None, found), *(one.detection for one in self._segmented(picture, poses))]


def with_keypoints(picture: Picture, detection: Detection) -> Detection:
    """Someone whose mask is known, with their keypoints if the network sees a person there."""
    x, y, width, height = cv2.boundingRect((detection.labels == WALKER).view(np.uint8))
    centre = np.array([detection.region[1].start + x + width / 2, detection.region[0].start + y + height / 2])
    pose = _settled(picture, Roi(centre, np.array([0, -1.1 * ROI_MARGIN * max(width, height) / 2])), tries=2)
    return detection._replace(keypoints=pose and pose.keypoints)


def _settled(picture: Picture, roi: Roi, tries: int) -> PoseEstimate | None:
    """The pose in a square, which is moved until it suits the person."""
    pose = None
    for _ in range(tries):
        if roi.side < MIN_ROI_PX or (found := estimate_pose(picture.crop, roi)).score < MIN_SCORE:
            break
        pose = found
        if _misplacement(roi, pose.roi) < MISPLACED:
            break
        roi = pose.roi
    if pose is None:
        return None
    # The network also places what lies beyond the picture's edge, where it only sees the edge repeated.
    pixels, confidence, lifted = pose.keypoints
    inside = np.min((pixels >= 0) & (pixels < picture.size), axis=1)
    return pose._replace(keypoints=Keypoints(pixels, confidence * inside, lifted)) if inside[_TRUNK].any() else None


def _misplacement(roi: Roi, other: Roi) -> float:
    return float(max(np.hypot(*(roi.centre - other.centre)), np.hypot(*(roi.up - other.up))) / roi.side)


def _blend(first: Roi, second: Roi, share: float) -> Roi:
    return Roi(*((1 - share) * one + share * other for one, other in zip(first, second, strict=True)))


def _are_one(first: PoseEstimate, second: PoseEstimate) -> bool:
    """Whether most of the smaller mask lies in the larger."""
    small, large = sorted((first, second), key=lambda pose: pose.area)
    cells = 4 * np.argwhere(small.logits[::4, ::4] > 0)[:, ::-1]
    to_large = cv2.invertAffineTransform(large.to_frame) @ np.r_[small.to_frame, [[0, 0, 1]]]
    columns, rows = np.rint(cells @ to_large[:, :2].T + to_large[:, 2]).astype(int).clip(0, len(large.logits) - 1).T
    return bool(np.count_nonzero(large.logits[rows, columns] > 0) >= SAME_PERSON * len(cells))
