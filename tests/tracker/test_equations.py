import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.tracker.equations import Equations

SIZE, SHARED = 4, 5
EVERY, UNDAMPED = (np.arange(SIZE), np.arange(SHARED)), np.zeros(SIZE)


def random_problem(random, knots):
    """Equations that fill the band, with the dense Jacobian and residuals that they stand for."""
    equations, columns = Equations(knots, SIZE, SHARED), knots * SIZE + SHARED
    own, after, shared = (random.normal(size=(knots - 1, 9, count)) for count in (SIZE, SIZE, SHARED))
    values, jacobian = random.normal(size=(knots - 1, 9)), np.zeros((knots - 1, 9, columns))
    cost = equations.add_residuals(values, own, after, shared, np.arange(SHARED))
    for knot in range(knots - 1):
        jacobian[knot, :, knot * SIZE : (knot + 2) * SIZE] = np.c_[own[knot], after[knot]]
    jacobian[..., -SHARED:] = shared
    jacobian = jacobian.reshape(-1, columns)
    series, picks = random.normal(size=(knots, SIZE)), np.eye(columns)[:-SHARED].reshape(knots, SIZE, -1)
    for order in range(3):
        cost += equations.add_differences(order, np.arange(SIZE), series, 4.0)
        jacobian = np.vstack([jacobian, *2 * np.diff(picks, order, axis=0)])
        values = np.append(values, 2 * np.diff(series, order, axis=0))
    assert cost == pytest.approx(values @ values)
    return equations, jacobian, values


@given(st.integers(0, 10**6), st.integers(3, 12), st.booleans())
def test_the_banded_solve_equals_a_dense_one(seed, knots, freeze):
    equations, jacobian, values = random_problem(np.random.default_rng(seed), knots)
    local, shared = (np.array([0, 2, 3]), np.array([1, 4])) if freeze else EVERY
    moving = np.append(np.tile(np.isin(range(SIZE), local), knots), np.isin(range(SHARED), shared))
    step = np.append(*equations.factorise(local, shared, UNDAMPED).step())
    np.testing.assert_allclose(step[moving], np.linalg.lstsq(jacobian[:, moving], -values)[0], atol=1e-8)
    assert not step[~moving].any()


@given(st.integers(0, 10**6), st.integers(4, 8))
def test_chaining_is_a_change_of_variables(seed, knots):
    random = np.random.default_rng(seed)
    equations, jacobian, values = random_problem(random, knots)
    by_local, by_shared = random.normal(size=(knots, SIZE, 2)), random.normal(size=(knots, SIZE, 2))
    change = np.zeros((jacobian.shape[1], 2 * knots + SHARED))
    for knot in range(knots):
        change[knot * SIZE : (knot + 1) * SIZE, 2 * knot : 2 * knot + 2] = by_local[knot]
    change[:-SHARED, -2:], change[-SHARED:, -SHARED:] = by_shared.reshape(-1, 2), np.eye(SHARED)
    chained = Equations(knots, 2, SHARED)
    chained.add_chained(equations, by_local, by_shared, slice(SHARED - 2, SHARED))
    step = np.append(*chained.factorise(np.arange(2), np.arange(SHARED), np.zeros(2)).step())
    np.testing.assert_allclose(step, np.linalg.lstsq(jacobian @ change, -values)[0], atol=1e-7)


def test_samples_have_the_posteriors_covariance():
    equations, jacobian, _ = random_problem(np.random.default_rng(0), 5)
    factor, covariance = equations.factorise(*EVERY, UNDAMPED), np.linalg.inv(jacobian.T @ jacobian)
    local, shared = factor.samples(40_000, np.random.default_rng(1))
    np.testing.assert_allclose(np.cov(np.c_[local.reshape(len(local), -1), shared].T), covariance, atol=0.003)
    np.testing.assert_allclose(factor.shared_covariance(), covariance[-SHARED:, -SHARED:], atol=1e-10)


def test_equations_with_no_solution_are_refused():
    equations, _, _ = random_problem(np.random.default_rng(0), 5)
    equations.band[0, 2] *= -1
    with pytest.raises(np.linalg.LinAlgError):
        equations.factorise(*EVERY, UNDAMPED)
