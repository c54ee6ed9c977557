"""Recognition from one camera on CASIA A and KTH, beside a gait energy image, and the speed of its stages.

    python benchmarks/single_camera.py DATA [recognition] [corridor] [calibration] [table] [speed]

`table` is the paper's table of template type, classifier and K. With no part named, all run.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.metrics import euclidean_distances

from gaitscope.recognition.estimator import Estimator
from gaitscope.recognition.evaluation import Estimate, Performance, Sample, calibration_scores, evaluate
from gaitscope.recognition.scoring import fit_calibration
from gaitscope.recognition.ssp import (
    CameraWalk,
    FusedClassifier,
    UnitClassifier,
    read_walk,
    signature,
    similarity_plot,
)
from gaitscope.recognition.ssp.paper import CLASSIFIERS, USUAL_DIMENSION
from gaitscope.recognition.ssp.plot import RADIUS
from gaitscope.video.folders import open_stream

FIGURES = ("rank_1", "accepted", "false_accept_rate", "confident_right")
Trial = tuple[list[Sample], list[Sample] | None]  # gallery, and probes or None to leave one walk out


@dataclass(eq=False)
class EnergyImages(Estimator):
    """The baseline: each pass's mean silhouette, turned to walk right, and its nearest neighbour."""

    def fit(self, X: Sequence[np.ndarray], y: Sequence[str]) -> Self:
        self._forget_people()
        self._people = np.repeat(self._number_people(X, y), [len(images) for images in X])
        self._images = np.concatenate(X)
        return self

    def distances(self, X: Sequence[np.ndarray]) -> np.ndarray:
        apart = (euclidean_distances(images, self._images) for images in X)
        return np.array([np.mean([self._nearest_per_person(self._people, row) for row in rows], 0) for rows in apart])

    @property
    def threshold_(self) -> float:
        return np.inf


def energy_images(walk: CameraWalk) -> np.ndarray:
    ways = [1 if np.diff(one.centres[[0, -1], 0] / one.heights[[0, -1]])[0] >= 0 else -1 for one in walk.passes]
    return np.stack(
        [one.silhouettes.mean(axis=0)[:, ::way].ravel() for one, way in zip(walk.passes, ways, strict=True)]
    )


@cache
def walks(folder: Path) -> list[Sample]:
    """`group` is CASIA's view or KTH's session."""
    with (folder / "walks.csv").open() as file:
        return [
            Sample(
                row["path"], row["person"], read_walk(folder / row["path"]), group=row.get("view", row.get("session"))
            )
            for row in csv.DictReader(file)
            if row.get("session") != "d2"  # whose camera zooms
        ]


@cache
def trials(data: Path, describe: Callable[[CameraWalk], Any]) -> dict[str, Trial]:
    def chosen(name: str, group: str) -> list[Sample]:
        listed = (sample for sample in walks(data / "monocular" / name) if sample.group == group)
        return [replace(sample, features=describe(sample.features), group=None) for sample in listed]

    casia: dict[str, Trial] = {f"CASIA {view}°": (chosen("casia-a", view), None) for view in ("0", "45", "90")}
    enrolled = chosen("kth", "d1")
    kth = {f"KTH {session}": (enrolled, chosen("kth", session)) for session in ("d3", "d4")}
    return casia | kth | {"KTH d3 from d1 and d4": (enrolled + chosen("kth", "d4"), chosen("kth", "d3"))}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def share(rate: Estimate | None) -> str:
    return f"{round(rate.value * rate.count)} of {rate.count}" if rate else "–"


def right(result: Performance) -> str:
    return share(result.rank_1)


def corridor(data: Path) -> None:
    """Real clips of about one stride each, leaving one out at a time."""
    videos = sorted((data / "real-single" / "corridor").glob("*.mp4"))
    result = evaluate(
        FusedClassifier(), [Sample(v.name, v.name.split("-")[0], signature(read_walk(v))) for v in videos]
    )
    print("corridor:", *(f"{name} {share(getattr(result, name))};" for name in FIGURES))


def calibration(data: Path) -> None:
    """What each method should carry. KTH's changes of clothes and place make it the cautious choice."""
    sessions = {name: [] for name in ("d1", "d3", "d4")}
    for sample in walks(data / "monocular" / "kth"):
        sessions[sample.group].append(replace(sample, features=signature(sample.features), group=None))
    for classifier in (FusedClassifier(), UnitClassifier(components=USUAL_DIMENSION)):
        genuine, strangers = [], []
        for probed, probes in sessions.items():
            first, second = (own for name, own in sessions.items() if name != probed)
            for gallery in (first, second, first + second):
                found = calibration_scores(classifier, gallery, probes)
                genuine, strangers = genuine + found[0], strangers + found[1]
        print(type(classifier).__name__, np.round(fit_calibration(genuine, strangers), 2), flush=True)


def recognition(data: Path) -> None:
    described = trials(data, signature)
    row("rank 1", *described)
    row("gait energy image", *(right(evaluate(EnergyImages(), *t)) for t in trials(data, energy_images).values()))
    results = [evaluate(FusedClassifier(), *trial) for trial in described.values()]
    row("best", *map(right, results))
    for figure in FIGURES[1:]:
        row(f"best: {figure}", *(share(getattr(one, figure)) for one in results))
    row("ssp", *(right(evaluate(UnitClassifier(), *trial)) for trial in described.values()))

    casia = [sample for name, (gallery, _) in described.items() if "CASIA" in name for sample in gallery]
    print("\nbest, all CASIA views in one gallery and none given:", right(evaluate(FusedClassifier(), casia)))
    side = described["CASIA 0°"][0]
    one_way, other_way = ([sample for sample in side if Path(sample.name).stem[-1] in way] for way in ("13", "24"))
    print("best, CASIA 0°, enrolled one way, probed the other:", right(evaluate(FusedClassifier(), one_way, other_way)))
    print("KTH passes found: {} of {}".format(*passes_found(data / "monocular" / "kth")))


def passes_found(folder: Path) -> tuple[int, int]:
    """A listed pass is found if the middle of one of ours lies in it."""
    middles = {sample.name: [np.median(one.frames) + 1 for one in sample.features.passes] for sample in walks(folder)}
    found = []
    for line in (folder / "passes.txt").read_text().splitlines():
        name, spans = line.split(maxsplit=1)
        for first, last in (map(int, span.split("-")) for span in spans.split(",") if name in middles):
            found.append(any(first <= middle <= last for middle in middles[name]))
    return sum(found), len(found)


def table(data: Path) -> None:
    described = trials(data, signature)
    columns = [("CASIA 0°", "binary"), *product(("KTH d3", "KTH d4"), ("binary", "foreground", "grey"))]
    row("classifier", "K", *(" ".join(column) for column in columns))
    for classifier, neighbours in product(CLASSIFIERS, (1, 3, 5)):
        results = (evaluate(UnitClassifier(kind, classifier, neighbours), *described[name]) for name, kind in columns)
        row(classifier, neighbours, *(f"{100 * result.rank_1.value:.0f}" for result in results))


def naive_plot(templates: np.ndarray) -> np.ndarray:
    """The paper's equation 2, term by term."""
    images = templates.astype(np.int32)
    count, rows, columns = images.shape
    plot = np.empty((count, count))
    for i, j in product(range(count), repeat=2):
        centred = images[i, RADIUS:-RADIUS, RADIUS:-RADIUS]
        plot[i, j] = min(
            np.abs(images[j, RADIUS + dy : rows - RADIUS + dy, RADIUS + dx : columns - RADIUS + dx] - centred).sum()
            for dy, dx in product(range(1 - RADIUS, RADIUS), repeat=2)
        )
    return plot


def fastest(work: Callable[..., object], *arguments: object, repeats: int = 3) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def gaitscope(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "gaitscope", *map(str, arguments)], check=True, capture_output=True)


def speed(data: Path) -> None:
    folder = data / "monocular" / "kth"
    one = read_walk(folder / "person15-d1.mp4").passes[0]
    for kind in ("binary", "grey"):
        templates = one.templates(kind)
        assert np.array_equal(similarity_plot(templates), naive_plot(templates))
        ratio = fastest(naive_plot, templates) / fastest(similarity_plot, templates)
        print(f"plot of {len(templates)} {kind} templates: equal to the NumPy loop, and {ratio:.0f} times as fast")

    with tempfile.TemporaryDirectory() as scratch:
        gallery, database = Path(scratch, "gallery.csv"), Path(scratch, "lab.db")
        with gallery.open("w", newline="") as file:
            videos = sorted(folder.resolve().glob("*-d1.mp4"))
            csv.writer(file).writerows([("path", "person"), *((video, video.stem[:-3]) for video in videos)])
        gaitscope("build-db", gallery, "-o", database)
        ratios = []
        for video in sorted(folder.glob("*-d[34].mp4"))[::3]:
            duration = max(frame.time for frame in open_stream(video).read())
            ratios.append(duration / fastest(gaitscope, "identify", database, video, repeats=2))
    print(f"identify, whole process: {np.median(ratios):.0f} times real time ({min(ratios):.0f} to {max(ratios):.0f})")


if __name__ == "__main__":
    parts = {
        "recognition": recognition,
        "corridor": corridor,
        "calibration": calibration,
        "table": table,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part](options.data)
        print()
