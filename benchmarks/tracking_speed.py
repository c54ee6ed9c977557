"""How fast `track` is: beside a peer, by stage, from a cold start, in batches, and as recordings grow.

usage: python benchmarks/tracking_speed.py DATA SCRATCH [--peer COMMAND] [PART...]

SCRATCH keeps the long simulated recordings, which take several minutes to render the first time. The peer is run as
`COMMAND OUT CAPTURE...` and prints its frames a second last. Run this on an idle machine.
"""

import argparse
import os
import shlex
import shutil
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
from gaitscope.pipeline.jobs import ONE_THREAD
from gaitscope.pipeline.tracking import begin_tracking
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.video.folders import find_streams

# name: seconds, how often they are repeated, frames a second, frame size, cameras
RECORDINGS = {
    "1 min": (60, 1, 14, (640, 480), "trinocular"),
    "10 min": (60, 10, 14, (640, 480), "trinocular"),
    "one phone, 1080p60, 30 s": (10, 3, 60, (1920, 1080), "single"),
    "one phone, 1080p60, 10 min": (10, 60, 60, (1920, 1080), "single"),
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
    real = sorted(rig.parent for rig in options.data.glob("real-walk/*/rig.toml"))
    for name, some, peer in (("rendered", captures, options.peer), ("real", real, options.real_peer)):
        track_command(*some[-4:])  # fills the caches
        frames = sum(map(frames_in, some))
        for _ in range(options.runs):
            ours = frames / track_command(*some)[0]
            print(f"{name}, {frames} frames: {ours:.1f} a second, whole process", end="")
            if peer:
                with tempfile.TemporaryDirectory() as out:
                    printed = subprocess.run([*shlex.split(peer), out, *some], capture_output=True, check=True)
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
            "decoding, the detector and points": processor_seconds(
                lambda: seen.extend(map(gaitscope.observe, captures))
            ),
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
        empty = {"XDG_CACHE_HOME": cache, "NUMBA_CACHE_DIR": cache, "GAITSCOPE_MODELS": str(gaitscope.fetch_models())}
        for label, capture in [
            ("first ever", by_length[len(captures) // 2]),
            ("a new length", by_length[-1]),
            ("warm", by_length[-1]),
        ]:
            print(f"{label}: {track_command(capture, **empty)[0]:.1f} s for {frames_in(capture)} frames")


def batched(captures: list[Path], options: argparse.Namespace) -> None:
    """On JAX's default device, against the image terms on the processor."""
    import jax

    from gaitscope.tracker.tracking import fit_together

    seen = list(map(gaitscope.observe, captures))
    frames, device = sum(map(frames_in, captures)), jax.devices()[0].device_kind
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gaitscope", "--quiet", "track", *captures, "-o", out]
        subprocess.run(command, env=os.environ | {"JAX_PLATFORMS": "cpu"}, check=True, capture_output=True)
        alone = [gaitscope.read_result(Path(out, capture.name)).motion for capture in captures]
    for _ in range(2):  # the first run compiles
        trackings = [begin_tracking(observations)[0].tracking for observations in seen]
        start = time.perf_counter()
        fit_together(trackings, options.batch)
        seconds = time.perf_counter() - start
    whole = min(track_command(*captures, "--batch", options.batch)[0] for _ in range(2))
    plain = min(track_command(*captures, JAX_PLATFORMS="cpu")[0] for _ in range(2))
    print(f"{device}, frames a second: {frames / seconds:.0f} in the fit, {frames / whole:.0f} in the whole process")
    print(f"{os.cpu_count()} cores and no batch: {frames / plain:.0f} in the whole process")
    apart = [
        1000 * np.linalg.norm(tracking.motion().source_points - walk.source_points, axis=-1)
        for tracking, walk in zip(trackings, alone, strict=True)
    ]
    means, worst = (np.sort([summary(each) for each in apart]) for summary in (np.mean, np.max))
    print(f"mm from the processor's answer: mean {means.mean():.3f}, in the worst capture {means[-1]:.3f}")
    print(f"each capture's worst point: median {np.median(worst):.2f}, then {worst[-5:].round(2)}")


def repeated(source: Path, folder: Path, count: int, seconds: float) -> None:
    """A capture whose videos play this many times over, which spares rendering them."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.mp4"), dirs_exist_ok=True)
    for video in source.glob("*.mp4"):
        with av.open(str(folder / video.name), "w") as output:
            for turn in range(count):
                with av.open(str(video)) as container:
                    stream = output.streams[0] if turn else output.add_stream_from_template(container.streams.video[0])
                    for packet in (packet for packet in container.demux(video=0) if packet.size):
                        shift = round(turn * seconds / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)


def growth(_: list[Path], options: argparse.Namespace) -> None:
    for name, (seconds, count, fps, size, rig) in RECORDINGS.items():
        source, folder = options.scratch / rig, options.scratch / f"{rig}-{count}"
        if not source.exists():
            motion = walk(make_person(1), duration=seconds, circle_m=1.2, fps=60)
            render(Scene(motion, rig=rig, fps=fps, size=size, distance_m=5.5 if fps > 14 else 4.5), source)
        repeated(source, folder, count, frames_in(source) / fps)
        (wall, processor, memory), frames = (
            track_command(folder, *["--height", 1.72] * (rig == "single")),
            frames_in(folder),
        )
        floor = processor_seconds(lambda folder=folder: decode(folder))
        cost = f"{1000 * wall / frames:.1f} ms a frame, {wall / floor:.2f}× decoding ({processor / floor:.2f}× in work)"
        print(f"{name}: {wall:.1f} s for {frames / fps:.0f} s, {cost}, {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"peer": beside_peer, "start": start_up, "growth": growth, "batch": batched, "stages": stages}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--peer", help="for the rendered stereo captures")
    parser.add_argument("--real-peer", help="for the real distant cameras")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--batch", type=int, default=40, help="captures at once, for the part of that name")
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part](sorted(rig.parent for rig in options.data.glob("captures/*/rig.toml")), options)
