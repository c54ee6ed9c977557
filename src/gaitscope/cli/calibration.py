"""`calibrate` and `board`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_SPEC_HELP = (
    "chessboard:9x6:0.025 (inner corners, square in metres) or charuco:4x5:0.054:0.0405:DICT_4X4_1000 "
    "(squares, square, marker, dictionary)."
)


class Lens(StrEnum):
    AUTO = "auto"
    PINHOLE = "pinhole"
    FISHEYE = "fisheye"


def calibrate(
    boards: Annotated[Path, typer.Argument(help="A folder with one video, or set of numbered images, a camera.")],
    board: Annotated[str, typer.Option("--board", metavar="SPEC", help=_SPEC_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")] = Path("rig.toml"),
    lens: Annotated[Lens, typer.Option(help="The lens model; auto chooses for each camera.")] = Lens.AUTO,
    force: Annotated[bool, typer.Option("--force", help="Replace a rig that came from other pictures.")] = False,
) -> None:
    """Calibrate a rig from pictures of a chessboard or ChArUco board."""
    from gaitscope.api import calibration

    picture = output.parent / f"{output.stem}-quality.png"
    result = calibration.calibrate(boards, board, output, lens=lens.value, picture=picture, force=force)
    typer.echo(f"{result.summary()}\nWrote {output} and {picture}")


def board(
    spec: Annotated[str, typer.Argument(help=_SPEC_HELP)] = "charuco:8x5:0.048:0.036:DICT_4X4_50",
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pdf or .svg file.")] = Path("board.pdf"),
    paper: Annotated[
        str | None, typer.Option(help="A4 to A0, Letter or Tabloid. By default, the smallest A size that fits.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that holds anything else.")] = False,
) -> None:
    """Write a calibration board to print at its true size."""
    from gaitscope.api import calibration

    sheet = calibration.write_board(spec, output, paper=paper, force=force)
    typer.echo(f"Wrote {output}. Print it on {sheet} at 100%, measure a square, and calibrate with --board {spec}")
