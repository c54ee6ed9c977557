import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitscope.perception.background import median_without
from gaitscope.perception.change import changes, measure_light

randoms = st.integers(0, 10**6).map(np.random.default_rng)


@given(randoms, st.integers(1, 9))
def test_the_masked_median_is_a_middle_value_of_the_unmasked(random, count):
    images, masks = random.integers(1, 255, (count, 5, 6), np.uint8), random.random((count, 5, 6)) < 0.5
    median, unseen = median_without(list(images), list(masks))
    np.testing.assert_array_equal(unseen, masks.all(0))
    for row, column in np.argwhere(~unseen):
        kept = np.sort(images[:, row, column][~masks[:, row, column]])
        assert kept[(len(kept) - 1) // 2] <= median[row, column] <= kept[len(kept) // 2]


def test_exposure_is_no_change_and_a_shadow_is_not_a_sure_one():
    plate = np.tile(np.array([90, 140, 120], np.uint8), (96, 128, 1))
    image = plate * 1.2
    image[10:30, 10:30] *= 0.6
    image[50:80, 60:80] = (200, 60, 60)
    image = image.astype(np.uint8)
    changed, sure, _ = changes(image, plate, np.zeros((96, 128), bool), measure_light(image, plate))
    assert changed[12:28, 12:28].all() and not sure[:40].any()
    assert abs(sure.sum() - 600) <= 4 and abs(changed.sum() - 1000) <= 8
