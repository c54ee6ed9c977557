"""Ways to find the people in a frame: by a network, by what differs from the room, or from the user's masks."""

import logging
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from gaitscope.errors import InputError
from gaitscope.perception.weights import fetch_models, weights_folder

log = logging.getLogger(__name__)

Detector = Literal["learned", "background"]


def choose_detector(asked: str | None) -> Detector:
    """The one that was asked for or else, if its weights are here or can be fetched, the learned one."""
    if asked not in (None, *get_args(Detector)):
        raise InputError(f"There is no detector '{asked}'. Choose {' or '.join(get_args(Detector))}.")
    if asked == "learned":
        fetch_models()
    return "learned" if asked == "learned" or (asked is None and _can_fetch(weights_folder())) else "background"


@cache
def _can_fetch(_: Path) -> bool:
    """Once for each process and folder, so that a batch without a network neither waits nor says so for every input."""
    try:
        fetch_models()
    except InputError as error:
        log.warning("the background detector is used, which finds people only by what moves. %s", error)
        return False
    return True
