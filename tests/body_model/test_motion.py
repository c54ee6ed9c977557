from dataclasses import replace

import numpy as np
import pytest

from gaitscope.body_model import Contact, Motion
from gaitscope.codec import from_npz, to_npz
from gaitscope.simulation.walkers import make_person, walk

CONTACTS = (Contact("left", "strike", 0.25, "file"), Contact(None, "toe_off", 0.5, "plates", (1.0, 2.0, 0.0)))


@pytest.fixture(scope="module")
def motion():
    return replace(walk(make_person(1), duration=1, fps=20), contacts=CONTACTS)


def test_contacts_survive_slicing_and_storage(motion):
    assert from_npz(Motion, to_npz(motion[3:])).contacts == CONTACTS


def test_the_repr_is_one_line(motion):
    assert repr(motion[:11]).startswith(f"<Motion from {motion.sensor}: 11 frames, 0.00 to 0.50 s")
    assert len(repr(motion[:0])) < 80


def test_to_xarray_names_the_joints(motion):
    dataset = motion.to_xarray()
    np.testing.assert_array_equal(dataset.position.sel(joint="left_knee"), motion.point("left_knee"))
    np.testing.assert_array_equal(dataset.time, motion.times)
    assert not np.shares_memory(dataset.position.values, motion.points)
