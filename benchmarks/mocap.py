"""Reads every real mocap file, and checks the results against what is known about them.

GAITSCOPE_DATA=... python benchmarks/mocap.py
"""

import csv
import logging
import os
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import ezc3d
import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import LENGTHS, SIDES
from gaitscope.errors import InputError, StaticTrialError
from gaitscope.gait import GaitReport, Selection, analyze
from gaitscope.gait.angles import CENTRAL_ANGLES
from gaitscope.mocap import SUFFIXES, read_motion

PELVIS_SPEEDS_M_S = {
    "02_01.amc": 1.19,
    "btk_PiG_Motion-FlatFoot-Hole.c3d": 1.07,
    "btk_PiG_Motion3_FF.c3d": 1.25,
    "btk_PlugInC3D.c3d": 1.04,
    "btk_Gait.c3d": 1.46,
    "ezc3d_Qualisys.c3d": 1.48,
    "ezc3d_BTS.c3d": 1.42,
    "bmc_walk.trc": 1.15,
    "opencap_walk.trc": 1.50,
}
FUKUCHI_BELTS_M_S = {"WBDS01walkT01.c3d": 0.49, "WBDS42walkT03.c3d": 0.63}
LIMBS = [index for index, name in enumerate(LENGTHS) if name.endswith(("thigh", "shank", "arm"))]
SAME_EVENT_S = 0.15
CLEAR_ASYMMETRY_PERCENT = 5
# angle: (Plug-in Gait's output, its component)
PLUG_IN_GAIT = {
    "pelvis_tilt": ("Pelvis", 0),
    "pelvis_obliquity": ("Pelvis", 1),
    "pelvis_rotation": ("Pelvis", 2),
    "hip_flexion": ("Hip", 0),
    "hip_adduction": ("Hip", 1),
    "hip_rotation": ("Hip", 2),
    "knee_flexion": ("Knee", 0),
    "ankle_dorsiflexion": ("Ankle", 0),
    "foot_progression": ("FootProgress", 2),
    "trunk_lean": ("Thorax", 0),
    "trunk_obliquity": ("Thorax", 1),
}


def read_all(folder: Path) -> dict[Path, Motion]:
    paths = [path for path in sorted(folder.glob("*/*")) if path.suffix in SUFFIXES]
    paths = [path for path in paths if path.suffix != ".csv" or path.parent.name == "formats"]
    motions, statics, refusals = {}, 0, []
    start = time.perf_counter()
    for path in paths:
        try:
            motions[path] = read_motion(path)
        except StaticTrialError:
            statics += 1
        except InputError as error:
            refusals.append(str(error).removeprefix(f"{folder}{os.sep}"))
    seconds, megabytes = time.perf_counter() - start, sum(path.stat().st_size for path in paths) / 1e6
    print(f"{len(paths)} files, {megabytes:.0f} MB, in {seconds:.1f} s")
    print(f"{len(motions)} read, {statics} static, {len(refusals)} refused:", *refusals, sep="\n  ")
    return motions


def listed(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def print_speeds(folder: Path, reports: dict[str, GaitReport]) -> None:
    errors = [abs(reports[name].speed_m_s - speed) for name, speed in PELVIS_SPEEDS_M_S.items()]
    print(f"overground speed: mean {np.mean(errors):.3f}, worst {max(errors):.3f} m/s")
    hamner = {row["path"]: float(row["speed_m_s"]) for row in listed(folder / "hamner" / "trials.csv")}
    for title, belts in ("fukuchi", FUKUCHI_BELTS_M_S), ("hamner", hamner):
        errors = [abs(reports[name].speed_m_s / speed - 1) for name, speed in belts.items()]
        print(f"{title} belt speed: mean {np.mean(errors):.1%}, worst {max(errors):.1%}")


def marked(motion: Motion, side: str, kind: str) -> np.ndarray:
    return np.array(
        [each.time for each in motion.contacts if (each.source, each.side, each.kind) == ("file", side, kind)]
    )


def print_events(motions: dict[Path, Motion], detected: dict[str, GaitReport]) -> None:
    """Detected events against those that each laboratory marked."""
    errors, extra = defaultdict(list), Counter()
    for path, motion in motions.items():
        report, times = detected[path.name], [each.time for each in motion.contacts if each.source == "file"]
        for kind, found in [("strike", report.heel_strikes_s), ("toe_off", report.toe_offs_s)] if times else []:
            for side in SIDES:
                gaps = np.abs(np.subtract.outer(marked(motion, side, kind), found[side]))
                errors[path.parent.name, kind] += gaps.min(axis=1, initial=np.inf).tolist()
                within = [min(times) <= time <= max(times) for time in found[side]]
                extra[path.parent.name, kind] += np.sum((gaps.min(axis=0, initial=np.inf) > SAME_EVENT_S) & within)
    for key, misses in sorted(errors.items()):
        matched = [miss for miss in misses if miss < SAME_EVENT_S]
        print(
            *key, f"{len(matched)} of {len(misses)} found, {1000 * np.mean(matched):.0f} ms off, {extra[key]} unmarked"
        )


def print_patients(
    motions: dict[Path, Motion], reports: dict[str, GaitReport], detected: dict[str, GaitReport]
) -> None:
    """Slow walkers' speeds, and the stance asymmetry of every walk whose marked events show one."""
    errors = []
    for path, motion in motions.items():
        if path.parent.name == "parkinson":
            strikes = np.concatenate([marked(motion, side, "strike") for side in SIDES])
            first, last = motion.root[np.searchsorted(motion.times, [strikes.min(), strikes.max()]), :2]
            errors.append(abs(reports[path.name].speed_m_s - np.linalg.norm(last - first) / np.ptp(strikes)))
        stances = [
            [
                (lift - start) / (end - start)
                for start, end in pairwise(marked(motion, side, "strike"))
                for lift in marked(motion, side, "toe_off")
                if start < lift < end
            ]
            for side in SIDES
        ]
        if all(stances):
            left, right = map(np.mean, stances)
            if abs(asymmetry := 200 * (left - right) / (left + right)) > CLEAR_ASYMMETRY_PERCENT:
                found = detected[path.name].stance_asymmetry_percent
                print(f"{path.name}: stance asymmetry {asymmetry:.1f}%, detected {found:.1f}%")
    print(f"parkinson speed: mean {np.mean(errors):.3f}, worst {max(errors):.3f} m/s")


def print_plug_in_gait(motions: dict[Path, Motion], reports: dict[str, GaitReport]) -> None:
    """Each angle against the curve that Plug-in Gait stored in the same file."""
    offsets, spreads = defaultdict(list), defaultdict(list)
    for path in (path for path in motions if path.suffix == ".c3d"):
        file = ezc3d.c3d(str(path))
        labels = [
            label.rpartition(":")[2].removesuffix("V") for label in file["parameters"]["POINT"]["LABELS"]["value"]
        ]
        for angle, (output, axis) in PLUG_IN_GAIT.items():
            for name, prefix in (
                [(angle, "L")] if angle in CENTRAL_ANGLES else [(f"left_{angle}", "L"), (f"right_{angle}", "R")]
            ):
                if (label := f"{prefix}{output}Angles") in labels:
                    stored = file["data"]["points"][axis, labels.index(label), motions[path].frames]
                    difference = np.degrees(reports[path.name].angles[name]) - stored
                    offsets[angle].append(np.nanmean(difference))
                    spreads[angle].append(np.nanstd(difference))
    for angle, own in offsets.items():
        print(
            f"{angle}: {len(own)} curves, offset {min(own):.0f} to {max(own):.0f}°, "
            f"{np.mean(spreads[angle]):.1f}° RMS about it, worst {max(spreads[angle]):.1f}°"
        )


def print_formats(reports: dict[str, GaitReport]) -> None:
    bvh, amc, c3d = (reports[f"02_01.{suffix}"] for suffix in ("bvh", "amc", "c3d"))
    print(f"02_01: speeds differ by {np.ptp([report.speed_m_s for report in (bvh, amc, c3d)]):.3f} m/s")
    for side in SIDES:
        knees = [np.degrees(report.angles[f"{side}_knee_flexion"]) for report in (bvh, amc, c3d)]
        apart = knees[2] - knees[1]
        print(
            f"  {side} knee: BVH to AMC at most {np.abs(knees[0] - knees[1]).max():.3f}°; "
            f"C3D to AMC {apart.std():.1f}° RMS about a mean of {apart.mean():.1f}°"
        )


def print_repeatability(folder: Path, motions: dict[Path, Motion]) -> None:
    for lists in ["schreiber/preferred.csv", "schreiber/fast.csv"], ["hamner/trials.csv"]:
        people = defaultdict(list)
        for name in lists:
            for row in listed(folder / name):
                people[row["person"]].append(motions[(folder / name).parent / row["path"]].lengths[LIMBS])
        within = np.sqrt(np.mean([np.var(trials, axis=0, ddof=1) for trials in people.values()]))
        between = np.sqrt(np.var([np.mean(trials, axis=0) for trials in people.values()], axis=0, ddof=1).mean())
        title = Path(lists[0]).parent
        print(f"{title} limb lengths: SD {1000 * within:.1f} mm across speeds, {1000 * between:.0f} mm across people")


def main() -> None:
    logging.disable()
    folder = Path(os.environ["GAITSCOPE_DATA"]) / "mocap"
    motions = read_all(folder)
    reports = {path.name: analyze(motion) for path, motion in motions.items()}
    print("no speed:", [name for name, report in reports.items() if report.speed_m_s is None] or "none")
    print_speeds(folder, reports)
    detected = {path.name: analyze(motion, Selection(events="detect")) for path, motion in motions.items()}
    print_events(motions, detected)
    print_patients(motions, reports, detected)
    print_plug_in_gait(motions, reports)
    print_formats(reports)
    print_repeatability(folder, motions)


if __name__ == "__main__":
    main()
