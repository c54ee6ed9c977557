"""Which board the pictures show, when it is not the one that the user named."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from gaitscope.calibration.boards import DICTIONARIES, MAX_SQUARES, Board
from gaitscope.calibration.detection import SLOW_SEARCH_SIDE_PX, find_corners, shrunk
from gaitscope.errors import InputError

MIN_MARKERS = 4
ENOUGH_PICTURES = 3  # that agree; the search takes up to a second each
# The smaller dictionaries of a family are the first entries of its largest.
_FAMILIES = [name for name in DICTIONARIES if not name.endswith(("_50", "_100", "_250"))]


def suggest_board(images: Sequence[np.ndarray], named: Board) -> Board | None:
    """The largest board that several of these images show, with the named board's square, which no picture can tell."""
    found: Counter[Board] = Counter()
    for image in map(shrunk, images):
        if board := _charuco(image, named) or _chessboard(image, named):
            found[board] += 1
            if found[board] == ENOUGH_PICTURES:
                break
    return max(found, key=lambda board: (min(found[board], 2), len(board.corners)), default=None)


def _chessboard(image: np.ndarray, named: Board) -> Board | None:
    found, _, grid = cv2.findChessboardCornersSBWithMeta(
        shrunk(image, SLOW_SEARCH_SIDE_PX), (3, 3), cv2.CALIB_CB_LARGER | cv2.CALIB_CB_EXHAUSTIVE
    )
    if not found or grid.size < 12 or max(grid.shape) >= MAX_SQUARES:
        return None
    columns, rows = sorted(grid.shape, reverse=named.columns >= named.rows)
    # The search may count the board's rim too.
    sizes = [(columns - wide, rows - high) for wide, high in product((0, 1), repeat=2)]
    boards = (Board(*size, named.square_m) for size in sizes if min(size) >= 3)
    return next((board for board in boards if find_corners(image, board)), None)


def _charuco(image: np.ndarray, named: Board) -> Board | None:
    dictionaries = [cv2.aruco.getPredefinedDictionary(DICTIONARIES[name]) for name in _FAMILIES]
    detector = cv2.aruco.ArucoDetector(dictionaries)
    for picture in (image, ~image):
        outlines, ids, _, families = detector.detectMarkersMultiDict(picture)
        if ids is None or len(ids) < MIN_MARKERS:
            continue
        family = np.bincount(families.ravel()).argmax()
        chosen = families.ravel() == family
        if chosen.sum() >= MIN_MARKERS:
            outlines = np.reshape(outlines, (-1, 4, 2))[chosen]
            if board := _layout(outlines, ids.ravel()[chosen], _FAMILIES[family], named):
                return board
    return None


def _layout(outlines: np.ndarray, ids: np.ndarray, dictionary: str, named: Board) -> Board | None:
    """The board on which these markers would lie as they do in the image."""
    marker = named.marker_m or 0.75 * named.square_m
    tolerance = 0.3 * np.linalg.norm(outlines[:, 0] - outlines[:, 1], axis=1).mean()
    best, most = None, max(MIN_MARKERS, 0.7 * len(ids))
    for columns, first_white in product(range(3, MAX_SQUARES), (1, 0)):
        # Markers fill the white squares row by row.
        white = np.argwhere(np.indices((MAX_SQUARES, columns)).sum(axis=0) % 2 == first_white)
        on_board = ids < len(white)
        if on_board.sum() <= most:
            continue
        squares = white[ids[on_board]]
        _, agree = cv2.findHomography(squares.astype(float), outlines[on_board].mean(axis=1), cv2.RANSAC, tolerance)
        if agree is not None and agree.sum() > most:
            best, most = (columns - 1, int(squares[agree.ravel() > 0, 0].max())), agree.sum()
    try:
        return Board(*best, named.square_m, marker, dictionary) if best else None
    except InputError:  # markers of no board that the dictionary can fill
        return None
