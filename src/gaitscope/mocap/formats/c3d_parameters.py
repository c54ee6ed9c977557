"""A C3D file's numbers and its parameter section, on each of the format's three processors."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaitscope.mocap.recording import MocapError

BLOCK = 512
_KEY = 0x50
_INTEL, _DEC, _MIPS = 84, 85, 86
_TEXT, _BYTE, _WORD, _FLOAT = -1, 1, 2, 4
_MAX_STRINGS = 255 * 255


@dataclass(frozen=True)
class C3dFile:
    content: bytes

    def __post_init__(self) -> None:
        if len(self.content) < 2 or self.content[1] != _KEY or self.content[0] < 2:
            raise MocapError("does not begin like a C3D file. Check that it is one, and was copied whole.")
        if self._processor not in (_INTEL, _DEC, _MIPS):
            raise MocapError("its parameter section is damaged. Export the file again.")

    @cached_property
    def _first_parameter(self) -> int:
        return (self.content[0] - 1) * BLOCK + 4

    @cached_property
    def _processor(self) -> int:
        return self._take(self._first_parameter - 1, 1)[0]

    def _take(self, start: int, size: int) -> memoryview:
        if start + size > len(self.content):
            raise MocapError("ends early, so it is cut short or damaged. Copy or export it again.")
        return memoryview(self.content)[start : start + size]

    def words(self, start: int, count: int, *, signed: bool = False) -> np.ndarray:
        order = ">" if self._processor == _MIPS else "<"
        return np.frombuffer(self._take(start, 2 * count), f"{order}{'i' if signed else 'u'}2")

    def floats(self, start: int, count: int) -> np.ndarray:
        if self._processor == _DEC:  # as IEEE, but with the halves exchanged and the exponent two higher
            with np.errstate(invalid="ignore"):
                return self.words(start, 2 * count).reshape(-1, 2)[:, ::-1].copy().view("<f4").ravel() / 4
        return np.frombuffer(self._take(start, 4 * count), ">f4" if self._processor == _MIPS else "<f4")

    def shape(self, name: str) -> tuple[int, ...]:
        """A parameter's dimensions, the fastest first."""
        return self._parameters.get(name, (_TEXT, (), 0))[1]

    def numbers(self, name: str) -> list[float]:
        """A parameter such as POINT:RATE; empty if it is absent. Integers are unsigned, as all counts are."""
        kind, shape, start = self._parameters.get(name, (_TEXT, (), 0))
        if kind not in (_WORD, _FLOAT):
            return []
        read = self.words if kind == _WORD else self.floats
        return [float(value) for value in read(start, math.prod(shape)).tolist()]

    def number(self, name: str, default: float) -> float:
        """A parameter's first value; `default` if it has none that is finite."""
        return next(filter(math.isfinite, self.numbers(name)[:1]), default)

    def strings(self, name: str) -> list[str]:
        kind, shape, start = self._parameters.get(name, (_BYTE, (), 0))
        width, count = (shape or (1,))[0], math.prod(shape[1:])
        if kind != _TEXT or count > _MAX_STRINGS:
            return []
        rows = (bytes(self._take(start + row * width, width)) for row in range(count))
        return [row.partition(b"\0")[0].decode(errors="replace").strip() for row in rows]

    @cached_property
    def _parameters(self) -> dict[str, tuple[int, tuple[int, ...], int]]:
        """Each parameter's type, shape and place, by GROUP:NAME. Records form a linked list, in any order."""
        groups: dict[int, str] = {}
        found = []
        start = self._first_parameter
        data_start = (int(self.words(16, 1)[0]) - 1) * BLOCK
        end = min(data_start if data_start > start else len(self.content), start + 255 * BLOCK)
        while start + 2 < end:
            length, group = np.frombuffer(self._take(start, 2), np.int8).tolist()
            if not group:
                break
            link = start + 2 + abs(length)  # a negative length only marks the record as locked
            name = bytes(self._take(start + 2, abs(length))).decode(errors="replace").upper().strip()
            if group < 0:
                groups[-group] = name
            else:
                kind, dimensions = self._take(link + 2, 2)
                shape = tuple(self._take(link + 4, dimensions))
                found.append((group, name, (_TEXT if kind == 0xFF else kind, shape, link + 4 + dimensions)))
            step = int(self.words(link, 1)[0])
            start = link + step if step else end
        return {f"{groups.get(group)}:{name}": record for group, name, record in reversed(found)}
