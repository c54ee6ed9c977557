"""The terms that can be left out of the fit, and the trackers that are named sets of them."""

from collections.abc import Collection
from typing import NamedTuple

from gaitscope.errors import InputError

TERMS = ("points", "outline", "containment", "keypoints", "feet", "departures", "varying-style")
STATURES_M = (0.9, 2.25)  # from a small child to the tallest adults


class Variant(NamedTuple):
    without: frozenset[str]
    components: int | None  # None: all that the motion model has
    summed_field: bool = False


TRACKERS = {
    "full": Variant(frozenset(), None),
    "paper": Variant(frozenset(TERMS) - {"points"}, 6, summed_field=True),
}


def choose_variant(tracker: str, without: Collection[str]) -> Variant:
    if tracker not in TRACKERS:
        raise InputError(f"There is no tracker '{tracker}'. Choose {' or '.join(TRACKERS)}.")
    if unknown := sorted(set(without) - set(TERMS)):
        raise InputError(f"The fit has no term '{unknown[0]}'. Choose from {', '.join(TERMS)}.")
    left_out = TRACKERS[tracker].without | set(without)
    if {"points", "outline", "keypoints"} <= left_out:
        raise InputError("Without 'points', 'outline' and 'keypoints' nothing draws the body to the walker. Keep one.")
    return TRACKERS[tracker]._replace(without=left_out)


def check_stature(stature_m: float | None) -> None:
    if stature_m is not None and not STATURES_M[0] <= stature_m <= STATURES_M[1]:
        raise InputError(
            f"A height of {stature_m:g} is not between {STATURES_M[0]} and {STATURES_M[1]} m. Give it in metres: 1.72."
        )
