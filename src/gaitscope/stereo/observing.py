"""Capture to Observations: each group of cameras is watched alone, then the views are matched up."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.motion import Sensor
from gaitscope.errors import InputError, SceneError
from gaitscope.perception.association import Agreement, compare_views
from gaitscope.perception.detectors import Detector, choose_detector
from gaitscope.perception.following import follow
from gaitscope.perception.views import View
from gaitscope.stereo.capture import Capture
from gaitscope.stereo.groups import CameraGroup, find_groups
from gaitscope.stereo.observations import MAX_VIEWS, Floor, Observations
from gaitscope.stereo.watching import Watcher
from gaitscope.video.ahead import in_threads

log = logging.getLogger(__name__)

MAX_VIEW_MISFIT = 0.06  # of the body's height: views that differ by more show different things
SAME_CLOCK_S = 0.05  # how far apart two estimates of one clock's offset may be


class Watched(NamedTuple):
    """What one group saw."""

    group: CameraGroup
    people: list[View]  # walkers first, from the nearest
    detector: Detector
    floor: Floor | None


@dataclass(frozen=True)
class Crowd:
    """Everyone in a capture, of whom `observations` gives one."""

    capture: Capture
    watched: tuple[Watched, ...]  # the groups that saw someone
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.watched[0].people)

    def observations(self, walker: int) -> Observations:
        """`walker` counts from 1, the nearest."""
        if not 1 <= walker <= len(self):
            raise InputError(
                f"{self.capture.path}: there is no walker {walker}; {len(self)} found. Count from 1, the nearest."
            )
        followed = "the nearest" if walker == 1 else f"number {walker} from the nearest"
        note = f"{len(self)} people were seen and {followed} was followed; the walker option chooses another"
        return self._observations(walker, [note] if len(self) > 1 else [])

    def everyone(self) -> list[Observations]:
        """From the nearest. Those whom only one camera of several saw are left out, unless nobody else is there."""
        found = []
        for walker in range(1, len(self) + 1):
            try:
                found.append(self._observations(walker, []))
            except SceneError as error:
                log.warning("walker %d is left out: %s", walker, error)
        return found or [self._observations(1, [])]

    def _observations(self, walker: int, notes: list[str]) -> Observations:
        capture, (first, *others), notes = self.capture, self.watched, [*self.notes, *notes]
        views, agreements = [first.people[walker - 1]], {}
        for other in others:
            view, agreement = _same_person(first.people, walker - 1, other.people)
            if agreement.misfit > MAX_VIEW_MISFIT and len(others) == 1:
                raise SceneError(
                    f"{capture.path}: cameras '{views[0].camera.name}' and '{view.camera.name}' do not show the same "
                    f"person. Check that the rig belongs to these videos and that they start within 2 s."
                )
            if not agreement.misfit <= MAX_VIEW_MISFIT:
                notes.append(f"camera '{view.camera.name}' saw too little of the same walk, and is left out")
                continue
            views.append(view)
            agreements[view.camera.name] = agreement
        has_depth = any(len(sighting.points.depths) for view in views for sighting in view.sightings)
        if not has_depth and len(views) < min(2, len(capture.rig)):
            raise SceneError(
                f"{capture.path}: only camera '{views[0].camera.name}' saw the walker, and this rig needs two. "
                "To track its video alone, give that file and the walker's height."
            )
        sensor: Sensor = "depth" if capture.is_depth else "stereo" if has_depth else "silhouettes"
        sensor = "monocular" if sensor == "silhouettes" and len(views) == 1 else sensor
        camera = capture.rig.cameras[0]  # whose clock the views are on
        camera = camera if camera in first.group.cameras else first.group.cameras[0]
        return Observations(
            tuple(view.during(*capture.span) for view in views),
            capture.streams[camera.name].times,
            camera,
            sensor,
            next((each.floor for each in self.watched if each.floor), None),
            {name: agreement.offset_s for name, agreement in agreements.items()},
            tuple(notes),
            {name: agreement.rival_shifts_s for name, agreement in agreements.items()},
            "given" if capture.masks else first.detector,
            capture.lens_is_known,
        )


def watch(capture: Capture, detector: Detector | None = None) -> Crowd:
    """Without a choice of `detector`, the background one serves where the learned one is missing or sees nobody."""
    groups = find_groups(capture.rig, frozenset(capture.masks or capture.backgrounds))
    if len(groups) > MAX_VIEWS:
        raise InputError(f"{capture.path}: the rig has {len(groups)} viewpoints; the limit is {MAX_VIEWS}. Use fewer.")
    chosen = "background" if capture.is_depth else choose_detector(detector)
    watched = in_threads(partial(_watch, capture, chosen), groups)
    if detector is None and watched[0].detector == "learned" and not any(each.people for each in watched):
        by_movement = in_threads(partial(_watch, capture, "background"), groups)
        watched = by_movement if any(each.people for each in by_movement) else watched
    if not any(each.people for each in watched):
        advice = "Film the whole body, in good light and at least 60 pixels tall."
        if watched[0].detector == "background":
            advice = "If someone is there but blends in or never moves, give `masks=` or `background=`."
        advice = "The masks must show the walker white on black." if capture.masks else advice
        raise SceneError(
            f"{capture.path}: nobody walks in these frames. {advice}{' Check `depth_scale=` too.' * capture.is_depth}"
        )
    notes = tuple(f"camera '{each.group.view.name}' saw nobody" for each in watched if not each.people)
    return Crowd(capture, tuple(each for each in watched if each.people), notes)


def _watch(capture: Capture, detector: Detector, group: CameraGroup) -> Watched:
    watcher = Watcher(capture, group, detector)
    people = [View(group.view, tuple(person)) for person in follow(watcher.sightings())]
    return Watched(group, people, watcher.detector, watcher.floor)


def _same_person(known: Sequence[View], index: int, candidates: Sequence[View]) -> tuple[View, Agreement]:
    """The candidate that is this one of the first view's people, on its clock, with any that show more of that walk.

    A candidate who suits someone else in view at the same time better is that one, and then the agreement is unknown.
    """
    first, rivals = known[index], [one for one in known if np.isin(one.times, known[index].times).any()]
    table = [[compare_views(one, view) for view in candidates] for one in rivals]
    agreements, costs = table[rivals.index(first)], np.array([[one.cost for one in row] for row in table])
    own = np.flatnonzero(costs.argmin(0) == rivals.index(first)).tolist()
    if not own:
        return candidates[0], Agreement()
    best, *rest = sorted(own, key=lambda column: agreements[column].cost)
    agreement = agreements[best]
    pieces = [candidates[best].delayed(agreement.offset_s)]
    for piece in (candidates[index].delayed(agreement.offset_s) for index in rest):
        if not any(np.isin(piece.times, other.times).any() for other in pieces):
            pieces += [piece] * (compare_views(first, piece, SAME_CLOCK_S).cost < 1.3 * agreement.cost)
    sightings = sorted((sighting for piece in pieces for sighting in piece.sightings), key=lambda one: one.time)
    return replace(pieces[0], sightings=tuple(sightings)), agreement
