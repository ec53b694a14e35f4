"""Memory that tile after tile uses again."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Buffers:
    """Arrays whose memory comes back here once nothing refers to them. Threads may share it.

    The C library returns large blocks to the system, and faulting them in again for every tile
    takes several times as long as the tests.
    """

    def __init__(self) -> None:
        self._free: list[NDArray[np.uint8]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Buffers, ()

    def empty(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        try:
            block = self._free.pop()
        except IndexError:
            block = np.empty(0, np.uint8)
        if len(block) < size * np.dtype(dtype).itemsize:
            block = np.empty(size * max(np.dtype(dtype).itemsize, 8), np.uint8)
        # Through a memoryview, so that slices of the array refer to it, not to the block.
        array = np.frombuffer(block.data, dtype, size)
        weakref.finalize(array, self._free.append, block)
        return array
