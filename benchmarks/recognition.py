"""Recognition and speed from markers and from tracked renderings, with the three methods side by side.

    python benchmarks/recognition.py DATA build/tracked
    python benchmarks/recognition.py --scale

`build/tracked` is what data/render_and_track.py wrote. The statistics are learnt again for every figure, without the
people who are probed: either without a third of a lab at a time, or without anyone from that lab. The last lines are
the calibrations that the methods should carry.
"""

import argparse
import csv
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from gaitscope.gait import analyze
from gaitscope.mocap import read_motion
from gaitscope.motion_model import style_of
from gaitscope.recognition.evaluation import Sample, calibration_scores, evaluate, summarize
from gaitscope.recognition.methods import METHODS
from gaitscope.recognition.scoring import fit_calibration
from gaitscope.recognition.splits import Split
from gaitscope.recognition.training import train
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.storage.results import read_result

sys.path.insert(0, str(Path(__file__).parents[1] / "data"))
import corpus

COLUMNS = ("rank_1", "accepted", "false_accept_rate", "confident_right")
FOLDS = 3


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def recorded(path: Path) -> list[Sample]:
    motions = [(row, read_motion(path.parent / row["path"])) for row in rows_of(path)]
    return [
        Sample(
            row["path"], row["person"], style_of(one), speed_m_s=float(row.get("speed_m_s") or analyze(one).speed_m_s)
        )
        for row, one in motions
    ]


def filmed(path: Path, tracked: Path) -> list[Sample]:
    samples = []
    for row in rows_of(path):
        if (folder := tracked / corpus.MESH / row["person"] / row["path"] / "tracked").exists():
            samples.append(Sample(row["path"], row["person"], style_of(read_result(folder).motion)))
        else:
            print(f"{row['path']} has no result, and is left out")
    return samples


def tasks(data: Path, tracked: Path) -> dict[str, list[Split]]:
    preferred, fast = (recorded(data / f"mocap/schreiber/{name}.csv") for name in ("preferred", "fast"))
    seen, seen_fast = (filmed(data / corpus.MESH / f"{name}.csv", tracked) for name in ("preferred", "fast"))
    runs = recorded(data / "mocap/hamner/trials.csv")
    return {
        "walks, markers": [(preferred, fast), (fast, preferred)],
        "runs, markers": [
            ([one for one in runs if one.speed_m_s != speed], [one for one in runs if one.speed_m_s == speed])
            for speed in (2, 3, 4, 5)
        ],
        "markers, then video": [(preferred, seen_fast), (fast, seen)],
        "video, then video": [(seen, seen_fast), (seen_fast, seen)],
    }


def accuracy(data: Path, tracked: Path) -> None:
    examples = corpus.examples(data, tracked)
    without = cache(lambda people: train([each for each in examples if each.person not in people]))
    scores: dict[str, tuple[list[float], list[np.ndarray]]] = defaultdict(lambda: ([], []))
    print(f"| task | method | left out | {' | '.join(COLUMNS)} | speed error |\n{'|---' * (len(COLUMNS) + 4)}|")
    for title, splits in tasks(data, tracked).items():
        people = tuple(sorted({each.person for gallery, _ in splits for each in gallery}))
        thirds = [people[fold::FOLDS] for fold in range(FOLDS)]
        for method, left_out, classifiers in (
            ("best", "a third", {out: METHODS["best"](population=without(out)) for out in thirds}),
            ("best", "the lab", {people: METHODS["best"](population=without(people))}),
            ("best", "everyone", {people: METHODS["best"](packaged=False)}),
            ("style", "a third", {out: METHODS["style"](population=without(out)) for out in thirds}),
            ("pca-kmeans", "everyone", {people: METHODS["pca-kmeans"](packaged=False)}),
        ):
            probes = []
            for out, classifier in classifiers.items():
                for gallery, tested in splits:
                    task = classifier, gallery, [each for each in tested if each.person in out]
                    probes += evaluate(*task).probes
                    if (method, left_out) != ("best", "everyone"):
                        for pooled, found in zip(scores[method], calibration_scores(*task), strict=True):
                            pooled += found
            result = summarize(probes)
            rates = [getattr(result, column) for column in COLUMNS]
            cells = [f"{round(rate.value * rate.count)} of {rate.count}" if rate else "–" for rate in rates]
            speed = f"{result.speed_error_m_s.value:.3f} m/s" if result.speed_error_m_s else "–"
            print(f"| {title} | {method} | {left_out} | {' | '.join(cells)} | {speed} |", flush=True)
    for method, found in scores.items():
        print(method, "calibration:", np.round(fit_calibration(*found), 2))


def scale(people: int = 10_000) -> None:
    base = [style_of(walk(make_person(seed), seed=seed)) for seed in range(20)]
    noise = np.random.default_rng(0).normal(0, 0.02, (people + 1, *base[0].directions.shape))
    styles = [replace(base[i % 20], directions=base[i % 20].directions + each) for i, each in enumerate(noise)]

    def seconds(action: Callable, *arguments: list) -> float:
        start = time.perf_counter()
        action(*arguments)
        return time.perf_counter() - start

    for name, method in METHODS.items():
        classifier = method()
        fit = seconds(classifier.fit, styles[:-1], [str(index) for index in range(people)])
        query = np.median([seconds(classifier.distances, [style]) for style in styles[:11]])
        enrol = seconds(classifier.partial_fit, styles[-1:], ["one more"])
        print(
            f"{name}, {people} people: fit {fit:.2f} s, query {query * 1e3:.1f} ms, one more {enrol / fit:.1%} of a fit"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*", metavar="DATA TRACKED")
    parser.add_argument("--scale", action="store_true", help="time a gallery of 10,000 people")
    options = parser.parse_args()
    if options.scale:
        scale()
    elif len(options.folders) == 2:
        accuracy(*options.folders)
    else:
        parser.error("give DATA and TRACKED, or --scale")
