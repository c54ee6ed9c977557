"""Correcting a rig's scale by the walker's stature."""

from dataclasses import replace

import numpy as np

from gaitscope.perception.sightings import Sighting
from gaitscope.perception.views import View
from gaitscope.stereo.observations import Floor, Observations


def rescaled(observations: Observations, factor: float) -> Observations:
    """With the whole scene this much larger, about the first camera: a board's squares were mismeasured."""
    origin = observations.views[0].camera.centre

    def scaled(sighting: Sighting) -> Sighting:
        points = sighting.points
        return replace(sighting, points=points._replace(depths=factor * points.depths, sigmas=factor * points.sigmas))

    views = []
    for view in observations.views:
        centre = origin + factor * (view.camera.centre - origin)
        views.append(
            View(replace(view.camera, translation=-view.camera.rotation @ centre), tuple(map(scaled, view.sightings)))
        )
    floor = observations.floor
    if floor is not None:
        floor = Floor(floor.up, factor * (floor.up @ origin + floor.origin_height) - floor.up @ origin)
    return replace(observations, views=tuple(views), floor=floor)


def reconverged(observations: Observations, factor: float) -> Observations:
    """With the walker this much larger, by one change to every inverse depth: a stereo camera was knocked."""
    (view,), camera = observations.views, observations.views[0].camera
    change = (1 / factor - 1) / np.nanmedian([sighting.depth for sighting in view.sightings])

    def moved(sighting: Sighting) -> Sighting:
        points = sighting.points
        lengthening = 1 / np.maximum(1 + change * points.depths, 0.2)
        return replace(
            sighting, points=points._replace(depths=lengthening * points.depths, sigmas=lengthening**2 * points.sigmas)
        )

    floor = observations.floor
    if floor is not None:  # a plane is linear in inverse depth
        plane = -floor.up / (floor.up @ camera.centre + floor.origin_height) + change * camera.rotation[2]
        up = -plane / np.linalg.norm(plane)
        floor = Floor(up, float(1 / np.linalg.norm(plane) - up @ camera.centre))
    return replace(observations, views=(View(camera, tuple(map(moved, view.sightings))),), floor=floor)
