"""How accurate `track` is on recordings with a known answer.

usage: python benchmarks/tracking.py DATA OUT [--left-out MODELS] [--peer RESULTS] [PART...]

OUT receives the result folders. MODELS holds one motion model a person, learnt without them, from
`data/motion_model.py --each-left-out`. RESULTS holds another tracker's `joints.csv` and `gait.json` for each capture,
in a folder for each set.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import gaitscope
from gaitscope.body_model.skeleton import POINTS
from gaitscope.calibration.camera import Rig
from gaitscope.calibration.rig_files import read_rig, write_rig
from gaitscope.errors import GaitscopeError
from gaitscope.motion_model import MotionModel
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.sensor import write_video
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.tracker.options import TERMS
from gaitscope.video.folders import find_streams

LIMBS = [
    [f"{side}_{joint}" for joint in limb]
    for limb in (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
    for side in ("left", "right")
]
# column: the key of gait.json, and its unit in the table
GAIT = {"speed mm/s": ("speed_m_s", 1000), "cadence": ("cadence_steps_min", 1), "stride mm": ("stride_length_m", 1000)}
COLUMNS = ("joints mm", "legs mm", "knee °", *GAIT, "strike ms")
MIN_COVERED, LOST_M, WORST_STRIKE_S, EDGE_S = 0.9, 0.15, 0.25, 0.2

Errors = dict[str, float] | None  # None for a capture that was lost


def truth_of(capture: Path) -> dict[str, Any]:
    return json.loads((capture / "truth.json").read_text())


def limbs_by_frame(table: np.ndarray) -> np.ndarray:
    """(frames, limbs, joints, 3)."""
    return np.array([[[table[f"{joint}_{axis}"] for axis in "xyz"] for joint in limb] for limb in LIMBS]).transpose(
        3, 0, 1, 2
    )


def knee_degrees(limbs: np.ndarray) -> np.ndarray:
    bones = np.diff(limbs[:, :2], axis=2)
    return np.degrees(
        np.arccos(np.prod(bones / np.linalg.norm(bones, axis=-1, keepdims=True), axis=2).sum(-1).clip(-1, 1))
    )


def errors_of(capture: Path, result: Path, angles_only: bool = False) -> Errors:
    """Mean absolute errors over the frames with the whole walker in the picture, in the rig's frame, unaligned.

    One camera's result is not in that frame, so with `angles_only` its joints are not scored.
    """
    if not (result / "joints.csv").exists():
        return None
    real, found = (
        np.genfromtxt(file, delimiter=",", names=True) for file in (capture / "truth.csv", result / "joints.csv")
    )
    wanted = real[real["in_view"] > 0]
    real, found = wanted[np.isin(wanted["frame"], found["frame"])], found[np.isin(found["frame"], wanted["frame"])]
    distances = np.linalg.norm(limbs_by_frame(found) - limbs_by_frame(real), axis=-1)
    distance = distances.mean()
    if len(real) < MIN_COVERED * len(wanted) or (distance > LOST_M and not angles_only):
        return None
    knees = np.abs(knee_degrees(limbs_by_frame(found)) - knee_degrees(limbs_by_frame(real))).mean()
    truth, gait = truth_of(capture), json.loads((result / "gait.json").read_text())
    errors = {"joints mm": 1000 * distance, "legs mm": 1000 * distances[:, :2].mean(), "knee °": knees}
    errors = {"knee °": knees} if angles_only else errors
    errors |= {name: unit * abs((gait.get(key) or 0) - truth[key]) for name, (key, unit) in GAIT.items() if truth[key]}
    lags = []
    for side, strikes in truth["heel_strikes_s"].items():
        reported = (gait.get("heel_strikes_s") or {}).get(side) or []
        apart = np.abs(np.subtract.outer(strikes, reported))
        for times, axis in [(strikes, 1), (reported, 0)] if strikes else []:
            inner = (np.array(times) > real["time"][0] + EDGE_S) & (np.array(times) < real["time"][-1] - EDGE_S)
            lags += apart.min(axis, initial=WORST_STRIKE_S)[inner].tolist()
    return errors | ({"strike ms": 1000 * np.mean(lags)} if lags else {})


def tracked(captures: Iterable[Path], out: Path, track: Callable[[Path], gaitscope.Motion]) -> dict[Path, Errors]:
    scores: dict[Path, Errors] = {}
    for capture in captures:
        try:
            found = track(capture)
            gaitscope.write_result(out / capture.name, found, gaitscope.analyze(found), force=True)
            scores[capture] = errors_of(capture, out / capture.name)
        except GaitscopeError as error:
            print(error)
            scores[capture] = None
    return scores


def print_row(label: str, scores: Iterable[Errors]) -> None:
    scores = list(scores)
    columns = ([one[name] for one in scores if one and name in one] for name in COLUMNS)
    cells = (f"{np.mean(column):.2f}" if column else "" for column in columns)
    print(f"| {label} | {len(scores)} | {scores.count(None)} | {' | '.join(cells)} |", flush=True)


def scored_captures(folder: Path) -> list[Path]:
    return sorted(truth.parent for truth in folder.glob("*/truth.json"))


def print_set(name: str, options: argparse.Namespace, by: Callable[[Path], str] | None) -> None:
    captures, out = scored_captures(options.data / name), options.out / name
    gaitscope.track_all(captures, out)
    scores = {capture: errors_of(capture, out / capture.name) for capture in captures}
    if options.peer and (options.peer / name).is_dir():
        print_row(f"{name}, peer", (errors_of(capture, options.peer / name / capture.name) for capture in captures))
    print_row(name, scores.values())
    for label in sorted({by(capture) for capture in captures}) if by else ():
        print_row(f"… {label}", (one for capture, one in scores.items() if by and by(capture) == label))


def real(_: list[Path], options: argparse.Namespace) -> None:
    print_set("real-walk", options, lambda capture: capture.name)


def rendered(_: list[Path], options: argparse.Namespace) -> None:
    print_set("captures", options, lambda capture: truth_of(capture)["condition"])
    deviations = defaultdict(list)
    for name in ("captures", "rooms", "people"):
        if name != "captures":
            print_set(name, options, None)
        for capture in scored_captures(options.data / name):
            if errors := errors_of(capture, result := options.out / name / capture.name):
                stated = gaitscope.read_result(result).figures["uncertainty"]
                for column, (key, unit) in (GAIT | {"knee °": ("knee_flexion_deg", 1)}).items():
                    deviations[key] += [errors[column] / unit / stated[key]] if column in errors and stated[key] else []
    for key, own in deviations.items():
        print(f"{key}: {np.mean(np.array(own) < 2):.0%} within two deviations; the median is {np.median(own):.2f}")


def one_camera(_: list[Path], options: argparse.Namespace) -> None:
    scores = []
    for capture in scored_captures(options.data / "people"):
        out = options.out / "one-camera" / capture.name
        gaitscope.track_all([capture / "right.mp4"], out, height=truth_of(capture)["stature_m"])
        scores.append(errors_of(capture, out / "right", angles_only=True))
    print_row("people, from one camera", scores)
    lab = options.data / "real-single" / "lab-1"
    walk, truth = (
        gaitscope.track(lab / "video.mp4", height=1.63),
        np.loadtxt(lab / "truth.csv", delimiter=",", skiprows=1),
    )
    report = gaitscope.analyze(walk)
    knees = np.degrees([report.angles[f"{side}_knee_flexion"] for side in ("left", "right")])
    shifted = (
        [np.interp(truth[:, 0] + shift, walk.times, one) for one in knees] for shift in np.arange(-50, 51) / 1000
    )
    misses = min((np.transpose(one) - truth[:, 1:] for one in shifted), key=lambda one: np.abs(one).mean())
    print(
        f"lab-1: knees {np.abs(misses).mean():.1f}° off, {misses.mean():+.1f}° on average; {report.speed_m_s:.2f} m/s"
    )
    runner = gaitscope.track(options.data / "real-single" / "treadmill.mp4", height=1.72)
    print(f"treadmill: {gaitscope.analyze(runner).cadence_steps_min:.1f} steps a minute")


def from_walk(_: list[Path], options: argparse.Namespace) -> None:
    for name, height in {"opencap": 1.87, "shuttle-1": 1.70, "webcams-4": 1.75}.items():
        capture = options.data / "real-walk" / name
        rigs = gaitscope.calibrate_from_walk(capture, height).rig, None
        walks = [gaitscope.track(capture, rig=rig, height=height) for rig in rigs]
        limbs = [[[walk.point(joint) for joint in limb] for limb in LIMBS] for walk in walks]
        knees = np.abs(np.subtract(*(knee_degrees(np.transpose(one, (2, 0, 1, 3))) for one in limbs))).mean()
        ratio = np.divide(*(gaitscope.analyze(walk).speed_m_s or np.nan for walk in walks))
        print(f"{name}, calibrated from its walk: knees {knees:.1f}° and speed {ratio - 1:+.1%} from the rig's")


def left_out(captures: list[Path], options: argparse.Namespace) -> None:
    def track(capture: Path) -> gaitscope.Motion:
        file = options.left_out / f"s{truth_of(capture)['subject']}.npz"  # absent for people whom the model never saw
        return gaitscope.track(capture, model=MotionModel.load(file) if file.exists() else None)

    if options.left_out:
        print_row("each walker left out", tracked(captures, options.out / "left-out", track).values())


def terms(captures: list[Path], options: argparse.Namespace) -> None:
    captures = captures[::3]
    seen = {capture: gaitscope.observe(capture) for capture in captures}
    variants = (
        {"all terms": {}}
        | {f"without {term}": {"without": [term]} for term in TERMS if term != "points"}
        | {"the paper's": {"tracker": "paper"}}
    )
    for label, variant in variants.items():
        scores = tracked(captures, options.out / label, lambda capture, v=variant: gaitscope.track(seen[capture], **v))
        print_row(label, scores.values())


def other_cameras(captures: list[Path], options: argparse.Namespace) -> None:
    def side_by_side(capture: Path) -> gaitscope.Motion:
        folder, streams, rig = (
            options.out / "repacked" / capture.name,
            find_streams(capture),
            read_rig([capture / "rig.toml"]),
        )
        write_rig(Rig((rig["left"], rig["right"])), folder / "rig.toml")
        pairs = zip(streams["left"].read(), streams["right"].read(), strict=True)
        frames = ((left.time, np.hstack([left.image, right.image])) for left, right in pairs)
        write_video(folder / "stereo.mp4", frames, (2 * rig["left"].size[0], rig["left"].size[1]), 14)
        return gaitscope.track(folder)

    sides = [capture for capture in captures if truth_of(capture)["condition"] == "side"]
    print_row(
        "side views, two cameras side by side", tracked(sides, options.out / "side-by-side", side_by_side).values()
    )


def simulated(_: list[Path], options: argparse.Namespace) -> None:
    joints = [POINTS.index(joint) for limb in LIMBS for joint in limb]
    for rig in ("trinocular", "depth", "wide"):
        scores: list[Errors] = []
        for seed, direction in enumerate((0, 150, -35, 200), start=300):
            folder = options.out / "simulated" / f"{rig}-{seed}"
            truth = render(Scene(walk(make_person(seed)), rig=rig, direction_deg=direction, seed=seed), folder)
            found = gaitscope.track(folder, fps=14)
            misses = found.source_points - truth.motion.source_points[found.frames]
            scores.append({"joints mm": 1000 * np.linalg.norm(misses[:, joints], axis=-1).mean()})
        print_row(f"our simulator, {rig}", scores)


if __name__ == "__main__":
    parts = {
        "real": real,
        "rendered": rendered,
        "one-camera": one_camera,
        "from-walk": from_walk,
        "left-out": left_out,
        "terms": terms,
        "cameras": other_cameras,
        "simulated": simulated,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--left-out", type=Path)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    print(f"| | captures | lost | {' | '.join(COLUMNS)} |\n{'|---' * (3 + len(COLUMNS))}|")
    for part in options.parts or parts:
        parts[part](sorted(rig.parent for rig in options.data.glob("captures/*/rig.toml")), options)
