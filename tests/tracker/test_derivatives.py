"""Each term's gradient, through the whole chain to the fit's variables, against finite differences of its cost."""

from dataclasses import replace

import numpy as np
import pytest

import gaitscope
from gaitscope.motion_model import MotionModel
from gaitscope.simulation.scenes import Scene, render
from gaitscope.simulation.walkers import make_person, walk
from gaitscope.tracker import objective
from gaitscope.tracker.first_guess import pose_problem
from gaitscope.tracker.placement import floor_frame, in_frame
from gaitscope.tracker.problem import Settings
from gaitscope.tracker.solver import linearise
from gaitscope.tracker.terms import Stage
from gaitscope.tracker.terms.summed_field import SummedFieldTerm
from gaitscope.tracker.terms.surface import SurfaceTerms
from gaitscope.tracker.variables import LOCAL_BLOCKS
from gaitscope.tracker.windows import plan_windows

EXACT = [kind for kind in dict.fromkeys(objective.COARSE + objective.FULL) if kind is not SurfaceTerms]


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    render(Scene(walk(make_person(5), duration=1.2), rig="two-rigs", seed=5), folder)
    seen = gaitscope.observe(folder)
    views = [in_frame(view, floor_frame(seen.views, seen.floor, seen.times)[0]) for view in seen.views]
    views[1] = views[1].delayed(0.02)  # between the knots
    return pose_problem(views, plan_windows(views)[0], Settings(MotionModel.packaged(), 8), None)


@pytest.fixture(scope="module")
def state(problem):
    """Off every zero, where a missing factor would not show, and with one knee past its limit."""
    random, start = np.random.default_rng(0), problem.start
    state = start.moved(random.normal(0, 0.01, start.local.shape), random.normal(0, 0.003, start.shared.shape))
    state["floor"][:2] += 0.03
    state["turns"][:] += 0.01
    state["departure"][3, 12] -= 1.5
    return state


def slopes(problem, term, state, size):
    """For a random direction in each block: the cost's slope by the term's gradient, and by finite differences."""
    equations, random = linearise(problem, [term], state).equations, np.random.default_rng(1)
    for block in (*LOCAL_BLOCKS, *state.blocks):
        direction = replace(state, local=0 * state.local, shared=0 * state.shared)
        direction[block][:] = size * random.normal(size=direction[block].shape)
        local, shared = direction.local, direction.shared
        ahead, behind = (linearise(problem, [term], state.moved(sign * local, sign * shared)).cost for sign in (1, -1))
        yield (
            block,
            2 * ((equations.border[..., -1] * local).sum() + equations.corner[:, -1] @ shared),
            (ahead - behind) / 2,
        )


@pytest.mark.parametrize("kind", EXACT)
def test_a_terms_gradient_is_that_of_its_cost(problem, state, kind):
    found = list(slopes(problem, kind(problem, Stage(state, {}, 2)), state, 1e-7))
    assert any(by_differences for *_, by_differences in found)
    for block, by_gradient, by_differences in found:
        assert by_gradient == pytest.approx(by_differences, rel=2e-3, abs=1e-9), block


@pytest.mark.parametrize("kept", ["outline", "containment", "summed field"])
def test_a_compiled_terms_gradient_follows_its_cost(problem, state, kept):
    """Only roughly: it is in single precision, and an outline's ray moves its nearest ellipsoid alone."""
    settings = replace(problem.settings, without={"outline", "containment", "points"} - {kept})
    problem = replace(problem, settings=settings)
    term = (SummedFieldTerm if kept == "summed field" else SurfaceTerms)(problem, Stage(state, {}, 3))
    _, by_gradient, by_differences = zip(*slopes(problem, term, state, 3e-4), strict=True)
    assert np.linalg.norm(np.subtract(by_gradient, by_differences)) < 0.2 * np.linalg.norm(by_differences)
