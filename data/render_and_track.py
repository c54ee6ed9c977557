"""Film the mocap recordings with the simulator and track them, to learn the tracker's bias and noise from.

    python data/render_and_track.py DATA build/tracked [--retrack]

The ready renderings in DATA/people are tracked too, since their body is another than the simulator's. Each person is
tracked with a motion model that has not seen them. The films are kept, and finished scenes are skipped on a rerun:
after a change to the tracker, `--retrack` tracks the same films again.
"""

import argparse
import shutil
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from corpus import LABS, MESH, is_full_body, recordings

from gaitscope.api.tracking import track
from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import LENGTHS, SOLES
from gaitscope.gait.course import over_ground
from gaitscope.motion_model import MotionModel, cycles_of, learn
from gaitscope.motion_model.channels import LEG_LENGTHS
from gaitscope.pipeline.jobs import run_tasks
from gaitscope.simulation.scenes import Scene, render
from gaitscope.storage.results import write_result

SCENES_A_PERSON = {"cmu": 2, "schreiber": 2, "hamner": 1}
FLESH_SHIFT = 0.12  # no two bodies have their joints at the same place in the skin
MAX_UNUSUAL = 0.12  # the share by which a real trunk or foot differs from what is typical for the legs
LONGEST_PATH_M = 4.2  # what a rig 4 m away sees
DIRECTIONS_DEG = (0, 215, 180, -40, 90, 0, 150, 180, 35, -90, 200)
CONDITIONS = ((), ("plain-clothes",), (), ("backpack",), (), ("pillar",), (), ("skirt",), ())


def in_view(motion: Motion) -> Motion:
    """The first few metres, overground."""
    root = over_ground(motion, motion.root[:, None])[:, 0]
    beyond = np.linalg.norm(root - root[0], axis=1) > LONGEST_PATH_M
    return replace(motion, root=root, belt_velocity=np.zeros(3))[: np.argmax(beyond) or None]


def lifelike(motion: Motion) -> Motion:
    """Some formats end the trunk at the chest and the foot at its ball. Nobody is built so: these become typical."""
    typical = LEG_LENGTHS * motion.leg_length
    conventional = np.array([name.endswith(("trunk", "foot")) for name in LENGTHS])
    odd = conventional & (np.abs(motion.lengths / typical - 1) > MAX_UNUSUAL)
    mended = replace(motion, lengths=np.where(odd, typical, motion.lengths))
    before, after = (np.median(each.points[:, SOLES, 2].min(axis=1)) for each in (motion, mended))
    return replace(mended, root=motion.root + np.array([0, 0, before - after]))


def film(motion: Motion, build: int, seed: int, folder: Path) -> None:
    """A person keeps their build, while the room, the clothes and the view change."""
    direction, conditions = DIRECTIONS_DEG[seed % len(DIRECTIONS_DEG)], CONDITIONS[seed % len(CONDITIONS)]
    walk = in_view(lifelike(motion))
    scene = Scene(walk, conditions=conditions, direction_deg=direction, seed=seed, build=build, flesh_shift=FLESH_SHIFT)
    write_result(folder / "true", render(scene, folder / "capture").original)


def film_and_track(motion: Motion, model: MotionModel, build: int, seed: int, folder: Path) -> None:
    if not (folder / "true").exists():
        film(motion, build, seed, folder)
    _track(folder / "capture", model, folder)


def track_ready(capture: Path, motion: Motion, model: MotionModel, folder: Path) -> None:
    write_result(folder / "true", motion, force=True)
    _track(capture, model, folder)


def _track(capture: Path, model: MotionModel, folder: Path) -> None:
    shutil.rmtree(folder / "tracked", ignore_errors=True)  # a refusal must not leave an older tracker's result
    write_result(folder / "tracked", track(capture, model=model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mocap/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--retrack", action="store_true")
    parser.add_argument("-j", "--jobs", type=int)
    options = parser.parse_args()

    cycles, motions = defaultdict(list), defaultdict(dict)
    for person, path, motion in recordings(options.data):
        if is_full_body(motion) and (own := cycles_of(motion)):
            cycles[person] += own
            if path.parent.name in LABS:
                motions[path.parent.name, person][path.stem] = motion
    seeds, jobs = count(), []
    for build, ((lab, person), trials) in enumerate(motions.items()):
        own = list(trials.values())
        model = learn({other: theirs for other, theirs in cycles.items() if other != person})
        picks = np.linspace(len(own) - 1, 0, SCENES_A_PERSON[lab]).round().astype(int)
        for pick, seed in zip(picks, seeds, strict=False):
            jobs.append(
                (options.output / lab / person / str(seed), partial(film_and_track, own[pick], model, build, seed))
            )
        for trial, motion in trials.items() if lab == "schreiber" else ():
            for capture in (options.data / MESH).glob(f"{trial.rpartition('_')[0]}-*/"):
                jobs.append(
                    (options.output / MESH / person / capture.name, partial(track_ready, capture, motion, model))
                )
    jobs = [job for job in jobs if options.retrack or not (job[0] / "tracked").exists()]
    for outcome in run_tasks(jobs, jobs=options.jobs, processes=True):
        if outcome.status != "ok":
            print(outcome.message, file=sys.stderr)


if __name__ == "__main__":
    main()
