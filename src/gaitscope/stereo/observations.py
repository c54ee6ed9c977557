"""`Observations`: all that the tracker sees, whatever the cameras were."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.motion import Sensor
from gaitscope.calibration.camera import Camera
from gaitscope.perception.views import View

MAX_VIEWS = 12  # stereo groups and lone cameras in one capture


class Floor(NamedTuple):
    """The plane on which `up @ point + origin_height` is zero, in the rig's frame."""

    up: np.ndarray
    origin_height: float


@dataclass(frozen=True, eq=False, repr=False)
class Observations:
    views: tuple[View, ...]
    times: np.ndarray  # of every frame of the first camera
    first_camera: Camera
    sensor: Sensor
    floor: Floor | None = None  # only a first guess: the tracker fits it
    camera_offsets_s: dict[str, float] = field(default_factory=dict)  # already added to the sightings' times
    notes: tuple[str, ...] = ()
    rival_shifts_s: dict[str, tuple[float, ...]] = field(default_factory=dict)  # of a clock, that fit nearly as well
    detector: str = "background"  # what found the walker: "learned", "background" or "given"
    lens_is_known: bool = True  # not for one camera without a rig, whose focal length is only a guess

    def __repr__(self) -> str:
        views = ", ".join(f"{view.camera.name}: {len(view.sightings)} sightings" for view in self.views)
        return f"Observations({self.sensor}; {views})"
