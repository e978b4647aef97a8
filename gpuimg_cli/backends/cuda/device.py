"""What the rest of the backend asks of a card: memory, copies, launches and events."""

import ctypes
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Literal, NamedTuple

from ...errors import BackendError
from ...timing import ONCE
from ..pool import Block, pageable_block
from .cubins import Cubins
from .driver import Card, Driver
from .kernel import Variant, parameters

_HOST, _DEVICE = 1, 2
_NON_BLOCKING = _PINNED = _PORTABLE = _ON_DEVICE = 1
_BLOCKING_SYNC, _UNTIMED = 1, 2
_RELEASE_THRESHOLD = 4
_DEVICE_ORDINAL = 9

#: A wait polls for so many seconds before it sleeps, since waking takes longer than most kernels.
_POLLING = 200e-6


class Rows(NamedTuple):
    """One side of a copy: where the first row starts, and the bytes from each row to the next."""

    address: int
    pitch: int


class _Side(ctypes.Structure):
    _fields_ = (
        ("x", c_size_t),
        ("y", c_size_t),
        ("memory_type", c_int),
        ("host", c_void_p),
        ("device", c_void_p),
        ("array", c_void_p),
        ("pitch", c_size_t),
    )


class _Copy(ctypes.Structure):
    _fields_ = (("source", _Side), ("target", _Side), ("row_bytes", c_size_t), ("height", c_size_t))


class _PoolProperties(ctypes.Structure):
    _fields_ = (
        ("allocation_type", c_int),
        ("handle_types", c_int),
        ("location_type", c_int),
        ("location", c_int),
        ("reserved", c_uint64 * 9),
    )


class Device:
    def __init__(self, driver: Driver, card: Card, context: c_void_p) -> None:
        self._driver = driver
        self._context = context
        self.number = card.number
        self.name = card.name
        self.multiprocessors = card.multiprocessors
        self._cubins = Cubins(card.arch, driver.extra)
        self._functions: dict[Variant, c_void_p] = {}
        self._handovers: dict[int | None, c_void_p] = {}  # an event for each stream that follows another
        with self.current():
            # The driver's stream-ordered pool, told to keep up to a quarter of the card when idle.
            properties = _PoolProperties(_PINNED, 0, _ON_DEVICE, card.number)
            self._pool = driver.create("cuMemPoolCreate", byref(properties))
            driver.call(
                "cuMemPoolSetAttribute", self._pool, _RELEASE_THRESHOLD, byref(c_uint64(card.memory // 4))
            )

    def current(self) -> AbstractContextManager[None]:
        """Address this card from this thread, and then whichever card the caller addressed before."""
        return self

    def __enter__(self) -> None:
        self._driver.push(self._context)

    def __exit__(self, *error: object) -> None:
        self._driver.pop()

    def new_stream(self) -> c_void_p:
        return self._driver.create("cuStreamCreate", _NON_BLOCKING)

    def allocate(self, stream: c_void_p, size: int) -> int:
        address = c_uint64()
        self._driver.call("cuMemAllocFromPoolAsync", byref(address), c_size_t(size), self._pool, stream)
        return address.value

    def free(self, stream: c_void_p, address: int) -> None:
        self._driver.call("cuMemFreeAsync", c_uint64(address), stream)

    def free_unused(self, addresses: Iterable[int]) -> None:
        """Free, in no stream's order, memory that no queued work uses."""
        for address in addresses:
            self._driver.call("cuMemFree_v2", c_uint64(address))

    def card_of(self, address: int) -> int:
        """The number of the card that has this memory."""
        number = c_int()
        self._driver.call("cuPointerGetAttribute", byref(number), _DEVICE_ORDINAL, c_uint64(address))
        return number.value

    def pinned_block(self, size: int) -> Block:
        """Page-locked host memory. Any thread may ask for it, and release it.

        The driver's own allocator takes its page faults under a lock that stalls every other call, and in
        small pages. So the pages are touched here first, and the driver only pins them.
        """
        block = pageable_block(size)
        ctypes.memset(block.address, 0, size)
        try:
            with self.current():
                where = c_void_p(block.address), c_size_t(size)
                self._driver.call_slow("cuMemHostRegister_v2", *where, _PORTABLE)
        except BackendError:  # the system pins no more: copies are slower, and still right
            return block

        def release() -> None:
            with self.current():
                self._driver.call_slow("cuMemHostUnregister", c_void_p(block.address))
            block.release()

        return block._replace(release=release)

    def fill(self, stream: c_void_p, address: int, byte: int, size: int) -> None:
        self._driver.call("cuMemsetD8Async", c_uint64(address), byte, c_size_t(size), stream)

    def copy(
        self,
        stream: c_void_p,
        way: Literal["up", "down"],
        host: Rows,
        card: Rows,
        row_bytes: int,
        height: int,
    ) -> None:
        if height == 1 or host.pitch == card.pitch == row_bytes:
            row_bytes, height = row_bytes * height, 1
            function, target, source = ("HtoD", card, host) if way == "up" else ("DtoH", host, card)
            addresses = c_uint64(target.address), c_uint64(source.address)
            self._driver.call_slow(f"cuMemcpy{function}Async_v2", *addresses, c_size_t(row_bytes), stream)
            return
        here = _Side(memory_type=_HOST, host=host.address, pitch=host.pitch)
        there = _Side(memory_type=_DEVICE, device=card.address, pitch=card.pitch)
        sides = (here, there) if way == "up" else (there, here)
        self._driver.call_slow("cuMemcpy2DAsync_v2", byref(_Copy(*sides, row_bytes, height)), stream)

    def request(self, variant: Variant) -> bool:
        """Whether the variant can be launched now. If not it is being compiled, and `load` waits for it."""
        if variant not in self._functions and self._cubins.request(variant).done():
            self.load(variant)
        return variant in self._functions

    def load(self, variant: Variant) -> None:
        if variant in self._functions:
            return
        with ONCE.measure("compile"):
            entry, _, cubin = self._cubins.get(variant).partition(b"\0")
        with ONCE.measure("startup"):
            module = self._driver.create("cuModuleLoadData", cubin)
            self._functions[variant] = self._driver.create("cuModuleGetFunction", module, entry)

    def pack(self, args: Sequence[Any]) -> Any:
        """A pointer to each of the kernel's parameters."""
        values = parameters(args)
        return (c_char_p * len(values))(*values)

    def launch(self, stream: c_void_p, variant: Variant, blocks: int, packed: Any) -> None:
        grid = blocks, 1, 1, variant.threads, 1, 1
        self._driver.call("cuLaunchKernel", self._functions[variant], *grid, 0, stream, packed, None)

    def launch_cooperative(self, stream: c_void_p, variant: Variant, blocks: int, packed: Any) -> None:
        function, resident = self._functions[variant], c_int()
        self._driver.call(
            "cuOccupancyMaxActiveBlocksPerMultiprocessor",
            byref(resident),
            function,
            variant.threads,
            c_size_t(0),
        )
        grid = min(blocks, resident.value * self.multiprocessors), 1, 1, variant.threads, 1, 1
        self._driver.call("cuLaunchCooperativeKernel", function, *grid, 0, stream, packed)

    def new_event(self) -> c_void_p:
        """An event that lets a waiting thread sleep, so that its core can decode."""
        event = c_void_p()
        self._driver.call("cuEventCreate", byref(event), _BLOCKING_SYNC)
        return event

    def record(self, stream: c_void_p, event: c_void_p) -> None:
        self._driver.call("cuEventRecord", event, stream)

    def wait(self, stream: c_void_p, event: c_void_p) -> None:
        idle, until = self._driver.is_idle(stream), time.perf_counter() + _POLLING
        try:
            while not idle and time.perf_counter() < until:
                idle = self._driver.is_idle(stream, polling=True)
        finally:  # not even Ctrl-C leaves work behind that uses the caller's memory
            if not idle:
                self.record(stream, event)
                self._driver.call_slow("cuEventSynchronize", event)

    def wait_for_all(self) -> None:
        """Return when every stream of the card, other libraries' too, has done what is queued by now."""
        self._driver.call_slow("cuCtxSynchronize")

    def follow(self, stream: c_void_p, other: int) -> None:
        """What `stream` gets from now on waits for what another library's stream has got so far."""
        if self._driver.is_idle(c_void_p(other)):
            return
        if stream.value not in self._handovers:
            self._handovers[stream.value] = self._driver.create("cuEventCreate", _UNTIMED)
        event = self._handovers[stream.value]
        self.record(c_void_p(other), event)
        self._driver.call("cuStreamWaitEvent", stream, event, 0)

    def seconds_between(self, start: c_void_p, end: c_void_p) -> float:
        milliseconds = c_float()
        self._driver.call("cuEventElapsedTime", byref(milliseconds), start, end)
        return milliseconds.value / 1000
