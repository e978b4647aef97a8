"""All that an operation's host code needs of the card: a stream to launch on, and the buffers that it gives.

A buffer's memory goes back to the pool, in its stream's order, when the buffer is dropped.
"""

from __future__ import annotations

import copy
import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from ..pool import Pool
from .commands import Block, Copy, Fill, Launch
from .device import Device
from .kernel import Kernel, Variant, scalar_type
from .plans import NotRepeatable, Plan
from .replay import Replayer

#: Every row starts at a multiple of this many samples, so 16-byte accesses are aligned at any width,
#: and images of one shape have one pitch whatever their types.
ROW_ALIGNMENT = 16
#: A tile is this wide, and its height divides TALLEST_TILE. Images are allocated in whole tiles, so a
#: thread can store all of its tile without a test.
TILE_BYTES = 16
TALLEST_TILE = 8
#: Enough blocks to even out the multiprocessors' loads. More items than that are reached by striding.
_BLOCKS_PER_MULTIPROCESSOR = 64
#: In a plan, buffers of zeros up to this size are cleared together.
_SMALL = 1 << 20


class CudaStream(Replayer):
    def __init__(self, device: Device, pinned: Pool, reclaim: Callable[[], None]) -> None:
        super().__init__(device, reclaim)
        self._pinned = pinned

    # Memory

    def image(self, shape: tuple[int, ...], dtype: DTypeLike) -> Image:
        return Image(self, shape, dtype)

    def empty(self, count: int, dtype: DTypeLike) -> Buffer:
        return Buffer(self, count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Buffer:
        self._clear(buffer := Buffer(self, count, dtype))
        return buffer

    def scalar(self, dtype: DTypeLike) -> Scalar:
        """It starts as 0."""
        self._clear(scalar := Scalar(self, 1, dtype))
        return scalar

    def fill(self, buffer: Buffer, byte: int) -> None:
        self._add(Fill(buffer.block, byte))

    def _clear(self, buffer: Buffer) -> None:
        if self._recording and buffer.nbytes <= _SMALL:
            self._recording.zeroed.append(buffer.block)
        else:
            self.fill(buffer, 0)

    def place(self, buffer: Buffer) -> Block:
        """Memory for a new buffer. While a plan is recorded, it has no address yet."""
        block = Block(0, max(buffer.nbytes, 1))
        if self._recording:
            self._recording.blocks.add(block)
            self._recorded.add(buffer)
        else:
            block.cell.value, buffer.owns = self.reserve(block.size), True
        return block

    def hand_out(self, buffer: Buffer) -> int:
        """Its address. Whoever gets that releases the memory."""
        buffer.owns = False
        del self._reserved[buffer.address]
        return buffer.address

    # Copies

    def upload(self, array: np.ndarray) -> Image:
        image = self.image(array.shape, array.dtype)
        self.upload_rows(array.reshape(image.height, -1), image)
        return image

    def upload_rows(self, rows: np.ndarray, image: Image) -> None:
        """Fill `image` from a two-dimensional array, whose rows may have gaps between them."""
        self._copy_rows("up", rows, image)

    def download(self, image: Image, pooled: bool = True) -> np.ndarray:
        array = (self._pinned.allocate if pooled else np.empty)(image.shape, image.dtype)
        self._copy_rows("down", array.reshape(image.height, -1), image)
        return array

    def _copy_rows(self, way: Literal["up", "down"], rows: np.ndarray, image: Image) -> None:
        if self._recording:
            raise NotRepeatable
        self._add(Copy(way, rows, image.block, image.pitch * image.dtype.itemsize))

    def put(self, values: np.ndarray) -> Buffer:
        """A flat copy of `values` on the card. To a plan it is a constant, which is uploaded once."""
        plan, self._recording = self._recording, None
        try:
            buffer = self.empty(values.size, values.dtype)
            if values.size:
                staged = self._pinned.allocate(values.shape, values.dtype)  # other memory's copy may block
                staged[...] = values
                self._add(Copy("up", staged.reshape(1, -1), buffer.block, buffer.nbytes))
        finally:
            self._recording = plan
        if plan:
            plan.kept.append(buffer)
        return buffer

    def fetch(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """The first `count` values, or all. The array holds them once `wait` returns, after each replay."""
        values = self._pinned.allocate((buffer.count if count is None else count,), buffer.dtype)
        self._add(Copy("down", values.reshape(1, -1), buffer.block, buffer.nbytes))
        return values

    def get(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """`fetch` and `wait`: a round trip, which keeps the host code around it from being replayed."""
        values = self.fetch(buffer, count)
        self.wait()
        return values

    # Kernels

    def launch(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose threads share out `items` by `grid_stride`."""
        self._launch(kernel, -(-items // threads), args, threads, False)

    def launch_blocks(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose blocks share out `items` by `block_items`."""
        self._launch(kernel, items, args, threads, False)

    def launch_cooperative(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """As `launch_blocks`, with no more blocks than run at once. So they may wait for each other."""
        self._launch(kernel, items, args, threads, True)

    def running_sums(self, values: Buffer) -> tuple[Buffer, Scalar]:
        """The sum of the integers before each, and last that of all; and that total again."""
        sums, total = self.empty(values.count + 1, values.dtype), Scalar(self, 1, np.int64)
        spans = min(-(-values.count // 1024), 64)
        kernel, span = Kernel(f"{__package__}.scans", "running_sums"), -(-values.count // spans)
        self.launch_blocks(kernel, spans, values, values.count, span, sums, total, threads=1024)
        return sums, total

    def _launch(self, kernel: Kernel, items: int, args: Sequence[Any], threads: int, together: bool) -> None:
        variant = Variant(kernel, tuple(map(_type_of, args)), threads)
        grid = max(1, min(int(items), self.device.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR))
        self._add(Launch(variant, grid, [value for arg in args for value in _values_of(arg)], together))

    # Plans

    def _complete(self, plan: Plan) -> bool:
        for scalar in (results := list(self._recorded)):
            if isinstance(scalar, Scalar):
                scalar.fetched = self.fetch(scalar)
        self._recording = None
        plan.lay_out([buffer.block for buffer in results])
        if plan.size > self.room_for_plans:  # its kernels take far longer than host code
            return False
        plan.kept.append(arena := self.empty(plan.size, np.uint8))
        plan.settle(arena.address)
        for buffer in results:
            buffer.base = plan.kept
        return True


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


@functools.cache  # NumPy works a type's name out anew each time, which takes as long as a launch
def _sample_type(dtype: np.dtype) -> str:
    return "uint8" if dtype.kind == "b" else dtype.name


def _type_of(arg: Any) -> tuple[str, str]:
    if isinstance(arg, Buffer):
        return "image" if isinstance(arg, Image) else "buffer", arg.sample_type
    return "scalar", scalar_type(arg.__class__)


def _values_of(arg: Any) -> Sequence[Block | bytes]:
    """Numba makes a parameter of each field of an image."""
    if isinstance(arg, Image):
        return arg.block, *map(_int32, (arg.pitch, arg.width, arg.height, arg.channels))
    if isinstance(arg, Buffer):
        return (arg.block,)
    if isinstance(arg, np.number):
        return (arg.tobytes(),)
    return (_float64(arg) if isinstance(arg, float) else _int32(int(arg)),)


_int32, _float64 = (struct.Struct(f"<{letter}").pack for letter in "id")
