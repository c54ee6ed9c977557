from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gaitscope.video import arena


@given(st.lists(arrays(st.sampled_from(["u1", "u2", "f4"]), array_shapes(min_dims=2, max_dims=3)), max_size=12))
def test_every_image_comes_back_whole_whatever_is_kept_after_it(images):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arena, "BLOCK_BYTES", 300)
        patch.setattr(arena, "_spare", deque())
        kept = list(map(arena.Arena().keep, images))
    for image, copy in zip(images, kept, strict=True):
        np.testing.assert_array_equal(copy, image, strict=True)
        assert not np.shares_memory(copy, image)


def test_images_share_one_block_and_do_not_follow_later_changes():
    image, store = np.ones((4, 6), np.uint8), arena.Arena()
    first, second = store.keep(image), store.keep(image)
    image[:] = 0
    assert first.all() and second.all() and first.base is second.base


def test_a_block_is_used_again_only_after_its_last_image():
    held = arena.Arena().keep(np.ones((4, 6), np.uint8))[1:]
    other = arena.Arena().keep(np.zeros((4, 6), np.uint8))
    assert held.all()
    address = other.ctypes.data
    del other
    assert arena.Arena().keep(held).ctypes.data == address
