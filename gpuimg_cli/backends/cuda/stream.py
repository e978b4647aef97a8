"""A CUDA stream: all that an operation's host code needs to allocate, launch and read back."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...errors import OutOfMemory
from ...timing import Timings
from ..base import Stream
from ..pool import Pool
from .device import Device, Rows
from .kernel import Kernel, Variant
from .memory import Buffer, Image, Scalar

#: Enough blocks to even out the multiprocessors' loads. More items than that are reached by striding.
_BLOCKS_PER_MULTIPROCESSOR = 64


class CudaStream(Stream):
    backend_name = "cuda"

    def __init__(self, device: Device, pinned: Pool) -> None:
        self.device = device
        self.timings: Timings | None = None
        self._pinned = pinned
        self.handle = device.new_stream()
        self._done = device.new_event()
        self._stage = "kernel"
        self._spare_events: list[Any] = []
        self._spans: list[tuple[str, Any, Any]] = []
        self._in_flight: list[np.ndarray] = []  # host memory that a queued copy still needs
        self._reserved: dict[int, int] = {}  # sizes by address
        self._dropped: deque[int] = deque()
        # Work behind a kernel that is being compiled is held back until `wait`. The host code runs on
        # meanwhile and asks for its other kernels, so that they all compile at once.
        self._compiling: list[Variant] = []
        self._held: list[tuple[str, Callable[..., None], tuple[Any, ...]]] = []

    # Memory

    def image(self, shape: tuple[int, ...], dtype: DTypeLike) -> Image:
        return Image(self, shape, dtype)

    def empty(self, count: int, dtype: DTypeLike) -> Buffer:
        return Buffer(self, count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Buffer:
        buffer = self.empty(count, dtype)
        self.fill(buffer, 0)
        return buffer

    def scalar(self, dtype: DTypeLike) -> Scalar:
        """It starts as 0."""
        scalar = Scalar(self, 1, dtype)
        self.fill(scalar, 0)
        return scalar

    def fill(self, buffer: Buffer, byte: int) -> None:
        self._queue(self.device.fill, buffer.address, byte, buffer.nbytes)

    def reserve(self, size: int) -> int:
        self._free_dropped()
        try:
            address = self.device.allocate(self.handle, size)
        except OutOfMemory:
            needed = _amount(size + sum(self._reserved.copy().values()))
            raise OutOfMemory(
                f"The GPU is out of memory: this image needs at least {needed}. "
                "Free some, or choose --backend multicore."
            ) from None
        self._reserved[address] = size
        return address

    def release(self, address: int) -> None:
        """Any thread may drop a buffer, so the stream's own thread frees it later."""
        self.disown(address)
        self._dropped.append(address)

    def disown(self, address: int) -> None:
        """The memory is no longer this stream's to count."""
        del self._reserved[address]

    def _free_dropped(self) -> None:
        while self._dropped and not self._held:
            self.device.free(self.handle, self._dropped.popleft())

    # Copies

    def upload(self, array: np.ndarray) -> Image:
        image = self.image(array.shape, array.dtype)
        self.upload_rows(array.reshape(image.height, -1), image)
        return image

    def upload_rows(self, rows: np.ndarray, image: Image) -> None:
        """Fill `image` from a two-dimensional array, whose rows may have gaps between them."""
        self._copy("up", rows, image, image.pitch * image.dtype.itemsize)

    def download(self, image: Image, pooled: bool = True) -> np.ndarray:
        array = (self._pinned.allocate if pooled else np.empty)(image.shape, image.dtype)
        self._copy("down", array.reshape(image.height, -1), image, image.pitch * image.dtype.itemsize)
        return array

    def put(self, values: np.ndarray) -> Buffer:
        """A flat copy of `values` on the card."""
        buffer = self.empty(values.size, values.dtype)
        if not values.size:
            return buffer
        staged = self._pinned.allocate(values.shape, values.dtype)  # a copy from other memory may block
        staged[...] = values
        self._copy("up", staged.reshape(1, -1), buffer, buffer.nbytes)
        return buffer

    def fetch(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """The first `count` values, or all. The array holds them once `wait` returns."""
        values = self._pinned.allocate((buffer.count if count is None else count,), buffer.dtype)
        self._copy("down", values.reshape(1, -1), buffer, buffer.nbytes)
        return values

    def get(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """`fetch` and `wait`: a round trip, for the few values that decide the next launch."""
        values = self.fetch(buffer, count)
        self.wait()
        return values

    def _copy(self, way: str, rows: np.ndarray, buffer: Buffer, pitch: int) -> None:
        self._in_flight.append(rows)
        host, card = Rows(rows.ctypes.data, rows.strides[0]), Rows(buffer.address, pitch)
        self._queue(self.device.copy, way, host, card, rows[0].nbytes, len(rows))

    # Kernels

    def launch(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose threads share out `items` by `grid_stride`."""
        self.launch_blocks(kernel, -(-items // threads), *args, threads=threads)

    def launch_blocks(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose blocks share out `items` by `block_items`."""
        variant = Variant.of(kernel, args, threads)
        blocks = max(1, min(int(items), self.device.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR))
        if not self.device.request(variant):
            self._compiling.append(variant)
        self._queue(self.device.launch, variant, blocks, self.device.pack(args))

    def launch_cooperative(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """As `launch_blocks`, with no more blocks than run at once. So they may wait for each other."""
        variant = Variant.of(kernel, args, threads)
        if not self.device.request(variant):
            self._compiling.append(variant)
        self._queue(self.device.launch_cooperative, variant, max(1, int(items)), self.device.pack(args))

    # Order and time

    def wait(self) -> None:
        compiling, held, self._compiling, self._held = self._compiling, self._held, [], []
        try:
            for variant in compiling:
                self.device.load(variant)
            for stage, work, args in held:
                self._submit(stage, work, args)
        finally:  # even after a failure, no copy may outlive its host memory
            self._free_dropped()
            self.device.wait(self.handle, self._done)
        self._in_flight.clear()
        for stage, start, end in self._spans:
            if self.timings:
                self.timings.add(stage, self.device.seconds_between(start, end))
            self._spare_events += start, end
        self._spans.clear()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        outer, self._stage = self._stage, name
        try:
            yield
        finally:
            self._stage = outer

    def _queue(self, work: Callable[..., None], *args: Any) -> None:
        if self._compiling:
            self._held.append((self._stage, work, args))
        else:
            self._submit(self._stage, work, args)

    def _submit(self, stage: str, work: Callable[..., None], args: tuple[Any, ...]) -> None:
        """Events enclose each piece of work alone, so compiling and host code are never in its time."""
        start = self.timings and self._mark()
        work(self.handle, *args)
        if self.timings:
            self._spans.append((stage, start, self._mark()))

    def _mark(self) -> Any:
        event = self._spare_events.pop() if self._spare_events else self.device.new_event()
        self.device.record(self.handle, event)
        return event


def _amount(size: int) -> str:
    power, unit = (30, "GiB") if size >= 2**30 else (20, "MiB") if size >= 2**20 else (10, "KiB")
    return f"{size / 2**power:,.1f} {unit}"
