"""A board as a PDF page that prints at its true size."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from gaitscope.calibration.boards import Board
from gaitscope.errors import InputError
from gaitscope.files import atomic_path

PAPERS_M = {
    "A4": (0.210, 0.297),
    "Letter": (0.2159, 0.2794),
    "A3": (0.297, 0.420),
    "Tabloid": (0.2794, 0.4318),
    "A2": (0.420, 0.594),
    "A1": (0.594, 0.841),
    "A0": (0.841, 1.189),
}
MARGIN_M = 0.015  # white for the detector, and room for the caption and the printer's own margin
INCH_M = 0.0254


def print_board(board: Board, path: Path, paper: str | None = None, *, force: bool = False) -> str:
    """Write the page and return the name of its paper: by default the smallest A size that holds the board."""
    if path.suffix.lower() not in (".pdf", ".svg"):
        raise InputError(f"{path}: a board is written as .pdf or .svg, which keep its true size. Change the suffix.")
    extent = (np.array([board.columns, board.rows]) + 1) * board.square_m
    paper, page = _page(board, extent, paper)
    left, top = (page - extent) / 2
    figure = Figure(figsize=tuple(page / INCH_M))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-left, page[0] - left), ylim=(page[1] - top, -top))
    axes.set_axis_off()
    # One outline, so that no hairline shows between neighbouring cells.
    rings = [
        Outline([(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)], closed=True)
        for x, y, side in _black_cells(board)
    ]
    axes.add_patch(PathPatch(Outline.make_compound_path(*rings), facecolor="black", linewidth=0, snap=False))
    caption = f"{board}    Print at 100%. The pattern must measure {1000 * extent[0]:g} × {1000 * extent[1]:g} mm."
    axes.text(0, extent[1] + max(top - 0.012, 0.007), caption, fontsize=7, color="0.45", verticalalignment="top")
    content, kind = io.BytesIO(), path.suffix[1:].lower()
    with rc_context({"svg.hashsalt": "board"}):  # with no date either, one board always gives the same bytes
        figure.savefig(content, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None})
    if path.is_file() and not force and path.read_bytes() != content.getvalue():
        raise InputError(
            f"{path}: exists, and is not this board. Choose another name, or replace it with `force=True`."
        )
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.getvalue())
    return paper


def _page(board: Board, extent: np.ndarray, paper: str | None) -> tuple[str, np.ndarray]:
    needed = np.sort(extent + 2 * MARGIN_M)
    fitting = [name for name, size in PAPERS_M.items() if (needed <= np.add(size, 1e-9)).all()]
    if paper is None:
        paper = next((name for name in fitting if name.startswith("A")), None)
        if paper is None:
            return f"{1000 * needed[0]:g} × {1000 * needed[1]:g} mm", extent + 2 * MARGIN_M
    paper = paper.capitalize()
    if paper not in PAPERS_M:
        raise InputError(f"'{paper}' is not a known paper. Choose from {', '.join(PAPERS_M)}.")
    if paper not in fitting:
        square = board.square_m * ((np.array(PAPERS_M[paper]) - 2 * MARGIN_M) / np.sort(extent)).min()
        raise InputError(f"{board} does not fit on {paper}. Use larger paper, or squares of {int(1000 * square)} mm.")
    return paper, np.array(PAPERS_M[paper][:: -1 if extent[0] > extent[1] else 1])


def _black_cells(board: Board) -> list[tuple[float, float, float]]:
    """The left, top and side of each black square and marker bit, in metres."""
    black = replace(board, inverted=False).draw(square_px=64, margin_px=0)[::64, ::64] == 0
    cells = [(column * board.square_m, row * board.square_m, board.square_m) for row, column in np.argwhere(black)]
    if board.dictionary:
        bits = board.markers.markerSize + 2
        side = board.marker_m / bits
        for number, outline in enumerate(board.charuco().getObjPoints()):
            left, top, _ = outline[0]
            marker = board.markers.generateImageMarker(number, bits)
            cells += [(left + column * side, top + row * side, side) for row, column in np.argwhere(marker == 0)]
    return cells
