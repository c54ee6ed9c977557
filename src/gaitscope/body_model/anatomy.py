"""An adult's body as ellipsoids, linear in one vector of sizes, with the population's spread of those sizes.

Breadths and depths are typical of adults in close clothes; joint centres sit where anatomy puts them inside the skin.
Flesh lies differently on everyone's bones, so parts may shift, and the way that limbs pivot then places the joints.
"""

from typing import NamedTuple

import numpy as np

from gaitscope.body_model.kinematics import Array
from gaitscope.body_model.skeleton import LENGTHS, POINT_OFFSETS, POINTS, PROPORTIONS, SEGMENTS, SIDES
from gaitscope.body_model.surface import Body

STATURE_M = 1.72  # of the body that the table describes


class _Part(NamedTuple):
    segment: str
    centre: tuple[float, float, float]  # metres forward, outward and up from the segment's joint
    radii: tuple[float, float, float]
    length: str  # the bone whose length stretches it: along Z, or along X for a foot
    shift_sd: tuple[float, float, float] = (0, 0, 0)  # metres by which its centre differs between people


_CENTRAL = {
    "pelvis": _Part("pelvis", (0.015, 0, 0.045), (0.102, 0.160, 0.135), "trunk", (0.040, 0, 0.020)),
    "buttocks": _Part("pelvis", (-0.037, 0, -0.005), (0.080, 0.150, 0.105), "trunk", (0.035, 0, 0.030)),
    "abdomen": _Part("trunk", (0.028, 0, 0.190), (0.100, 0.140, 0.190), "trunk", (0.030, 0, 0)),
    "chest": _Part("trunk", (0.012, 0, 0.372), (0.115, 0.152, 0.165), "trunk", (0.012, 0, 0.010)),
    "upper_back": _Part("trunk", (-0.020, 0, 0.470), (0.082, 0.165, 0.095), "trunk", (0.010, 0, 0.020)),
    "pack": _Part("trunk", (0.0, 0, 0.330), (0.080, 0.125, 0.190), "trunk", (0.001, 0, 0.001)),  # hidden unless worn
    "neck": _Part("head", (0.005, 0, 0.080), (0.056, 0.056, 0.110), "head", (0.012, 0, 0)),
    "skull": _Part("head", (0.022, 0, 0.222), (0.098, 0.077, 0.088), "head", (0.012, 0, 0)),
    "face": _Part("head", (0.055, 0, 0.172), (0.062, 0.062, 0.085), "head", (0.012, 0, 0.010)),
}
_PAIRED = {
    "upper_thigh": _Part("thigh", (0.018, 0.002, -0.115), (0.088, 0.084, 0.225), "thigh", (0.030, 0, 0.020)),
    "lower_thigh": _Part("thigh", (-0.001, 0, -0.280), (0.065, 0.062, 0.190), "thigh", (0.012, 0.012, 0)),
    "knee": _Part("shank", (-0.006, 0, 0), (0.054, 0.052, 0.100), "shank", (0.008, 0.016, 0)),
    "calf": _Part("shank", (-0.022, 0, -0.130), (0.058, 0.055, 0.175), "shank", (0.010, 0.012, 0.020)),
    "shin": _Part("shank", (-0.005, 0, -0.315), (0.038, 0.035, 0.175), "shank"),
    "heel": _Part("foot", (0.018, 0, -0.030), (0.080, 0.037, 0.046), "foot", (0.008, 0, 0)),
    "forefoot": _Part("foot", (0.105, 0, -0.045), (0.098, 0.046, 0.027), "foot"),
    "deltoid": _Part("upper_arm", (0, 0.002, -0.030), (0.056, 0.048, 0.092), "upper_arm", (0, 0, 0.020)),
    "biceps": _Part("upper_arm", (0, 0, -0.170), (0.046, 0.041, 0.175), "upper_arm"),
    "forearm": _Part("forearm", (0, 0, -0.060), (0.041, 0.039, 0.135), "forearm"),
    "wrist": _Part("forearm", (0, 0, -0.190), (0.028, 0.025, 0.105), "forearm"),
    "hand": _Part("forearm", (0, 0, -0.335), (0.042, 0.027, 0.090), "forearm", (0.010, 0.010, 0.004)),
}

# Spreads between people, as shares of each size.
STATURE_SD, BUILD_SD = 0.08, 0.12  # common to all sizes, and to all girths
LIMBS_SD = 0.025  # common to arms and legs
LENGTH_SD = {"hip_width": 0.05, "trunk": 0.04, "shoulder_width": 0.07, "head": 0.08, "thigh": 0.035, "foot": 0.05}
OTHER_LENGTH_SD, GIRTH_SD = 0.055, 0.10

_BONES = tuple(dict.fromkeys(name.removeprefix("left_").removeprefix("right_") for name in LENGTHS))
_PARTS = _CENTRAL | _PAIRED
# The sizes: stature, the bones' lengths (alike on both sides), two girths a part, and the shifts of some parts.
SIZES = (
    "stature",
    *_BONES,
    *(f"{part} girth {axis}" for part in _PARTS for axis in (0, 1)),
    *(f"{name} shift {axis}" for name, part in _PARTS.items() for axis in range(3) if part.shift_sd[axis]),
)
_UNIT = dict(zip(SIZES, np.eye(len(SIZES)), strict=True))
SIZE_TO_LENGTHS = np.array([_UNIT[name.removeprefix("left_").removeprefix("right_")] for name in LENGTHS])


def _tabulate() -> tuple[np.ndarray, ...]:
    typical = STATURE_M * (_UNIT["stature"] + PROPORTIONS @ SIZE_TO_LENGTHS / np.maximum(SIZE_TO_LENGTHS.sum(0), 1))
    own_sd = sum(_UNIT[bone] * LENGTH_SD.get(bone, OTHER_LENGTH_SD) for bone in _BONES) * typical + 1e-3
    girths, segments, centres, radii = np.zeros(len(SIZES)), [], [], []
    for name, part in _PARTS.items():
        along = 0 if part.segment == "foot" else 2
        stretch = _UNIT[part.length] / (typical @ _UNIT[part.length])
        centre = np.outer(part.centre, _UNIT["stature"] / STATURE_M)
        centre[along] = part.centre[along] * stretch
        radius = np.outer(part.radii, stretch)
        for number, axis in enumerate(axis for axis in range(3) if axis != along):
            radius[axis] = _UNIT[f"{name} girth {number}"]
            girths += radius[axis] * part.radii[axis]
        for axis in np.flatnonzero(part.shift_sd).tolist():
            centre[axis] += _UNIT[f"{name} shift {axis}"]
            own_sd += _UNIT[f"{name} shift {axis}"] * part.shift_sd[axis]
        sides = (
            [(part.segment, 1)]
            if name in _CENTRAL
            else [(f"{side}_{part.segment}", sign) for side, sign in zip(SIDES, (1, -1), strict=True)]
        )
        for segment, outward in sides:
            segments.append(SEGMENTS.index(segment))
            centres.append(centre * [[1], [outward], [1]])
            radii.append(radius)
    typical += girths
    limbs = sum(_UNIT[bone] for bone in ("thigh", "shank", "upper_arm", "forearm")) * typical
    common = np.array([STATURE_SD * typical, BUILD_SD * girths, LIMBS_SD * limbs])
    covariance = common.T @ common + np.diag((own_sd + GIRTH_SD * girths) ** 2)
    return typical, covariance, np.array(segments), np.array(centres), np.array(radii)


# The last two are (ellipsoids, 3, sizes).
TYPICAL_SIZES, SIZE_COVARIANCE, PART_SEGMENTS, SIZE_TO_CENTRES, SIZE_TO_RADII = _tabulate()


PART_NAMES = (*_CENTRAL, *(f"{side}_{name}" for name in _PAIRED for side in SIDES))

_SKULL = PART_NAMES.index("skull")
CROWN_ALLOWANCE = 1.014  # a walking body's outline falls this much short of the stature that is measured standing tall
# From the soles to the crown.
SIZE_TO_STATURE = CROWN_ALLOWANCE * (
    SIZE_TO_CENTRES[_SKULL, 2]
    + SIZE_TO_RADII[_SKULL, 2]
    + sum(_UNIT[bone] for bone in ("trunk", "thigh", "shank"))
    - POINT_OFFSETS[POINTS.index("left_heel"), 2] @ SIZE_TO_LENGTHS
)


def body_of(sizes: Array) -> Body:
    return Body(PART_SEGMENTS, SIZE_TO_CENTRES @ sizes, SIZE_TO_RADII @ sizes)
