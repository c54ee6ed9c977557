"""Damped Gauss-Newton on a sum of terms, none of which it knows. It stops when the cost stops falling."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gaitscope.tracker.equations import Factor
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.variables import LOCAL_SIZE, PHASE, Free, State

# A step of this size costs as much as one sigma. It holds what nothing else does, such as the phase of someone
# standing, and keeps a step within the range where its linearisation is true.
DAMPING = np.where(np.arange(LOCAL_SIZE) == PHASE, 0.05, 0.3) ** -2
STEP_SIZE = 1.4  # reweighting makes a plain step fall short
CAUTIOUS_STEP_SIZE = 0.5  # after a step that raised the cost


class Term(Protocol):
    def add(self, linearisation: Linearisation) -> float:
        """Add the term's normal equations at `linearisation.state`, and return its cost there.

        It may leave the equations out where `linearisation.cost_only` is set.
        """


class Descent(NamedTuple):
    reached: Linearisation
    gain: float  # the share of the cost that it took off
    factor: Factor  # of the last step's normal equations


def linearise(problem: Problem, terms: Sequence[Term], state: State, cost_only: bool = False) -> Linearisation:
    linearisation = Linearisation(problem, state, cost_only)
    linearisation.cost = sum(term.add(linearisation) for term in terms)
    return linearisation


def minimise(
    problem: Problem, terms: Sequence[Term], state: State, free: Free, max_steps: int, tolerance: float
) -> Descent:
    """Step until the cost falls by less than the share `tolerance`. It raises `LinAlgError` if no step exists."""
    best, step, size = linearise(problem, terms, state), None, STEP_SIZE
    first_cost = best.cost
    for left in reversed(range(max_steps)):
        if step is None:
            factor = best.equations.factorise(*free, DAMPING)
            step = factor.step()
        trial = linearise(problem, terms, best.state.moved(size * step[0], size * step[1]), cost_only=not left)
        fall = (best.cost - trial.cost) / best.cost
        if fall > 0:
            best, step = trial, None
        elif size == STEP_SIZE:
            size = CAUTIOUS_STEP_SIZE
        else:
            break
        if abs(fall) < tolerance:
            break
    return Descent(best, 1 - best.cost / first_cost, factor)
