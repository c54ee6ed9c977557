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
    board: Annotated[str | None, typer.Option("--board", metavar="SPEC", help=_SPEC_HELP)] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")] = Path("rig.toml"),
    lens: Annotated[Lens, typer.Option(help="The lens model; auto chooses for each camera.")] = Lens.AUTO,
    force: Annotated[bool, typer.Option("--force", help="Replace a rig that came from other pictures.")] = False,
    from_walk: Annotated[bool, typer.Option("--from-walk", help="Use no board, but someone who walks.")] = False,
    height: Annotated[float | None, typer.Option(metavar="M", help="That walker's stature in metres.")] = None,
    fps: Annotated[float | None, typer.Option(help="The frame rate of that walk's images.")] = None,
) -> None:
    """Calibrate a rig from pictures of a chessboard or ChArUco board, or distant cameras from a walk."""
    if from_walk:
        if height is None or board is not None or lens is not Lens.AUTO:
            raise typer.BadParameter("needs --height, and takes neither --board nor --lens", param_hint="--from-walk")
        from gaitscope.api.calibration import calibrate_from_walk

        typer.echo(f"{calibrate_from_walk(boards, height, output, fps=fps, force=force).summary()}\nWrote {output}")
        return
    if board is None or height is not None or fps is not None:
        raise typer.BadParameter("give either a board, or --from-walk and --height", param_hint="--board")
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
