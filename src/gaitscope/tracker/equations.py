"""Gauss-Newton normal equations over knots in time: a band, plus a few shared columns. Solved in linear time."""

import numpy as np

from gaitscope.body_model.kinematics import Array
from gaitscope.tracker.arrays import added, inverse_cholesky, sweep

_ALL = slice(None)


class Equations:
    """H · step = -g for `size` unknowns a knot and `shared` ones. Every array is a part of H or g, to be added to.

    Knots that are not `live` only pad the end: nothing is added to them.
    """

    def __init__(self, live: Array, size: int, shared: int) -> None:
        self.live, self.xp = live, live.__array_namespace__()
        zeros, knots = self.xp.zeros, len(live)
        self.own = zeros((knots, size, size))
        self.next = zeros((knots, size, size))  # rows of a knot, columns of the one after
        self.like = zeros((3, knots, size))  # between like unknowns 0, 1 and 2 knots apart, besides the above
        # The last column of these two is g.
        self.border = zeros((knots, size, shared + 1))
        self.corner = zeros((shared, shared + 1))

    def add_residuals(
        self, values: Array, by_own: Array, by_next: Array | None, by_shared: Array, shared: np.ndarray
    ) -> None:
        """(n, m) weighted residuals. Row n depends on knot n, perhaps knot n + 1, and these `shared` unknowns."""
        count, live = len(values), self.live[-len(values) :, None, None]
        rest = live * self.xp.concat([by_shared, values[..., None]], axis=-1)
        columns = np.append(shared, len(self.corner))
        for start, by_knot in enumerate([by_own] if by_next is None else [by_own, by_next]):
            rows = slice(start, start + count)
            self.own = added(self.own, rows, by_knot.mT @ (live * by_knot))
            self.border = added(self.border, (rows, _ALL, columns), by_knot.mT @ rest)
        if by_next is not None:
            self.next = added(self.next, slice(count), by_own.mT @ (live * by_next))
        flat = rest.reshape(values.size, -1)
        self.corner = added(self.corner, np.ix_(shared, columns), flat.T[:-1] @ flat)

    def add_differences(self, order: int, unknowns: slice | np.ndarray, values: Array, weights: Array) -> None:
        """Penalise weights · (the order-th difference in time of the unknowns' (knots, k) values)²."""
        stencil = ((1,), (-1, 1), (1, -2, 1))[order]
        differences, weights = self.xp.diff(values, n=order, axis=0), weights * self.live[order:, None]
        for i, factor in enumerate(stencil):
            rows = slice(i, i + len(differences))
            self.border = added(self.border, (rows, unknowns, -1), factor * weights * differences)
            for apart, other in enumerate(stencil[i:]):
                self.like = added(self.like, (slice(apart, apart + 1), rows, unknowns), factor * other * weights)

    def add_gaussian(self, misses: Array, precision: Array) -> None:
        """A prior on the shared unknowns, which are `misses` away from its mean."""
        self.corner = self.corner + self.xp.concat([precision, precision @ misses[:, None]], axis=1)

    def chained(self, by_local: Array, by_extra: Array) -> "Equations":
        """These equations in new unknowns, given the old knot unknowns' derivatives by new knot and shared ones."""
        xp, old, extra = self.xp, len(self.corner), by_extra.shape[-1]
        spread = added(self.own @ by_extra, slice(-1), self.next[:-1] @ by_extra[1:])
        spread = added(spread, slice(1, None), self.next[:-1].mT @ by_extra[:-1])
        border = xp.concat([self.border[..., :-1], spread, self.border[..., -1:]], axis=-1)
        below = by_extra.reshape(-1, extra).T @ border.reshape(-1, old + extra + 1)
        new = Equations(self.live, by_local.shape[-1], old + extra)
        new.own, new.border = by_local.mT @ self.own @ by_local, by_local.mT @ border
        new.next = by_local.mT @ self.next @ xp.roll(by_local, -1, axis=0)
        new.corner = xp.concat([xp.concat([self.corner[:, :-1], below[:, :old].T, self.corner[:, -1:]], axis=1), below])
        return new

    def solve(self, free: np.ndarray, damping: np.ndarray) -> tuple[Array, Array]:
        """The step of each knot's unknowns and of the shared ones. Only the `free` knot unknowns move.

        This is Cholesky's factorisation, block by block: each knot is eliminated from the two after it.
        """
        xp, (knots, width, _), size, count = self.xp, self.own.shape, len(free), self.live.sum()
        pick, eye = _ALL if size == width else free, np.eye(size)
        own, after, later = (self.like[apart][:, pick, None] * eye for apart in range(3))
        own = own + self.own[:, pick][..., pick] + damping[pick] * eye
        # A knot's rows of [H, g] beyond its own columns: the next knot's, the one after's, the shared ones, and g.
        rows = xp.concat([after + self.next[:, pick][..., pick], later, self.border[:, pick]], axis=-1)

        def eliminate(knot: Array, owed: tuple[Array, ...]) -> tuple[Array, tuple[Array, ...]]:
            """`owed` is what the last knot takes from this one's rows and the next's, and the one before from these."""
            last, before = owed
            inverse = inverse_cholesky(own[knot] - last[:size, :size] - before[:, size : 2 * size])
            beyond = [last[:size, size : 2 * size], 0 * eye, last[:size, 2 * size :] + before[:, 2 * size :]]
            reduced = inverse @ (rows[knot] - xp.concat(beyond, axis=1))
            return xp.concat([inverse, reduced], axis=1), (reduced[:, : 2 * size].T @ reduced, last[size:])

        nothing = xp.zeros((2 * size, rows.shape[-1]))
        factors = xp.zeros((knots, size, size + rows.shape[-1]))
        factors = sweep(eliminate, (nothing, nothing[size:]), factors, count, back=False)
        flat = factors[..., 3 * size :].reshape(knots * size, -1)
        corner = self.corner - (flat.T @ flat)[:-1]
        inverse = inverse_cholesky(corner[:, :-1])
        shared = -(inverse @ corner[:, -1]) @ inverse
        pulls = -(flat[:, -1] + flat[:, :-1] @ shared).reshape(knots, size)

        def substitute(knot: Array, next_two: Array) -> tuple[Array, Array]:
            moved = (pulls[knot] - factors[knot, :, size : 3 * size] @ next_two) @ factors[knot, :, :size]
            return moved, xp.concat([moved, next_two[:size]])

        moved = sweep(substitute, xp.zeros(2 * size), xp.zeros((knots, size)), count, back=True)
        return moved @ np.eye(width)[free], shared
