"""`View`: one person's sightings by one camera."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaitscope.calibration.camera import Camera
from gaitscope.perception.keypoints import NO_KEYPOINTS, Keypoints
from gaitscope.perception.sightings import Sighting


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera  # free of distortion; for a stereo group, its rectified reference camera
    sightings: tuple[Sighting, ...]  # of the one walker, in order, on the first camera's clock
    delay_s: float = 0.0  # what was added to their camera's own times

    @cached_property
    def times(self) -> np.ndarray:
        return np.array([sighting.time for sighting in self.sightings])

    @cached_property
    def keypoints(self) -> Keypoints:
        """With a leading axis of sightings. Those that have none get a confidence of 0."""
        each = [NO_KEYPOINTS, *(sighting.keypoints or NO_KEYPOINTS for sighting in self.sightings)]
        return Keypoints(*(np.array(column)[1:] for column in zip(*each, strict=True)))

    @cached_property
    def has_keypoints(self) -> bool:
        """For a few sightings of each step, at least."""
        return 5 * sum(sighting.keypoints is not None for sighting in self.sightings) > len(self.sightings)

    def during(self, start: float, end: float) -> "View":
        return replace(self, sightings=self.sightings[slice(*np.searchsorted(self.times, [start - 1e-6, end + 1e-6]))])

    def delayed(self, seconds: float) -> "View":
        return View(
            self.camera, tuple(replace(one, time=one.time + seconds) for one in self.sightings), self.delay_s + seconds
        )

    def cloud(self, sighting: Sighting) -> np.ndarray:
        """A sighting's (n, 3) points in the rig's frame."""
        return self.camera.centre + rays(self.camera, sighting.points.pixels) * sighting.points.depths[:, None]


def nearest(times: np.ndarray, wanted: np.ndarray | float) -> np.ndarray:
    """For each wanted time, the index of the closest of these increasing times."""
    return np.asarray(np.searchsorted((times[1:] + times[:-1]) / 2, wanted))


def rays(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    """Where (..., 2) pixels of a distortion-free camera look, in the rig's frame, scaled to a depth of one."""
    lift = np.linalg.inv(camera.matrix).T @ camera.rotation
    return pixels @ lift[:2] + lift[2]
