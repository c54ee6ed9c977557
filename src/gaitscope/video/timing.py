"""When a video's frames were taken, from the stamps and tags in its file."""

from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

CAPTURE_RATE_TAG = "com.android.capture.fps"
MIN_HIGH_SPEED_HZ = 100  # under this the tag is only the rate that was asked for, which a phone lowers in dim light
MIN_SLOWING = 1.5  # slow motion plays at half speed or less
_PROGRESSIVE = (0, 1)  # FFmpeg's AV_FIELD_UNKNOWN and AV_FIELD_PROGRESSIVE


class Stamps(NamedTuple):
    ticks: np.ndarray  # one a frame, in the order that they are stored
    seconds: np.ndarray  # increasing, as the file plays
    is_cut: bool
    capture_rate_hz: float | None  # as the camera tagged it

    def times(self, recorded_fps: float | None) -> np.ndarray:
        """Seconds as filmed: at `recorded_fps`, or else at the tagged rate if the file is slow motion."""
        if len(self.seconds) < 2 or not (period := frame_period(self.seconds)) > 0:
            return self.seconds
        tagged = self.capture_rate_hz or 0
        is_slowed = tagged >= MIN_HIGH_SPEED_HZ and tagged * period > MIN_SLOWING
        rate = recorded_fps or (tagged if is_slowed else None)
        return self.seconds / (rate * period) if rate else self.seconds


def read_stamps(container: InputContainer) -> Stamps:
    video = container.streams.video[0]
    if video.codec_context.name == "h264" and video.codec_context.field_order not in _PROGRESSIVE:
        # Any packet may hold a frame or a single field, and only the decoder tells which.
        ticks = np.sort(np.array([frame.pts for frame in container.decode(video)], float))
    else:
        # Xvid writes a packet of one byte for each frame that it is still holding back.
        packets = (packet for packet in container.demux(video) if packet.size > 1 and not packet.is_discard)
        ticks = np.array([packet.dts if packet.pts is None else packet.pts for packet in packets], float)
    seconds = np.sort(ticks) * float(video.time_base or np.nan)
    if container.format.name == "avi" and len(seconds) > 2:
        # AVI cannot start late, so a writer holds the first frame through the delay.
        seconds[0] = seconds[1] - frame_period(seconds[1:])
    return Stamps(ticks, seconds, not len(ticks) or _is_cut(container, ticks), _capture_rate(container))


def frame_period(times: np.ndarray) -> float:
    """The usual time between frames, unswayed by gaps or by stamps that were rounded to milliseconds."""
    intervals = np.diff(times)
    median = np.quantile(intervals, 0.5, method="lower")
    return float(intervals[np.abs(intervals - median) <= 0.3 * median].mean() if median > 0 else median)


def _capture_rate(container: InputContainer) -> float | None:
    tags = {key.lower(): value for key, value in container.metadata.items()}  # Matroska's are in upper case
    try:
        rate = float(tags[CAPTURE_RATE_TAG])
    except (KeyError, ValueError):
        return None
    return rate if np.isfinite(rate) else None


def _is_cut(container: InputContainer, ticks: np.ndarray) -> bool:
    """Whether the frames end well before the duration that the file states."""
    video = container.streams.video[0]
    if not video.time_base or len(ticks) < 2:
        return False
    alone = len(container.streams) == 1  # otherwise the container's duration may be the sound's
    stated = video.duration or (alone and container.duration and container.duration / av.time_base / video.time_base)
    return bool(stated and ticks.max() + 5 * np.diff(np.sort(ticks)).max() < 0.95 * stated)
