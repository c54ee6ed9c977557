"""Film any `Motion` with simulated cameras, into a capture folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np

from gaitscope.body_model import Motion
from gaitscope.calibration.camera import Camera, Rig
from gaitscope.calibration.rig_files import write_rig
from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.simulation import room as rooms
from gaitscope.simulation.mannequin import make_mannequin
from gaitscope.simulation.mesh import Mesh, merge
from gaitscope.simulation.renderer import Renderer, Rendering
from gaitscope.simulation.rigs import RigKind, first_camera_frame, place_rig
from gaitscope.simulation.sensor import Sensor, write_png, write_video
from gaitscope.simulation.staging import place, sample
from gaitscope.simulation.wardrobe import random_outfit

Condition = Literal[
    "pillar",
    "passer-by",
    "skirt",
    "backpack",
    "plain-clothes",
    "wall-coloured-clothes",
    "exposure-drift",
    "flicker",
    "motion-blur",
    "reflecting-floor",
    "variable-rate",
    "dropped-frames",
    "empty",
    "near-wall",
    "bare-room",
    "sun",
    "screen",
    "bold-prints",
    "monochrome",
    "rolling-shutter",
    "webcam",
]

_NEAREST_M = 2.7  # the rig backs off until the walker comes no nearer, and so stays in the picture
_PASSER_BY_BEHIND_M = 1.6
_SHUTTER_S = np.linspace(-1 / 60, 1 / 60, 5)  # the moments that motion blur averages
_FLICKER_HZ = 100.0
_NEAR_WALL_M = 0.7  # behind the walk
_READOUT_S = 0.025  # of a rolling shutter, from the top row to the bottom; the stamp is the middle row's
_ROLLING_MOMENTS = 7  # that are drawn, and between which each row is interpolated
_WEBCAM: tuple[Condition, ...] = ("rolling-shutter", "motion-blur", "exposure-drift")
_WEBCAM_NOISE, _WEBCAM_CRF = 2, 27  # twice the noise, and half the bits


@dataclass(frozen=True, eq=False)
class Scene:
    motion: Motion  # one with a belt velocity is filmed on a treadmill
    rig: RigKind = "trinocular"
    conditions: Collection[Condition] = ()
    direction_deg: float = 0.0  # 0 crosses the picture to the right, 90 walks away, -90 toward the rig
    size: tuple[int, int] = (640, 480)
    fps: float = 14.0
    distance_m: float = 4.0
    baseline_m: float = 0.1
    clock_offset_s: float = 0.0  # what must be added to the time stamps of every camera but the first
    noise: float = 2.0  # grey levels
    colour: bool = False  # whether a depth camera also records aligned colour frames
    seed: int = 0  # room, clothes, light and noise
    build: int | None = None  # seeds the walker's girths, and
    rig_seed: int | None = None  # the cameras' lenses and mounting; both default to `seed`
    flesh_shift: float = 0.0  # by how much of its half-width each part lies off its usual place on the bones

    def __post_init__(self) -> None:
        for chosen, kind in (([self.rig], RigKind), (self.conditions, Condition)):
            if unknown := set(chosen) - set(get_args(kind)):
                raise InputError(f"Cannot simulate {min(unknown)!r}. Choose from {', '.join(get_args(kind))}.")
        if self.size[0] % 2 or self.size[1] % 2:
            raise InputError(f"H.264 cannot hold frames of {self.size} pixels. Choose an even width and height.")
        if self.rig == "two-rigs" and "near-wall" in self.conditions:
            raise InputError("The second rig would stand behind the near wall. Choose another rig.")


@dataclass(frozen=True, eq=False)
class Truth:
    """What was filmed, on the first camera's clock. Each motion's `source_points` are in the rig's frame."""

    motion: Motion  # at the first camera's frames
    original: Motion  # at its own rate
    rig: Rig


def render(
    scene: Scene, folder: PathLike, *, masks: PathLike | None = None, background: PathLike | None = None
) -> Truth:
    """Write the capture, and if asked the walker's true masks and a picture of the empty room for each camera."""
    write = write_video
    if "webcam" in scene.conditions:
        scene = replace(scene, conditions=(*scene.conditions, *_WEBCAM), noise=_WEBCAM_NOISE * scene.noise)
        write = partial(write_video, crf=_WEBCAM_CRF)
    folder, stage = Path(folder), _Stage(scene)
    films = [_Film(stage, camera, index) for index, camera in enumerate(stage.rig)]
    if scene.rig in ("side-by-side", "rectified"):
        halves = zip(*(film.frames(masks) for film in films), strict=True)
        joined = ((time, np.hstack([left, right])) for (time, left, _), (_, right, _) in halves)
        write(folder / "stereo.mp4", joined, (2 * scene.size[0], scene.size[1]), scene.fps)
    elif scene.rig == "depth":
        for number, (_, image, depth) in enumerate(films[0].frames(masks)):
            write_png(folder / "depth" / f"{number:06d}.png", films[0].sensor.measure_depth(depth))
            if scene.colour:
                write_png(folder / "color" / f"{number:06d}.png", image)
    else:
        for film in films:
            write(folder / f"{film.name}.mp4", (frame[:2] for frame in film.frames(masks)), scene.size, scene.fps)
    if background is not None:
        for film in films:
            write_png(Path(background, film.name, "000000.png"), film.empty_room())
    rig, room_to_rig = first_camera_frame(stage.rig)
    if scene.rig != "single":
        write_rig(rig, folder / "rig.toml")
    original = replace(stage.motion, floor_to_source=room_to_rig)
    return Truth(sample(original, films[0].stamps), original, rig)


class _Stage:
    """The room, the cameras and the people."""

    def __init__(self, scene: Scene) -> None:
        self.scene, conditions = scene, scene.conditions
        for_room, for_obstacles, for_clothes = np.random.default_rng(scene.seed).spawn(3)
        self.motion = place(scene.motion, np.radians(scene.direction_deg))
        extent = np.abs(self.motion.root[:, :2]).max(axis=0)
        distance = max(scene.distance_m, extent[1] + _NEAREST_M)
        rig_seed = scene.seed if scene.rig_seed is None else scene.rig_seed
        self.rig = place_rig(scene.rig, scene.size, distance, scene.baseline_m, rig_seed)

        self.belt_speed = float(np.linalg.norm(self.motion.belt_velocity))
        self.ahead = -self.motion.belt_velocity / (self.belt_speed or 1)
        obstacles = [rooms.pillar(for_obstacles, distance)] if "pillar" in conditions else []
        obstacles += [rooms.treadmill_console(self.ahead)] if self.belt_speed else []
        behind = extent[1] + _PASSER_BY_BEHIND_M * ("passer-by" in conditions)
        near_wall = float(behind + _NEAR_WALL_M) if "near-wall" in conditions else None
        self.room = rooms.make_room(for_room, np.maximum(extent, distance), obstacles, conditions, near_wall)

        dye = self.room.wall_colour if "wall-coloured-clothes" in conditions else None
        plain, bold = "plain-clothes" in conditions, "bold-prints" in conditions
        outfit = random_outfit(for_clothes, plain=plain, bold=bold, colour=dye)
        build = scene.seed if scene.build is None else scene.build
        mannequin = make_mannequin(self.motion.lengths, build, outfit, conditions, scene.flesh_shift)
        mannequin = replace(mannequin, rest=mannequin.rest._replace(is_walker=mannequin.rest.is_walker + 1))
        self.cast = [] if "empty" in conditions else [(mannequin, self.motion)]
        if "passer-by" in conditions:
            other = place(
                replace(scene.motion, times=1.13 * scene.motion.times), np.pi, (0.6, extent[1] + _PASSER_BY_BEHIND_M)
            )
            self.cast.append((make_mannequin(other.lengths, build + 1, random_outfit(for_clothes)), other))

    def props(self, time: float) -> list[Mesh]:
        belt = [rooms.treadmill_belt(self.ahead, self.belt_speed * time)] if self.belt_speed else []
        return belt + ([rooms.screen(self.room, time)] if "screen" in self.scene.conditions else [])

    def brightness(self, time: float) -> float:
        drift = 0.22 * np.sin(2 * np.pi * time / 7 + self.scene.seed) * ("exposure-drift" in self.scene.conditions)
        # Mains flicker, as it beats against a frame rate that is never quite the nominal one.
        flicker = 0.06 * np.sin(2 * np.pi * _FLICKER_HZ * 1.013 * time) * ("flicker" in self.scene.conditions)
        return float(1 + drift + flicker)


class _Film:
    """One camera's recording."""

    def __init__(self, stage: _Stage, camera: Camera, index: int) -> None:
        scene = stage.scene
        self.stage, self.name = stage, camera.name
        self.view = Renderer(camera, stage.room, gloss=0.3 * ("reflecting-floor" in scene.conditions))
        self.sensor = Sensor(scene.size, scene.noise, np.random.default_rng([scene.seed, index, 1]))
        one_clock = scene.rig in ("side-by-side", "rectified")
        random = np.random.default_rng([scene.seed, 0 if one_clock else index, 2])
        self.offset = scene.clock_offset_s if index and not one_clock else 0.0
        ticks = np.arange(int((stage.motion.times[-1] - max(self.offset, 0)) * scene.fps + 1e-6) + 1, dtype=float)
        if "variable-rate" in scene.conditions:
            # Only the wide cameras run free: a stereo rig's share their trigger.
            trigger = random if scene.rig == "wide" else np.random.default_rng(scene.seed)
            ticks[1:-1] += trigger.uniform(-0.3, 0.3, len(ticks) - 2)
        if "dropped-frames" in scene.conditions:
            ticks = ticks[(random.random(len(ticks)) > 0.07) | (ticks == 0)]
        self.stamps = ticks / scene.fps

    def frames(self, masks: PathLike | None) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Each frame's time stamp, image and exact depth."""
        conditions = self.stage.scene.conditions
        shutter = _SHUTTER_S if "motion-blur" in conditions else np.zeros(1)
        expose = self._row_by_row if "rolling-shutter" in conditions else self._at_once
        for number, stamp in enumerate(self.stamps):
            image, mask, depth = expose(stamp + self.offset, shutter)
            if masks is not None:
                write_png(Path(masks, self.name, f"{number:06d}.png"), mask)
            yield stamp, self._recorded(image, self.stage.brightness(stamp + self.offset)), depth

    def empty_room(self) -> np.ndarray:
        image, _, depth = self.view.picture(props=self.stage.props(0), with_depth=self.name == "depth")
        return self.sensor.measure_depth(depth) if self.name == "depth" else self._recorded(image, 1)

    def _recorded(self, image: np.ndarray, brightness: float) -> np.ndarray:
        image = self.sensor.expose(image, brightness)
        if "monochrome" in self.stage.scene.conditions:
            return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        return image

    def _at_once(self, time: float, shutter: np.ndarray) -> Rendering:
        pictures = list(self._pictures(time + shutter))
        if len(pictures) == 1:
            return pictures[0]
        mean = np.mean([picture.image for picture in pictures], axis=0, dtype=np.float32)
        return pictures[len(pictures) // 2]._replace(image=np.rint(mean).astype(np.uint8))

    def _row_by_row(self, time: float, shutter: np.ndarray) -> Rendering:
        delays = np.linspace(-_READOUT_S / 2, _READOUT_S / 2, self.stage.scene.size[1])
        moments, step = np.linspace(delays[0] + shutter[0], delays[-1] + shutter[-1], _ROLLING_MOMENTS, retstep=True)
        images, masks, depths = map(np.array, zip(*self._pictures(time + moments), strict=True))
        gaps = np.abs(delays[:, None] + shutter[:, None, None] - moments) / step  # (shutter, rows, moments)
        weights = np.maximum(1 - gaps, 0).mean(axis=0, dtype=np.float32)
        rows = [
            weight @ row.reshape(len(moments), -1) for weight, row in zip(weights, images.swapaxes(0, 1), strict=True)
        ]
        nearest = gaps[len(shutter) // 2].argmin(axis=1), np.arange(len(delays))
        image = np.rint(rows).astype(np.uint8).reshape(images.shape[1:])
        return Rendering(image, masks[nearest], depths[nearest] if depths.size else depths[0])

    def _pictures(self, times: np.ndarray) -> Iterator[Rendering]:
        stage = self.stage
        cast = [(mannequin, sample(motion, times)) for mannequin, motion in stage.cast]
        for index, time in enumerate(times):
            people = merge([mannequin.pose(motion, index) for mannequin, motion in cast]) if cast else None
            yield self.view.picture(people, stage.props(time), with_depth=self.name == "depth")
