"""`info`: what a database, a rig, a list or a recording holds. Nothing is tracked."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.errors import StaticTrialError, about
from gaitscope.files import PathLike
from gaitscope.pipeline.analysis import analysis_of
from gaitscope.pipeline.inputs import kind_of, names_a_list
from gaitscope.pipeline.options import RESULT, InfoOptions, Reading, RigOptions, refuse_options, spelled_out
from gaitscope.pipeline.walks import camera_stream, load_walk
from gaitscope.storage.database import is_database, transaction
from gaitscope.storage.lists import read_list
from gaitscope.storage.results import read_result
from gaitscope.storage.tables import gait_figures, plain

if TYPE_CHECKING:
    from gaitscope.video.streams import Stream


@spelled_out
def info(path: PathLike, **options: Unpack[InfoOptions]) -> dict[str, Any]:
    """Plain data, whose `kind` is database, rig, list, mocap, result, capture or camera."""
    path = Path(path)
    if is_database(path):
        refuse_options(options, Reading("a database", ()))
        return _database(path)
    from gaitscope.calibration import rig_files

    if rig_files.is_rig_file(path):
        refuse_options(options, Reading("a rig file", ("rig", "camera_names")))
        others = options.get("rig")  # the rest of a calibration that comes as several files
        files = [path, *others] if isinstance(others, list | tuple) else path
        return {"kind": "rig"} | _rig(files, options, None)
    if names_a_list(path):
        refuse_options(options, Reading("a list", ()))
        entries = read_list(path)
        missing = [str(entry.path) for entry in entries if not entry.path.exists()]
        people = dict(Counter(entry.person for entry in entries))
        return {"kind": "list", "rows": len(entries), "people": people, "missing": missing}
    kind = kind_of(path)
    with about(path):
        if kind == "result":
            refuse_options(options, RESULT)
            result = read_result(path)
            return {"kind": kind, "input": result.origin.input} | _motion(result.motion) | _pooled(result.figures)
        if kind == "mocap":
            return {"kind": kind} | _mocap(path, options)
        from gaitscope.stereo.capture import own_rig
        from gaitscope.video.folders import find_streams, open_stream

        refuse_options(options, Reading("this video", ["fps"] if kind == "camera" else RigOptions.__annotations__))
        if kind == "camera":
            return {"kind": kind} | _stream(open_stream(camera_stream(path), options.get("fps")))
        streams = {name: _stream(stream) for name, stream in find_streams(path, options.get("fps")).items()}
        rig = options.get("rig") or [file for file in [own_rig(path)] if file.exists()]
        size = next((tuple(stream["size"]) for stream in streams.values()), None)
        return {"kind": kind, "streams": streams, "rig": _rig(rig, options, size) if rig else None}


def _database(path: Path) -> dict[str, Any]:
    with transaction(path) as store:
        recordings, version = store.recordings(), store.format_version()
    people = defaultdict(list)
    for each in recordings:
        stated = {key: getattr(each, key) for key in ("speed_m_s", "activity", "view", "session")}
        people[each.person].append({"id": each.id, "name": each.name, "sensor": each.sensor} | stated)
    return {
        "kind": "database",
        "format": version,
        "recordings": len(recordings),
        "sensors": dict(Counter(each.sensor for each in recordings)),
        "people": dict(sorted(people.items())),
    }


def _mocap(path: Path, options: InfoOptions) -> dict[str, Any]:
    try:
        motion = load_walk(path, options)
    except StaticTrialError:
        return {"activity": "standing"}
    assert isinstance(motion, Motion)
    return _motion(motion) | _pooled(gait_figures(motion, analysis_of(motion)))


def _pooled(figures: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in figures.items() if key not in ("left", "right")}


def _motion(motion: Motion) -> dict[str, Any]:
    unseen = [segment for segment, seen in zip(SEGMENTS, motion.confidence.max(axis=0), strict=True) if not seen]
    timing = {"frames": len(motion), "duration_s": np.ptp(motion.times), "rate_hz": _rate(motion.times)}
    return plain(timing | {"leg_length_m": motion.leg_length, "not_observed": unseen})


def _stream(stream: "Stream") -> dict[str, Any]:
    size = next(stream.read("gray")).image.shape[::-1]
    return plain({"frames": len(stream), "size": size, "rate_hz": _rate(stream.times)})


def _rate(times: np.ndarray) -> float | None:
    return (len(times) - 1) / float(np.ptp(times)) if len(times) > 1 and np.ptp(times) > 0 else None


def _rig(source: Any, options: InfoOptions, size: Any) -> dict[str, Any]:
    from gaitscope.calibration.camera import Rig
    from gaitscope.calibration.rig_files import read_rig

    rig: Rig = source
    if not isinstance(source, Rig):
        rig = read_rig(source, options.get("camera_names"), size)
    cameras = {
        each.name: {"size": each.size, "focal_px": each.matrix[0, 0], "lens": "fisheye" if each.fisheye else "pinhole"}
        for each in rig
    }
    baselines = {"-".join(pair): length for pair, length in rig.baselines_m.items()}
    return plain({"cameras": cameras, "baselines_m": baselines})
