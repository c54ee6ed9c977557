import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitscope.body_model.anatomy import TYPICAL_SIZES
from gaitscope.body_model.surface import Ellipsoids, skin_distance
from gaitscope.motion_model import MotionModel
from gaitscope.tracker.grazing import cheapest, differentiate, pass_all, passage_of
from gaitscope.tracker.state import BODY, LOCAL_SIZE, STYLE, Cycle, State

randoms = st.integers(0, 10**6).map(np.random.default_rng)
EYE = np.array([0.3, -4, 1.5])


def ellipsoid_and_rays(random):
    body = Ellipsoids(np.zeros((1, 3)), Rotation.random(1, random).as_matrix(), random.uniform(0.05, 0.2, (1, 3)))
    rays = random.normal(0, 0.08, (3, 12)) - EYE[:, None]
    return body, rays / np.linalg.norm(rays, axis=0)


@given(randoms)
def test_a_ray_that_hits_enters_on_the_skin_and_one_that_misses_stays_outside(random):
    body, rays = ellipsoid_and_rays(random)
    miss, middle, half_chord = (np.asarray(part[0]) for part in pass_all(body, EYE, rays))
    entries, closest = (skin_distance(body, EYE + (rays * ranges).T) for ranges in (middle - half_chord, middle))
    np.testing.assert_allclose(entries[miss < -0.006], 0, atol=1e-4)
    np.testing.assert_allclose(closest, miss, atol=1e-3)


@given(randoms)
def test_a_nudges_gradient_matches_finite_differences(random):
    body, rays = ellipsoid_and_rays(random)
    passage = passage_of(body, EYE, rays, jnp.zeros(12, int))
    values, gradients = differentiate(lambda nudge: passage(nudge).miss, 12)
    shift, turn, growth = nudge = random.normal(0, 3e-4, (3, 3))
    moved = Ellipsoids(body.axes @ shift, body.axes @ Rotation.from_rotvec(turn).as_matrix(), body.radii + growth)
    change, outside = pass_all(moved, EYE, rays).miss[0] - values, values > -0.001
    np.testing.assert_allclose(change[outside], (nudge.ravel() @ gradients)[outside], atol=4e-5)


@given(randoms)
def test_cheapest_is_argmin(random):
    costs = random.permutation(33 * 20).reshape(33, 20) / 100 + 0.01
    chosen, lead = cheapest(jnp.asarray(costs))
    np.testing.assert_array_equal(chosen, costs.argmin(0))
    np.testing.assert_allclose(lead, np.diff(np.sort(costs, axis=0), axis=0)[0], atol=1e-4)


@given(randoms)
def test_a_ray_through_the_middle_of_a_limb_pulls_no_harder_than_any_other(random):
    body = Ellipsoids(np.zeros((1, 3)), Rotation.random(1, random).as_matrix(), np.array([[0.03, 0.04, 0.2]]))
    rays = random.normal(0, 0.002, (3, 50)) - EYE[:, None]
    passage = passage_of(body, EYE, rays / np.linalg.norm(rays, axis=0), jnp.zeros(50, int))
    assert np.linalg.norm(differentiate(lambda nudge: passage(nudge).miss, 50)[1][:3], axis=0).max() < 1.01


@given(randoms)
def test_configurations_change_as_their_derivatives_say(random):
    shared = random.normal(0, 0.02, STYLE.start + 8)
    shared[BODY] = TYPICAL_SIZES
    state = State(Cycle.of(MotionModel.packaged(), 8), np.arange(3.0), random.normal(0, 0.5, (3, LOCAL_SIZE)), shared)
    local, style = random.normal(0, 1e-6, state.local.shape), random.normal(0, 1e-6, 8)
    local[:, 3] = 0  # the heading's small effect on the pelvis's sway is left out on purpose
    change = state.moved(local, np.r_[np.zeros(STYLE.start), style]).configurations - state.configurations
    np.testing.assert_allclose(change, (state.by_local @ local[..., None])[..., 0] + state.by_style @ style, atol=2e-8)
