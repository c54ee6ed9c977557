import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gaitscope.video import shelf


@given(st.lists(arrays(st.sampled_from(["u1", "u2", "f4"]), array_shapes(min_dims=2, max_dims=3)), max_size=12))
def test_every_image_comes_back_whole_whatever_is_kept_after_it(images):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shelf, "BLOCK_BYTES", 300)
        kept = list(map(shelf.Shelf().keep, images))
    for image, copy in zip(images, kept, strict=True):
        np.testing.assert_array_equal(copy, image, strict=True)
