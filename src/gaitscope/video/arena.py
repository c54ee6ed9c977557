"""Room for the frames that are held in memory."""

import numpy as np

BLOCK_BYTES = 2**25 + 2**21  # past the size from which allocators take memory from the system and give it straight back
ALIGNMENT = 64


class Arena:
    """Copies images into large blocks, each of which is freed with its last image.

    Thousands of separate frames fragment the heap: ten minutes of video left two gigabytes of holes.
    """

    def __init__(self) -> None:
        self._free = np.empty(0, np.uint8)

    def keep(self, image: np.ndarray) -> np.ndarray:
        if image.nbytes > len(self._free):
            self._free = np.empty(max(BLOCK_BYTES, image.nbytes), np.uint8)
        kept = self._free[: image.nbytes].view(image.dtype).reshape(image.shape)
        self._free = self._free[image.nbytes + -image.nbytes % ALIGNMENT :]
        kept[:] = image
        return kept
