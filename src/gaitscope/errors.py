"""The errors that callers can act on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class GaitscopeError(Exception):
    """Base of every expected failure. The message names the file, the cause and the remedy."""

    picture: bytes | None = None  # a JPEG of what was seen and fitted, where tracking failed


class InputError(GaitscopeError):
    """An input is missing, damaged, ambiguous or cannot support an answer."""


class SceneError(InputError):
    """The videos can be read, but do not show one walker."""


class NotARecordingError(InputError):
    """A list, a summary or a skeleton file, which a wildcard picks up beside recordings. Batches skip it."""


class StaticTrialError(InputError):
    """The recording shows someone standing. Batches skip it with a note."""


class TrackingError(GaitscopeError):
    """The body could not be fitted to what the cameras saw."""

    attempt: Any = None  # the `TrackedMotion` that was refused, if the fit got that far


def naming(path: Path | None, message: str) -> str:
    """The message, led by the input's path unless it names the input already."""
    named = path is None or re.search(rf"(?<![\w.-]){re.escape(str(path))}(?=[:,/\\]|$)", message)
    return message if named else f"{path}: {message}"


@contextmanager
def about(path: Path | None) -> Iterator[None]:
    """Make the errors of code that knows no file name this one."""
    try:
        yield
    except GaitscopeError as error:
        error.args = (naming(path, str(error)),)
        raise
