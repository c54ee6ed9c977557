"""`demo`: every stage on simulated people, through the functions that users call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import gaitscope
from gaitscope.body_model.skeleton import POINTS
from gaitscope.errors import InputError
from gaitscope.files import PathLike, atomic_path
from gaitscope.pipeline.jobs import Outcome
from gaitscope.report.overlay import fit_picture
from gaitscope.simulation.boards import render_boards
from gaitscope.simulation.scenes import Scene, Truth, render
from gaitscope.simulation.sensor import write_png
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.storage.tables import rows_csv

PEOPLE = ("Ada", "Bo", "Cleo", "Dev")  # each one's index seeds their body and style
ENROLLED_SPEEDS_M_S = (1.0, 1.25, 1.5)
WALKER, WALKER_SPEED_M_S = "Bo", 1.35  # before the rig
PASSER, PASSER_SPEED_M_S = "Cleo", 1.3  # before the single camera
_MARKER = ".gaitscope-demo"
_WRITTEN = (
    "walk",
    "boards",
    "mocap",
    "videos",
    "out",
    "rig.toml",
    "gallery.csv",
    "lab.db",
    "fit.png",
    "lab-report.html",
    "camera-report.html",
)
_JOINTS = [
    f"{side}_{joint}" for side in ("left", "right") for joint in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
]


@dataclass(frozen=True)
class Demo:
    """What was found, beside what was simulated."""

    report: Path
    picture: Path
    calibration_error_px: float
    joint_error_m: float  # the mean distance of hips, knees, ankles, shoulders, elbows and wrists from the truth
    walker: "gaitscope.Identification"  # truly WALKER
    passer: "gaitscope.Identification"  # truly PASSER


def demo(folder: PathLike = "gaitscope-demo", progress: Callable[[str], None] = lambda _: None) -> Demo:
    """Simulate a small lab in `folder`, then calibrate, enrol, track, identify and report.

    `progress` is told of each step.
    """
    folder = _claim(Path(folder))

    progress(f"Filming {WALKER} with three simulated cameras")
    truth = render(Scene(_trial(WALKER, WALKER_SPEED_M_S, 10), direction_deg=10, seed=0), folder / "walk")

    progress("Calibrating the cameras from pictures of a chessboard")
    board = render_boards(truth.rig, folder / "boards")
    calibration = gaitscope.calibrate(folder / "boards", board, folder / "rig.toml", force=True)
    gaitscope.write_rig(calibration.rig, folder / "walk" / "rig.toml")  # in place of the true one

    progress(f"Enrolling {', '.join(PEOPLE)} from mocap files and from one camera")
    _succeeded(gaitscope.build_db(_write_gallery(folder), folder / "lab.db", force=True, jobs=1))
    database = gaitscope.Database.open(folder / "lab.db")

    progress("Tracking the walk (the first run compiles the tracker)")
    _succeeded(gaitscope.track_all([folder / "walk"], folder / "out", force=True, jobs=1))
    result = gaitscope.read_result(folder / "out" / "walk")
    assert isinstance(result.motion, gaitscope.TrackedMotion)
    write_png(folder / "fit.png", fit_picture(result.motion, folder / "walk"))

    progress("Identifying the walker, and someone who passes the single camera")
    video = _film(PASSER, PASSER_SPEED_M_S, 20, folder / "videos" / "someone")
    walker, passer = database.identify(result.folder), database.identify(video)

    progress("Writing the reports")
    gaitscope.write_report(database, folder / "lab-report.html", names=True)
    gaitscope.write_report(video, folder / "camera-report.html", db=database, names=True)
    report = gaitscope.write_report(result.folder, db=database, names=True)
    return Demo(
        report, folder / "fit.png", calibration.quality.error_px, _joint_error(result.motion, truth), walker, passer
    )


def _claim(folder: Path) -> Path:
    """Only an earlier demo's files are ever replaced."""
    if not (folder / _MARKER).exists():
        if taken := [name for name in _WRITTEN if (folder / name).exists()]:
            raise InputError(
                f"{folder}: already holds {taken[0]}, which the demo would replace. Choose another folder."
            )
        with atomic_path(folder / _MARKER) as scratch:
            scratch.write_text("`gaitscope demo` wrote this folder, and may write it again.\n")
    return folder


def _trial(name: str, speed: float, seed: int) -> "gaitscope.Motion":
    return walk(make_person(PEOPLE.index(name)), speed=speed, duration=3.2, seed=seed)


def _film(name: str, speed: float, seed: int, folder: Path) -> Path:
    scene = Scene(
        _trial(name, speed, seed),
        "single",
        size=(320, 240),
        fps=20,
        distance_m=4.5,
        seed=seed,
        build=PEOPLE.index(name),
    )
    render(scene, folder)
    return folder


def _write_gallery(folder: Path) -> Path:
    rows = []
    for number, name in enumerate(PEOPLE):
        for trial, speed in enumerate(ENROLLED_SPEEDS_M_S):
            rows.append({"path": f"mocap/{name}-{trial + 1}.c3d", "person": name})
            gaitscope.export(_trial(name, speed, 100 + len(rows)), folder / rows[-1]["path"], force=True)
        rows.append({"path": f"videos/{name}", "person": name})
        _film(name, ENROLLED_SPEEDS_M_S[1], number, folder / rows[-1]["path"])
    with atomic_path(folder / "gallery.csv") as scratch:
        scratch.write_text(rows_csv(["path", "person"], rows))
    return folder / "gallery.csv"


def _succeeded(outcomes: Iterable[Outcome[Any]]) -> None:
    for outcome in outcomes:
        if outcome.value is None:
            raise InputError(outcome.message)


def _joint_error(tracked: "gaitscope.Motion", truth: Truth) -> float:
    misses = (tracked.source_points - truth.motion.source_points[tracked.frames])[
        :, [POINTS.index(name) for name in _JOINTS]
    ]
    return float(np.linalg.norm(misses, axis=-1).mean())
