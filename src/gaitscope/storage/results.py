"""Result folders: one recording's whole Motion, beside its joints and gait report as plain tables."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gaitscope.body_model import Motion
from gaitscope.codec import MAX_UNPACKED_MB, DamagedError, from_npz, to_npz
from gaitscope.errors import InputError
from gaitscope.files import PathLike, read_bytes
from gaitscope.gait import GaitReport, analyze
from gaitscope.gait.display import gait_phrase
from gaitscope.storage.staging import discard_stages, stages, staging, write_durably
from gaitscope.storage.tables import angles_csv, gait_figures, joints_csv, json_text, strides_csv

FORMAT_VERSION = 1
MANIFEST = "result.json"
MOTION = "motion.npz"
GAIT = "gait.json"
FILES = (MANIFEST, MOTION, GAIT, "joints.csv", "angles.csv", "strides.csv")
REPORT = "report.html"
_STALE_ON_REPLACING = (*FILES, REPORT)
_MAX_JSON_MB = 50


@dataclass(frozen=True)
class Origin:
    """What a result was made from. All None for a Motion that was made in memory."""

    input: str | None = None  # the absolute path
    source_hash: str | None = None  # of the recording's own files
    fingerprint: str | None = None  # of everything that decides the result: those files, the options, the version


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A result folder, read. It goes wherever its `motion` does."""

    folder: Path
    motion: Motion  # a TrackedMotion where it came from a capture
    figures: dict[str, Any]  # gait.json, as it was written
    origin: Origin

    @cached_property
    def gait(self) -> GaitReport:
        """The whole gait report, measured from `motion`."""
        return analyze(self.motion)

    def __repr__(self) -> str:
        return f"<Result {self.folder}: {gait_phrase(self.figures)}>"

    def _repr_html_(self) -> str:
        return self.gait._repr_html_()


def is_result(folder: Path) -> bool:
    return (folder / MOTION).is_file() or ((folder / MANIFEST).is_file() and (folder / GAIT).is_file())


def read_result(folder: PathLike) -> Result:
    """What `track` or `analyze` wrote for one input."""
    folder = Path(folder)
    origin, tracked = _read_manifest(folder)
    kind: type[Motion] = Motion
    if tracked:
        from gaitscope.tracker.result import TrackedMotion

        kind = TrackedMotion
    try:
        motion = from_npz(kind, read_bytes(folder / MOTION, MAX_UNPACKED_MB))
    except DamagedError as error:
        raise _damaged(folder / MOTION, error) from error
    return Result(folder, motion, read_figures(folder), origin)


def read_origin(folder: Path) -> Origin:
    return _read_manifest(folder)[0]


def read_figures(folder: Path) -> dict[str, Any]:
    return _read_json(folder / GAIT)


def check_replaceable(folder: Path, origin: Origin, force: bool) -> None:
    """Refuse to write over anything but the same input's result or, with `force`, another's."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not is_result(folder):
        raise InputError(f"{folder}: exists and is not a result, so it is never replaced. Choose another folder.")
    if force:
        return
    old = read_origin(folder)
    if not any(new and new == was for new, was in [(origin.input, old.input), (origin.source_hash, old.source_hash)]):
        raise InputError(
            f"{folder}: holds the result of another input ({old.input or 'made in Python'}). "
            "Choose another folder, or replace it with `force=True`."
        )


def write_result(
    folder: PathLike,
    motion: Motion | Result,
    gait: GaitReport | None = None,
    *,
    origin: Origin = Origin(),
    force: bool = False,
) -> Result:
    """Write a result folder, whole or not at all. Another input's result is replaced only with `force`.

    `gait` is measured here unless it is given; that of `gaitscope.analyze` adds the style's keys to gait.json. If it
    covers a part of the motion, or ignores its stored events, the motion is stored likewise and reads back the same.
    """
    motion = motion.motion if isinstance(motion, Result) else motion
    folder, gait = Path(folder), gait or analyze(motion)
    motion = gait.selection.apply(motion)
    check_replaceable(folder, origin, force)
    figures = gait_figures(motion, gait)
    texts = {
        MANIFEST: json_text({"format": FORMAT_VERSION, "tracked": hasattr(motion, "quality"), **asdict(origin)}),
        GAIT: json_text(figures),
        "joints.csv": joints_csv(motion),
        "angles.csv": angles_csv(motion, gait),
        "strides.csv": strides_csv(gait),
    }
    _publish(folder, {MOTION: to_npz(motion)} | {name: text.encode() for name, text in texts.items()})
    return Result(folder, motion, figures, origin)


def _publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold these files, whole or not at all. What the user added to an earlier result is kept."""
    folder = folder.resolve()
    aside = stages(folder) / "previous"
    with staging(folder) as stage:
        if aside.exists() and not folder.exists():  # a writer was killed between the two renames below
            aside.rename(folder)
        draft = stage / "draft"
        if folder.exists():
            shutil.copytree(
                folder, draft, symlinks=True, ignore=lambda at, _: _STALE_ON_REPLACING if Path(at) == folder else ()
            )
        else:
            draft.mkdir()
        for name, content in files.items():
            write_durably(draft / name, content)
        if folder.exists():
            shutil.rmtree(aside, ignore_errors=True)
            folder.rename(aside)
        draft.rename(folder)
    discard_stages(folder)


def _read_manifest(folder: Path) -> tuple[Origin, bool]:
    if not is_result(folder):
        raise InputError(
            f"{folder}: not a result folder. Give one of the folders that `track` or `analyze` wrote inside OUT."
        )
    manifest = _read_json(folder / MANIFEST)
    version = manifest.get("format")
    if not isinstance(version, int):
        raise _damaged(folder / MANIFEST, "it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(f"{folder}: a later gaitscope wrote it (format {version}). Upgrade gaitscope to open it.")
    origin = Origin(*(manifest.get(key) for key in ("input", "source_hash", "fingerprint")))
    return origin, bool(manifest.get("tracked"))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_bytes(path, _MAX_JSON_MB))
    except (ValueError, RecursionError) as error:
        raise _damaged(path, error) from error
    if not isinstance(content, dict):
        raise _damaged(path, "it holds no keys")
    return content


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path}: is damaged ({cause}). Copy the result again, or make it again.")
