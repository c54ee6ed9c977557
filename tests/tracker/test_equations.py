import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.tracker.equations import Equations

SIZE, SHARED = 4, 3


def random_problem(random, knots):
    """Equations, with the dense Jacobian and residuals that they stand for."""
    equations, columns = Equations(np.ones(knots, bool), SIZE, SHARED), knots * SIZE + SHARED
    own, after, shared = (random.normal(size=(knots - 1, 9, count)) for count in (SIZE, SIZE, SHARED))
    values, jacobian = random.normal(size=(knots - 1, 9)), np.zeros((knots - 1, 9, columns))
    equations.add_residuals(values, own, after, shared, np.arange(SHARED))
    for knot in range(knots - 1):
        jacobian[knot, :, knot * SIZE : (knot + 2) * SIZE] = np.c_[own[knot], after[knot]]
    jacobian[..., -SHARED:] = shared
    return equations, jacobian.reshape(-1, columns), values.ravel()


@given(st.integers(0, 10**6), st.integers(3, 12), st.booleans())
def test_the_banded_solve_equals_a_dense_one(seed, knots, freeze):
    random = np.random.default_rng(seed)
    equations, jacobian, values = random_problem(random, knots)
    series, picks = random.normal(size=(knots, SIZE)), np.eye(jacobian.shape[1])[:-SHARED].reshape(knots, SIZE, -1)
    for order in range(3):
        equations.add_differences(order, slice(None), series, np.full(SIZE, 4.0))
        jacobian = np.vstack([jacobian, *2 * np.diff(picks, order, axis=0)])
        values = np.append(values, 2 * np.diff(series, order, axis=0))
    free = np.array([0, 2, 3] if freeze else range(SIZE))
    moving = np.append(np.tile(np.isin(range(SIZE), free), knots), [True] * SHARED)
    step = np.append(*equations.solve(free, np.zeros(SIZE)))
    np.testing.assert_allclose(step[moving], np.linalg.lstsq(jacobian[:, moving], -values)[0], atol=1e-8)
    assert not step[~moving].any()


@given(st.integers(0, 10**6), st.integers(4, 8))
def test_chaining_is_a_change_of_unknowns(seed, knots):
    random = np.random.default_rng(seed)
    equations, jacobian, values = random_problem(random, knots)
    by_local, by_extra = random.normal(size=(knots, SIZE, 2)), random.normal(size=(knots, SIZE, 2))
    change = np.zeros((jacobian.shape[1], 2 * knots + SHARED + 2))
    for knot in range(knots):
        change[knot * SIZE : (knot + 1) * SIZE, 2 * knot : 2 * knot + 2] = by_local[knot]
    change[:-SHARED, -2:], change[-SHARED:, 2 * knots : -2] = by_extra.reshape(-1, 2), np.eye(SHARED)
    step = np.append(*equations.chained(by_local, by_extra).solve(np.arange(2), np.zeros(2)))
    np.testing.assert_allclose(step, np.linalg.lstsq(jacobian @ change, -values)[0], atol=1e-7)


def test_equations_with_no_solution_give_nan():
    equations, _, _ = random_problem(np.random.default_rng(0), 5)
    equations.own[2] *= -1
    assert np.isnan(equations.solve(np.arange(SIZE), np.zeros(SIZE))[0]).all()
