"""How fast `track` is: beside a peer, by stage, from a cold start, in batches, and as recordings grow.

usage: python benchmarks/tracking_speed.py DATA SCRATCH [--peer COMMAND] [PART...]

SCRATCH keeps the long simulated recordings, which take several minutes to render the first time. The peer is run as
`COMMAND OUT CAPTURE...` and prints its frames a second last. Run this on an idle machine.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import gaitscope
from gaitscope.api.batch import ONE_THREAD
from gaitscope.api.tracking import begin_tracking
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.video.folders import find_streams

# name: seconds, frames a second, frame size
RECORDINGS = {
    "4 s": (4, 14, (640, 480)),
    "1 min": (60, 14, (640, 480)),
    "10 min": (600, 14, (640, 480)),
    "1080p60": (20, 60, (1920, 1080)),
}


def track_command(*arguments: object, **environment: str) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak megabytes of a whole `gaitscope track` process."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gaitscope", "track", *map(str, arguments), "-o", out]
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {shlex.join(command)}")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def frames_in(capture: Path) -> int:
    return len(next(iter(find_streams(capture).values())))


def decode(capture: Path) -> None:
    for video in capture.glob("*.mp4"):
        with av.open(str(video)) as container:
            container.streams.video[0].thread_count = 1
            for _ in container.decode(video=0):
                pass


def processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def beside_peer(captures: list[Path], options: argparse.Namespace) -> None:
    track_command(*captures[:4])  # fills the workers' compile cache
    frames = sum(map(frames_in, captures))
    for _ in range(3):
        ours = frames / track_command(*captures)[0]
        print(f"{frames} frames: {ours:.1f} a second, whole process", end="")
        if options.peer:
            with tempfile.TemporaryDirectory() as out:
                printed = subprocess.run([*shlex.split(options.peer), out, *captures], capture_output=True, check=True)
            theirs = float(printed.stdout.split()[-1])
            print(f"; the peer {theirs:.1f}, start-up left out; ratio {ours / theirs:.2f}", end="")
        print(flush=True)


def stages(captures: list[Path], _: argparse.Namespace) -> None:
    os.environ.update(ONE_THREAD)  # as in a worker; idle threads would count as work
    cv2.setNumThreads(1)
    threadpool_limits(1)
    gaitscope.track(captures[0])
    frames, seen, walks = sum(map(frames_in, captures)), [], []
    with tempfile.TemporaryDirectory() as out:
        costs = {
            "decoding alone": processor_seconds(lambda: [decode(capture) for capture in captures]),
            "decoding, masks and points": processor_seconds(lambda: seen.extend(map(gaitscope.observe, captures))),
            "fit": processor_seconds(lambda: walks.extend(map(gaitscope.track, seen))),
            "gait report and files": processor_seconds(
                lambda: [
                    gaitscope.write_result(Path(out, str(n)), one, gaitscope.analyze(one))
                    for n, one in enumerate(walks)
                ]
            ),
        }
    for stage, seconds in costs.items():
        print(f"{stage}: {1000 * seconds / frames:.1f} ms a frame, {seconds / costs['decoding alone']:.2f}× decoding")


def start_up(captures: list[Path], _: argparse.Namespace) -> None:
    by_length = sorted(captures, key=frames_in)
    with tempfile.TemporaryDirectory() as cache:
        empty = {"XDG_CACHE_HOME": cache, "NUMBA_CACHE_DIR": cache}
        for label, capture in [
            ("first ever", by_length[len(captures) // 2]),
            ("a new length", by_length[-1]),
            ("warm", by_length[-1]),
        ]:
            print(f"{label}: {track_command(capture, **empty)[0]:.1f} s for {frames_in(capture)} frames")


def batched(captures: list[Path], options: argparse.Namespace) -> None:
    """On JAX's default device, against one window at a time with the image terms on the processor."""
    import jax

    from gaitscope.tracker.tracking import fit_together

    seen = sorted(map(gaitscope.observe, captures), key=lambda observations: -len(observations.times))
    frames, device = sum(map(frames_in, captures)), jax.devices()[0].device_kind
    with jax.default_device(jax.devices("cpu")[0]):
        alone = [gaitscope.track(observations) for observations in seen]
    for _ in range(2):  # the first run compiles
        trackings = [begin_tracking(observations, model=None) for observations in seen]
        start = time.perf_counter()
        fit_together(trackings, options.batch)
        seconds = time.perf_counter() - start
    whole = min(track_command(*captures, "--batch", options.batch)[0] for _ in range(2))
    print(f"{device}, frames a second: {frames / seconds:.0f} in the fit, {frames / whole:.0f} in the whole process")
    apart = [
        1000 * np.linalg.norm(tracking.motion().source_points - walk.source_points, axis=-1)
        for tracking, walk in zip(trackings, alone, strict=True)
    ]
    means, worst = (np.sort([summary(each) for each in apart]) for summary in (np.mean, np.max))
    print(f"mm from the processor's answer: mean {means.mean():.3f}, in the worst capture {means[-1]:.3f}")
    print(f"each capture's worst point: median {np.median(worst):.2f}, then {worst[-5:].round(2)}")


def growth(_: list[Path], options: argparse.Namespace) -> None:
    for name, (seconds, fps, size) in RECORDINGS.items():
        folder = options.scratch / name.replace(" ", "")
        if not (folder / "rig.toml").exists():
            motion = walk(make_person(1), duration=seconds, circle_m=1.2, fps=60)
            render(Scene(motion, fps=fps, size=size, distance_m=5.5 if fps > 14 else 4.5), folder)
        (wall, processor, memory), frames = track_command(folder), frames_in(folder)
        floor = processor_seconds(lambda folder=folder: decode(folder))
        cost = f"{1000 * wall / frames:.1f} ms a frame, {wall / floor:.2f}× decoding ({processor / floor:.2f}× in work)"
        print(f"{name}: {wall:.1f} s, {cost}, {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"peer": beside_peer, "start": start_up, "growth": growth, "batch": batched, "stages": stages}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--peer")
    parser.add_argument("--batch", type=int, default=40, help="captures at once, for the part of that name")
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part](sorted(rig.parent for rig in options.data.glob("captures/*/rig.toml")), options)
