"""A dressed human mannequin: rings lofted through anatomical cross-sections, each bending about its nearest joint."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from gaitscope.body_model import Motion
from gaitscope.body_model.kinematics import point_positions
from gaitscope.body_model.skeleton import LENGTHS, POINTS, PROPORTIONS, SEGMENT_JOINTS, SEGMENTS, SIDES
from gaitscope.simulation import anatomy
from gaitscope.simulation.mesh import Mesh, grid_mesh, merge
from gaitscope.simulation.wardrobe import Outfit

_AROUND = 16  # vertices a ring
_SQUARENESS = 2.3  # a superellipse's exponent: bodies are a little squarer than ellipses
_SHIFT_HEIGHTS_M = np.arange(-1.25, 1.3, 0.25)  # above a part's joint: its flesh shifts independently at each


class _Loft(NamedTuple):
    mesh: Mesh
    segments: np.ndarray  # (rings,) the segment about whose joint a ring turns
    shares: np.ndarray  # (rings,) of that joint's rotation: 0 rides with the parent, 1 with the segment


@dataclass(frozen=True, eq=False)
class Mannequin:
    rest: Mesh  # in anatomical stance, with each ring measured from its own joint
    segments: np.ndarray
    shares: np.ndarray

    def pose(self, motion: Motion, frame: int) -> Mesh:
        """The mannequin at one frame, in the motion's floor frame."""
        local = Rotation.from_quat(motion.rotations_xyzw[frame]).as_rotvec()[self.segments]
        unbend = Rotation.from_rotvec(local * (self.shares[:, None] - 1)).as_matrix()
        turn = (motion.orientations[frame, self.segments] @ unbend).transpose(0, 2, 1)
        joints = motion.points[frame, SEGMENT_JOINTS[self.segments]]
        rings = self.rest.vertices.reshape(-1, _AROUND, 3) @ turn + joints[:, None]
        # The skeleton has no toe joint: rings that would pierce the floor rest on it, as toes do.
        rings[..., 2] -= np.minimum(rings[..., 2].min(axis=1, keepdims=True), 0)
        normals = self.rest.normals.reshape(-1, _AROUND, 3) @ turn
        return self.rest._replace(vertices=rings.reshape(-1, 3), normals=normals.reshape(-1, 3))


def make_mannequin(
    lengths: np.ndarray, build: int, outfit: Outfit, extras: Collection[str] = (), flesh_shift: float = 0.0
) -> Mannequin:
    """On a skeleton with these lengths. `build` seeds its girths; `extras` may name a skirt or a backpack."""
    tailor = _Tailor(lengths, np.random.default_rng(build), outfit, flesh_shift)
    parts = [tailor.torso(), tailor.head()]
    for side in SIDES:
        parts += [tailor.leg(side), tailor.arm(side), tailor.shoe(side)]
    if "backpack" in extras:
        parts.append(tailor.backpack())
    if "skirt" in extras:
        parts += [tailor.skirt(side) for side in SIDES]
    mesh = merge([part.mesh for part in parts])
    segments = np.concatenate([part.segments for part in parts])
    pivots = np.repeat(tailor.points[SEGMENT_JOINTS[segments]], _AROUND, axis=0)
    rest = mesh._replace(vertices=mesh.vertices - pivots, texture=outfit.weave(mesh.texture))
    return Mannequin(rest, segments, np.concatenate([part.shares for part in parts]))


def _sections(table: np.ndarray, subdivisions: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """A table's stations and sections, with smooth ones added between."""
    stations = np.interp(np.arange(0, len(table) - 0.999, 1 / subdivisions), np.arange(len(table)), table[:, 0])
    return stations, PchipInterpolator(table[:, 0], table[:, 1:])(stations)


def _rings(sections: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(rings, around, 3) level outlines of (front, back, half-width) sections."""
    angles = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    circle = np.array([np.cos(angles), np.sin(angles)])
    x, y = circle / np.linalg.norm(circle, ord=_SQUARENESS, axis=0)
    front, back, half_width = sections.T[..., None]
    across = ((front + back) / 2 + (front - back) / 2 * x, half_width * y, heights[:, None])
    return np.stack(np.broadcast_arrays(*across), axis=-1)


def _ramp(stations: np.ndarray, start: float, end: float) -> np.ndarray:
    rise = np.clip((stations - start) / (end - start), 0, 1)
    return rise**2 * (3 - 2 * rise)


class _Tailor:
    """Cuts each part to one person's lengths and build."""

    def __init__(self, lengths: np.ndarray, random: np.random.Generator, outfit: Outfit, flesh_shift: float) -> None:
        self.lengths, self.outfit = dict(zip(LENGTHS, lengths, strict=True)), outfit
        self.points = point_positions(np.zeros(3), np.tile(np.eye(3), (len(SEGMENTS), 1, 1)), lengths)
        legs = [name.endswith(("thigh", "shank")) for name in LENGTHS]
        self.scale = lengths[legs].sum() / PROPORTIONS[legs].sum() / anatomy.STATURE_M
        self.feminine, self.paunch = random.integers(2), random.beta(1, 3)
        girth = self.scale**0.5 * np.exp(random.normal(0, 0.06))  # girths grow more slowly than stature
        self.girths = dict(zip(("torso", "leg", "arm"), girth * np.exp(random.normal(0, 0.04, 3)), strict=True))
        self.girths["arm"] *= 1 - 0.12 * self.feminine
        self.shifts = {
            origin: CubicSpline(_SHIFT_HEIGHTS_M, random.normal(0, flesh_shift, (len(_SHIFT_HEIGHTS_M), 3)))
            for origin in ("pelvis", "head", "hip", "shoulder")
        }

    def torso(self) -> _Loft:
        stations, sections = _sections(anatomy.TORSO)
        for amount, change in ((self.feminine, anatomy.FEMININE), (self.paunch, anatomy.PAUNCH)):
            shares = np.transpose(
                [np.interp(stations, list(change), axis) for axis in np.transpose([*change.values()])]
            )
            sections = sections * (1 + amount * shares)
        sections *= self.girths["torso"]
        # The shoulders reach the arms wherever this skeleton has them.
        yoke = np.interp(stations, (0.6, 1.0, 1.2, 1.4), (0, 1, 1, 0))
        sections[:, 2] *= 1 + yoke * (
            self.lengths["shoulder_width"] / 2 / sections[:, 2].max(initial=0, where=yoke == 1) - 1
        )
        trunk = self.lengths["trunk"]
        heights = np.interp(stations, (-1, 0, 1, 2), (-0.5 * self.scale, 0, trunk, trunk + self.lengths["head"]))
        garments = np.select([stations < self.outfit.hem, stations < 1.37], ["trousers", "shirt"], "skin")
        neck = stations > 1.1
        shares = np.where(neck, _ramp(stations, 1.1, 1.7), _ramp(stations, 0.0, 0.6))
        return self._part(sections, heights, "pelvis", garments, np.where(neck, "head", "trunk"), shares)

    def head(self) -> _Loft:
        heights, sections = _sections(anatomy.HEAD)
        size = self.scale**0.4 * (1 - 0.04 * self.feminine)
        return self._part(size * sections, size * heights, "head", np.where(heights > 0.04, "hair", "skin"), "head", 1)

    def leg(self, side: str) -> _Loft:
        stations, sections = _sections(anatomy.LEG)
        garments = np.where(stations < self.outfit.trouser_leg, "trousers", "skin")
        return self._limb(stations, sections * self.girths["leg"], side, ("hip", "thigh", "shank"), garments)

    def arm(self, side: str) -> _Loft:
        stations, sections = _sections(anatomy.ARM)
        garments = np.where(stations < self.outfit.sleeve, "shirt", "skin")
        return self._limb(stations, sections * self.girths["arm"], side, ("shoulder", "upper_arm", "forearm"), garments)

    def shoe(self, side: str) -> _Loft:
        ahead, sections = _sections(anatomy.SHOE)
        upright = _rings(sections, ahead) * self.lengths[f"{side}_foot"]
        rings = upright[..., ::-1] * (1, -1, 1) + self.points[POINTS.index(f"{side}_ankle")]
        return self._dressed(rings, np.full(len(rings), "shoes"), f"{side}_foot", 1)

    def backpack(self) -> _Loft:
        stations, sections = _sections(anatomy.BACKPACK)
        return self._part(sections, stations * self.lengths["trunk"], "pelvis", "bag", "trunk", 1)

    def skirt(self, side: str) -> _Loft:
        """One of two flared tubes that lag behind the thighs and overlap, so that no gap shows between the legs."""
        stations = np.linspace(1.1, -0.25, 10)
        flare = [(-0.25, 0.10, -0.10, 0.06), (0.0, 0.12, -0.15, 0.11), (1.1, 0.21, -0.21, 0.15)]
        sections = PchipInterpolator(np.array(flare)[:, 0], np.array(flare)[:, 1:])(stations) * self.girths["torso"]
        heights, shares = -stations * self.lengths[f"{side}_thigh"], 0.7 * _ramp(stations, -0.25, 0.4)
        return self._part(sections, heights, f"{side}_hip", "trousers", f"{side}_thigh", shares)

    def _limb(
        self, stations: np.ndarray, sections: np.ndarray, side: str, names: tuple[str, ...], garments: np.ndarray
    ) -> _Loft:
        joint, upper, lower = (f"{side}_{name}" for name in names)
        beyond = self.scale * anatomy.STATURE_M * PROPORTIONS[LENGTHS.index(lower)]  # a hand goes with the stature
        drops = np.interp(
            stations,
            (-1, 1, 2, 3),
            np.cumsum([-self.lengths[upper], 2 * self.lengths[upper], self.lengths[lower], beyond]),
        )
        far = stations > 0.6
        shares = np.where(far, _ramp(stations, 0.85, 1.15), _ramp(stations, -0.3, 0.15))
        segments = np.where(far, lower, upper)
        return self._part(sections[::-1], -drops[::-1], joint, garments[::-1], segments[::-1], shares[::-1])

    def _part(
        self,
        sections: np.ndarray,
        heights: np.ndarray,
        origin: str,
        garments: np.ndarray | str,
        segments: np.ndarray | str,
        shares: np.ndarray | float,
    ) -> _Loft:
        garments = np.broadcast_to(garments, len(heights))
        ease = np.isin(garments, ("shirt", "trousers"))[:, None] * self.outfit.ease * np.array([1, -1, 1])
        side, _, joint = origin.rpartition("_")
        outward = np.array([1, {"left": 1, "right": -1, "": 0}[side], 1])
        shifts = self.shifts[joint](heights) * outward * gaussian_filter1d(sections[:, 2:], 2, axis=0)
        rings = _rings(sections + ease, heights) + shifts[:, None] + self.points[POINTS.index(origin)]
        return self._dressed(rings, garments, segments, shares)

    def _dressed(
        self, rings: np.ndarray, garments: np.ndarray, segments: np.ndarray | str, shares: np.ndarray | float
    ) -> _Loft:
        colours = np.array([self.outfit.colours[garment] for garment in garments])
        contrast = np.array([self.outfit.contrast[garment] for garment in garments])
        mesh = grid_mesh(rings, colours[:, None], contrast[:, None], closed=True)
        indices = np.array([SEGMENTS.index(name) for name in np.broadcast_to(segments, len(rings))])
        return _Loft(mesh, indices, np.broadcast_to(shares, len(rings)))
