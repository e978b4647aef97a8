"""Memory on the card. It goes back to the pool, in its stream's order, when its owner is dropped."""

from __future__ import annotations

import copy
import functools
import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .commands import Block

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
    """A flat array. Given a `block`, it stands for memory that someone else owns."""

    #: Whether its memory goes back to the stream with it.
    owns = False
    #: What keeps its memory alive otherwise.
    base: object = None

    def __init__(self, stream: CudaStream, count: int, dtype: DTypeLike, block: Block | None = None) -> None:
        self.stream = stream
        self.count = count
        self.dtype = np.dtype(dtype)
        #: The name of the type that a kernel sees: bool is bytes of 0 and 1.
        self.sample_type = _sample_type(self.dtype)
        self.nbytes = count * self.dtype.itemsize
        self.block = block or stream.place(self)

    @property
    def address(self) -> int:
        return self.block.cell.value

    def view(self, dtype: DTypeLike) -> Buffer:
        """The same bytes as another type."""
        view = Buffer(self.stream, self.nbytes // np.dtype(dtype).itemsize, dtype, self.block)
        view.base = self
        return view

    def stand_in(self) -> Self:
        """A twin that a plan may keep, and point at other memory."""
        twin = copy.copy(self)
        twin.owns, twin.base, twin.block = False, None, Block(self.address, self.block.size)
        return twin

    def __del__(self) -> None:
        if self.owns:
            self.stream.release(self.address, self.block.size)


class Image(Buffer):
    """Rows of pixels, `pitch` samples apart. What lies beside and below them is free to write."""

    def __init__(
        self, stream: CudaStream, shape: tuple[int, ...], dtype: DTypeLike, block: Block | None = None
    ) -> None:
        self.shape = shape
        self.height, self.width = shape[:2]
        self.channels = math.prod(shape[2:])
        self.pitch = -(-self.width * self.channels // ROW_ALIGNMENT) * ROW_ALIGNMENT
        super().__init__(stream, -(-self.height // TALLEST_TILE) * TALLEST_TILE * self.pitch, dtype, block)
        self.pixel_bytes = self.channels * self.dtype.itemsize
        self.row_bytes = self.width * self.pixel_bytes

    def tiles(self, height: int) -> int:
        """How many tiles of so many rows cover the image."""
        return -(-self.row_bytes // TILE_BYTES) * -(-self.height // height)


class Scalar(Buffer):
    """One number that stays on the card. Kernels get a pointer to it; `int` and `float` wait, and read it."""

    #: Where a plan's last command leaves a copy, which spares a round trip.
    fetched: np.ndarray | None = None

    def __int__(self) -> int:
        return int(self._read())

    def __float__(self) -> float:
        return float(self._read())

    def _read(self) -> Any:
        values = self.stream.fetch(self) if self.fetched is None else self.fetched
        self.stream.wait()
        return values[0]

    def __bool__(self) -> bool:
        raise TypeError("Host code that branches on a scalar has to read it first.")
