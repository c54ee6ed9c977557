"""`models`."""

from pathlib import Path
from typing import Annotated

import typer

from gaitscope.cli.printing import show

Source = Annotated[
    Path | None,
    typer.Option("--from", metavar="DIR", help="A folder with the two .tflite files or MediaPipe's wheel, if offline."),
]


def models(source: Source = None) -> None:
    """Fetch the person detector's weights, or take them from a folder.

    The first `track` does this by itself where pip can reach a package index.
    """
    from gaitscope.perception.weights import fetch_models

    show(f"The detector's weights are in {fetch_models(source)}")
