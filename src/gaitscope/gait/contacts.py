"""A laboratory's own events, marked in the file or read from force plates, where the feet bear them out."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np

from gaitscope.body_model import Contact
from gaitscope.body_model.skeleton import SIDES
from gaitscope.gait.course import OTHER_SIDE, Course
from gaitscope.gait.events import Step
from gaitscope.gait.swings import CLEAR

# How far from a detected event a true one may lie. Further off, it is mislabelled or the foot straddled two plates.
# An event that someone marked is trusted further than a plate, which nobody has checked.
TOLERANCE_S = {"file": 0.09, "plates": 0.06}
USUAL_STEP_S = 0.6  # slower steps land more vaguely, and widen the tolerance in proportion
MAX_PLATE_DISTANCE = 0.3  # leg lengths from a plate's centre of pressure to the middle of the foot on it


def with_contacts(course: Course, steps: list[Step], contacts: Sequence[Contact]) -> list[Step]:
    """The steps, each event replaced by the contact that agrees with it.

    People, plates and the detector each draw the line a little differently, and a mixture would show as asymmetry. So
    the source that covers most events comes first, and the events that stay detected move by its usual offset.
    """
    if not steps or not contacts:
        return steps
    step_time = float(np.median(np.diff([step.middle for step in steps]))) if len(steps) > 1 else USUAL_STEP_S
    start, end = float(course.times[0] - course.interval / 2), float(course.times[-1] + course.interval / 2)
    steps = [_unseen_step(steps[0], start), *steps, _unseen_step(steps[-1], end)]
    recorded = [contact for contact in contacts if start < contact.time < end]
    lesser, chief = sorted(
        (
            _matches(
                course, steps, [each for each in recorded if each.source == source], max(1, step_time / USUAL_STEP_S)
            )
            for source in ("plates", "file")
        ),
        key=len,
    )
    matches, changes = lesser | chief, [dict[str, Any]() for _ in steps]
    for kind in ("strike", "toe_off"):
        detected = {index: time for index, step in enumerate(steps) if (time := getattr(step, kind)) is not None}
        offsets = {index: chief[index, kind].time - time for index, time in detected.items() if (index, kind) in chief}
        for side in SIDES:
            own = [offset for index, offset in offsets.items() if steps[index].side == side]
            offset = median(own if len(own) > 1 else list(offsets.values()) or [0.0])
            for index in (index for index in detected if steps[index].side == side):
                changes[index][kind] = float(np.clip(detected[index] + offset, course.times[0], course.times[-1]))
    for (index, kind), contact in matches.items():
        changes[index] |= {kind: contact.time, f"{kind}_source": contact.source}
    first, *inner, last = (replace(step, **change) for step, change in zip(steps, changes, strict=True))
    return [first] * (first.strike is not None) + inner + [last] * (last.toe_off is not None)


def _matches(
    course: Course, steps: list[Step], contacts: list[Contact], slowness: float
) -> dict[tuple[int, str], Contact]:
    """The contacts that agree with the feet, by their step's index and their kind."""
    middles, matches = [step.middle for step in steps], dict[tuple[int, str], Contact]()
    for contact in contacts:
        side = contact.side or _side_on_plate(course, contact)
        # A foot leaves before the middle of its swing, and lands after it.
        after = bisect_left(middles, contact.time)
        nearby = range(after)[::-1][:2] if contact.kind == "strike" else range(after, len(steps))[:2]
        index = next((index for index in nearby if steps[index].side == side), None)
        if index is not None and _agrees(course, steps[index], contact, TOLERANCE_S[contact.source] * slowness):
            matches.setdefault((index, contact.kind), contact)
    return matches


def _unseen_step(neighbour: Step, edge: float) -> Step:
    """The step before the first or after the last, of which the recording may hold one event and no swing."""
    return Step(OTHER_SIDE[neighbour.side], None, None, edge, neighbour.running)


def _side_on_plate(course: Course, contact: Contact) -> str | None:
    """The foot nearest to the centre of pressure, unless someone or something else is on the plate."""
    if contact.position is None:
        return None
    place = np.array(contact.position[:2]) - (contact.time - course.times[0]) * course.belt_velocity[:2]
    feet = {
        side: (course.at(f"{side}_heel", contact.time) + course.at(f"{side}_toe", contact.time)) / 2 for side in SIDES
    }
    distances = {side: np.hypot(*(foot[:2] - place)) for side, foot in feet.items()}
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] < MAX_PLATE_DISTANCE * course.leg_length else None


def _agrees(course: Course, step: Step, contact: Contact, tolerance: float) -> bool:
    if (detected := getattr(step, contact.kind)) is not None:
        return bool(abs(contact.time - detected) <= tolerance)
    # Nothing is detected at the very edge of the data. There it is enough that the foot leads, or trails.
    rows = course.rows(contact.time - 2 * tolerance, contact.time + 2 * tolerance)
    known = course.known[f"{step.side}_ankle"]
    at_edge = rows.start == 0 or rows.stop == len(known) or not known[rows].all()
    row = course.row(contact.time)
    own, other = (course.reach(f"{side}_ankle", [row])[0] for side in (step.side, OTHER_SIDE[step.side]))
    lead = (own - other) * (1 if contact.kind == "strike" else -1)
    return bool(at_edge and known[row] and lead > CLEAR.reach)
