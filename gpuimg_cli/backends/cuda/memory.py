"""Memory on the card. It goes back to the pool, in its stream's order, when its owner is dropped."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

if TYPE_CHECKING:
    from .stream import CudaStream

#: Every row starts at a multiple of this many samples, so 16-byte accesses are aligned at any width,
#: and images of one shape have one pitch whatever their types.
ROW_ALIGNMENT = 16
#: A tile is this wide, and its height divides TALLEST_TILE. Images are allocated in whole tiles, so a
#: thread can store all of its tile without a test.
TILE_BYTES = 16
TALLEST_TILE = 8


@functools.cache  # NumPy works a type's name out anew each time, which takes as long as a launch
def _sample_type(dtype: np.dtype) -> str:
    return "uint8" if dtype.kind == "b" else dtype.name


class Buffer:
    """A flat array. Given an `address`, it stands for memory that someone else owns."""

    owns = False

    def __init__(self, stream: CudaStream, count: int, dtype: DTypeLike, address: int = 0) -> None:
        self.stream = stream
        self.count = count
        self.dtype = np.dtype(dtype)
        #: The name of the type that a kernel sees: bool is bytes of 0 and 1.
        self.sample_type = _sample_type(self.dtype)
        self.nbytes = count * self.dtype.itemsize
        self.address = address or stream.reserve(max(self.nbytes, 1))
        self.owns = not address

    def disown(self) -> None:
        """Whoever takes the memory over frees it."""
        self.owns = False
        self.stream.disown(self.address)

    def __del__(self) -> None:
        if self.owns:
            self.stream.release(self.address)


class Image(Buffer):
    """Rows of pixels, `pitch` samples apart. What lies beside and below them is free to write."""

    def __init__(
        self, stream: CudaStream, shape: tuple[int, ...], dtype: DTypeLike, address: int = 0
    ) -> None:
        self.shape = shape
        self.height, self.width = shape[:2]
        self.channels = math.prod(shape[2:])
        self.pitch = -(-self.width * self.channels // ROW_ALIGNMENT) * ROW_ALIGNMENT
        super().__init__(stream, -(-self.height // TALLEST_TILE) * TALLEST_TILE * self.pitch, dtype, address)
        self.pixel_bytes = self.channels * self.dtype.itemsize
        self.row_bytes = self.width * self.pixel_bytes

    def tiles(self, height: int) -> int:
        """How many tiles of so many rows cover the image."""
        return -(-self.row_bytes // TILE_BYTES) * -(-self.height // height)


class Scalar(Buffer):
    """One number that stays on the card. Kernels get a pointer to it; `int` and `float` wait, and read it."""

    def __int__(self) -> int:
        return int(self.stream.get(self)[0])

    def __float__(self) -> float:
        return float(self.stream.get(self)[0])

    def __bool__(self) -> bool:
        raise TypeError("Host code that branches on a scalar has to read it first.")
