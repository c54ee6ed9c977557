import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitscope.body_model.surface import Ellipsoids, skin_distance
from gaitscope.tracker.intersection import cheapest, differentiate, intersect_all, intersection_of

randoms = st.integers(0, 10**6).map(np.random.default_rng)
CENTRE = np.array([-0.3, 4, -1.5])


def ellipsoid_and_rays(random):
    body = Ellipsoids(CENTRE[None], Rotation.random(1, random).as_matrix(), random.uniform(0.05, 0.2, (1, 3)))
    rays = random.normal(0, 0.08, (3, 12)) + CENTRE[:, None]
    return body, rays / np.linalg.norm(rays, axis=0)


@given(randoms)
def test_a_ray_that_hits_enters_on_the_skin_and_one_that_misses_stays_outside(random):
    body, rays = ellipsoid_and_rays(random)
    miss, middle, half_chord = (np.asarray(part[0]) for part in intersect_all(body, rays))
    entries, closest = (skin_distance(body, (rays * ranges).T) for ranges in (middle - half_chord, middle))
    np.testing.assert_allclose(entries[miss < -0.006], 0, atol=1e-4)
    np.testing.assert_allclose(closest, miss, atol=1e-3)


@given(randoms)
def test_a_perturbations_gradient_matches_finite_differences(random):
    body, rays = ellipsoid_and_rays(random)
    intersection = intersection_of(body, rays, jnp.zeros(12, int))
    values, gradients = differentiate(lambda perturbation: intersection(perturbation).miss, 12)
    shift, turn, growth = perturbation = random.normal(0, 3e-4, (3, 3))
    moved = Ellipsoids(
        CENTRE + body.axes @ shift, body.axes @ Rotation.from_rotvec(turn).as_matrix(), body.radii + growth
    )
    change, outside = intersect_all(moved, rays).miss[0] - values, values > -0.001
    np.testing.assert_allclose(change[outside], (perturbation.ravel() @ gradients)[outside], atol=4e-5)


@given(randoms)
def test_cheapest_is_argmin(random):
    costs = random.permutation(33 * 20).reshape(33, 20) / 100 + 0.01
    chosen, lead = cheapest(jnp.asarray(costs))
    np.testing.assert_array_equal(chosen, costs.argmin(0))
    np.testing.assert_allclose(lead, np.diff(np.sort(costs, axis=0), axis=0)[0], atol=1e-4)


@given(randoms)
def test_a_ray_through_the_middle_of_a_limb_pulls_no_harder_than_any_other(random):
    body = Ellipsoids(CENTRE[None], Rotation.random(1, random).as_matrix(), np.array([[0.03, 0.04, 0.2]]))
    rays = random.normal(0, 0.002, (3, 50)) + CENTRE[:, None]
    intersection = intersection_of(body, rays / np.linalg.norm(rays, axis=0), jnp.zeros(50, int))
    assert (
        np.linalg.norm(differentiate(lambda perturbation: intersection(perturbation).miss, 50)[1][:3], axis=0).max()
        < 1.01
    )
