"""How long the commands take from the shell and from Python, and how a database grows with its people.

    python benchmarks/commands.py [--people 10000] [--data DATA]

The recordings are simulated walks and, with DATA, real video too. Start-up is set against Python importing NumPy,
and growth against the smallest database, both in the same run.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import gaitscope
from gaitscope.simulation.walkers import make_person, walk

STYLES = 200  # simulating a walk costs more than enrolling it, so people share styles and differ in build


@cache
def styled_walk(style: int, trial: int) -> gaitscope.Motion:
    return walk(make_person(style), duration=3, fps=40, seed=trial)


def recording(person: int, trial: int = 0) -> gaitscope.Motion:
    motion = styled_walk(person % STYLES, trial)
    return replace(motion, lengths=motion.lengths * np.random.default_rng(person).normal(1, 0.02, len(motion.lengths)))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python_seconds(folder: Path, *arguments: str, repeats: int = 1) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats)


def write_list(path: Path, people: int) -> None:
    path.write_text("path,person\n" + "".join(f"walks/{person},p{person}\n" for person in range(people)))


def show_commands(folder: Path, commands: dict[str, Callable[[], object] | None], repeats: int) -> None:
    """Each command line as a whole process, and its Python call once everything is imported."""
    floor = python_seconds(folder, "-c", "import numpy", repeats=5)
    print("| command | seconds | × importing NumPy | its Python call, seconds |\n|---|---|---|---|")
    for line, call in commands.items():
        with contextlib.chdir(folder):
            called = f"{min(seconds(call) for _ in range(2)):.2f}" if call else ""
        taken = python_seconds(folder, "-m", "gaitscope", *line.split(), repeats=repeats)
        print(f"| `{line}` | {taken:.2f} | {taken / floor:.1f} | {called} |", flush=True)


def on_mocap(folder: Path) -> None:
    write_list(folder / "few.csv", 20)
    gaitscope.build_db(folder / "few.csv", folder / "few.db")
    db = gaitscope.Database.open(folder / "few.db")
    for number in range(100):
        gaitscope.export(recording(number // 2, number % 2), folder / f"trials/{number}.c3d")
    gaitscope.export(walk(make_person(0), duration=600, circle_m=8, fps=100), folder / "10-minutes.c3d")
    for count in (4, 100):
        rows = "".join(f"trials/{number}.c3d,p{number // 2},{'ab'[number % 2]}\n" for number in range(count))
        (folder / f"study-{count}.csv").write_text("path,person,condition\n" + rows)
    one, together = "trials/0.c3d", ["trials/0.c3d", "trials/1.c3d"]
    commands = {
        "--help": None,
        "info few.db": lambda: gaitscope.info("few.db"),
        f"identify few.db {one}": lambda: db.identify(one),
        f"identify few.db {' '.join(together)} --together": lambda: db.identify(together),
        "evaluate few.csv --probes few.csv": lambda: gaitscope.evaluate("few.csv", "few.csv"),
    }
    for path in (one, "10-minutes.c3d"):
        result = f"out/{Path(path).stem}"
        commands |= {
            f"analyze {path} -o out": partial(gaitscope.analyze_all, [path], "out"),
            f"report {result}": partial(gaitscope.write_report, result),
            f"export {result} -o walk.trc --force": partial(gaitscope.export, result, "walk.trc", force=True),
        }
    for study in ("study-4", "study-100"):
        commands[f"analyze {study}.csv -o {study}"] = partial(gaitscope.analyze_all, [f"{study}.csv"], study)
    commands["analyze study-4.csv -o pages --report"] = lambda: gaitscope.analyze_all(
        ["study-4.csv"], "pages", report=True
    )
    show_commands(folder, commands, repeats=3)


def on_video(folder: Path, data: Path) -> None:
    (folder / "data").symlink_to(data.resolve())
    clip, park, phones = "data/real-single/garden.mp4", "data/real-single/park.mp4", "data/real-walk/shuttle-1"
    db = gaitscope.Database.create(folder / "camera.db")
    db.enroll(folder / clip, "garden")
    commands = {
        "models": gaitscope.fetch_models,
        f"track {clip} --height 1.72 -o out --force": partial(gaitscope.track, clip, height=1.72),
        f"track {park} --height 1.72 -o out --force": partial(gaitscope.track, park, height=1.72),
        f"track {phones} -o out --force": partial(gaitscope.track, phones),
        "report out/shuttle-1": partial(gaitscope.write_report, "out/shuttle-1"),
        f"calibrate {phones} --from-walk --height 1.7 -o rig.toml": partial(gaitscope.calibrate_from_walk, phones, 1.7),
        f"identify camera.db {clip}": partial(db.identify, clip),
    }
    show_commands(folder, commands, repeats=1)


def growth(folder: Path, people: int) -> dict[str, float]:
    write_list(folder / "many.csv", people)
    build = python_seconds(folder, "-m", "gaitscope", "build-db", "many.csv", "-o", "many.db", "--force")
    db, probe = gaitscope.Database.open(folder / "many.db"), recording(0, trial=1)
    newcomers = [recording(people + number) for number in range(5)]

    def enrol_and_query() -> None:
        db.enroll(newcomers.pop(), f"new{len(newcomers)}")
        db.identify(probe)

    return {
        "`build-db`, s": build,
        "`build-db`, ms a trial": 1000 * build / people,
        "`info`, s": python_seconds(folder, "-m", "gaitscope", "info", "many.db"),
        "loading and a first query, s": seconds(lambda: db.identify(probe)),
        "a query once loaded, ms": 1000 * seconds(lambda: db.identify(probe), repeats=21),
        "enrolling one more and a query, ms": 1000 * seconds(enrol_and_query, repeats=5),
        "the lab's motion model, s": seconds(lambda: db.model),
        "forgetting one, s": seconds(lambda: db.forget("p1")),
        "the file, MB": db.path.stat().st_size / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=10_000, help="in the largest database")
    parser.add_argument("--data", type=Path, help="the folder of real recordings")
    options = parser.parse_args()
    sizes = [options.people // divisor for divisor in (100, 10, 1)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for person in range(max(sizes[-1], 20)):
            gaitscope.write_result(folder / f"walks/{person}", recording(person))
        on_mocap(folder)
        if options.data:
            on_video(folder, options.data)
        columns = [growth(folder, max(size, 2)) for size in sizes]
    print(f"\n| people | {' | '.join(map(str, sizes))} | largest ÷ smallest |\n{'|---' * 5}|")
    for row in columns[0]:
        cells = " | ".join(f"{column[row]:.3g}" for column in columns)
        print(f"| {row} | {cells} | {columns[-1][row] / columns[0][row]:.1f} |")


if __name__ == "__main__":
    main()
