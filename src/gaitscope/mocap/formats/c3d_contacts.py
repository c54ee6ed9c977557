"""A C3D file's own evidence of contact: the events that a lab marked, and force plates of the format's types 1 to 4."""

import math
import re
from collections.abc import Iterator

import numpy as np

from gaitscope.body_model.motion import Contact, ContactKind, Side
from gaitscope.mocap.formats.c3d_parameters import C3dFile
from gaitscope.mocap.vectors import axes_from, norm

_CONTACT_N = 20.0  # the usual threshold on the vertical force
_MIN_PEAK_N = 80.0  # a toddler weighs more; a plate's noise and a brushing toe give less
_MIN_CONTACT_S = 0.06  # shorter than a sprinter's stance
_PRESSURE_WINDOW_S = 0.1  # the centre of pressure is noise at the threshold itself, so it is averaged over this
_CHANNELS = {1: 6, 2: 6, 3: 8, 4: 6}  # by a plate's type

# Spellings in lower case and without separators, the most trusted first: measured, unmarked, estimated.
_SPELLINGS: dict[ContactKind, tuple[str, ...]] = {
    "strike": ("mfs", "(foot|heel)(strike|contact)|initialcontact|footon|hs|ic|fs", "on", "efs"),
    "toe_off": ("mfo", "(foot|toe)off|to|fo", "off", "efo"),
}
_SIDES: dict[Side, str] = {"left": "left|l", "right": "right|r"}
_SAME_EVENT_S = 0.2  # no foot strikes twice within this, so such marks are of one event

# Byte offsets of the header's own events.
_HEADER_COUNT, _HEADER_TIMES, _HEADER_LABELS = 300, 304, 396
_MAX_HEADER_EVENTS = 18


def plate_contacts(file: C3dFile, analog: np.ndarray, start_s: float, rate_hz: float) -> list[Contact]:
    """From the (samples, channels) values as stored, with positions in the file's frame and unit."""
    contacts = []
    with np.errstate(all="ignore"):
        for corners, force, moment in _plates(file, analog):
            load = _load(force)
            window = max(1, round(_PRESSURE_WINDOW_S * rate_hz))
            for on, off in np.flatnonzero(np.diff(load > _CONTACT_N, prepend=False, append=False)).reshape(-1, 2):
                if off - on < _MIN_CONTACT_S * rate_hz or load[on:off].max() < _MIN_PEAK_N:
                    continue
                first, last = slice(on, min(on + window, off)), slice(max(on, off - window), off)
                if on > 0:
                    position = _centre_of_pressure(corners, force[first], moment[first])
                    contacts.append(Contact(None, "strike", float(start_s + on / rate_hz), "plates", position))
                if off < len(load):
                    position = _centre_of_pressure(corners, force[last], moment[last])
                    contacts.append(Contact(None, "toe_off", float(start_s + off / rate_hz), "plates", position))
    return contacts


def _plates(file: C3dFile, analog: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each plate's corners, its force along its Z axis, and the (samples, 2) moment about its surface's centre.

    A plate that the file does not describe whole is passed over: the markers do not depend on it.
    """
    kinds, channels, corners, origins, matrices = (
        np.array(file.numbers(f"FORCE_PLATFORM:{name}"))
        for name in ("TYPE", "CHANNEL", "CORNERS", "ORIGIN", "CAL_MATRIX")
    )
    used = file.number("FORCE_PLATFORM:USED", 0)
    rows = next(iter(file.shape("FORCE_PLATFORM:CHANNEL")), 0)
    for plate, kind in enumerate(kinds):
        own = channels[plate * rows :][: min(rows, _CHANNELS.get(kind, 0))] - 1
        outline, origin, matrix = corners[12 * plate :][:12], origins[3 * plate :][:3], matrices[36 * plate :][:36]
        described = len(own) == _CHANNELS.get(kind) and len(outline) == 12 and len(origin) == 3
        if plate < used and described and (kind != 4 or len(matrix) == 36):
            values = _scaled(file, analog, own)
            if values is not None and np.isfinite(outline).all():
                values = values @ matrix.reshape(6, 6) if kind == 4 else values
                yield outline.reshape(4, 3), *_wrench(kind, values, origin)


def _scaled(file: C3dFile, analog: np.ndarray, channels: np.ndarray) -> np.ndarray | None:
    scales, offsets = (np.array(file.numbers(f"ANALOG:{name}")) for name in ("SCALE", "OFFSET"))
    if not ((channels >= 0) & (channels < min(analog.shape[1], len(scales), len(offsets)))).all():
        return None
    columns = channels.astype(int)
    values, zeros = analog[:, columns].astype(float), offsets[columns]
    if file.strings("ANALOG:FORMAT")[:1] != ["UNSIGNED"]:
        zeros = np.where(zeros < 2**15, zeros, zeros - 2**16)
    elif analog.dtype.kind == "i":
        values %= 2**16
    return np.nan_to_num((values - zeros) * scales[columns] * file.number("ANALOG:GEN_SCALE", 1))


def _wrench(kind: int, values: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if kind == 1:  # the channels hold the centre of pressure itself
        return values[:, 2], values[:, 2:3] * values[:, [4, 3]] * [1, -1]
    if kind == 3:  # four load cells, whose offsets from the centre `origin` holds
        cells = values[:, 4:]
        return cells.sum(axis=1), cells @ np.array([[1, -1], [1, 1], [-1, 1], [-1, -1]]) * np.abs(origin[[1, 0]])
    surface = -origin if origin[2] > 0 else origin  # writers differ on which way this vector points
    return values[:, 2], (values[:, 3:] + np.cross(values[:, :3], surface))[:, :2]


def _load(force: np.ndarray) -> np.ndarray:
    """The force as a positive weight, less what the empty plate reads."""
    load = force if force.max() > -force.min() else -force
    least = np.percentile(load, 2)
    return load - np.median(load[load <= least + 2 * _CONTACT_N]) if least < _MIN_PEAK_N else load


def _centre_of_pressure(corners: np.ndarray, force: np.ndarray, moment: np.ndarray) -> tuple[float, float, float]:
    """Weighted by the force; the plate's centre where that falls off the plate."""
    sides = corners[0] - corners[[1, 3]]
    local = moment.sum(axis=0)[::-1] * [-1, 1] / force.sum()
    on_plate = (np.abs(local) <= 0.55 * norm(sides)).all()
    offset = axes_from("x", sides[0], "y", sides[1])[:, :2] @ local if on_plate else 0.0
    x, y, z = (corners.mean(axis=0) + np.nan_to_num(offset)).tolist()
    return x, y, z


def marked_contacts(file: C3dFile) -> list[Contact]:
    """In order of time, in seconds from the capture's first frame, each event once."""
    marks = [mark for mark in (*_parameter_events(file), *_header_events(file)) if math.isfinite(mark[1])]
    contacts: list[Contact] = []
    for kind, spellings in _SPELLINGS.items():
        for side, word in _SIDES.items():
            times: list[float] = []
            for spelling in spellings:
                pattern = re.compile(rf"(general|{side})?(({word})({spelling})|({spelling})({word}))\d*")
                for name, time in marks:
                    if pattern.fullmatch(name) and all(abs(time - known) > _SAME_EVENT_S for known in times):
                        times.append(time)
            contacts += [Contact(side, kind, time, "file") for time in times]
    return sorted(contacts, key=lambda contact: contact.time)


def _parameter_events(file: C3dFile) -> list[tuple[str, float]]:
    clock = file.numbers("EVENT:TIMES")
    times = [60 * minutes + seconds for minutes, seconds in zip(clock[::2], clock[1::2], strict=False)]
    contexts, labels = ([*file.strings(f"EVENT:{name}"), *[""] * len(times)] for name in ("CONTEXTS", "LABELS"))
    return [(_plain(context + label), time) for context, label, time in zip(contexts, labels, times, strict=False)]


def _header_events(file: C3dFile) -> list[tuple[str, float]]:
    count = int(file.words(_HEADER_COUNT, 1)[0])
    if count > _MAX_HEADER_EVENTS:
        return []
    text = file.content[_HEADER_LABELS : _HEADER_LABELS + 4 * count]
    labels = (text[4 * row : 4 * row + 4].decode(errors="replace") for row in range(count))
    return list(zip(map(_plain, labels), file.floats(_HEADER_TIMES, count).tolist(), strict=True))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
