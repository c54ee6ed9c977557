"""The few array operations that NumPy and JAX spell differently, so that the solver is written once for both.

NumPy runs one window at its own length. JAX runs many at once, padded alike and mapped over the axis WINDOWS.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dtrtri

from gaitscope.body_model.kinematics import Array

WINDOWS = "windows"


def added(array: Array, index: Any, values: Array) -> Array:
    """The array with values added at an index. NumPy's is changed in place."""
    if not isinstance(array, np.ndarray):
        return array.at[index].add(values)
    array[index] += values
    return array


def summed_into(count: int, rows: Array, weights: Array, values: Array) -> Array:
    """(count, ...): each of the (n, ...) values added to its (k, n) rows, by its (k, n) weights."""
    flat = values.reshape(len(values), -1)
    if isinstance(values, np.ndarray):
        starts = np.arange(0, rows.size + 1, len(rows))
        sums = sparse.csc_array((weights.T.ravel(), rows.T.ravel(), starts), (count, len(values))) @ flat
    else:
        sums = weights.__array_namespace__().zeros((count, flat.shape[1])).at[rows].add(weights[..., None] * flat)
    return sums.reshape(count, *values.shape[1:])


def inverse_cholesky(matrix: Array) -> Array:
    """L⁻¹, where L Lᵀ is the matrix. It holds NaN if there is no such L."""
    if isinstance(matrix, np.ndarray):
        factor, failed = dpotrf(matrix, lower=True)
        return matrix * np.nan if failed else dtrtri(factor, lower=True, overwrite_c=True)[0]
    from jax.scipy import linalg

    return linalg.solve_triangular(linalg.cholesky(matrix, lower=True), np.eye(len(matrix)), lower=True)


def sweep(step: Callable[[Array, Any], tuple[Array, Any]], carry: Any, out: Array, count: Array, back: bool) -> Array:
    """`out[knot], carry = step(knot, carry)` for the first `count` knots, forward or back."""
    if isinstance(out, np.ndarray):
        for knot in range(count)[:: -1 if back else 1]:
            out[knot], carry = step(knot, carry)
        return out
    from jax import lax

    longest = lax.pmax(count, WINDOWS)  # one loop for all, which stops short of the padding that they share

    def turn(number: Array, loop: tuple[Array, Any]) -> tuple[Array, Any]:
        knot = longest - 1 - number if back else number
        value, carry = step(knot, loop[1])
        return lax.dynamic_update_index_in_dim(loop[0], value, knot, 0), carry

    return lax.fori_loop(0, longest, turn, (out, carry))[0]
