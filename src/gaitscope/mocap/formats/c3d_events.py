"""The foot strikes and toe-offs that a lab marked in a C3D file."""

import math
import re

from gaitscope.body_model.motion import Contact, ContactKind, Side
from gaitscope.mocap.formats.c3d_parameters import C3dFile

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
