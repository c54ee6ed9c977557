"""Damped Gauss-Newton on a sum of terms, none of which it knows. It stops when the cost stops falling."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gaitscope.tracker.equations import Factor
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.variables import LOCAL_SIZE, PHASE, Free, State

# A step of this size costs as much as one sigma. It holds what nothing else does, such as the phase of someone
# standing, and keeps a step within the range where its linearisation is true.
DAMPING = np.where(np.arange(LOCAL_SIZE) == PHASE, 0.05, 0.3) ** -2
STEP_SIZE, CAUTIOUS_STEP_SIZE = (
    1.4,
    0.5,
)  # reweighting makes a plain step fall short; after a rise, half of one is tried


class Term(Protocol):
    def add(self, linearisation: Linearisation) -> float:
        """Add the term's normal equations at `linearisation.state`, and return its cost there."""


def linearise(problem: Problem, terms: Sequence[Term], state: State) -> Linearisation:
    linearisation = Linearisation(problem, state)
    linearisation.cost = sum(term.add(linearisation) for term in terms)
    return linearisation


def factorise(linearisation: Linearisation, free: Free) -> Factor:
    return linearisation.equations.factorise(*free, DAMPING)


def minimise(
    problem: Problem, terms: Sequence[Term], state: State, free: Free, max_steps: int, tolerance: float
) -> tuple[Linearisation, float]:
    """Step until the cost falls by less than the share `tolerance`, and say by what share it fell in all.

    It raises `LinAlgError` if no step exists.
    """
    best, step, size = linearise(problem, terms, state), None, STEP_SIZE
    first_cost = best.cost
    for _ in range(max_steps):
        step = step or factorise(best, free).step()
        trial = linearise(problem, terms, best.state.moved(size * step[0], size * step[1]))
        fall = (best.cost - trial.cost) / best.cost
        if fall > 0:
            best, step = trial, None
        elif size == STEP_SIZE:
            size = CAUTIOUS_STEP_SIZE
        else:
            break
        if abs(fall) < tolerance:
            break
    return best, 1 - best.cost / first_cost
