"""What one camera sees of a room and the people in it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.simulation.mesh import Mesh
from gaitscope.simulation.raster import SAMPLES, rasterise
from gaitscope.simulation.room import Room

_AMBIENT = 0.62  # the share of the light that comes from all sides
_LENS_BLUR_PX = 0.5
_OFF_WALL_M = 0.005  # a shadow floats this far before its wall, which would otherwise hide it
_MIRROR = np.array([1, 1, -1])


class Rendering(NamedTuple):
    image: np.ndarray  # (height, width, 3) uint8 BGR
    mask: np.ndarray  # (height, width) uint8, 255 where the walker covers most of the pixel
    depth: np.ndarray  # (height, width) metres along the optical axis; empty unless asked for


class _Layer(NamedTuple):
    window: tuple[slice, slice]
    pixels: np.ndarray  # the window's channels, as `rasterise` gives them
    inverse_depth: np.ndarray  # the window's samples


class Renderer:
    """Draws the room once, then only what moves. The camera's pose is in the room's frame."""

    def __init__(self, camera: Camera, room: Room, gloss: float = 0.0) -> None:
        self._camera, self._room, self._gloss = camera, room, gloss
        width, height = camera.size
        self._field = 1.25 * np.linalg.norm(camera.normalise(np.array([[0, 0], [width, height]])), axis=1).max()
        self._inverse_depth = np.zeros((height * SAMPLES, width * SAMPLES), np.float32)
        self._open_floor = np.ones((height, width, 1), np.float32)
        colours = np.zeros((height, width, 3), np.float32)
        floor = self._draw(room.floor)
        colours[floor.window] = floor.pixels[..., :3]
        self._reflect(colours, room.fittings)
        self._inverse_depth[_samples(floor.window)] = floor.inverse_depth
        fittings = self._draw(room.fittings)
        self._inverse_depth[_samples(fittings.window)] = fittings.inverse_depth
        self._open_floor[fittings.window] -= fittings.pixels[..., 4:]
        colours *= self._open_floor
        colours[fittings.window] += fittings.pixels[..., :3]
        self._empty = cv2.convertScaleAbs(cv2.GaussianBlur(colours, (3, 3), _LENS_BLUR_PX))

    def picture(self, people: Mesh | None = None, props: Sequence[Mesh] = (), *, with_depth: bool = False) -> Rendering:
        """`props` are surfaces of the room whose pattern moves."""
        image, mask = self._empty.copy(), np.zeros(self._empty.shape[:2], np.uint8)
        inverse_depth = self._inverse_depth.copy() if with_depth else None
        for prop in props:
            _lay_over(image, self._draw(prop))
        if people is not None:
            self._cast_shadow(image, people)
            self._reflect(image, people)
            layer = self._draw(people)
            _lay_over(image, layer)
            mask[layer.window] = 255 * (layer.pixels[..., 3] > 0.49 + 0.02 * _chequer(layer.pixels.shape))
            if inverse_depth is not None:
                inverse_depth[_samples(layer.window)] = layer.inverse_depth
        if inverse_depth is None:
            return Rendering(image, mask, np.empty(0))
        return Rendering(
            image,
            mask,
            1 / np.maximum(cv2.resize(inverse_depth, self._camera.size, interpolation=cv2.INTER_AREA), 1e-3),
        )

    def _cast_shadow(self, image: np.ndarray, mesh: Mesh) -> None:
        light = self._room.light
        flat = mesh._replace(vertices=mesh.vertices - mesh.vertices[:, 2:] * light / light[2])
        penumbra = self._room.penumbra_rad * self._camera.matrix[0, 0]
        layer = self._draw(flat, margin=int(3 * penumbra) + 1, painted=False, hidden=False)
        shade = cv2.GaussianBlur(layer.pixels[..., 4], (0, 0), penumbra, sigmaY=penumbra / 2)[..., None]
        image[layer.window] = (
            image[layer.window] * (1 - self._room.shadow * shade * self._open_floor[layer.window]) + 0.5
        )
        if self._room.has_near_wall:
            gaps = mesh.vertices[:, 1:2] - (self._room.back - _OFF_WALL_M)
            flat = mesh._replace(vertices=mesh.vertices - gaps * light / light[1])
            layer = self._draw(flat, margin=int(3 * penumbra) + 1, painted=False)
            shade = cv2.GaussianBlur(layer.pixels[..., 4], (0, 0), penumbra)[..., None]
            image[layer.window] = image[layer.window] * (1 - self._room.shadow * shade) + 0.5

    def _reflect(self, image: np.ndarray, mesh: Mesh) -> None:
        if self._gloss:
            layer = self._draw(mesh._replace(vertices=mesh.vertices * _MIRROR), margin=4, hidden=False)
            strength = self._gloss * self._open_floor[layer.window]
            _lay_over(image, layer._replace(pixels=cv2.GaussianBlur(layer.pixels, (0, 0), 1.2) * strength))

    def _draw(self, mesh: Mesh, *, margin: int = 2, painted: bool = True, hidden: bool = True) -> _Layer:
        """The mesh within its bounding box; `hidden` lets the room hide it."""
        camera = self._camera
        local = mesh.vertices @ camera.rotation.T + camera.translation
        # Far outside the picture a lens polynomial folds back into it.
        ahead = (local[:, 2] > 0.1) & (np.hypot(local[:, 0], local[:, 1]) < self._field * local[:, 2])
        screen, low, high = np.zeros_like(local), np.zeros(2, int), np.ones(2, int)
        if ahead.any():
            pixels = camera.project(mesh.vertices[ahead])
            low = np.clip(pixels.min(axis=0).astype(int) - margin, 0, np.subtract(camera.size, 1))
            high = np.clip(pixels.max(axis=0).astype(int) + margin + 1, low + 1, camera.size)
            screen[ahead] = np.column_stack([(pixels - low + 0.5) * SAMPLES - 0.5, 1 / local[ahead, 2]])
        window = (slice(low[1], high[1]), slice(low[0], high[0]))
        inverse_depth = self._inverse_depth[_samples(window)] * np.float32(hidden)
        out = np.zeros((*(high - low)[::-1], 5), np.float32)
        faces = mesh.faces if ahead.all() else mesh.faces[ahead[mesh.faces].all(axis=1)]
        rasterise(screen, faces, self._paint(mesh) if painted else np.zeros((len(local), 0)), inverse_depth, out)
        return _Layer(window, out, inverse_depth)

    def _paint(self, mesh: Mesh) -> np.ndarray:
        rays = mesh.vertices - self._camera.centre
        ranges = np.linalg.norm(rays, axis=1)
        facing = np.abs(np.einsum("ij,ij->i", rays, mesh.normals)) / ranges
        footprint = ranges / self._camera.matrix[0, 0] / np.sqrt(np.maximum(facing, 0.05))
        lit = 255 * (_AMBIENT + (1 - _AMBIENT) * np.maximum(mesh.normals @ self._room.light, -0.3))
        return np.column_stack([mesh.colours * lit[:, None], mesh.is_walker, mesh.texture, mesh.contrast, footprint])


def _samples(window: tuple[slice, slice]) -> tuple[slice, ...]:
    return tuple(slice(side.start * SAMPLES, side.stop * SAMPLES) for side in window)


def _chequer(shape: tuple[int, ...]) -> np.ndarray:
    """Gives half of the half-covered pixels to each side, so that masks are neither fat nor thin."""
    return (np.arange(shape[0])[:, None] + np.arange(shape[1])) % 2


def _lay_over(image: np.ndarray, layer: _Layer) -> None:
    soft = cv2.GaussianBlur(layer.pixels, (3, 3), _LENS_BLUR_PX)
    image[layer.window] = cv2.convertScaleAbs(image[layer.window] * (1 - soft[..., 4:]) + soft[..., :3])
