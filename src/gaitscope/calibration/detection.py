"""Finding a board's corners in one grey image."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.calibration.boards import Board
from gaitscope.calibration.junctions import fit_junctions

SEARCH_SIDE_PX = 1920  # larger images are searched shrunk, and refined at full size
SLOW_SEARCH_SIDE_PX = 960  # for the second detector, which runs on every picture with no board
MIN_CORNERS = 6
CLEAR_RADIUS = 0.4  # of a square; many prints cut their outer squares to about half
SMALLEST_RADIUS_PX = 3.5
MAX_MISFIT = 0.45  # clean corners stay under 0.25; a finger or the board's rim gives over 0.6
_EVERY_THRESHOLD = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE


class BoardCorners(NamedTuple):
    pixels: np.ndarray  # (corners, 2), NaN where a corner was not found
    blur_px: float

    @property
    def corner_count(self) -> int:
        return int(np.isfinite(self.pixels[:, 0]).sum())


class BoardFinder:
    """Finds a board in picture after picture, and learns from the first clear one how it was really printed."""

    def __init__(self, board: Board) -> None:
        self.candidates = printings(board)

    @property
    def board(self) -> Board:
        return self.candidates[0]

    def find(self, image: np.ndarray) -> BoardCorners | None:
        found = [(board, sighting) for board in self.candidates if (sighting := find_corners(image, board))]
        found.sort(key=lambda pair: -pair[1].corner_count)
        if not found or (len(found) > 1 and 2 * found[1][1].corner_count > found[0][1].corner_count):
            return None
        self.candidates = [found[0][0]]
        return found[0][1]


def printings(board: Board) -> list[Board]:
    """The prints that someone may mean by this board, itself first. A chessboard is found in all of them alike."""
    if board.dictionary is None:
        return [board]
    variants = [
        replace(board, columns=columns, rows=rows, legacy=legacy and rows % 2 == 1, inverted=inverted)
        for columns, rows in ((board.columns, board.rows), (board.rows, board.columns))
        for legacy in (board.legacy, not board.legacy)
        for inverted in (board.inverted, not board.inverted)
    ]
    return list(dict.fromkeys(variants))


def find_corners(image: np.ndarray, board: Board) -> BoardCorners | None:
    """The board's corners, if enough show to fix its pose. A chessboard's may be numbered from any of its ends."""
    rough = _rough_charuco(image, board) if board.dictionary else _rough_chessboard(image, board)
    if rough is None:
        return None
    found = np.isfinite(rough[:, 0])
    if not _fixes_pose(board, found):
        return None
    if board.dictionary:
        edges = _edges_by_homography(board.corners[found, :2] / board.square_m, rough[found])
        # A marker's corner lies on the diagonal, past its margin.
        clear = min(CLEAR_RADIUS, (1 - board.marker_m / board.square_m) / np.sqrt(2))
    else:
        grid = rough.reshape(board.rows, board.columns, 2)
        if _goes_on(image, grid):
            return None
        edges, clear = _edges_by_neighbours(grid).reshape(-1, 2, 2), CLEAR_RADIUS
    junctions = fit_junctions(image, rough[found], edges, _radii(edges, clear))
    clean = junctions.misfit < MAX_MISFIT
    found[found] = clean
    if not _fixes_pose(board, found) or clean.mean() < 0.5:
        return None
    if not board.dictionary and not _reaches_all_sides(found.reshape(board.rows, board.columns)):
        return None
    pixels = np.full_like(rough, np.nan)
    pixels[found] = junctions.pixels[clean]
    return BoardCorners(pixels, float(np.median(junctions.blur_px[clean])))


def shrunk(image: np.ndarray, side: int = SEARCH_SIDE_PX) -> np.ndarray:
    scale = side / max(image.shape)
    return image if scale >= 1 else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _enlarged(corners: np.ndarray, small: np.ndarray, image: np.ndarray) -> np.ndarray:
    return (corners.reshape(-1, 2) + 0.5) * max(image.shape) / max(small.shape) - 0.5


def _rough_chessboard(image: np.ndarray, board: Board) -> np.ndarray | None:
    pattern = (board.columns, board.rows)
    small = shrunk(image)
    # Trying every threshold is slow in a cluttered room, so it is kept for pictures that may hold a board.
    flags = _EVERY_THRESHOLD if cv2.checkChessboard(small, pattern) else cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, pattern, flags=flags)
    if not found:  # slower, but needs no white rim and bears more blur
        found, corners = cv2.findChessboardCornersSB(small := shrunk(image, SLOW_SEARCH_SIDE_PX), pattern)
    if not found:
        return None
    grid = _enlarged(corners, small, image).reshape(board.rows, board.columns, 2).astype(float)
    seen_from_behind = np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0
    return (grid[::-1] if seen_from_behind else grid).reshape(-1, 2)


def _rough_charuco(image: np.ndarray, board: Board) -> np.ndarray | None:
    small = shrunk(image)
    corners, ids, _, _ = cv2.aruco.CharucoDetector(board.charuco()).detectBoard(~small if board.inverted else small)
    if ids is None:
        return None
    pixels = np.full((len(board.corners), 2), np.nan)
    pixels[ids.ravel().astype(int)] = _enlarged(corners, small, image)
    return pixels


def _fixes_pose(board: Board, found: np.ndarray) -> bool:
    """Whether enough corners were found, at least two of them off any one row or column."""
    grid = found.reshape(board.rows, board.columns)
    longest_line = max(grid.sum(axis=0).max(), grid.sum(axis=1).max())
    if found.sum() < max(min(MIN_CORNERS, found.size), longest_line + 2):
        return False
    return bool(np.linalg.matrix_rank(board.corners[found] - board.corners[found][0]) == 2)


def _reaches_all_sides(found: np.ndarray) -> bool:
    """OpenCV may take a smaller board's rim for one more row of corners."""
    return all(np.rot90(found, turn)[0].mean() > 0.5 for turn in range(4))


def _goes_on(image: np.ndarray, grid: np.ndarray) -> bool:
    """Whether there are more corners past a side: part of a larger board is a different part in each camera."""
    for turn in range(4):
        side = np.rot90(grid, turn)
        beyond, edges = 3 * side[0] - 3 * side[1] + side[2], _edges_by_neighbours(side)[0]
        if np.median(fit_junctions(image, beyond, edges, _radii(edges, CLEAR_RADIUS)).misfit) < MAX_MISFIT / 1.5:
            return True
    return False


def _edges_by_neighbours(grid: np.ndarray) -> np.ndarray:
    return np.stack(np.gradient(grid, axis=(0, 1)), axis=2)


def _edges_by_homography(squares: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    homography, _ = cv2.findHomography(squares, pixels)
    ahead, behind = (cv2.perspectiveTransform(squares[:, None] + side * np.eye(2), homography) for side in (0.5, -0.5))
    return ahead - behind


def _radii(edges: np.ndarray, share: float) -> np.ndarray:
    """A share of each square's smaller height, in pixels."""
    heights = np.abs(np.linalg.det(edges)) / np.linalg.norm(edges, axis=2).max(axis=1)
    return np.maximum(share * heights, SMALLEST_RADIUS_PX)
