"""What goes to standard output, and the API's messages in the command line's words."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from gaitscope.errors import GaitscopeError

_FLAGS = {"force=True": "--force", "report=True": "--report", "video=False": "--no-video"}


def show(text: str) -> None:
    # `print` follows sys.stdout when a progress bar replaces it, and reads no markup in people's names.
    print(text, flush=True)


def show_json(content: Mapping[str, Any]) -> None:
    """One line."""
    from gaitscope.storage.tables import plain

    show(json.dumps(plain(content)))


def gait_phrase(figures: Mapping[str, Any]) -> str:
    from gaitscope.gait import display  # loads NumPy, which `--help` need not wait for

    return display.gait_phrase(figures)


def count(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else 'people' if noun == 'person' else noun + 's'}"


def with_flags(message: str) -> str:
    """The message with a flag in place of each keyword that it advises, such as `force=True` or `rig=...`."""
    message = re.sub("|".join(_FLAGS), lambda found: _FLAGS[found[0]], message)
    return re.sub(r"\b(\w+)=\.\.\.", lambda found: f"--{found[1].replace('_', '-')}", message)


@contextmanager
def advising_flags() -> Iterator[None]:
    try:
        yield
    except GaitscopeError as error:
        error.args = (with_flags(str(error)),)
        raise
