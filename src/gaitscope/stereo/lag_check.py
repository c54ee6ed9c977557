"""Whether a stereo group's frames were taken together. Equal time stamps do not prove it, and a lag reads as depth.

Depth shifts a picture only along the baseline. So cameras in step see the same amount of movement on each line along
it, which shows a lag of whole frame sets. They also see each moving corner on the same line, which shows a lag of less
than one, as when thinned video has lost a frame. A lag may begin or end anywhere, so any run of frames may prove it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.stereo.frame_sets import FrameSet
from gaitscope.stereo.groups import CameraGroup
from gaitscope.video.streams import Stream

SAMPLE_STEP = 3  # halved pixels between the samples that show where something moves; 4 would beat with a codec's blocks
MOVING_LEVELS = 20  # a change of grey level that noise does not reach
MIN_MOVING_SAMPLES, MIN_MOVING_FRAMES = 20, 8  # less movement than this says nothing about timing
LINE_LAGS = (-1, 1, -2, 2, -3, 3, -4, 4, -5, 5)  # in frame sets
OUT_OF_STEP = 0.8  # the share of the mismatch that a lag must get under; a false lag raises it by over a third
LINE_CAP, LINE_PROOF = 0.7, 4.5  # of log ratios of mismatch: the most for a frame, and a sum that chance keeps under 3

CORNER_LAGS = (-1, 1, -0.5, 0.5, -0.25, 0.25)  # a frame of video at 15, 30 and 60 Hz
CORNERS, CORNER_LEVELS = 24, 12  # how many are followed, among pixels that change by this much
CORNER_NOISE_PX = 0.15  # halved; the scale of a Cauchy distribution, since some corners are followed wrongly
CORNER_CAP, CORNER_PROOF = 20, 24  # of log likelihood ratios: the most for a frame, and a sum; chance stays under 15
CORNER_STEP, CORNER_DOUBT = 3, 1.5  # one frame set in so many is sampled, and such a sum calls for the others
MARGIN_PX = 24  # halved, about what moves: room for a disparity, or for a foot's travel


class _Lag(NamedTuple):
    strength: float  # over 1 is proof
    frame_sets: float  # by which the partner shows things early
    start: int


def check_lag(frame_sets: list[FrameSet], group: CameraGroup, streams: list[Stream]) -> None:
    if len(frame_sets) < 3:
        return
    reference = _movement(frame_sets, group, 0)
    for index, direction in enumerate(group.directions, start=1):
        along = 2 - int(np.argmax(np.abs(direction)))
        lags = _line_lags(reference.sum(along), _movement(frame_sets, group, index).sum(along))
        _refuse(max(lags, default=_Lag(0, 0, 0)), frame_sets, streams[index], streams[0])
    for partner, lag in zip(streams[1:], _corner_lags(frame_sets, group, reference), strict=True):
        _refuse(lag, frame_sets, partner, streams[0])


def _refuse(lag: _Lag, frame_sets: list[FrameSet], partner: Stream, reference: Stream) -> None:
    if lag.strength > 1:
        seconds = lag.frame_sets * np.median(np.diff([frame_set.time for frame_set in frame_sets]))
        raise InputError(
            f"{partner.path}: is out of step, and by {frame_sets[lag.start].time:.1f} s shows each movement about "
            f"{abs(seconds):.2f} s {'before' if seconds > 0 else 'after'} {reference.path} does. A camera lost frames "
            "or started late, and stereo cameras must record the same moments: keep to the time before with `end=`, "
            "trim the videos to start together, or number the images alike."
        )


def _movement(frame_sets: list[FrameSet], group: CameraGroup, index: int) -> np.ndarray:
    """(frames - 1, rows, columns): which samples of the group's view change from frame to frame, in one camera."""
    where = np.ascontiguousarray(group.half_maps[index][::SAMPLE_STEP, ::SAMPLE_STEP])
    samples = [cv2.remap(frame_set.halves[index], where, None, cv2.INTER_LINEAR) for frame_set in frame_sets]
    return np.abs(np.diff(np.array(samples, np.int16), axis=0)) > MOVING_LEVELS


def _line_lags(ours: np.ndarray, theirs: np.ndarray) -> Iterator[_Lag]:
    """From two cameras' (frames - 1, lines) counts of moving samples."""
    moving = ours.sum(1) >= MIN_MOVING_SAMPLES
    if moving.sum() < MIN_MOVING_FRAMES:
        return
    noise = np.sqrt(1 + ours.sum(1) + theirs.sum(1))  # of counting, which is most of a distant walker's mismatch
    for lag in LINE_LAGS:
        shares = (noise + np.abs(ours - np.roll(theirs, lag, axis=0)).sum(1)) / (noise + np.abs(ours - theirs).sum(1))
        total, start = _best_run(-np.log(shares).clip(-LINE_CAP, LINE_CAP) * moving)
        yield _Lag(total / LINE_PROOF, lag, start)
        # A jump in exposure sways only one frame set, and so not the median.
        yield _Lag(OUT_OF_STEP / float(np.median(shares[moving])), lag, int(moving.argmax()))


def _corner_lags(frame_sets: list[FrameSet], group: CameraGroup, movement: np.ndarray) -> Iterator[_Lag]:
    """Each partner's likeliest lag. A sample of the frames comes first, and the rest only if it raises a doubt."""
    evidence = np.zeros((len(group.directions), len(CORNER_LAGS), len(frame_sets)))
    for start in range(CORNER_STEP):
        for frame in range(len(frame_sets) - 2 - start, 0, -CORNER_STEP):
            moving = movement[frame - 1] | movement[frame]
            if (flows := _corner_flows(frame_sets[frame - 1 : frame + 2], group, moving)) is not None:
                evidence[..., frame] = [
                    _log_ratios(flows[[0, 1, 2 + n]], way) for n, way in enumerate(group.directions)
                ]
        runs = [max(_best_run(row) for row in each.clip(-CORNER_CAP, CORNER_CAP)) for each in evidence]
        if max(runs)[0] < CORNER_DOUBT:
            break
    for each, (total, start) in zip(evidence, runs, strict=True):
        best = int(each.sum(1, where=each > 0).argmax())  # uncapped, to tell the lag's size
        yield _Lag(total / CORNER_PROOF, CORNER_LAGS[best], start)


def _log_ratios(flows: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """How much likelier each lag is than none. Across the baseline, a lag shifts a corner as time itself does."""
    shifts = flows @ [direction[1], -direction[0]] / np.linalg.norm(direction) / CORNER_NOISE_PX
    earlier, later, seen = shifts[:, np.isfinite(shifts).all(0)]
    lags = np.array(CORNER_LAGS)[:, None]
    expected = np.abs(lags) * np.where(lags > 0, later, earlier)
    return (np.log1p(seen**2) - np.log1p((seen - expected) ** 2)).sum(1)


def _corner_flows(three: list[FrameSet], group: CameraGroup, moving: np.ndarray) -> np.ndarray | None:
    """(2 + partners, corners, 2): from the middle frame to the one before, the one after, and each partner's."""
    x, y, width, height = SAMPLE_STEP * np.array(cv2.boundingRect(moving.view(np.uint8)))
    if not width:
        return None
    region = np.s_[max(y - MARGIN_PX, 0) : y + height + MARGIN_PX, max(x - MARGIN_PX, 0) : x + width + MARGIN_PX]
    before, now, after = (group.warp_half(frame_set.halves[0], 0, region) for frame_set in three)
    changed = cv2.min(cv2.absdiff(before, now), cv2.absdiff(after, now)) > CORNER_LEVELS
    mask = cv2.erode(changed.view(np.uint8), np.ones((2, 2), np.uint8))
    corners = cv2.goodFeaturesToTrack(now, CORNERS, 0.02, 4, mask=mask, blockSize=5)
    if corners is None:
        return None
    others = [before, after]
    for index, half in enumerate(three[1].halves[1:], start=1):
        partner = group.warp_half(half, index, region)
        others.append(cv2.convertScaleAbs(partner, alpha=(cv2.mean(now)[0] + 1) / (cv2.mean(partner)[0] + 1)))
    return np.array([_flow(now, other, corners.reshape(-1, 2)) for other in others])


def _flow(image: np.ndarray, other: np.ndarray, corners: np.ndarray) -> np.ndarray:
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(image, other, corners, None, winSize=(9, 9), maxLevel=2, criteria=until)
    return np.where(found.reshape(-1, 1) > 0, moved.reshape(-1, 2) - corners, np.nan)


def _best_run(evidence: np.ndarray) -> tuple[float, int]:
    """The largest sum of neighbouring values, and where they start."""
    sums = np.r_[0, np.cumsum(evidence)]
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = end - int(np.argmin(sums[end::-1]))
    return float(sums[end] - sums[start]), min(start, len(evidence) - 1)
