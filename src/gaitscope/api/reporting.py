"""`write_report`, `export` and `view`."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gaitscope.api.database import Database
from gaitscope.body_model import Motion
from gaitscope.errors import InputError, about
from gaitscope.files import PathLike, atomic_path, write_text
from gaitscope.gait.selection import Events, Selection
from gaitscope.motion_model import MotionModel, style_of
from gaitscope.pipeline.analysis import analysis_of
from gaitscope.pipeline.options import InputOptions, Reading, chosen, refuse_options, spelled_out
from gaitscope.pipeline.walks import Walk, load_motion, load_walk, path_of
from gaitscope.report import SIGNATURE
from gaitscope.storage.database import DatabaseError, is_database
from gaitscope.storage.fingerprints import is_capture_of
from gaitscope.storage.names import absolute, printable
from gaitscope.storage.results import REPORT, Result, is_result, read_origin

if TYPE_CHECKING:
    from gaitscope.gait.pooling import Group
    from gaitscope.recognition.ssp import CameraWalk
    from gaitscope.report.people import People

log = logging.getLogger(__name__)


@spelled_out
def write_report(
    source: "Walk | CameraWalk | Database",
    output: PathLike | None = None,
    *,
    db: Database | PathLike | None = None,
    names: bool = False,
    video: bool = True,
    capture: PathLike | None = None,
    force: bool = False,
    start: float | None = None,
    end: float | None = None,
    events: Events = "auto",
    **options: Unpack[InputOptions],
) -> Path:
    """Write one self-contained page on a result, a database or any other input, and return its path.

    It goes by default to `report.html` in a result's folder, and otherwise to `<name>-report.html` in the current one.
    With `db` it shows the walker among the enrolled people, who stay unnamed without `names`. `video=False` leaves out
    every picture of the walker; `capture` says where the video is, if it has moved. A file that is not one of these
    pages is replaced only with `force`. The other options are those of `analyze`.
    """
    from gaitscope.report import pages

    path, selection = source.path if isinstance(source, Database) else path_of(source), Selection(start, end, events)
    title = printable(absolute(path).name) if path else "walk"
    default = path / REPORT if path and is_result(path) else Path(f"{Path(title).stem}-{REPORT}")
    output = Path(output or default)
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report is a web page. Give a name that ends in .html.")
    _check_page_replaceable(output, force)
    if path and is_database(path):
        refuse_options({**options, **chosen(selection), "db": db, "capture": capture}, Reading("a database's page", ()))
        page = _database_page(title, opened(source if isinstance(source, Database) else path), names)
    else:
        assert not isinstance(source, Database)
        database, walk = None if db is None else opened(db), load_walk(source, options, selection)
        if not hasattr(walk, "capture"):
            refuse_options({"capture": capture}, Reading("a walk that was not tracked", ()))
        notes: list[str] = []
        with about(path):
            people = _among(database, walk, names, notes) if database else None
            if isinstance(walk, Motion):
                folder = _video_folder(walk, path, capture, notes) if video else None
                page = pages.walk_page(title, walk, analysis_of(walk), folder, people, notes)
            else:
                page = pages.camera_page(title, walk, people, notes, silhouettes=video)
    write_text(output, page)
    return output


def write_result_page(db: Database | None, result: Result, controls: "Group | None") -> None:
    """A batch's page on one of its results, in that result's folder."""
    from gaitscope.report import pages

    _check_page_replaceable(result.folder / REPORT, force=False)
    motion, notes = result.motion, list[str]()
    people = _among(db, motion, False, notes) if db else None
    folder = _video_folder(motion, result.folder, None, notes)
    page = pages.walk_page(printable(result.folder.name), motion, analysis_of(motion), folder, people, notes, controls)
    write_text(result.folder / REPORT, page)


@spelled_out
def export(
    walk: Walk,
    output: PathLike,
    *,
    frame: int | None = None,
    force: bool = False,
    start: float | None = None,
    end: float | None = None,
    events: Events = "auto",
    **options: Unpack[InputOptions],
) -> Path:
    """Write a walk as .bvh, .trc, .c3d, .mot or .ply, by the suffix. A different file is replaced only with `force`.

    `frame` picks one frame, numbered as in joints.csv; its PLY also holds the body's surface. The other options are
    those of `analyze`.
    """
    from gaitscope.report.exports import encoder_for

    output = Path(output)
    encode, motion = encoder_for(output), load_motion(walk, options, Selection(start, end, events))
    with about(path_of(walk)):
        if frame is not None and frame not in motion.frames:
            raise InputError(f"there is no frame {frame}. Choose from {motion.frames[0]} to {motion.frames[-1]}.")
        content = encode(motion if frame is None else motion[motion.frames == frame])
    _check_replaceable(output, force, lambda old: old == content, len(content) + 1)
    with atomic_path(output) as scratch:
        scratch.write_bytes(content)
    return output


@spelled_out
def view(walk: Walk, *, start: float | None = None, end: float | None = None, **options: Unpack[InputOptions]) -> None:
    """Play a walk in an Open3D window, until that is closed. Needs the extra `open3d`."""
    from gaitscope.report import viewer

    viewer.show(load_motion(walk, options, Selection(start, end)), f"gaitscope ({viewer.KEYS})")


def opened(db: Database | PathLike) -> Database:
    return db if isinstance(db, Database) else Database.open(db)


def _check_page_replaceable(path: Path, force: bool) -> None:
    _check_replaceable(path, force, lambda old: SIGNATURE.encode() in old)


def _check_replaceable(path: Path, force: bool, is_ours: Callable[[bytes], bool], size: int = 1024) -> None:
    """`is_ours` judges the first `size` bytes of an existing file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file's name.")
    if path.is_file() and not force:
        with path.open("rb") as file:
            if not is_ours(file.read(size)):
                raise InputError(f"{path}: exists and holds something else. Choose another name, or use `force=True`.")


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
    ranking = [(match.person, match.distance) for match in found.ranking]
    verdict = Verdict(found.person, ranking, found.threshold, found.probability)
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
    if folder.exists() and (tracked is None or is_capture_of(folder, tracked)):
        return folder
    if given:
        raise InputError(f"{folder}: not the capture that was tracked. Give that one, or use `video=False`.")
    log.warning("%s has moved or changed, so the report has no video. Its new place is the option `capture`.", folder)
    notes.append("The video is left out: the capture had moved or changed when this page was made.")
    return None
