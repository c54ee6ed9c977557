"""Acclaim files: motion in an AMC file, on the skeleton of an ASF file in the same folder."""

import logging
import re
from array import array
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from gaitscope.mocap.formats.joints import euler_matrices, pose_joints
from gaitscope.mocap.formats.text import number, read_lines, row_numbers
from gaitscope.mocap.recording import MocapError, RawRecording, check_size

log = logging.getLogger(__name__)

ASSUMED_RATE_HZ = 120.0
_INCH_M = 0.0254


@dataclass(frozen=True)
class _Bone:
    reach: np.ndarray  # from its own joint to its children's, in the rest pose
    axes: np.ndarray  # those that its channels turn about
    channels: list[str]


@dataclass(frozen=True)
class _Skeleton:
    bones: dict[str, _Bone]
    parents: dict[str, str | None]  # parents come first
    origin: np.ndarray  # of the root
    unit_m: float
    in_radians: bool


def read_amc(path: Path, fps: float | None = None) -> RawRecording:
    lines = read_lines(path)
    keywords = {line.split()[0].upper(): line.split()[1:] for line in lines if line.lstrip().startswith(":")}
    first_frame, values = _read_frames(lines)
    skeleton_path = _find_skeleton(path, lines)
    try:
        skeleton = _read_asf(skeleton_path)
    except MocapError as error:
        raise MocapError(f"its skeleton, {skeleton_path.name}: {error}") from error
    if fps is None and keywords.get(":SAMPLES-PER-SECOND"):
        fps = number(keywords[":SAMPLES-PER-SECOND"][0], "SAMPLES-PER-SECOND")
    if fps is None:
        log.info("%s: AMC states no frame rate; taken as %g Hz (`fps=` changes it).", path, ASSUMED_RATE_HZ)
        fps = ASSUMED_RATE_HZ

    widths = {name: len(bone.channels) for name, bone in skeleton.bones.items() if bone.channels}
    if "root" not in values or any(widths.get(name) != table.shape[1] for name, table in values.items()):
        raise MocapError(f"its bones are not those of {skeleton_path.name}. Put its own ASF file beside it.")
    names = list(skeleton.parents)
    ends = [name for name in names if name not in skeleton.parents.values()]
    carriers = [*skeleton.parents.values(), *ends]
    count = len(values["root"])
    check_size(count, len(carriers))

    reaches = [skeleton.bones[name].reach if name else skeleton.origin for name in carriers]
    offsets, rotations = np.tile(reaches, (count, 1, 1)), np.tile(np.eye(3), (count, len(carriers), 1, 1))
    in_radians = ":RADIANS" in keywords or (skeleton.in_radians and ":DEGREES" not in keywords)
    for name, table in values.items():
        bone, index = skeleton.bones[name], names.index(name)
        columns = dict(zip(bone.channels, table.T, strict=True))
        for axis in range(3):
            offsets[:, index, axis] += columns.get(f"t{'xyz'[axis]}", 0)
        turning = [column for column, channel in enumerate(bone.channels) if channel[0] == "r"][::-1]
        angles = table[:, turning] if in_radians else np.radians(table[:, turning])
        turn = euler_matrices([bone.channels[column][1] for column in turning], angles)
        rotations[:, index] = bone.axes @ turn @ bone.axes.T
    positions, rig = pose_joints([names.index(name) if name else -1 for name in carriers], offsets, rotations)
    labels = (*names, *(f"{name} end" for name in ends))
    return RawRecording(labels, positions, fps, max(first_frame - 1, 0), skeleton.unit_m, rig)


def _read_frames(lines: list[str]) -> tuple[int, dict[str, np.ndarray]]:
    """The first frame's number, and each bone's (frames, channels) values."""
    frames: list[int] = []
    bones: dict[str, tuple[array[float], int]] = {}  # all of its values, and how many a frame has
    for line_number, line in enumerate(lines, 1):
        name, *cells = line.lower().split() or ["#"]
        if not cells and re.fullmatch(r"\d{1,9}", name):
            frames.append(int(name))
        elif frames and name[0] not in "#:":
            values, width = bones.get(name) or bones.setdefault(name, (array("d"), len(cells)))
            if len(cells) != width or len(values) != (len(frames) - 1) * width:
                raise MocapError(f"line {line_number}: frame {frames[-1]} is damaged or cut short. Export it again.")
            values.extend(row_numbers(cells, line_number))
    if not bones:
        raise MocapError("holds no numbered frames, so it is cut short or is not an AMC file. Export it again.")
    if any(len(values) != len(frames) * width for values, width in bones.values()):
        raise MocapError(f"frame {frames[-1]} lacks some bones, so the file is cut short. Copy or export it again.")
    if (np.diff(frames) != 1).any():
        raise MocapError("its frames are not numbered consecutively. Export every frame.")
    return frames[0], {name: np.reshape(values, (-1, width)) for name, (values, width) in bones.items() if width}


def _find_skeleton(path: Path, lines: list[str]) -> Path:
    """The ASF file with the same stem, the subject's of SUBJECT_TRIAL.amc, the header's, or the only one."""
    found = {file.stem.lower(): file for file in sorted(path.parent.glob("*.[aA][sS][fF]")) if file.name[0] != "."}
    stem = path.stem.lower()
    named = [PureWindowsPath(line[9:].strip()).stem.lower() for line in lines[:5] if line.startswith("#!OML:ASF")]
    prefixes = [stem[: cut.start()] for cut in re.finditer(r"[\W_]", stem)][::-1]
    for name in (stem, *prefixes, *named):
        if name in found:
            return found[name]
    if not found:
        raise MocapError("an AMC file needs its ASF skeleton, and the folder has none. Put it beside this file.")
    (only, *others) = found
    # All of a collection's skeletons have the same bones, so another subject's would fit without complaint.
    if others or (only.isdigit() and prefixes and prefixes[-1].isdigit()):
        raise MocapError(
            f"none of {', '.join(file.name for file in list(found.values())[:8])} is clearly its skeleton. "
            f"Put its own beside it, as {path.stem}.asf."
        )
    return found[only]


def _read_asf(path: Path) -> _Skeleton:
    text = "\n".join(line.partition("#")[0].strip() for line in read_lines(path)).lower()
    text = re.sub(r"[()]|,(?!\d)", " ", text)  # the format counts these as white space
    sections = dict(re.findall(r"^:(\w+)(.*?)(?=^:|\Z)", text, re.MULTILINE | re.DOTALL))
    if not {"root", "bonedata", "hierarchy"} <= sections.keys() or "end" not in sections["hierarchy"].split():
        raise MocapError("needs whole :root, :bonedata and :hierarchy sections. Copy or export it again.")
    units, root = _fields(sections.get("units", "")), _fields(sections["root"])
    radians = 1.0 if units.get("angle") == ["rad"] else np.pi / 180

    def axes(angles: np.ndarray, order: list[str]) -> np.ndarray:
        sequence = (order or ["xyz"])[0][::-1]
        if sorted(sequence) != list("xyz"):
            raise MocapError(f"{sequence[::-1]!r} is not an order of axes. Export the file again.")
        return euler_matrices(sequence, radians * angles[["xyz".index(axis) for axis in sequence]])

    position, orientation = (
        _numbers(root, key, 3) if key in root else np.zeros(3) for key in ("position", "orientation")
    )
    bones = {"root": _Bone(np.zeros(3), axes(orientation, root.get("axis", [])), _channels(root, "order"))}
    for block in map(_fields, re.split(r"^begin$", sections["bonedata"], flags=re.MULTILINE)[1:]):
        bones["".join(block.get("name", []))] = _Bone(
            _numbers(block, "direction", 3) * _numbers(block, "length", 1),
            axes(_numbers(block, "axis", 3), block["axis"][3:]),
            _channels(block, "dof"),
        )

    children = _fields(sections["hierarchy"])
    parents: dict[str, str | None] = {"root": None}
    waiting = ["root"]
    for parent in waiting:
        for child in children.pop(parent, []):
            parents[child] = parent
            waiting.append(child)
    if sorted(waiting) != sorted(bones):
        raise MocapError("its :hierarchy does not join each bone to the root once. Export the file again.")
    scale = _numbers(units, "length", 1)[0] if "length" in units else 1.0
    return _Skeleton(bones, parents, position, _INCH_M / max(scale, 1e-9), in_radians=radians == 1)


def _fields(text: str) -> dict[str, list[str]]:
    """Each line's other words, by its first."""
    fields: dict[str, list[str]] = {}
    for words in filter(None, map(str.split, text.splitlines())):
        fields.setdefault(words[0], []).extend(words[1:])
    return fields


def _numbers(fields: dict[str, list[str]], key: str, count: int) -> np.ndarray:
    if len(fields.get(key, [])) < count:
        raise MocapError(f"a bone's {key} is missing or incomplete. Export the file again.")
    return np.array([number(word, key) for word in fields[key][:count]])


def _channels(fields: dict[str, list[str]], key: str) -> list[str]:
    channels = fields.get(key, [])
    if not all(re.fullmatch(r"[tr][xyz]|l", channel) for channel in channels):
        raise MocapError(f"{' '.join(channels)[:40]!r} is not a list of channels. Export the file again.")
    return channels
