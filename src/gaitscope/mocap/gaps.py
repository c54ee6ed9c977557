"""Spikes and short gaps in a path, mended from its own motion."""

import numpy as np

from gaitscope.mocap.vectors import norm, seen

SHORT_GAP_S = 0.15
_SPIKE_RATIO = 5.0  # a spike is this many times sharper than the path's sharp turns


def bridged(values: np.ndarray) -> np.ndarray:
    """(frames, n) values with straight lines across every gap, and held beyond the ends."""
    rows = np.flatnonzero(seen(values))
    return np.column_stack([np.interp(np.arange(len(values)), rows, column) for column in values[rows].T])


def without_spikes(path: np.ndarray, smallest: float) -> np.ndarray:
    """NaN where a sample leaves the line between its neighbours by `smallest` or more, and far more than others do."""
    kinks = norm(np.diff(path, 2, axis=0)) / 2
    if not (kinks > smallest).any():
        return path
    spikes = kinks > max(smallest, _SPIKE_RATIO * np.nanpercentile(kinks, 95))
    return np.where(np.pad(spikes, 1)[:, None], np.nan, path)


def fill_short_gaps(path: np.ndarray, rate_hz: float, longest_s: float = SHORT_GAP_S) -> np.ndarray:
    """A cubic across each short gap, which meets the path's position and velocity on both sides."""
    rows = np.flatnonzero(seen(path))
    spans = np.diff(rows)
    short = np.flatnonzero((spans > 1) & (spans - 1 <= max(1, longest_s * rate_hz)))
    if not len(short):
        return path
    path = path.copy()
    for gap in short:
        near = rows[max(0, gap - 1) : gap + 3]
        near = near[(near >= rows[gap] - spans[gap]) & (near <= rows[gap + 1] + spans[gap])]
        cubic = np.polynomial.polynomial.polyfit(near - rows[gap], path[near], len(near) - 1)
        path[rows[gap] + 1 : rows[gap + 1]] = np.polynomial.polynomial.polyval(np.arange(1, spans[gap]), cubic).T
    return path
