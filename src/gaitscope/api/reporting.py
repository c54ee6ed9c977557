"""`write_report`, `export` and `view`."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from gaitscope.api.analysis import analyze
from gaitscope.api.database import Database
from gaitscope.api.reading import ReadOptions, about, is_capture_of, read_input
from gaitscope.body_model import Motion
from gaitscope.errors import InputError
from gaitscope.files import PathLike, atomic_path
from gaitscope.motion_model import MotionModel, style_of
from gaitscope.storage.database import DatabaseError, is_database
from gaitscope.storage.names import absolute, printable
from gaitscope.storage.results import is_result, read_origin

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk
    from gaitscope.report.people import People

log = logging.getLogger(__name__)

REPORT = "report.html"


def write_report(
    source: "Motion | CameraWalk | Database | PathLike",
    output: PathLike | None = None,
    *,
    db: Database | PathLike | None = None,
    names: bool = False,
    video: bool = True,
    capture: PathLike | None = None,
    force: bool = False,
    **options: Unpack[ReadOptions],
) -> Path:
    """Write one self-contained page on a result, a database or any other input, and return its path.

    It goes by default to `report.html` in a result's folder, and otherwise to `<name>-report.html` in the current one.
    With `db` it shows the walker among the enrolled people, who stay unnamed without `names`. `video=False` leaves out
    every picture of the walker; `capture` says where the video is, if it has moved. A file that is not one of these
    pages is replaced only with `force`.
    """
    from gaitscope.report import pages

    path = (
        source.path if isinstance(source, Database) else Path(source) if isinstance(source, str | os.PathLike) else None
    )
    title = printable(absolute(path).name) if path else "walk"
    default = path / REPORT if path and is_result(path) else Path(f"{Path(title).stem}-{REPORT}")
    output = Path(output or default)
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report is a web page. Give a name that ends in .html.")
    _check_replaceable(output, force, lambda old: pages.SIGNATURE.encode() in old)
    database = db if db is None or isinstance(db, Database) else Database.open(db)

    if path and is_database(path):
        page = _database_page(title, source if isinstance(source, Database) else Database.open(path), names)
    else:
        walk = read_input(path, **options) if path else cast("Motion | CameraWalk", source)
        notes: list[str] = []
        with about(path):
            people = _among(database, walk, names, notes) if database else None
            if isinstance(walk, Motion):
                folder = _video_folder(walk, path, capture, notes) if video else None
                page = pages.walk_page(title, walk, analyze(walk), folder, people, notes)
            else:
                page = pages.camera_page(title, walk, people, notes, silhouettes=video)
    with atomic_path(output) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return output


def export(
    walk: Motion | PathLike,
    output: PathLike,
    *,
    frame: int | None = None,
    force: bool = False,
    **options: Unpack[ReadOptions],
) -> Path:
    """Write a walk as .bvh, .trc, .c3d, .mot or .ply, by the suffix. A different file is replaced only with `force`.

    `frame` picks one frame, numbered as in joints.csv; its PLY also holds the body's surface.
    """
    from gaitscope.report.exports import encoder_for

    output = Path(output)
    encode, motion = encoder_for(output), _motion(walk, options)
    with about(None if isinstance(walk, Motion) else Path(walk)):
        if frame is not None and frame not in motion.frames:
            raise InputError(f"there is no frame {frame}. Choose from {motion.frames[0]} to {motion.frames[-1]}.")
        content = encode(motion if frame is None else motion[motion.frames == frame])
    _check_replaceable(output, force, lambda old: old == content, len(content) + 1)
    with atomic_path(output) as scratch:
        scratch.write_bytes(content)
    return output


def view(walk: Motion | PathLike, **options: Unpack[ReadOptions]) -> None:
    """Play a walk in an Open3D window, until that is closed. Needs the extra `open3d`."""
    from gaitscope.report import viewer

    viewer.show(_motion(walk, options), f"gaitscope ({viewer.KEYS})")


def _motion(walk: Motion | PathLike, options: ReadOptions) -> Motion:
    motion = walk if isinstance(walk, Motion) else read_input(walk, **options)
    if not isinstance(motion, Motion):
        raise InputError(f"{walk}: one camera gives no 3D motion. Give a result of `track` or `analyze`.")
    return motion


def _check_replaceable(path: Path, force: bool, is_ours: Callable[[bytes], bool], size: int = 1024) -> None:
    """`is_ours` judges the first `size` bytes of an existing file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file's name.")
    if path.is_file() and not force:
        with path.open("rb") as file:
            if not is_ours(file.read(size)):
                raise InputError(f"{path}: exists and holds something else. Choose another name, or use --force.")


def _database_page(title: str, database: Database, names: bool) -> str:
    from gaitscope.report import pages
    from gaitscope.report.people import describe_people

    recordings, styles = database.recordings, [(recording.person, style) for recording, style in database.styles()]
    people = describe_people([each.person for each in recordings], styles, database.model, names=names)
    return pages.database_page(title, database.model, people, [each.kind for each in recordings])


def _among(database: Database, walk: "Motion | CameraWalk", names: bool, notes: list[str]) -> "People | None":
    from gaitscope.report.people import Verdict, describe_people

    try:
        found = database.identify(walk)
    except DatabaseError:
        raise
    except InputError as error:
        # The cause may hold a path, which stays off the page.
        log.warning("the report leaves out the database: %s", error)
        notes.append("This recording could not be compared with the enrolled people.")
        return None
    verdict = Verdict(found.person, [(match.person, match.distance) for match in found.ranking], found.threshold)
    enrolled = [each.person for each in database.recordings if (each.kind == "motion") == isinstance(walk, Motion)]
    if not isinstance(walk, Motion):
        return describe_people(enrolled, [], MotionModel.packaged(), names=names, verdict=verdict)
    styles = [(recording.person, style) for recording, style in database.styles()]
    return describe_people(enrolled, styles, database.model, names=names, walker=style_of(walk), verdict=verdict)


def _video_folder(motion: Motion, path: Path | None, given: PathLike | None, notes: list[str]) -> Path | None:
    """The capture that was tracked. Other video at its old path may show someone else, so it is never used."""
    folder = Path(given) if given else getattr(motion, "capture", None)
    if folder is None:
        return None
    tracked = read_origin(path).source_hash if path and is_result(path) else None
    if folder.is_dir() and (tracked is None or is_capture_of(folder, tracked)):
        return folder
    if given:
        raise InputError(f"{folder}: not the capture that was tracked. Give that one, or use --no-video.")
    log.warning("%s has moved or changed, so the report has no video. Give its new place with --capture.", folder)
    notes.append("The video is left out: the capture had moved or changed when this page was made.")
    return None
