"""The foreground of a view with depth, split into people."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from gaitscope.perception.background import Foreground
from gaitscope.perception.detectors.background import BLEND_REACH_M, MAX_PEOPLE
from gaitscope.perception.sightings import Detection, Points, label
from gaitscope.stereo.room import BODY_REACH_M, CLEAR_OF_FLOOR_M, Layout, heights
from gaitscope.video.images import dilated, double, half_region, opened

MIN_AREA_M2 = 0.06  # the least that is taken for a person
STRIDE_REACH_M = 1.0  # sideways from the middle of a runner to a toe
POINTS_A_FRAME = 150  # cells are sized so that a walker holds about this many

# Points from the walker's mask, the pixels that must not be used, and a rough inverse depth at full size.
Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], Points]


def split_by_depth(
    foreground: Foreground, inverse_depth: np.ndarray, measure: Measure, layout: Layout, focal: float
) -> Iterator[Detection]:
    """People are clusters of changed pixels that stand clear of the floor and in front of the room.

    `inverse_depth` covers the foreground's region at half size.
    """
    noise, half = layout.noise, half_region(foreground.region)
    room, floor = layout.inverse_depth[half], layout.floor[half]
    height = heights(inverse_depth, floor, layout.plane)
    standing = (height > CLEAR_OF_FLOOR_M) & (inverse_depth > room + noise)
    clusters = _clusters(inverse_depth, standing & foreground.changed[::2, ::2], noise, focal / 2)
    misfits = [
        _misfit(inverse_depth, np.arange(inverse_depth.shape[1]), cluster, noise, focal / 2) for cluster in clusters
    ]
    least_misfit = np.min(misfits, axis=0, initial=np.inf)
    mirrored = opened(
        (inverse_depth > 0) & (heights(inverse_depth + noise, floor, layout.plane) < -CLEAR_OF_FLOOR_M), 1
    )
    for index, (_, middle) in enumerate(clusters):
        reach = BODY_REACH_M * middle**2 + noise
        own = (misfits[index] < 1.3) & (misfits[index] == least_misfit)
        others = opened(standing & ~own & (least_misfit < 1), 1)
        # The matcher loses hands and feet, so a sure change close to the person is theirs whatever its depth.
        close = dilated(own & standing, 9) & ~others
        close &= ~mirrored & (floor < middle + 2 * reach)
        walker = (foreground.sure & double(close)) | (foreground.changed & double(own & standing))
        walker = _without_crumbs(walker, 0.003 * (focal * middle) ** 2)
        if np.count_nonzero(walker) < MIN_AREA_M2 * (focal * middle) ** 2:
            continue

        hidden = layout.in_the_way(half, middle) & ~walker
        blending_in = dilated(walker & foreground.faint, BLEND_REACH_M * focal * middle) & double(own)
        foreign = hidden | foreground.blind | (double(others) & foreground.changed)
        rough = double(np.where(own, inverse_depth, np.float32(middle)))
        points = measure(walker, foreign, rough)
        labels = label(walker, foreground.changed | foreign | blending_in)
        yield Detection(
            foreground.region, labels, foreground.colours, None, near(points, middle, noise), focal * middle
        )


def near(points: Points, middle: float, noise: float) -> Points:
    """Those within reach of a body at this inverse depth."""
    plausible = np.abs(1 / points.depths - middle) < 1.5 * (BODY_REACH_M * middle**2 + noise)
    return Points(*(column[plausible] for column in points))


def cell_size(walker: np.ndarray) -> int:
    return max(round(np.sqrt(np.count_nonzero(walker) / POINTS_A_FRAME)), 4)


def _clusters(inverse_depth: np.ndarray, seeds: np.ndarray, noise: float, focal: float) -> list[tuple[float, float]]:
    """(column, inverse depth) of each person, the largest first."""
    columns, values = 2 * np.nonzero(seeds[::2, ::2])[1], inverse_depth[::2, ::2][seeds[::2, ::2]]
    found: list[tuple[float, float]] = []
    while len(values) > 5 and len(found) < MAX_PEOPLE:
        cells = np.zeros((int(values.max() / noise) + 2, seeds.shape[1] // 4 + 1), np.float32)
        np.add.at(cells, ((values / noise).round().astype(int), columns // 4), 1)
        level, column = np.unravel_index(np.argmax(cv2.blur(cells, (5, 3))), cells.shape)
        cluster = (4 * float(column) + 2, max(float(level), 1) * noise)
        for _ in range(2):
            members = _misfit(values, columns, cluster, noise, focal) < 1
            if not members.any():
                return found
            cluster = (float(np.median(columns[members])), float(np.median(values[members])))
        # What is left beside a person, such as a trailing foot, is not another.
        if 4 * members.sum() < max(MIN_AREA_M2 * (focal * cluster[1]) ** 2 * (2 if found else 1), 60):
            break
        found.append(cluster)
        rest = _misfit(values, columns, cluster, noise, focal) >= 1.3
        columns, values = columns[rest], values[rest]
    return found


def _misfit(
    inverse_depth: np.ndarray, columns: np.ndarray, cluster: tuple[float, float], noise: float, focal: float
) -> np.ndarray:
    """Distance from a person's middle, as a share of a body's reach."""
    column, middle = cluster
    in_depth = np.abs(inverse_depth - middle) / (BODY_REACH_M * middle**2 + noise)
    return np.maximum(in_depth, np.abs(columns - column) / (STRIDE_REACH_M * focal * middle))


def _without_crumbs(mask: np.ndarray, least: float) -> np.ndarray:
    """The mask without patches, or holes, of under `least` pixels."""
    cleaned = mask.astype(np.uint8)
    for contour in cv2.findContours(cleaned, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if abs(area := cv2.contourArea(contour, oriented=True)) < least:
            cv2.drawContours(cleaned, [contour], 0, int(area > 0), cv2.FILLED)
    return cleaned > 0
