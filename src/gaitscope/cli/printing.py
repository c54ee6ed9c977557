"""What goes to standard output."""

import json
from collections.abc import Mapping
from typing import Any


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
