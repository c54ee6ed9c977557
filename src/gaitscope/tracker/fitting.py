"""The objective, term by term, and the order in which one stretch of walking is fitted to it."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gaitscope.tracker import backpack, skirt
from gaitscope.tracker.compiled import ImageTerms, Residuals
from gaitscope.tracker.descent import Descender, Descent, OneByOne, Stage
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.solver import MotionTerms
from gaitscope.tracker.state import AMPLITUDE, DEPARTURE, LOCAL_SIZE, RUNNING, State
from gaitscope.tracker.terms.containment import Containment
from gaitscope.tracker.terms.departures import Departures
from gaitscope.tracker.terms.feet import Feet
from gaitscope.tracker.terms.outline import Outline
from gaitscope.tracker.terms.points import Points
from gaitscope.tracker.terms.population import Population
from gaitscope.tracker.terms.progression import Progression

# One entry a Gauss-Newton step: the factor by which tolerances are widened, so that distant limbs are found first.
STEADY_SLACKS = (5, 3, 2.2)
FREE_SLACKS = (1.8, 1.3, 1, 1, 1)
# While more of the outline than this lies clear of the body, a limb has yet to be found: go round again.
STRAY_M, STRAY_SHARE, MOST_ROUNDS = 0.04, 0.012, 3


class Fit(NamedTuple):
    problem: Problem
    state: State
    residuals: Residuals


def objective(problem: Problem, in_pack: bool, in_skirt: bool) -> tuple[ImageTerms, MotionTerms]:
    settings, start = problem.settings, problem.start

    def weight(term: str) -> float:
        return float(term not in settings.without)

    return (
        ImageTerms(
            Points(weight("points")),
            Outline(weight("outline")),
            Containment(weight("containment")),
            skirt.trust(in_skirt),
        ),
        MotionTerms(
            on_configurations=(Feet(),) if weight("feet") else (),
            on_unknowns=(Population.about(problem, in_pack), Progression(start), Departures(start)),
        ),
    )


def _descents(problem: Problem) -> Generator[Descent, tuple[State, Residuals], None]:
    """Fit all frames at once: first one steady style, then departures from it. Each descent is sent what it reached."""
    without, everything = problem.settings.without, range(LOCAL_SIZE)
    varying = tuple(i for i in everything if i not in (AMPLITUDE, RUNNING) or "varying-style" not in without)
    steady = tuple(i for i in varying if i not in everything[DEPARTURE])

    def steady_descent(in_skirt: bool) -> Descent:
        start = problem.start if problem.body_is_known else backpack.put_on(problem.start)
        return Descent(Stage(STEADY_SLACKS, steady), *objective(problem, True, in_skirt), start)

    state, residuals = yield steady_descent(in_skirt=False)
    if in_skirt := skirt.is_worn(state):
        problem = problem._replace(start=skirt.put_on(problem.start, state))
        state, residuals = yield steady_descent(in_skirt=True)
    stage = Stage(FREE_SLACKS, steady if "departures" in without else varying)
    terms = objective(problem, backpack.is_worn(state, residuals), in_skirt)
    for _ in range(MOST_ROUNDS):
        state, residuals = yield Descent(stage, *terms, state)
        if (residuals.outline_misses > STRAY_M).mean() < STRAY_SHARE:
            break


def fit_all(problems: Sequence[Problem], descender: Descender) -> list[Fit | None]:
    """Windows with the same terms, in step with each other. None stands for one on which no body settles."""
    plans, fits = [_descents(problem) for problem in problems], dict[int, Fit | None]()
    waiting = {index: next(plan) for index, plan in enumerate(plans)}
    while waiting:
        earliest = max(descent.stage for descent in waiting.values())  # slacks only shrink
        due = {index: waiting.pop(index) for index in list(waiting) if waiting[index].stage == earliest}
        for index, reached in descender.descend(due).items():
            fits[index] = reached and Fit(problems[index], *reached)
            if reached:
                with suppress(StopIteration):
                    waiting[index] = plans[index].send(reached)
    return [fits[index] for index in range(len(problems))]


def fit_one(problem: Problem) -> Fit | None:
    return fit_all([problem], OneByOne([problem]))[0]
