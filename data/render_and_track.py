"""Film the mocap recordings with the simulator and track them, to learn the tracker's bias and noise from.

    python data/render_and_track.py DATA build/tracked

Each person is tracked with a motion model that has not seen them. Finished scenes are skipped on a rerun.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from corpus import LABS, is_full_body, recordings

from gaitscope.api.batch import run_tasks
from gaitscope.api.tracking import track
from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import LENGTHS, SOLES
from gaitscope.gait.course import over_ground
from gaitscope.motion_model import MotionModel, cycles_of, learn
from gaitscope.motion_model.channels import LEG_LENGTHS
from gaitscope.simulation.scenes import Scene, render
from gaitscope.storage.results import write_result

SCENES_A_PERSON = {"cmu": 12, "schreiber": 6, "hamner": 6}  # CMU's trials are the longest, and the most varied
MOST_SCENES_A_TRIAL = 4
FLESH_SHIFT = 0.12  # no two bodies have their joints at the same place in the skin
MOST_UNUSUAL = 0.12  # the share by which a real trunk or foot differs from what is typical for the legs
LONGEST_PATH_M = 4.2  # what a rig 4 m away sees
DIRECTIONS_DEG = (0, 215, 90, 180, -40, -90, 150)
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
    odd = conventional & (np.abs(motion.lengths / typical - 1) > MOST_UNUSUAL)
    mended = replace(motion, lengths=np.where(odd, typical, motion.lengths))
    before, after = (np.median(each.points[:, SOLES, 2].min(axis=1)) for each in (motion, mended))
    return replace(mended, root=motion.root + np.array([0, 0, before - after]))


def film_and_track(motion: Motion, model: MotionModel, seed: int, folder: Path) -> None:
    direction, conditions = DIRECTIONS_DEG[seed % len(DIRECTIONS_DEG)], CONDITIONS[seed % len(CONDITIONS)]
    scene = Scene(
        in_view(lifelike(motion)), conditions=conditions, direction_deg=direction, seed=seed, flesh_shift=FLESH_SHIFT
    )
    with tempfile.TemporaryDirectory() as capture:
        truth = render(scene, capture)
        write_result(folder / "tracked", track(Path(capture), model=model), force=True)
    write_result(folder / "true", truth.original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mocap/")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()

    cycles, motions = defaultdict(list), defaultdict(list)
    for person, path, motion in recordings(options.data):
        if is_full_body(motion) and (own := cycles_of(motion)):
            cycles[person] += own
            if path.parent.name in LABS:
                motions[path.parent.name, person].append(motion)
    seeds, jobs = count(), []
    for (lab, person), own in motions.items():
        model = learn({other: theirs for other, theirs in cycles.items() if other != person})
        scenes = min(SCENES_A_PERSON[lab], MOST_SCENES_A_TRIAL * len(own))
        for pick, seed in zip(np.linspace(len(own) - 1, 0, scenes).round().astype(int), seeds, strict=False):
            if not ((folder := options.output / lab / person / str(seed)) / "true").exists():
                jobs.append((folder, partial(film_and_track, own[pick], model, seed)))
    for outcome in run_tasks(jobs, processes=True):
        if outcome.status != "ok":
            print(outcome.message, file=sys.stderr)


if __name__ == "__main__":
    main()
