"""Biovision hierarchy files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gaitscope.mocap.formats.joints import euler_matrices, pose_joints
from gaitscope.mocap.formats.text import number, read_lines, row_numbers
from gaitscope.mocap.recording import MocapError, RawRecording, check_size

_KEYWORD = re.compile(r"([{}]|(?<!\S)(?:root|joint|end\s+site|offset|channels)(?![^\s{]))", re.IGNORECASE)
_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation", "scale")}
_SMALL_DEPARTURE = 0.2  # of the bone's OFFSET
_ROUNDING_HZ = 0.01  # a frame time of 0.008333 s stands for 120 Hz


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path, fps: float | None = None) -> RawRecording:
    lines = read_lines(path)
    start = next((index for index, line in enumerate(lines) if line.strip().upper() == "MOTION"), None)
    if start is None:
        raise MocapError("has no MOTION section, so it is cut short or is not a BVH file. Export it again.")
    joints = _read_hierarchy(lines[:start])
    values, rate = _read_frames(lines, start + 1, joints)

    offsets = np.tile([joint.offset for joint in joints], (len(values), 1, 1))
    rotations = np.empty((len(values), len(joints), 3, 3))
    first = 0
    for index, joint in enumerate(joints):
        columns = dict(enumerate(joint.channels, first))
        first += len(columns)
        moving = {
            "xyz".index(channel[0]): column for column, channel in columns.items() if channel.endswith("position")
        }
        if moving:
            moves, rest = values[:, list(moving.values())], offsets[:, index, list(moving)]
            # Positions replace the OFFSET, as Blender reads them, but some writers give a bone's departure from it.
            departures = joint.parent >= 0 and np.abs(moves).sum() < _SMALL_DEPARTURE * np.abs(rest).sum()
            offsets[:, index, list(moving)] = moves + departures * rest
        turning = [column for column, channel in columns.items() if channel.endswith("rotation")]
        rotations[:, index] = euler_matrices([columns[column][0] for column in turning], np.radians(values[:, turning]))
    positions, hierarchy = pose_joints([joint.parent for joint in joints], offsets, rotations)
    return RawRecording(tuple(joint.name for joint in joints), positions, fps or rate, hierarchy=hierarchy)


def _read_hierarchy(lines: list[str]) -> list[_Joint]:
    joints: list[_Joint] = []
    inside: list[int] = []
    for line_number, line in enumerate(lines, 1):
        where = f"line {line_number}"
        named = re.match(r"\s*(root|joint)\s+([^{]*)(.*)", line, re.IGNORECASE)  # a joint may itself be called Root
        parts = [named[1], named[2], *_KEYWORD.split(named[3])[1:]] if named else _KEYWORD.split(line)[1:]
        for keyword, rest in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
            words = rest.lower().split()
            if keyword == "root" or (keyword == "joint" and inside):
                joints.append(_Joint(rest.strip(), inside[-1] if inside else -1))
            elif keyword == "{" and joints:
                inside.append(len(joints) - 1)
            elif not inside:
                raise MocapError(f"{where}: {keyword!r} stands outside any joint. Export the file again.")
            elif keyword == "}":
                inside.pop()
            elif keyword.startswith("end"):
                joints.append(_Joint(f"{joints[inside[-1]].name} end", inside[-1]))
            elif keyword == "offset" and len(words) == 3:
                joints[inside[-1]].offset = [number(word, where) for word in words]
            elif keyword == "channels" and words[:1] == [str(len(words) - 1)] and _CHANNELS.issuperset(words[1:]):
                joints[inside[-1]].channels = words[1:]
            else:
                raise MocapError(f"{where}: this {keyword.upper()} is malformed. Export the file again.")
    if inside or not any(joint.channels for joint in joints):
        raise MocapError("its HIERARCHY is incomplete. Export the file again.")
    return joints


def _read_frames(lines: list[str], start: int, joints: list[_Joint]) -> tuple[np.ndarray, float]:
    """The (frames, channels) values and the frame rate."""
    numbered = [(index, line) for index, line in enumerate(lines[start:], start + 1) if line.strip()]
    header = re.fullmatch(
        r"\s*frames\s*:?\s*(\S+)\s+frame\s*time\s*:?\s*(\S+)\s*", " ".join(line for _, line in numbered[:2]), re.I
    )
    if not header:
        raise MocapError("MOTION is not followed by 'Frames:' and 'Frame Time:'. Export the file again.")
    stated, frame_time = number(header[1], "Frames"), number(header[2], "Frame Time")
    body = numbered[2:]
    check_size(len(body), len(joints))

    width = sum(len(joint.channels) for joint in joints)
    values = np.empty((len(body), width))
    for row, (line_number, line) in zip(values, body, strict=True):
        if len(cells := line.split()) != width:
            raise MocapError(
                f"line {line_number} has {len(cells)} values for {width} channels, so the file is cut short or "
                "damaged. Export it again."
            )
        row[:] = row_numbers(cells, line_number)
    if not body or len(body) < stated - 1:  # some writers count the rest pose
        raise MocapError(f"holds {len(body)} of its {stated:g} frames. Copy it again, or correct its 'Frames:' line.")
    rate = 1 / max(frame_time, 1e-9)
    return values, round(rate) if abs(round(rate) - rate) < _ROUNDING_HZ else rate
