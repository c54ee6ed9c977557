"""The room: floor, walls, furniture and light. Its origin is the middle of the walk, and the rig looks along +Y."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gaitscope.simulation.mesh import Mesh, grid_mesh, merge
from gaitscope.simulation.wardrobe import cut_texture, random_colour

_TILE_M = 0.16  # small enough that a lens bends a tile's edge by a few hundredths of a pixel
_HEIGHT_M = 3.6
_BELT_M = (2.0, 0.7)
_BARE_CONTRAST = 0.04  # of the usual texture: fresh paint, under a camera's noise
_LOW_LIGHT_RAD = 1.0  # from overhead, so that a shadow is longer than its person
_SUN_SHADOW = 0.7
_LAMP_PENUMBRA_RAD, _SUN_PENUMBRA_RAD = 0.004, 0.001  # as a camera sees them
_SCREEN_M, _SCREEN_SILL_M = (3.0, 1.7), 0.6
_SHOT_S = 1.3  # between a film's cuts


@dataclass(frozen=True, eq=False)
class Room:
    floor: Mesh
    fittings: Mesh  # all that stands on the floor, walls included
    wall_colour: np.ndarray
    light: np.ndarray  # (3,) the direction toward the lamp
    shadow: float  # the share of the light that a shadow takes away
    penumbra_rad: float
    back: float  # the Y up to which the floor is free
    has_near_wall: bool  # which stands there, and takes shadows


def make_room(
    random: np.random.Generator,
    reach: np.ndarray,
    obstacles: list[Mesh],
    conditions: Collection[str] = (),
    near_wall: float | None = None,
) -> Room:
    """A room that leaves (x, y) metres free on each side of its origin, unless its back wall is at Y = `near_wall`."""
    x, y = reach + random.uniform(1.5, 3, 2)
    back, is_bare, is_sunny = near_wall or y, "bare-room" in conditions, "sun" in conditions
    texture = _BARE_CONTRAST if is_bare else 1
    wall_colour = random_colour(random, 0.3, (0.6, 0.9))
    walls = _box((x, back, _HEIGHT_M), (-x, -y, 0), wall_colour, texture * random.uniform(0.025, 0.06))
    floor_colour = random_colour(random, 0.4, (0.35, 0.7))
    floor = _panel((-x, -y, 0), (2 * x, 0, 0), (0, y + back, 0), floor_colour, texture * random.uniform(0.05, 0.11))
    fittings = [*walls[:-1], *obstacles]
    for _ in range(0 if is_bare or near_wall else random.integers(3, 7)):
        corner = np.array([random.uniform(-5, 4), y - random.uniform(0.8, 1.4), 0])
        size = random.uniform((0.5, 0.4, 0.5), (1.5, 0.8, 2.0))
        fittings += _box(corner, corner + size, random_colour(random, 0.5, (0.3, 0.8)), 0.08)
    pattern = random.uniform(-2, 2, 3)
    floor, rest = (mesh._replace(texture=cut_texture(mesh.vertices, pattern)) for mesh in (floor, merge(fittings)))
    bearing, slant = random.uniform(np.pi, 2 * np.pi), random.uniform(0.35, 0.8)
    slant = _LOW_LIGHT_RAD if is_sunny or near_wall else slant
    if near_wall:
        bearing = (bearing + 1.5 * np.pi) / 2  # more from the rig's side, or the shadow would not reach the wall
    light = np.array([np.sin(slant) * np.cos(bearing), np.sin(slant) * np.sin(bearing), np.cos(slant)])
    shadow, penumbra = (
        (_SUN_SHADOW, _SUN_PENUMBRA_RAD) if is_sunny else (random.uniform(0.25, 0.45), _LAMP_PENUMBRA_RAD)
    )
    return Room(floor, rest, wall_colour, light, shadow, penumbra, near_wall or y - 1.4, near_wall is not None)


def screen(room: Room, time: float) -> Mesh:
    """A film at the back of the room: a picture that pans, and cuts to another."""
    shot = np.random.default_rng(abs(int(time // _SHOT_S)))
    (width, height), colour = _SCREEN_M, random_colour(shot, 0.7, (0.5, 0.9))
    panel = _panel((-width / 2, room.back - 0.02, _SCREEN_SILL_M), (width, 0, 0), (0, 0, height), colour, 0.45)
    pan = shot.uniform(-0.7, 0.7, 3) * (time % _SHOT_S)
    return panel._replace(texture=cut_texture((panel.vertices + pan) / 2, shot.uniform(-2, 2, 3)))


def pillar(random: np.random.Generator, distance: float) -> Mesh:
    """Between the walk and a rig this far from it: it hides a walker altogether for a moment."""
    corner = np.array([random.uniform(-0.5, 0.1), -0.35 * distance, 0])
    return merge(_box(corner, corner + np.array([0.4, 0.3, _HEIGHT_M]), random_colour(random, 0.4, (0.4, 0.8)), 0.06))


def treadmill_console(ahead: np.ndarray) -> Mesh:
    """Two posts and a panel at the front of a belt on which one walks in the direction `ahead`."""
    front, side = _BELT_M[0] / 2, _BELT_M[1] / 2
    boxes = [((front, y - 0.03, 0.0), (front + 0.06, y + 0.03, 1.1)) for y in (-side, side)]
    boxes.append(((front - 0.1, -side, 1.1), (front + 0.1, side, 1.3)))
    return _facing(merge([face for box in boxes for face in _box(*box, np.full(3, 0.3), 0.05)]), ahead)


def treadmill_belt(ahead: np.ndarray, travelled: float) -> Mesh:
    """A belt, flush with the floor, that has run this many metres."""
    length, width = _BELT_M
    belt = _panel((-length / 2, -width / 2, 0.002), (length, 0, 0), (0, width, 0), np.full(3, 0.2), 0.12)
    return _facing(belt._replace(texture=belt.vertices + np.array([travelled % 1000, 0, 0])), ahead)


def _facing(mesh: Mesh, ahead: np.ndarray) -> Mesh:
    axes = np.array([ahead, np.cross((0, 0, 1), ahead), (0, 0, 1)])
    return mesh._replace(vertices=mesh.vertices @ axes, normals=mesh.normals @ axes)


def _panel(corner: ArrayLike, along: ArrayLike, up: ArrayLike, colour: np.ndarray, contrast: float) -> Mesh:
    columns, rows = (np.linspace(0, edge, int(np.linalg.norm(edge) / _TILE_M) + 2) for edge in np.array([along, up]))
    return grid_mesh(np.asarray(corner) + rows[:, None] + columns, colour, contrast)


def _box(start: ArrayLike, end: ArrayLike, colour: np.ndarray, contrast: float) -> list[Mesh]:
    """The faces at the high X, Y and Z, then at the low. With the corners exchanged they face inward."""
    low, high = np.minimum(start, end), np.maximum(start, end)
    edges, outward = np.diag(high - low), np.sign(np.subtract(end, start)[0])
    faces = []
    for far in (1, 0):
        for axis in range(3):
            face = _panel(low + far * edges[axis], edges[axis - 2], edges[axis - 1], colour, contrast)
            faces.append(face._replace(normals=face.normals * outward * (1 if far else -1)))
    return faces
