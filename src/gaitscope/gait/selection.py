"""Which part of a recording is measured, and by whose events."""

from dataclasses import dataclass, replace
from typing import Literal

from gaitscope.body_model import Motion
from gaitscope.errors import InputError

Events = Literal["auto", "detect"]


@dataclass(frozen=True)
class Selection:
    """`start` and `end` are seconds on the recording's own clock. "detect" ignores its stored events and plates."""

    start: float | None = None
    end: float | None = None
    events: Events = "auto"

    def __post_init__(self) -> None:
        if self.events not in ("auto", "detect"):
            raise InputError(f"'{self.events}' is no source of events. Choose auto or detect.")
        if self.start is not None and self.end is not None and not self.start < self.end:
            raise InputError(f"the start, {self.start:g} s, is not before the end, {self.end:g} s. Exchange them.")

    def apply(self, motion: Motion) -> Motion:
        """A motion that gives the selected figures when it is measured whole, as a stored result is."""
        if self.events == "detect" and motion.contacts:
            motion = replace(motion, contacts=())
        if self.start is None and self.end is None:
            return motion
        first, last = motion.times[[0, -1]]
        start, end = first if self.start is None else self.start, last if self.end is None else self.end
        chosen = (start - 1e-9 <= motion.times) & (motion.times <= end + 1e-9)
        if chosen.sum() < 2:
            raise InputError(
                f"nothing was recorded from {start:g} to {end:g} s: its clock runs from {first:.2f} to {last:.2f} s. "
                "Choose a start and an end within that."
            )
        return motion if chosen.all() else motion[chosen]


WHOLE = Selection()
