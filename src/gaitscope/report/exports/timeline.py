"""An even clock for formats that state one frame rate, and what is known at each of its ticks."""

import io
import logging
from typing import NamedTuple

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import PARENTS, SEGMENTS
from gaitscope.errors import InputError
from gaitscope.gait.course import stretches
from gaitscope.report.geometry import known_points, known_segments
from gaitscope.simulation.staging import sample

log = logging.getLogger(__name__)

MAX_FRAMES = 2_000_000  # two hours at 240 Hz
_LONGEST_BRIDGE_S = 0.25  # dropped frames are interpolated; a longer absence stays a gap
_LEGS = [index for index, name in enumerate(SEGMENTS) if name.endswith(("thigh", "shank"))]


class Timeline(NamedTuple):
    motion: Motion
    rate: float  # frames a second
    known: np.ndarray  # (frames, segments)

    @property
    def markers(self) -> tuple[np.ndarray, np.ndarray]:
        """Which skeleton points are ever known, and their (frames, n, 3) paths with NaN where they are not."""
        known = known_points(self.known)
        kept = np.flatnonzero(known.any(axis=0))
        return kept, np.where(known[..., None], self.motion.points, np.nan)[:, kept]


def even_timeline(motion: Motion) -> Timeline:
    """The motion at its usual frame rate. Evenly timed frames come through unchanged."""
    if len(motion) < 2:
        raise InputError("one frame has no frame rate, which this format needs. Export it as .ply.")
    steps = np.diff(motion.times)
    usual = steps[steps < 1.5 * np.median(steps)].mean()
    count = round((motion.times[-1] - motion.times[0]) / usual) + 1
    if count > MAX_FRAMES:
        raise InputError(f"{count} frames are past the limit of {MAX_FRAMES}. Export a part of the recording.")
    times = np.linspace(motion.times[0], motion.times[-1], count)
    position = np.interp(times, motion.times, np.arange(len(motion))).round(3)
    before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
    segments = known_segments(motion)
    bridged = motion.times[after] - motion.times[before] < max(_LONGEST_BRIDGE_S, 1.5 * usual)
    if filled := np.count_nonzero(segments.any(axis=1) & ~motion.confidence.any(axis=1)):
        log.info("the walker was hidden in %d frames, which come from the motion model.", filled)
    rate = round((count - 1) / (times[-1] - times[0]), 4)
    return Timeline(sample(motion, times), rate, segments[before] & segments[after] & bridged[:, None])


def unbroken(timeline: Timeline) -> tuple[Timeline, list[str]]:
    """For formats that cannot mark a gap: the longest stretch with both legs, and the segments known throughout it."""
    if not (runs := stretches(np.asarray(timeline.known[:, _LEGS].all(axis=1)))):
        raise InputError("no frame shows both legs, and this format cannot mark what is missing. Use .trc or .c3d.")
    rows = max(runs, key=lambda run: run.stop - run.start)
    motion, known = timeline.motion[rows], timeline.known[rows]
    if len(motion) < len(timeline.motion):
        span = f"{motion.times[0]:.2f} to {motion.times[-1]:.2f} s"
        log.warning("this format cannot mark gaps, so it holds only %s. TRC and C3D hold everything.", span)
    whole = np.array(known.all(axis=0))
    whole[0] = True  # the root carries the legs
    for segment, parent in enumerate(PARENTS[1:], 1):
        whole[segment] &= whole[parent]
    if not whole.all():
        log.info("left out, since not observed throughout: %s.", ", ".join(np.array(SEGMENTS)[~whole]))
    return Timeline(motion, timeline.rate, known), [name for name, kept in zip(SEGMENTS, whole, strict=True) if kept]


def text_table(header: list[str], rows: np.ndarray, formats: str | list[str], separator: str = "\t") -> bytes:
    text = io.StringIO()
    np.savetxt(text, rows, formats, separator, header="\n".join(header), comments="")
    return text.getvalue().encode()


def euler_degrees(matrices: np.ndarray, order: str) -> np.ndarray:
    """(frames, 3) intrinsic angles, without jumps of a full turn."""
    from scipy.spatial.transform import Rotation

    return np.degrees(np.unwrap(Rotation.from_matrix(matrices).as_euler(order, suppress_warnings=True), axis=0))
