"""A `Style` as one vector for recognition, and how well each entry was seen."""

from collections.abc import Sequence

import numpy as np

from gaitscope.body_model.anatomy import PART_NAMES
from gaitscope.body_model.pose import POSE_SIZE
from gaitscope.body_model.skeleton import LENGTHS, SEGMENTS, SIDES
from gaitscope.gait.activity import GRAVITY_M_S2
from gaitscope.motion_model import Style
from gaitscope.motion_model.channels import ORDERS
from gaitscope.motion_model.directions import DIRECTION_SEGMENTS, DIRECTIONS, OPPOSITE_DIRECTIONS, OPPOSITE_SIGNS

HARMONICS = 3  # higher ones are mostly noise, and a 14 Hz camera has only ten frames in a runner's cycle
LIMBS = ("thigh", "shank", "upper_arm", "forearm")  # trunk lengths and widths differ by file format
FLESH = (  # the fitted body's ellipsoids, in the groups whose girths are compared
    ("pelvis", "buttocks", "abdomen", "chest", "upper_back"),
    ("neck", "skull", "face"),
    ("left_upper_thigh", "left_lower_thigh", "left_knee", "left_calf", "left_shin"),
    ("left_deltoid", "left_biceps", "left_forearm", "left_wrist"),
)
SCALED_BY_HEIGHT = "monocular"  # the sensor whose sizes follow from a height that the user gave
USUAL_FROUDE = {"walk": 0.5, "run": 1.1}  # speed / sqrt(g · leg length)
PACES = (-1.2, 0.6)  # the range of the recordings that the change of gait with pace was learnt from

# The curves are the directions and the pelvis's three excursions. After their terms come cadence and the build.
CURVE_SEGMENTS = np.append(DIRECTION_SEGMENTS, [0, 0, 0])
CURVE_ORDERS = ORDERS[ORDERS <= HARMONICS]
CURVE_SHAPE = (len(CURVE_SEGMENTS), len(CURVE_ORDERS))
CADENCE = CURVE_SHAPE[0] * CURVE_SHAPE[1]
LIMB_LENGTHS = slice(CADENCE + 1, CADENCE + 1 + len(LIMBS))
# Then stature, trunk and head, which cameras measure better than any limb, but on which file formats disagree.
GIRTHS = slice(LIMB_LENGTHS.stop + 3, LIMB_LENGTHS.stop + 3 + len(FLESH))
SIZE = GIRTHS.stop
BUILD = slice(LIMB_LENGTHS.start, SIZE)

_LIMB_LENGTHS = np.array([[LENGTHS.index(f"{side}_{limb}") for side in SIDES] for limb in LIMBS])
_LIMB_SEGMENTS = np.array([[SEGMENTS.index(f"{side}_{limb}") for side in SIDES] for limb in LIMBS])
_ABOVE_HIPS = [LENGTHS.index("trunk"), LENGTHS.index("head")]
_FLESH = [[PART_NAMES.index(name) for name in group] for group in FLESH]
_LEG_SWING = np.array(
    [
        (segment.endswith(("thigh", "shank")) and toward == "x") * (-1 if "left" in segment else 1)
        for segment, _, toward in DIRECTIONS
    ]
)


def feature_vectors(styles: Sequence[Style]) -> np.ndarray:
    """(n, SIZE): Fourier terms in radians and leg lengths, then the logarithms of cadence and of the sizes."""
    count = CURVE_SHAPE[1]
    curves = np.array([np.concatenate([s.directions[:, :count], s.curves[POSE_SIZE:, :count]]) for s in styles])
    # Phase starts where the legs are furthest apart, by the whole cycle's evidence: a heel strike is less sure.
    harmonics = curves[..., 1::2] + 1j * curves[..., 2::2]
    origin = np.angle(harmonics[:, : len(DIRECTIONS), 0] @ _LEG_SWING)
    harmonics *= np.exp(-1j * origin[:, None, None] * CURVE_ORDERS[1::2])
    curves[..., 1::2], curves[..., 2::2] = harmonics.real, harmonics.imag
    lengths = np.log([style.lengths for style in styles])[:, _LIMB_LENGTHS]
    seen = np.array([style.cycles_seen for style in styles])[:, _LIMB_SEGMENTS] > 0
    limbs = np.average(lengths, axis=-1, weights=seen + 1e-9)
    cadence = np.log([style.cadence_steps_min for style in styles])
    above = np.array([style.lengths[_ABOVE_HIPS] for style in styles])
    stature = np.log([style.leg_length for style in styles] + above.sum(axis=1))
    girths = [_girths(style) for style in styles]
    return np.column_stack([curves.reshape(len(styles), -1), cadence, limbs, stature, np.log(above), girths])


def pace(style: Style) -> float:
    """The logarithm of the Froude speed, from that which is usual for the activity."""
    froude = max(style.speed_m_s, 0.01) / np.sqrt(GRAVITY_M_S2 * style.leg_length)
    return float(np.clip(np.log(froude / USUAL_FROUDE[style.activity]), *PACES))


def has_body(style: Style) -> bool:
    return style.body is not None and len(style.body.radii) == len(PART_NAMES)


def _girths(style: Style) -> list[float]:
    """The logarithm of each group's breadth over the leg's length, or zeros without a body."""
    if style.body is None or not has_body(style):
        return [0.0] * len(FLESH)
    return [np.log(np.maximum(style.body.radii[rows, :2], 1e-3) / style.leg_length).mean() for rows in _FLESH]


def per_feature(segments: np.ndarray) -> np.ndarray:
    """(..., segments) measures of how well each was seen, as (..., SIZE). A limb's length needs only one side."""
    curves = np.repeat(segments[..., CURVE_SEGMENTS], CURVE_SHAPE[1], axis=-1)
    limbs = segments[..., _LIMB_SEGMENTS].max(axis=-1)
    body = segments[..., [SEGMENTS.index("trunk")] * (SIZE - LIMB_LENGTHS.stop)]
    return np.concatenate([curves, limbs[..., :1], limbs, body], axis=-1)


def _mirror() -> tuple[np.ndarray, np.ndarray]:
    rows = np.append(OPPOSITE_DIRECTIONS, len(DIRECTIONS) + np.arange(3))
    signs = np.append(OPPOSITE_SIGNS, [1, -1, 1])[:, None] * (-1.0) ** CURVE_ORDERS
    index = np.arange(CADENCE).reshape(CURVE_SHAPE)[rows]
    return np.append(index, np.arange(CADENCE, SIZE)), np.append(signs, np.ones(SIZE - CADENCE))


# With left and right exchanged, a vector becomes `vector[MIRROR_INDEX] * MIRROR_SIGN`.
MIRROR_INDEX, MIRROR_SIGN = _mirror()


def _parts() -> tuple[np.ndarray, ...]:
    """Features that go wrong together: a bag changes the arms, and a skirt hides the legs."""
    index = np.arange(CADENCE).reshape(CURVE_SHAPE)
    legs, upper_body = (
        index[[row for row, (segment, _, _) in enumerate(DIRECTIONS) if segment.endswith(endings)]].ravel()
        for endings in (("thigh", "shank", "foot"), ("pelvis", "trunk", "arm"))
    )
    # An excursion has no mean, and belongs with the legs, as cadence does.
    return np.concatenate([legs, index[len(DIRECTIONS) :, 1:].ravel(), [CADENCE]]), upper_body


STYLE_PARTS = _parts()
BUILD_PARTS = (np.arange(BUILD.start, GIRTHS.start), np.arange(GIRTHS.start, SIZE))  # clothes change the girths
POSTURE = np.flatnonzero(np.tile(CURVE_ORDERS == 0, len(DIRECTIONS)))  # each direction's mean over the cycle
