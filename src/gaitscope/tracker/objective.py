"""The objective, term by term, and the stages in which one window of a recording is fitted to it.

cost = keypoints + outline + containment + points      what the cameras saw
     + feet + joint limits                             what a body can do
     + departures + progression + population           how people walk
     + scene + scale drift                             where the floor and the cameras are
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitscope.tracker.problem import Problem
from gaitscope.tracker.solver import Descent, Term, linearise, minimise
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.terms.departures import DeparturePrior
from gaitscope.tracker.terms.distance import DistanceTerm
from gaitscope.tracker.terms.feet import FootPrior, planted_velocity
from gaitscope.tracker.terms.joint_limits import JointLimitPrior
from gaitscope.tracker.terms.keypoints import KeypointTerm
from gaitscope.tracker.terms.population import PopulationPrior
from gaitscope.tracker.terms.progression import ProgressionPrior
from gaitscope.tracker.terms.scale_drift import ScaleDriftPrior
from gaitscope.tracker.terms.scene import ScenePrior
from gaitscope.tracker.terms.summed_field import SummedFieldTerm
from gaitscope.tracker.terms.surface import SurfaceTerms

TermKind = Callable[[Problem, Stage], Term]
BODY_PRIORS: tuple[TermKind, ...] = (FootPrior, JointLimitPrior)
GAIT_PRIORS: tuple[TermKind, ...] = (DeparturePrior, ProgressionPrior, PopulationPrior)
PRIORS: tuple[TermKind, ...] = (*BODY_PRIORS, *GAIT_PRIORS, ScenePrior, ScaleDriftPrior)
COARSE: tuple[TermKind, ...] = (KeypointTerm, DistanceTerm, *PRIORS)  # cheap, and it finds limbs from afar
FULL: tuple[TermKind, ...] = (KeypointTerm, SurfaceTerms, *PRIORS)
# The image terms are never dropped, only given no weight, since their residuals also judge the fit.
_OPTIONAL: dict[str, TermKind] = {"feet": FootPrior, "points": DistanceTerm}


class Plan(NamedTuple):
    """Of one stage."""

    terms: tuple[TermKind, ...]
    annealing: float
    max_steps: int
    steady: bool = False  # the pose is the motion model's, with no departures
    # It is repeated, with fresh weights, while it takes more than this share off the cost: a limb is still being found.
    settled: float = 1.0


BY_KEYPOINTS = (Plan(COARSE, 4, 2, steady=True), Plan(COARSE, 2.5, 1, settled=0.25))
BY_SURFACE = (Plan(FULL, 5, 1, steady=True), Plan(FULL, 3, 1, steady=True), Plan(FULL, 2.2, 2, steady=True))
TURNING = Plan(COARSE, 1.5, 2)
REFINING = (Plan(FULL, 1.6, 2, settled=0.7), Plan(FULL, 1, 3, settled=0.3))
TOLERANCE = 0.01  # a stage ends when a step takes less than this share off the cost
MAX_ROUNDS = 6
SUSPECT_DEPARTURE_RAD = np.radians(45)  # walks and runs stay within this of the model
# A distant camera is turned only if that is more than a calibration's own error, and the keypoints plainly ask for it.
MIN_TURN_RAD, MIN_TURN_GAIN = np.radians(0.75), 0.05
PLAIN_TURN_GAIN = 0.25  # or, however little, if that takes this share off the cost


def fit(problem: Problem) -> Descent:
    """All frames at once. It raises `LinAlgError` if no body settles."""
    settings = problem.settings
    if not problem.has_keypoints or "keypoints" in settings.without:
        return _refined(problem, BY_SURFACE)
    found = _refined(problem, BY_KEYPOINTS)
    if (
        not problem.has_points
        or settings.without
        or np.abs(found.reached.state["departure"]).max() < SUSPECT_DEPARTURE_RAD
    ):
        return found
    # Either the movement is unusual, or the detector keeps misplacing a limb. The points and the outline tell which.
    blind = _refined(replace(problem, settings=replace(settings, without={"keypoints"})), BY_SURFACE)
    surface = SurfaceTerms(problem, Stage(problem.start, {}, 1))
    return min(found, blind, key=lambda one: linearise(problem, [surface], one.reached.state, cost_only=True).cost)


def _refined(problem: Problem, approach: tuple[Plan, ...]) -> Descent:
    stage, blocks = Stage(problem.start, {}, 1), _free_blocks(problem)
    for plan in approach:
        stage = _after(_settle(problem, plan, stage, blocks))
        if problem.in_place and not plan.steady:
            stage.state["belt"][:] = planted_velocity(stage.state)
    if approach is BY_KEYPOINTS and problem.is_first and len(problem.views) > 1 and "turns" not in blocks:
        stage = _after(_descend(problem, TURNING, stage, blocks))
        turned = _descend(problem, TURNING, stage, blocks | {"turns"})
        turn = np.linalg.norm(turned.reached.state["turns"].reshape(-1, 3), axis=1).max()
        if (turn > MIN_TURN_RAD and turned.gain > MIN_TURN_GAIN) or turned.gain > PLAIN_TURN_GAIN:
            stage, blocks = _after(turned), blocks | {"turns"}
    for plan in REFINING:
        stage = _after(final := _settle(problem, plan, stage, blocks))
    return final


def _free_blocks(problem: Problem) -> set[str]:
    settings, blocks = problem.settings, {"path", "heading", "phase", "style", "clocks", "floor"}
    blocks |= {"body", "offsets", *settings.free_cameras} if problem.is_first else set()
    # Where the cameras themselves are fitted, it is the drift of the scale that shows how they stand.
    fixed_rig = len(problem.views) > 1 and not settings.free_cameras and not settings.scale_is_known
    blocks |= {"scale"} if fixed_rig and not problem.has_points else set()
    blocks |= {"belt"} if problem.in_place else set()
    blocks |= set() if "departures" in settings.without else {"departure"}
    return blocks | (set() if "varying-style" in settings.without else {"amplitude", "running"})


def _settle(problem: Problem, plan: Plan, stage: Stage, blocks: Collection[str]) -> Descent:
    for _ in range(MAX_ROUNDS):
        descent = _descend(problem, plan, stage, blocks)
        if descent.gain <= plan.settled:
            break
        stage = _after(descent)
    return descent


def _descend(problem: Problem, plan: Plan, stage: Stage, blocks: Collection[str]) -> Descent:
    settings, stage = problem.settings, stage._replace(annealing=plan.annealing)
    kinds = [*plan.terms, *[SummedFieldTerm] * settings.summed_field]
    left_out = [kind for name, kind in _OPTIONAL.items() if name in settings.without]
    terms = [kind(problem, stage) for kind in kinds if kind not in left_out]
    free = stage.state.free([name for name in blocks if not (plan.steady and name == "departure")])
    return minimise(problem, terms, stage.state, free, plan.max_steps, TOLERANCE)


def _after(descent: Descent) -> Stage:
    return Stage(descent.reached.state, descent.reached.residuals, 1)
