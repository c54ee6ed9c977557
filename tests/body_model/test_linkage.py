import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.body_model.anatomy import PART_SEGMENTS, SIZE_TO_CENTRES, SIZE_TO_LENGTHS, TYPICAL_SIZES, body_of
from gaitscope.body_model.kinematics import cross_matrices, point_positions, segment_orientations
from gaitscope.body_model.linkage import CONFIGURATION_SIZE, SCALE, ForwardKinematics, attach, local_rotations
from gaitscope.body_model.surface import pose_body, skin_distance

randoms = st.integers(0, 10**6).map(np.random.default_rng)


def posed(configuration, sizes=TYPICAL_SIZES):
    orientations = segment_orientations(local_rotations(configuration))
    points = point_positions(configuration[:3], orientations, SIZE_TO_LENGTHS @ sizes)
    return points, pose_body(body_of(sizes), points, orientations)


@given(randoms)
def test_derivatives_match_finite_differences(random):
    configuration = random.normal(0, 0.6, CONFIGURATION_SIZE)
    step, growth = random.normal(0, 1e-6, CONFIGURATION_SIZE), random.normal(0, 1e-6, len(TYPICAL_SIZES))
    configuration[SCALE] = step[SCALE] = 0
    kinematics = ForwardKinematics(
        configuration, TYPICAL_SIZES, attach(PART_SEGMENTS, SIZE_TO_CENTRES, all_parameters=True)
    )
    (_, before), (_, after) = posed(configuration), posed(configuration + step, TYPICAL_SIZES + growth)
    np.testing.assert_allclose(kinematics.positions, before.centres, atol=1e-9)
    moved = kinematics.by_configuration @ step + kinematics.by_parameters @ growth
    np.testing.assert_allclose(moved, after.centres - before.centres, atol=1e-9)
    turned = cross_matrices(kinematics.turn_by_configuration @ step) @ before.axes
    np.testing.assert_allclose(turned, after.axes - before.axes, atol=1e-9)


def test_the_skin_holds_every_joint_and_is_a_distance_outside():
    points, ellipsoids = posed(np.zeros(CONFIGURATION_SIZE))
    joints = points[points[:, 2] > points[:, 2].min() + 0.01]  # heels and toes lie on the sole
    assert skin_distance(ellipsoids, joints).max() < -0.01
    crown = ellipsoids.centres[np.argmax(ellipsoids.centres[:, 2])] + [0, 0, 0.088]
    np.testing.assert_allclose(
        skin_distance(ellipsoids, crown + np.array([[0, 0, 0.0], [0, 0, 0.1]])), [0, 0.1], atol=0.003
    )
    assert abs(crown[2] - points[:, 2].min() - TYPICAL_SIZES[0]) < 0.02
