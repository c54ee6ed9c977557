"""What the tracker returns: a `Motion`, with the body and the evidence behind it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.anatomy import CROWN_ALLOWANCE, PART_NAMES
from gaitscope.body_model.skeleton import POINT_OFFSETS, POINTS
from gaitscope.body_model.surface import Body
from gaitscope.calibration.camera import Camera


@dataclass(frozen=True)
class Quality:
    """How well the fitted body explains what the cameras saw."""

    outline_error_mm: float | None  # from the silhouettes' outlines to the body's: each frame's median, averaged
    depth_error_mm: float | None  # likewise, from the points to the skin along their rays
    explained_share: float  # of the silhouettes' outlines, the share that lies on the body's
    supported_share: float  # of the body's outline, the share that does not lie on background
    observed_share: float  # of the frames, the share in which the walker was seen
    camera_offsets_s: dict[str, float]  # what was added to each camera's clock
    notes: tuple[str, ...] = ()
    keypoint_error_mm: float | None = None  # from the detector's keypoints to the body's, across the line of sight
    detector: str = "background"  # what found the walker: "learned", "background" or "given"
    left_out: tuple[str, ...] = ()  # the terms that the fit went without


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TrackedMotion(Motion):
    body: Body
    quality: Quality
    cloud: np.ndarray  # (n, 3) float32, a sample of the walker's points in the floor frame
    cloud_frames: np.ndarray  # (n,) each point's frame number, as in `frames`
    camera: Camera  # the first camera, whose numbering `frames` follows
    capture: Path | None = None  # the folder with that camera's stream
    uncertainty: dict[str, float | None] = field(default_factory=dict)  # one standard deviation, by gait.json's keys
    # (n, 3) times, and the pixels by which a hand-held camera's picture of the walker was then displaced
    shake: np.ndarray = field(default_factory=lambda: np.zeros((1, 3)))

    @property
    def stature_m(self) -> float:
        """Of the fitted body, from the soles to the crown."""
        skull = PART_NAMES.index("skull")
        sole = -POINT_OFFSETS[POINTS.index("left_heel"), 2] @ self.lengths
        crown = self.body.centres[skull, 2] + self.body.radii[skull, 2]
        return CROWN_ALLOWANCE * float(sole + self.leg_length + self.length("trunk") + crown)
