"""Sub-pixel disparity with a standard error: one Gauss-Newton alignment a small cell, over every baseline at once.

Cells do not overlap, so their errors are independent. A cell's measurement belongs where its gradients are, which is
often the body's rim, so that is where it is reported.
"""

import numpy as np

from gaitscope.video.kernels import kernel

ITERATIONS = 3
MAX_STEP_PX = 0.7  # an image is linear in its shift over about this range
NOISE_GREY = 1.2  # of a compressed frame; gradients and residuals no larger than this say nothing
CORRELATED_PIXELS = 5.0  # compression and warping leave about one independent error in this many pixels
FLOOR_PX = 0.03  # calibration and interpolation errors that no texture averages out


def refine_cells(
    reference: np.ndarray,
    partners: np.ndarray,
    directions: np.ndarray,
    start: np.ndarray,
    usable: np.ndarray,
    rim: np.ndarray,
    cell: int,
) -> np.ndarray:
    """(cells, 5): x, y, disparity, its standard error and the rim's share in it, where a cell has usable pixels.

    Images are float32 regions of one size, and `start` holds disparities that are right to about a pixel.
    """
    height, width = reference.shape
    found = np.empty(((height // cell + 1) * (width // cell + 1), 5))
    places, values = np.empty((2, cell * cell), np.int64), np.empty((len(partners) + 1, cell * cell))
    return found[: _refine(reference, partners, directions, start, usable, rim, cell, found, places, values)]


@kernel(fastmath=True)
def _refine(
    reference: np.ndarray,
    partners: np.ndarray,
    directions: np.ndarray,
    start: np.ndarray,
    usable: np.ndarray,
    rim: np.ndarray,
    cell: int,
    found: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fill rows of `found`, and count them. `places` and `values` are scratch space for one cell's pixels."""
    height, width = reference.shape
    xs, ys, slopes, energies = places[0], places[1], values, values[-1]
    total = 0
    for top in range(1, height - 1, cell):
        for left in range(1, width - 1, cell):
            count = 0
            for y in range(top, min(top + cell, height - 1)):
                for x in range(left, min(left + cell, width - 1)):
                    if usable[y, x]:
                        xs[count], ys[count], energies[count] = x, y, 0
                        count += 1
            if count < cell * cell // 3:
                continue
            for partner in range(len(partners)):
                mean = 0.0
                for i in range(count):
                    x, y = xs[i], ys[i]
                    across, down = reference[y, x + 1] - reference[y, x - 1], reference[y + 1, x] - reference[y - 1, x]
                    slopes[partner, i] = (across * directions[partner, 0] + down * directions[partner, 1]) / 2
                    mean += slopes[partner, i] / count
                for i in range(count):
                    energies[i] += slopes[partner, i] ** 2
                    slopes[partner, i] -= mean  # so that a difference in brightness is not read as a shift
            information = energy = centre_x = centre_y = disparity = on_rim = 0.0
            for i in range(count):
                for partner in range(len(partners)):
                    information += slopes[partner, i] ** 2
                energy += energies[i]
                centre_x += energies[i] * xs[i]
                centre_y += energies[i] * ys[i]
                disparity += energies[i] * start[ys[i], xs[i]]
                on_rim += energies[i] * rim[ys[i], xs[i]]
            signal = information - len(partners) * count * NOISE_GREY**2 / 8
            if signal <= 0:
                continue
            disparity /= energy
            step = scatter = 0.0
            for _ in range(ITERATIONS):
                pull = scatter = 0.0
                for partner in range(len(partners)):
                    image, bias = partners[partner], 0.0
                    shift_x, shift_y = disparity * directions[partner, 0], disparity * directions[partner, 1]
                    whole_x, whole_y = int(np.floor(shift_x)), int(np.floor(shift_y))
                    part_x, part_y = shift_x - whole_x, shift_y - whole_y
                    for i in range(count):
                        x, y = min(max(xs[i] + whole_x, 0), width - 2), min(max(ys[i] + whole_y, 0), height - 2)
                        upper = image[y, x] + part_x * (image[y, x + 1] - image[y, x])
                        lower = image[y + 1, x] + part_x * (image[y + 1, x + 1] - image[y + 1, x])
                        miss = upper + part_y * (lower - upper) - reference[ys[i], xs[i]]
                        pull += slopes[partner, i] * miss
                        scatter += miss**2
                        bias += miss
                    scatter -= bias**2 / count
                step = min(max(-pull / information, -MAX_STEP_PX), MAX_STEP_PX)
                disparity += step
            variance = CORRELATED_PIXELS * (scatter / (len(partners) * count) + NOISE_GREY**2 / 2) / signal
            found[total, 0], found[total, 1], found[total, 2] = centre_x / energy, centre_y / energy, disparity
            found[total, 3], found[total, 4] = np.sqrt(variance + step**2 + FLOOR_PX**2), on_rim / energy
            total += 1
    return total
