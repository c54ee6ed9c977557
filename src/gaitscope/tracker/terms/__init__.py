"""The objective's terms, one a file. `objective` lists them.

A term is made for one stage of the fit, as `Term(problem, stage)`, and fixes its weights from the state that the stage
starts at. `add(linearisation)` then adds its normal equations at any state, and returns its cost there.
"""

from typing import Any, NamedTuple

from gaitscope.tracker.variables import State


class Stage(NamedTuple):
    state: State  # where it starts
    residuals: dict[str, Any]  # what the last stage's terms left, at that state
    annealing: float  # the factor by which tolerances are widened, so that distant limbs are found first
