"""What the classifiers compare, computed from one recording alone."""

from dataclasses import dataclass, replace

import numpy as np

from gaitscope.recognition.ssp.cycles import CLEAR_SWING, leg_swing
from gaitscope.recognition.ssp.joints import joint_curves, turned_curves
from gaitscope.recognition.ssp.plot import RADIUS, UNIT_SIZE, similarity_plot, similarity_units
from gaitscope.recognition.ssp.shapes import cycle_shape, mirrored
from gaitscope.recognition.ssp.walks import CameraWalk, Pass

FEATURES_VERSION = 3  # raise it whenever `signature` gives other numbers, so that stored ones are rebuilt

UNIT_SCALES = (150, 150 * 128, 150 * 128)  # usual values of the plot by template kind, which bring units near 1
FOCAL_LENGTH = 1.5  # picture heights: an ordinary lens. It only has to rank the views of one camera
TRAVEL = 0.15  # heights a stride, under which the walker is on a treadmill
VIEWS = {"side": 20.0, "oblique": 65.0, "front": 90.0}  # the largest angle of each, in degrees


@dataclass(frozen=True, eq=False, repr=False)
class PassSignature:
    angle: float  # degrees between the line of travel and the picture plane: 0 from the side, 90 from front or back
    cadence_steps_min: float | None
    crosses: bool  # whether it moves left or right clearly enough to tell which way the walker faces
    shape: np.ndarray  # see `shapes`; turned to walk to the right
    units: np.ndarray  # (template kinds, units, size, size): binary, then foreground and grey where there are any
    joints: np.ndarray | None = None  # see `joints`; turned like `shape`

    def __repr__(self) -> str:
        return f"<PassSignature: {self.view} view>"

    def turned(self) -> "PassSignature":
        """The same pass, going the other way."""
        joints = None if self.joints is None else turned_curves(self.joints)
        return replace(self, shape=mirrored(self.shape), joints=joints)

    @property
    def view(self) -> str:
        return next(name for name, largest in VIEWS.items() if self.angle <= largest)


@dataclass(frozen=True, eq=False)
class Signature:
    passes: tuple[PassSignature, ...]


def signature(walk: CameraWalk | Signature, radius: int = RADIUS, size: int = UNIT_SIZE) -> Signature:
    """A recording's features; `radius` is the plot's and `size` the units'."""
    if isinstance(walk, Signature):
        return walk
    return Signature(tuple(_describe(one, radius, size) for one in walk.passes))


def _describe(one: Pass, radius: int, size: int) -> PassSignature:
    binary = one.templates("binary")
    templates = [binary] if one.greys is None else [binary, one.templates("foreground"), one.templates("grey")]
    units = np.stack([similarity_units(similarity_plot(each, radius), one.phases, size) for each in templates])
    ground = np.c_[one.centres[:, 0], np.full(len(one.heights), FOCAL_LENGTH)] / one.heights[:, None]
    across, away = np.polyfit(one.phases, ground, 1)[0]
    if np.hypot(across, away) > TRAVEL:
        angle = np.arctan2(abs(away), abs(across))
    else:
        angle = 0.0 if abs(leg_swing(binary, 2 * one.phases)) > CLEAR_SWING else np.pi / 2
    described = PassSignature(
        angle=float(np.degrees(angle)),
        cadence_steps_min=one.cadence_steps_min,
        crosses=bool(abs(across) > TRAVEL),
        shape=cycle_shape(one).astype(np.float16),
        units=(units / np.reshape(UNIT_SCALES[: len(units)], (-1, 1, 1, 1))).astype(np.float16),
        joints=None if one.keypoints is None else joint_curves(one.keypoints, one.phases).astype(np.float32),
    )
    return described if across >= 0 else described.turned()
