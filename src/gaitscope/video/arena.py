"""Room for the frames that are held in memory."""

import weakref
from collections import deque

import numpy as np

BLOCK_BYTES = 2**25 + 2**21  # past the size from which allocators take memory from the system and give it straight back
ALIGNMENT = 64
MAX_SPARE_BLOCKS = 4  # kept for the next frames: writing to fresh memory costs several times the copy itself

_spare: deque[np.ndarray] = deque(maxlen=MAX_SPARE_BLOCKS)


class Arena:
    """Copies images into large blocks, each of which is released with its last image.

    Thousands of separate frames fragment the heap: ten minutes of video left two gigabytes of holes.
    """

    def __init__(self) -> None:
        self._free = np.empty(0, np.uint8)

    def keep(self, image: np.ndarray) -> np.ndarray:
        if image.nbytes > len(self._free):
            self._free = _block() if image.nbytes <= BLOCK_BYTES else np.empty(image.nbytes, np.uint8)
        kept = self._free[: image.nbytes].view(image.dtype).reshape(image.shape)
        self._free = self._free[image.nbytes + -image.nbytes % ALIGNMENT :]
        kept[:] = image
        return kept


def _block() -> np.ndarray:
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(BLOCK_BYTES, np.uint8)
    block = np.frombuffer(memory.data, np.uint8)  # views of this hold it, and not `memory`, as their base
    weakref.finalize(block, _spare.append, memory)
    return block
