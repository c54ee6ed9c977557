"""The public mocap recordings that the packaged statistics are learnt from, and whose they are."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.errors import InputError
from gaitscope.gait.angles import joint_angles
from gaitscope.mocap import SUFFIXES, read_motion
from gaitscope.motion_model import cycles_of, style_of
from gaitscope.recognition.training import Example
from gaitscope.storage.results import read_result

# folder: (the part of a file's name that tells its person, the prefix that the folder's own lists give them)
_PEOPLE = {
    "cmu": (r"\d+", "s"),
    "schreiber": (r"\d+", "p"),
    "hamner": (r"subject\d+", ""),
    "fukuchi": (r"WBDS\d+", ""),
    "formats": (r"btk_PiG|.+", ""),
}
LABS = ("cmu", "schreiber", "hamner")  # the folders with several people under one protocol
MESH = "people"  # the folder of Schreiber's walks on a MakeHuman mesh, whose joints lie otherwise than our figure's
_LIMBS = [index for index, segment in enumerate(SEGMENTS) if segment.endswith(("thigh", "shank", "arm"))]


def recordings(data: Path, each_trial_once: bool = True) -> Iterator[tuple[str, Path, Motion]]:
    """(person, path, motion) of each gait recording under `data/mocap`. A trial may be there in several formats."""
    for folder, (pattern, prefix) in _PEOPLE.items():
        paths = sorted(path for path in (data / "mocap" / folder).iterdir() if path.suffix.lower() in SUFFIXES)
        for path in {path.stem: path for path in reversed(paths)}.values() if each_trial_once else paths:
            if not (name := re.match(pattern, path.stem)):
                continue
            try:
                yield prefix + name.group(), path, read_motion(path)
            except InputError as error:
                print(f"left out {error}"[:160], file=sys.stderr)


def is_full_body(motion: Motion) -> bool:
    """Suits with sensors on the legs alone write arms that never move."""
    whole = (motion.confidence[:, _LIMBS] > 0).all(axis=1)
    return bool(whole.mean() > 0.5 and np.ptp(joint_angles(motion)["left_elbow_flexion"][whole]) > 0.01)


def examples(data: Path, tracked: Path) -> list[Example]:
    """The steady full-body recordings, and the renderings of them that render_and_track.py wrote into `tracked`."""
    found = [
        Example(person, style_of(motion))
        for person, _, motion in recordings(data)
        if is_full_body(motion) and is_steady(motion)
    ]
    for folder in sorted(tracked.glob("*/*/*/tracked")):
        motions = [read_result(each).motion for each in (folder, folder.with_name("true"))]
        if all(map(is_steady, motions)):
            lab, person = folder.parts[-4:-2]
            found.append(Example(person, *map(style_of, motions), renderer=MESH if lab == MESH else "simulator"))
    return found


def is_steady(motion: Motion) -> bool:
    """Not a sprint start or a sudden stop."""
    cycles = cycles_of(motion)
    return len({cycle.activity for cycle in cycles}) == 1 and style_of(motion).cadence_steps_min < 220
