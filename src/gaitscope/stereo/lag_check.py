"""Whether a stereo group's frames were taken together. Equal time stamps do not prove it, and a lag reads as depth.

Cameras in step see the same amount of movement on each line along their baseline, whatever its depth.
"""

import cv2
import numpy as np

from gaitscope.errors import InputError
from gaitscope.stereo.frame_sets import FrameSet
from gaitscope.stereo.groups import Group
from gaitscope.video.streams import Stream

SAMPLE_STEP = 3  # halved pixels between the samples that show where something moves; 4 would beat with a codec's blocks
MOVING_LEVELS = 20  # a change of grey level that noise does not reach
MIN_MOVING_SAMPLES, MIN_MOVING_FRAMES = 20, 8  # less movement than this says nothing about timing
LAGS = (0, -1, 1, -2, 2, -3, 3)  # in frame sets
OUT_OF_STEP = 0.8  # the share of the mismatch that a lag must get under; a false lag raises it by over a third


def check_lag(frame_sets: list[FrameSet], group: Group, streams: list[Stream]) -> None:
    reference = _movement(frame_sets, group, 0)
    moving = reference.sum((1, 2)) >= MIN_MOVING_SAMPLES
    if moving.sum() < MIN_MOVING_FRAMES:
        return
    for index, direction in enumerate(group.directions, start=1):
        along = 2 - int(np.argmax(np.abs(direction)))
        ours, theirs = reference.sum(along), _movement(frame_sets, group, index).sum(along)
        mismatches = 1 + np.array([np.abs(ours - np.roll(theirs, lag, axis=0))[moving].sum(1) for lag in LAGS])
        shares = np.median(mismatches / mismatches[0], axis=1)  # a jump in exposure sways only one frame set
        if shares.min() < OUT_OF_STEP:
            lag = LAGS[shares.argmin()] * np.median(np.diff([frame_set.time for frame_set in frame_sets]))
            raise InputError(
                f"{streams[index].path}: shows each movement about {abs(lag):.2f} s {'before' if lag > 0 else 'after'} "
                f"{streams[0].path} does. Stereo cameras must record the same moments: trim the videos to start "
                "together, or number the images alike."
            )


def _movement(frame_sets: list[FrameSet], group: Group, index: int) -> np.ndarray:
    """(frames - 1, rows, columns): which samples of the group's view change from frame to frame, in one camera."""
    where = np.ascontiguousarray(group.half_maps[index][::SAMPLE_STEP, ::SAMPLE_STEP])
    samples = [cv2.remap(frame_set.halves[index], where, None, cv2.INTER_LINEAR) for frame_set in frame_sets]
    return np.abs(np.diff(np.array(samples, np.int16), axis=0)) > MOVING_LEVELS
