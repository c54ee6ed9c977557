"""Gauss-Newton normal equations over knots in time: a band, plus a few shared columns. Solved in linear time."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

BAND = 3  # a knot's variables meet their own, the next knot's and the one after's
_HELD = 1e30
_NONE = np.zeros(0, int)
_STENCILS = ((1,), (-1, 1), (1, -2, 1))


class Equations:
    """H · step = -g, for `size` variables a knot and `shared` ones. Terms add to its arrays."""

    def __init__(self, knots: int, size: int, shared: int, band: int = BAND) -> None:
        self.band = np.zeros((band, knots, size, size))  # rows of a knot, columns of the one that many later
        # The last column of these two is g.
        self.border = np.zeros((knots, size, shared + 1))
        self.corner = np.zeros((shared, shared + 1))

    def add_residuals(
        self,
        values: np.ndarray,
        by_own: np.ndarray,
        by_next: np.ndarray | None = None,
        by_shared: np.ndarray | None = None,
        shared: np.ndarray = _NONE,
        knots: np.ndarray | None = None,
    ) -> float:
        """Add Σ r² of (n, m) residuals, and return it. Row n depends on knot n, perhaps n + 1, and these `shared`.

        If `knots` are given, the rows belong to those in turn.
        """
        knots = np.arange(len(values)) if knots is None else knots
        rest = values[..., None] if by_shared is None else np.concatenate([by_shared, values[..., None]], axis=-1)
        columns = np.append(shared, len(self.corner))
        for later, by_knot in enumerate([by_own] if by_next is None else [by_own, by_next]):
            self.band[0, knots + later] += by_knot.mT @ by_knot
            self.border[knots[:, None] + later, :, columns] += rest.mT @ by_knot
        if by_next is not None:
            self.band[1, knots] += by_own.mT @ by_next
        flat = rest.reshape(values.size, -1)
        self.corner[np.ix_(shared, columns)] += flat.T[:-1] @ flat
        return float((values**2).sum())

    def add_differences(
        self, order: int, variables: np.ndarray, values: np.ndarray, weights: np.ndarray | float
    ) -> float:
        """Add Σ weights · (the order-th difference in time of the variables' (knots, k) values)², and return it."""
        stencil, differences = _STENCILS[order], np.diff(values, n=order, axis=0)
        gradient, diagonals = np.zeros(values.shape), np.zeros((order + 1, *values.shape))
        for i, factor in enumerate(stencil):
            rows = slice(i, i + len(differences))
            gradient[rows] += factor * weights * differences
            for apart, other in enumerate(stencil[i:]):
                diagonals[apart, rows] += factor * other * weights
        self.border[:, variables, -1] += gradient
        self.band[: order + 1, :, variables, variables] += diagonals
        return float((weights * differences**2).sum())

    def add_gaussian(self, misses: np.ndarray, precision: np.ndarray) -> float:
        """Add a prior on the shared variables, which are `misses` away from its mean, and return its cost."""
        self.corner += np.c_[precision, precision @ misses]
        return float(misses @ precision @ misses)

    def add_chained(self, other: "Equations", by_local: np.ndarray, by_shared: np.ndarray, shared: slice) -> None:
        """Add equations in other variables of the knots, given their Jacobians by ours and by a block of `shared`.

        `other` is used up.
        """
        spread = np.zeros_like(by_shared)
        for apart, blocks in enumerate(other.band):
            early, late = slice(len(blocks) - apart), slice(apart, None)
            if blocks.any():
                self.band[apart, early] += by_local[early].mT @ blocks[early] @ by_local[late]
                spread[early] += blocks[early] @ by_shared[late]
                spread[late] += blocks[early].mT @ by_shared[early] if apart else 0
        flat = by_shared.reshape(-1, by_shared.shape[-1])
        self.corner[:, shared] += other.border.reshape(len(flat), -1)[:, :-1].T @ flat
        other.border[..., shared] += spread
        self.corner[shared] += flat.T @ other.border.reshape(len(flat), -1)
        self.corner += other.corner
        self.border += by_local.mT @ other.border

    def factorise(self, local: np.ndarray, shared: np.ndarray, damping: np.ndarray) -> "Factor":
        """Cholesky's factor for the variables at these indices, block by block. It raises `LinAlgError` if none exists.

        `damping` is added to the diagonal of each knot's block.
        """
        (knots, width, _), columns = self.border.shape, np.append(shared, -1)
        solved: slice | np.ndarray
        if 2 * len(local) > width:  # holding a few fast costs less than copying the rest
            damping, solved = np.where(np.isin(range(width), local), damping, _HELD), slice(None)
            band = np.concatenate(self.band, axis=-1)
        else:
            band, solved = np.concatenate(self.band[:, :, local][..., local], axis=-1), local
        # Each knot's rows of H from its own columns on, which become those of Lᵀ.
        size = band.shape[1]
        band[:, range(size), range(size)] += damping[solved]
        for knot, own in enumerate(band):
            own[:, :size] = _inverse_cholesky(own[:, :size])
            own[:, size:] = own[:, :size] @ own[:, size:]
            for apart, later in enumerate(band[knot + 1 : knot + BAND], start=1):
                later[:, : (BAND - apart) * size] -= (
                    own[:, apart * size : (apart + 1) * size].T @ own[:, apart * size :]
                )
        # L⁻¹ times the border: each knot's rows come from its own and those of the knots before.
        border, before = np.zeros((knots + BAND - 1, size, len(columns))), np.zeros((knots, size, BAND * size))
        np.take(self.border[:, solved], columns, axis=-1, out=border[BAND - 1 :], mode="wrap")
        before[..., -size:] = band[..., :size]
        for apart in range(1, BAND):
            blocks = band[:-apart, :, apart * size : (apart + 1) * size]
            before[apart:, :, (BAND - 1 - apart) * size : (BAND - apart) * size] = -band[apart:, :, :size] @ blocks.mT
        for knot in range(knots):
            border[knot + BAND - 1] = before[knot] @ border[knot : knot + BAND].reshape(BAND * size, -1)
        flat = border.reshape(-1, len(columns))
        corner = self.corner[np.ix_(shared, columns)] - (flat.T @ flat)[:-1]
        inverse = _inverse_cholesky(corner[:, :-1])
        moving = np.eye(width)[solved] * np.isin(range(width), local)
        return Factor(band, border[BAND - 1 :], inverse, inverse @ corner[:, -1], moving, shared, len(self.corner))


class Factor(NamedTuple):
    """H = L Lᵀ. It gives the step, and also the posterior, whose covariance is H⁻¹."""

    band: np.ndarray  # each knot's rows of Lᵀ, with the diagonal block inverted
    border: np.ndarray  # L⁻¹ times that of the equations
    corner_inverse: np.ndarray
    corner_gradient: np.ndarray
    to_local: np.ndarray  # from the variables of a knot that were solved for to all of its own
    shared: np.ndarray
    shared_width: int

    def step(self) -> tuple[np.ndarray, np.ndarray]:
        """-H⁻¹g: for each knot's variables, and for the shared ones."""
        local, shared = self._back_substitute(-self.border[..., -1:], -self.corner_gradient[:, None])
        return local[0], shared[0]

    def samples(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Deviations from the estimate, along a leading axis."""
        noise = (random.standard_normal((*shape, count)) for shape in (self.band.shape[:2], self.shared.shape))
        return self._back_substitute(*noise)

    def shared_covariance(self) -> np.ndarray:
        covariance = np.zeros((self.shared_width,) * 2)
        covariance[np.ix_(self.shared, self.shared)] = self.corner_inverse.T @ self.corner_inverse
        return covariance

    def _back_substitute(self, at_knots: np.ndarray, at_corner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (knots, size, _), count = self.band.shape, at_corner.shape[1]
        corner = self.corner_inverse.T @ at_corner
        pulls, solved = at_knots - self.border[..., :-1] @ corner, np.zeros((knots + BAND, size, count))
        for knot in reversed(range(knots)):
            later = self.band[knot, :, size:] @ solved[knot + 1 : knot + BAND].reshape(-1, count)
            solved[knot] = self.band[knot, :, :size].T @ (pulls[knot] - later)
        shared = np.zeros((count, self.shared_width))
        shared[:, self.shared] = corner.T
        return solved[:knots].transpose(2, 0, 1) @ self.to_local, shared


def _inverse_cholesky(matrix: np.ndarray) -> np.ndarray:
    """L⁻¹, where L Lᵀ is the matrix."""
    if not len(matrix):
        return matrix
    factor, failed = dpotrf(matrix, lower=True)
    if failed or not np.isfinite(factor[-1, -1]):
        raise np.linalg.LinAlgError("the normal equations have no solution")
    return dtrtri(factor, lower=True, overwrite_c=True)[0]
