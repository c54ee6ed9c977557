"""Dense matching of rectified images: census costs summed over every baseline, then semi-global aggregation.

A partner image shows the reference's pixel p at p + disparity * direction. Cost volumes are (rows, labels, columns),
so that every inner loop runs along a row and is vectorised. The kernels fill arrays that they are given, since Numba
takes longer to compile an allocation than a loop.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from gaitscope.video.kernels import kernel

Box = tuple[int, int, int, int]  # x, y, width, height

# Costs are in census bits, of 24, for the sum of two baselines.
STEP_PENALTY = 24  # for a change of one label between neighbours
JUMP_PENALTY = 140  # for any larger change, on a flat image
JUMP_EDGE_GREY = 12  # an image edge this strong halves the jump penalty: depth edges are image edges
GREY_TRUNCATION = 16  # the difference of horizontal or vertical gradients adds at most half of this
EDGE_REACH = 6  # pixels by which matching windows can push a near surface over a far one
ALIKE_GREY = 10.0  # neighbours this different in grey count 1/e as much in moving a depth edge back
UNSEEN_COST = 10  # where a partner does not see the point: between a match and a mismatch
_LIKENESS = np.exp(-np.arange(256) / ALIKE_GREY).astype(np.float32)  # by the difference in grey


class Matches(NamedTuple):
    disparity: np.ndarray  # (height, width) float32 pixels
    confidence: np.ndarray  # (height, width) from 0, ambiguous or occluded, to 1


def match(
    reference: np.ndarray,
    partners: Sequence[np.ndarray],
    directions: np.ndarray,
    disparities: range,
    box: Box | None = None,
) -> Matches:
    """The disparity of each pixel in a box of the grey reference image; by default, of all of it."""
    x, y, width, height = box or (0, 0, *reference.shape[::-1])
    if height > width:  # long rows run faster, and a walker's box is tall
        across = [cv2.transpose(image) for image in (reference, *partners)]
        found = match(across[0], across[1:], directions[:, ::-1], disparities, (y, x, height, width))
        return Matches(*(cv2.transpose(image) for image in found))
    shifts = np.rint(np.array(disparities)[:, None, None] * directions).astype(np.int64)  # (labels, partners, 2)
    margin = 2 + int(np.abs(shifts).max())
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = np.s_[top : y + height + margin, left : x + width + margin]
    own = _census(reference[window])
    costs = np.zeros((height, len(disparities), width), np.uint8)
    for index, partner in enumerate(partners):
        other = _census(partner[window])
        slope, facing = (_slope(image[window], directions[index]) for image in (reference, partner))
        _add_costs(costs, own, other, slope, facing, x - left, y - top, shifts[:, index].copy(), 2 // len(partners))
    guide = np.ascontiguousarray(reference[y : y + height, x : x + width])
    summed = _aggregate(costs, guide)
    labels, confidence = np.empty((2, height, width), np.float32)
    _choose(summed, labels, confidence, np.empty((2, width), np.int32))
    if len(partners) == 1:  # a second baseline sees most of what the first cannot
        claims = np.full((height + 2 * margin, width + 2 * margin), 1 << 30, np.int32)
        _mark_occlusions(summed, labels, confidence, shifts[:, 0] + margin, claims)
    smoothed = cv2.medianBlur(labels, 3)
    spread = cv2.morphologyEx(smoothed, cv2.MORPH_GRADIENT, np.ones((EDGE_REACH + 1, EDGE_REACH + 1), np.uint8))
    snapped = smoothed.copy()
    _snap_to_edges(smoothed, confidence, spread, guide, _LIKENESS, snapped, np.empty((2, len(disparities)), np.float32))
    return Matches(snapped + disparities.start, confidence)


def _slope(image: np.ndarray, direction: np.ndarray) -> np.ndarray:
    along_x = int(abs(direction[0]) >= abs(direction[1]))
    return cv2.Sobel(image, cv2.CV_16S, along_x, 1 - along_x, scale=0.5)


def _census(image: np.ndarray) -> np.ndarray:
    codes = np.zeros(image.shape, np.uint32)
    _add_census_bits(cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REFLECT), codes)
    return codes


@kernel()
def _add_census_bits(padded: np.ndarray, codes: np.ndarray) -> None:
    height, width = codes.shape
    for y in range(height):
        centre, code = padded[y + 2, 2:], codes[y]
        for neighbour in range(25):
            other = padded[y + neighbour // 5, neighbour % 5 :]
            for x in range(width):
                code[x] = (code[x] << 1) | (other[x] + 1 < centre[x])  # one grey level is noise


@kernel()
def _add_costs(
    costs: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    own_slope: np.ndarray,
    other_slope: np.ndarray,
    left: int,
    top: int,
    shifts: np.ndarray,
    weight: int,
) -> None:
    height, labels, width = costs.shape
    for y in range(height):
        for label in range(labels):
            cost, row, column = costs[y, label], top + y + shifts[label, 1], left + shifts[label, 0]
            start = min(max(0, -column), width)
            stop = max(min(width, other.shape[1] - column), start) if 0 <= row < other.shape[0] else start
            for x in range(start):
                cost[x] += weight * UNSEEN_COST
            for x in range(stop, width):
                cost[x] += weight * UNSEEN_COST
            if stop > start:
                seen = cost[start:]
                code, other_code = own[top + y, left + start :], other[row, column + start :]
                slope, facing = own_slope[top + y, left + start :], other_slope[row, column + start :]
                for x in range(stop - start):
                    bits = np.uint32(code[x] ^ other_code[x])
                    bits = np.uint32(bits - ((bits >> 1) & 0x55555555))
                    bits = np.uint32((bits & 0x33333333) + ((bits >> 2) & 0x33333333))
                    bits = np.uint32(((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24
                    seen[x] += weight * (np.int32(bits) + (min(abs(slope[x] - facing[x]), GREY_TRUNCATION) >> 1))


def _aggregate(costs: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The costs of the cheapest paths that reach each pixel and label from six directions, summed."""
    _, labels, width = costs.shape
    summed, jump = np.zeros(costs.shape, np.int16), np.zeros(width, np.int16)
    for down, slant in product((True, False), range(3)):
        # Two rows of path costs, less their minimum, with a border of one pixel and one label.
        paths, lowest = np.zeros((2, labels + 2, width + 2), np.int16), np.zeros((2, width + 2), np.int16)
        paths[:, 0] = paths[:, -1] = 10_000
        _add_paths(summed, costs, image, down, slant, paths, lowest, jump)
    return summed


@kernel()
def _add_paths(
    summed: np.ndarray,
    costs: np.ndarray,
    image: np.ndarray,
    down: bool,
    slant: int,
    paths: np.ndarray,
    lowest: np.ndarray,
    jump: np.ndarray,
) -> None:
    height, labels, width = costs.shape
    for step in range(height):
        y = step if down else height - 1 - step
        before, now = paths[step & 1], paths[1 - (step & 1)]
        floor, next_floor = lowest[step & 1, slant:], lowest[1 - (step & 1), 1:]
        here, there = image[y, 1:], image[max(y - 1, 0) if down else min(y + 1, height - 1), slant:]
        inner_jump = jump[1:]
        for x in range(width - 2):
            edge = np.float32(abs(np.int32(here[x]) - np.int32(there[x])))
            inner_jump[x] = STEP_PENALTY + np.int32(
                np.float32((JUMP_PENALTY - STEP_PENALTY) * JUMP_EDGE_GREY) / (np.float32(JUMP_EDGE_GREY) + edge)
            )
        for x in range(width):
            next_floor[x] = 10_000
        for label in range(labels):
            lower, same, higher = before[label, slant:], before[label + 1, slant:], before[label + 2, slant:]
            path, cost, total = now[label + 1, 1:], costs[y, label], summed[y, label]
            for x in range(width):
                near = min(same[x], np.int16(min(lower[x], higher[x]) + STEP_PENALTY))
                path[x] = np.int16(cost[x]) + min(np.int16(near - floor[x]), jump[x])
            for x in range(width):
                total[x] += path[x]
                next_floor[x] = min(next_floor[x], path[x])


@kernel()
def _choose(summed: np.ndarray, chosen: np.ndarray, confidence: np.ndarray, scratch: np.ndarray) -> None:
    """The cheapest label, interpolated, and its margin over the cheapest that is not its neighbour."""
    height, labels, width = summed.shape
    best, rival = scratch[0], scratch[1]
    for y in range(height):
        for x in range(width):
            best[x], rival[x] = 1 << 30, 30_000
        for label in range(labels):
            total = summed[y, label]
            for x in range(width):
                best[x] = min(best[x], np.int32((total[x] << 10) | label))
        for label in range(labels):
            total = summed[y, label]
            for x in range(width):
                rival[x] = min(rival[x], np.int32(total[x] + 30_000 * (abs((best[x] & 1023) - label) < 2)))
        for x in range(width):
            label, cost = best[x] & 1023, best[x] >> 10
            chosen[y, x], confidence[y, x] = label, (rival[x] - cost) / (rival[x] + 1)
            if 0 < label < labels - 1:
                lower, higher = summed[y, label - 1, x], summed[y, label + 1, x]
                chosen[y, x] += (lower - higher) / (2 * (max(lower, higher) - cost) + 1)


@kernel()
def _mark_occlusions(
    summed: np.ndarray, labels: np.ndarray, confidence: np.ndarray, shifts: np.ndarray, claims: np.ndarray
) -> None:
    """Distrust a pixel whose partner pixel is claimed more cheaply at another depth."""
    height, _, width = summed.shape
    for checking in range(2):
        for y in range(height):
            for x in range(width):
                label = int(labels[y, x] + 0.5)
                row, column = y + shifts[label, 1], x + shifts[label, 0]
                claims[row, column] = min(claims[row, column], (summed[y, label, x] << 10) | label)
                if checking and abs((claims[row, column] & 1023) - label) > 1:
                    confidence[y, x] = 0


@kernel()
def _snap_to_edges(
    labels: np.ndarray,
    confidence: np.ndarray,
    spread: np.ndarray,
    image: np.ndarray,
    likeness: np.ndarray,
    snapped: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Near depth edges, the label that most neighbours of a like grey hold. Dissent lowers the confidence."""
    height, width = labels.shape
    votes, sums, count = scratch[0], scratch[1], scratch.shape[1]
    for y in range(height):
        for x in range(width):
            if spread[y, x] < 1.5:
                continue
            for label in range(count):
                votes[label] = sums[label] = 0
            for row in range(max(y - EDGE_REACH, 0), min(y + EDGE_REACH + 1, height), 2):
                for column in range(max(x - EDGE_REACH, 0), min(x + EDGE_REACH + 1, width), 2):
                    weight = likeness[abs(np.int32(image[row, column]) - np.int32(image[y, x]))]
                    label = int(labels[row, column] + 0.5)
                    votes[label] += weight
                    sums[label] += weight * labels[row, column]
            winner, total = 0, 0.0
            for label in range(count):
                winner, total = label if votes[label] > votes[winner] else winner, total + votes[label]
            confidence[y, x] *= votes[winner] / total
            snapped[y, x] = sums[winner] / votes[winner]
