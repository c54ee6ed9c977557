"""C3D files: the marker trajectories or segment poses, the subject's measurements and the stored gait events."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.files import PathLike, read_bytes
from gaitscope.mocap.formats.c3d_contacts import marked_contacts, plate_contacts
from gaitscope.mocap.formats.c3d_parameters import BLOCK, C3dFile
from gaitscope.mocap.formats.c3d_rotations import segment_poses
from gaitscope.mocap.recording import MAX_C3D_MB, MocapError, RawRecording, check_size, naming, stated_unit

_LAST_WORD = 0xFFFF
# Plug-in Gait's subject measurements, in millimetres, as Nexus stores them in the PROCESSING group.
_MEASUREMENTS = {"knee_width": "KNEEWIDTH", "ankle_width": "ANKLEWIDTH", "elbow_width": "ELBOWWIDTH"}
_MODEL_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS")
_EVENT_KEYS = {"heel_strikes": "strike", "toe_offs": "toe_off"}


def read_c3d(path: Path, fps: float | None = None) -> RawRecording:
    file = C3dFile(read_bytes(path, MAX_C3D_MB))
    count, analog = file.words(2, 2).tolist()
    scale, rate = float(file.floats(12, 1)[0]), float(file.floats(20, 1)[0])
    _check_header(file, {"USED": count, "SCALE": scale} | ({} if fps else {"RATE": rate}))
    first, frames = _frame_range(file)
    contacts = marked_contacts(file)
    if count:
        positions, signals = _samples(file, frames, count, analog, scale)
        labels, hierarchy = _labels(file, count), None
        if signals.size and rate > 0:
            contacts += plate_contacts(file, signals, max(first - 1, 0) / rate, rate * len(signals) / len(positions))
    else:
        labels, positions, hierarchy = segment_poses(file, frames)
    if fps:
        contacts = [replace(contact, time=contact.time * rate / fps) for contact in contacts if 0 < rate < math.inf]

    return RawRecording(
        labels,
        positions,
        fps or rate,
        max(first - 1, 0),
        hierarchy=hierarchy,
        unit_m=stated_unit("".join(file.strings("POINT:UNITS")[:1])),
        measurements={
            f"{side}_{name}": value / 1000
            for side in SIDES
            for name, key in _MEASUREMENTS.items()
            for value in file.numbers(f"PROCESSING:{side[0].upper()}{key}")[:1]
        },
        contacts=tuple(sorted(contacts, key=lambda contact: contact.time)),
    )


def stored_events(path: PathLike) -> dict[str, dict[str, list[float]]]:
    """The lab's own "heel_strikes" and "toe_offs" by side, in seconds on the clock of `read_motion`."""
    with naming(path):
        contacts = marked_contacts(C3dFile(read_bytes(Path(path), MAX_C3D_MB)))
    return {
        key: {side: [mark.time for mark in contacts if (mark.side, mark.kind) == (side, kind)] for side in SIDES}
        for key, kind in _EVENT_KEYS.items()
    }


def _samples(file: C3dFile, frames: int, count: int, analog: int, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The (frames, points, 3) positions, and the (samples, channels) analog values as stored."""
    start, width = (int(file.words(16, 1)[0]) - 1) * BLOCK, 4 * count + analog
    if start < BLOCK or not math.isfinite(scale):
        raise MocapError("its header lists no 3D points. Export the trial again with its trajectories.")
    frame_bytes = width * (4 if scale < 0 else 2)
    held = max(0, len(file.content) - start) // frame_bytes
    overflows = int(file.words(6, 1)[0]) + held > _LAST_WORD >= frames and (held - frames) * frame_bytes > BLOCK
    if overflows and not file.number("ROTATION:USED", 0):
        frames = held  # the header's count has stuck or wrapped round, and no parameter gives the true one
    check_size(frames, count)
    if held < frames - 1:  # some writers number the frames from 0 and count one too many
        raise MocapError(f"holds {held} of its {frames} frames, so it is cut short. Copy or export it again.")
    frames = min(frames, held)
    values = file.floats(start, frames * width) if scale < 0 else file.words(start, frames * width, signed=True)
    points, signals = np.hsplit(values.reshape(frames, width), [4 * count])
    samples = points.reshape(frames, count, 4)
    with np.errstate(invalid="ignore"):
        positions = samples[..., :3].astype(float) * (1.0 if scale < 0 else scale)
        positions[samples[..., 3] < 0] = np.nan  # a negative residual marks a sample as invalid
    channels = int(file.number("ANALOG:USED", 0))
    return positions, signals.reshape(-1, channels) if channels > 0 and not analog % channels else np.empty((0, 0))


def _check_header(file: C3dFile, header: dict[str, float]) -> None:
    """The format stores these twice. Where the copies differ, nothing says which is right."""
    for name, value in header.items():
        for copy in file.numbers(f"POINT:{name}")[:1]:
            both_floating = name == "SCALE" and value < 0 and copy < 0  # then only the sign has a meaning
            if not both_floating and not math.isclose(value, copy, rel_tol=1e-3):
                raise MocapError(
                    f"inconsistent header: it gives {value:g} where the parameter POINT:{name} gives {copy:g}. "
                    "Export the file again."
                )


def _frame_range(file: C3dFile) -> tuple[int, int]:
    """The first frame's number, from 1, and the count. Past 65,535 the header cannot hold them."""
    first, last = file.words(6, 2).tolist()
    fields = [file.numbers(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END")]
    if all(len(field) == 2 and np.isfinite(field).all() for field in fields):
        start, end = (int(low + high * (_LAST_WORD + 1)) for low, high in fields)
        if end > _LAST_WORD:
            return start, max(0, end - start + 1)
    counts = [count for name in ("LONG_FRAMES", "FRAMES") for count in file.numbers(f"POINT:{name}")[:1]]
    longer = [int(count) for count in counts if last == _LAST_WORD and math.isfinite(count)]
    return first, max([0, last - first + 1, *longer])


def _labels(file: C3dFile, count: int) -> tuple[str, ...]:
    """One a point; empty for a model's angles and forces, which are stored as if they were points."""
    labels = [label for part in ("", *range(2, 2 + count // 255)) for label in file.strings(f"POINT:LABELS{part}")]
    if not any(labels[:count]):
        labels = file.strings("POINT:DESCRIPTIONS")
    outputs = {label for kind in _MODEL_OUTPUTS for label in file.strings(f"POINT:{kind}")}
    return tuple("" if label in outputs else label for label in [*labels, *[""] * count][:count])
