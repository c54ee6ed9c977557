"""A z-buffer rasteriser with a band-limited solid texture."""

import numpy as np

from gaitscope.video.kernels import kernel

SAMPLES = 2  # a side of each pixel
# The texture's octaves, coarse to fine: from stains on a wall to the weave of a cloth.
_CELLS_M = (0.42, 0.16, 0.062, 0.024, 0.009)
_LATTICE = np.pad(np.random.default_rng(0).standard_normal((32, 32, 32), np.float32), (0, 1), mode="wrap")


@kernel(fastmath=True)
def _solid_noise(u: float, v: float, w: float, footprint: float) -> float:
    total = 0.0
    for cell in _CELLS_M:
        # An octave fades out before its cells get as small as a pixel, where it would alias.
        weight = min(cell / footprint - 0.8, 1.0)
        if weight <= 0:
            break
        x, y, z = u / cell + 4096, v / cell + 4096, w / cell + 4096
        i, j, k = int(x), int(y), int(z)
        x, y, z = x - i, y - j, z - k
        i, j, k = i & 31, j & 31, k & 31
        for a in range(2):
            for b in range(2):
                edge = _LATTICE[i + a, j + b, k] * (1 - z) + _LATTICE[i + a, j + b, k + 1] * z
                total += weight * edge * (x if a else 1 - x) * (y if b else 1 - y)
    return total


@kernel(fastmath=True)
def rasterise(
    screen: np.ndarray, faces: np.ndarray, paint: np.ndarray, inverse_depth: np.ndarray, out: np.ndarray
) -> None:
    """Draw triangles where they are nearer than `inverse_depth`, which holds 1/depth for each sample and is updated.

    `screen` is each vertex's (x, y) in samples and 1/depth. `paint` is its blue, green, red, is_walker, three texture
    coordinates, contrast and the size of a pixel on the surface; with no columns, only coverage is drawn.
    `out` gains each pixel's premultiplied blue, green, red, walker's coverage and whole coverage.
    """
    height, width = inverse_depth.shape
    winner = np.full((height, width), -1, np.int32)
    mixed = np.zeros(9)
    # The first sweep finds each sample's nearest triangle, so that the second paints it once.
    for sweep in range(2):
        for face in range(len(faces)):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            ax, ay, bx, by, cx, cy = screen[a, 0], screen[a, 1], screen[b, 0], screen[b, 1], screen[c, 0], screen[c, 1]
            area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
            if abs(area) < 1e-9:
                continue
            for y in range(int(max(min(ay, by, cy) + 1, 0.0)), int(min(max(ay, by, cy) + 1, height))):
                for x in range(int(max(min(ax, bx, cx) + 1, 0.0)), int(min(max(ax, bx, cx) + 1, width))):
                    if sweep == 1 and winner[y, x] != face:
                        continue
                    at_a = ((bx - x) * (cy - y) - (cx - x) * (by - y)) / area
                    at_b = ((cx - x) * (ay - y) - (ax - x) * (cy - y)) / area
                    at_c = 1 - at_a - at_b
                    inside = min(at_a, at_b, at_c) > -1e-7
                    at_a, at_b, at_c = at_a * screen[a, 2], at_b * screen[b, 2], at_c * screen[c, 2]
                    near = at_a + at_b + at_c
                    if sweep == 0:
                        if inside and near > inverse_depth[y, x]:
                            inverse_depth[y, x], winner[y, x] = near, face
                        continue
                    row, column, share = y // SAMPLES, x // SAMPLES, 1 / SAMPLES**2
                    out[row, column, 4] += share
                    if paint.shape[1]:
                        for n in range(9):
                            mixed[n] = (at_a * paint[a, n] + at_b * paint[b, n] + at_c * paint[c, n]) / near
                        tone = max(1 + mixed[7] * _solid_noise(mixed[4], mixed[5], mixed[6], mixed[8]), 0.1)
                        for n in range(3):
                            out[row, column, n] += share * tone * mixed[n]
                        out[row, column, 3] += share * mixed[3]
