"""What the rest of the backend asks of a card: memory, commands, graphs and events."""

import ctypes
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import addressof, byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, TypeAlias

from ...errors import BackendError
from ...timing import ONCE
from .. import pool
from .commands import Block, Command, Copy, Fill, Launch
from .cubins import Cubins
from .driver import Card, Driver
from .kernel import Variant
from .structures import Copy2D, CopySide, FillNode, KernelNode, PoolProperties

#: Hands some work to the stream of this handle.
Submit: TypeAlias = Callable[[c_void_p], None]

_HOST, _DEVICE = 1, 2
_NON_BLOCKING = _PINNED = _PORTABLE = _ON_DEVICE = 1
_BLOCKING_SYNC, _UNTIMED = 1, 2
_COOPERATIVE = 2
_RELEASE_THRESHOLD = 4
_DEVICE_ORDINAL = 9

#: A wait polls for so many seconds before it sleeps, since waking takes longer than most kernels. In a
#: batch the core has files to decode, but a caller from Python is patient.
_POLLING, _PATIENT_POLLING = 200e-6, 2e-3

#: Pinned pages must outlive even their backend. Else NumPy gets them for other arrays, and the driver refuses
#: to copy one that is pinned only in part.
_pinned: set[pool.Block] = set()


class Device:
    """In a `with` block this thread addresses the card, and afterwards whichever it addressed before."""

    #: The threads of a warp.
    warp = 32

    def __init__(self, driver: Driver, card: Card, context: c_void_p) -> None:
        self._driver = driver
        self._context = context
        self.number = card.number
        self.name = card.name
        self.memory = card.memory
        self.multiprocessors = card.multiprocessors
        self._cubins = Cubins(card.arch, driver.extra)
        self._functions: dict[Variant, c_void_p] = {}
        self._pool = None
        if card.has_pools:
            with self:  # the driver's stream-ordered pool, told to keep up to a quarter of the card when idle
                properties, kept = PoolProperties(_PINNED, 0, _ON_DEVICE, card.number), card.memory // 4
                self._pool = driver.create("cuMemPoolCreate", byref(properties))
                driver.call("cuMemPoolSetAttribute", self._pool, _RELEASE_THRESHOLD, byref(c_uint64(kept)))

    def __enter__(self) -> None:
        self._driver.push(self._context)

    def __exit__(self, *error: object) -> None:
        self._driver.pop()

    def new_stream(self) -> c_void_p:
        return self._driver.create("cuStreamCreate", _NON_BLOCKING)

    # Memory

    def allocate(self, stream: c_void_p, size: int) -> int:
        address = c_uint64()
        if self._pool:
            self._driver.call("cuMemAllocFromPoolAsync", byref(address), c_size_t(size), self._pool, stream)
        else:
            self._driver.call_slow("cuMemAlloc_v2", byref(address), c_size_t(size))
        return address.value

    def free(self, stream: c_void_p, address: int) -> None:
        """After the work that the stream has by now."""
        if self._pool:
            self._driver.call("cuMemFreeAsync", c_uint64(address), stream)
        else:
            self._driver.call_slow("cuStreamSynchronize", stream)
            self._driver.call_slow("cuMemFree_v2", c_uint64(address))

    def card_of(self, address: int) -> int:
        """The number of the card that has this memory."""
        number = c_int()
        self._driver.call("cuPointerGetAttribute", byref(number), _DEVICE_ORDINAL, c_uint64(address))
        return number.value

    def pinned_block(self, size: int) -> pool.Block:
        """Page-locked host memory. Any thread may ask for it, and release it.

        The driver's own allocator takes its page faults under a lock that stalls every other call, and in
        small pages. So the pages are touched here first, and the driver only pins them.
        """
        block = pool.pageable_block(size)
        ctypes.memset(block.address, 0, size)
        try:
            with self:
                where = c_void_p(block.address), c_size_t(size)
                self._driver.call_slow("cuMemHostRegister_v2", *where, _PORTABLE)
        except BackendError:  # the system pins no more: copies are slower, and still right
            return block

        def release() -> None:
            with self:
                self._driver.call_slow("cuMemHostUnregister", c_void_p(block.address))
            _pinned.remove(block)
            block.release()

        _pinned.add(block)
        return block._replace(release=release)

    # Commands

    def request(self, variant: Variant) -> bool:
        """Whether the variant can be launched now. If not it is being compiled, and `bind` waits for it."""
        return variant in self._functions or self._cubins.request(variant).done()

    def expect_more(self) -> None:
        """If the kernels asked for so far had to be compiled, so will the next ones."""
        self._cubins.start_compilers()

    def bind(self, command: Command) -> Submit:
        """With all worked out that is the same each time."""
        bound = self._driver.bound
        if isinstance(command, Copy):
            return lambda stream: self._copy(stream, command)
        if isinstance(command, Fill):
            return bound("cuMemsetD8Async", (command.block.cell, command.byte, c_size_t(command.block.size)))
        head, parameters = self._configure(command)
        if command.cooperative:
            return bound("cuLaunchCooperativeKernel", head, parameters)
        return bound("cuLaunchKernel", head, parameters, None)

    def bind_graph(self, commands: Sequence[Command]) -> Submit:
        """Launches and fills in a row, as one CUDA graph.

        It is built node by node: a capture would fail whenever another thread waits for the whole card.
        """
        driver, before = self._driver, c_void_p()
        graph = driver.create("cuGraphCreate", 0)
        try:
            for command in commands:
                before = self._add_node((graph, byref(before), c_size_t(bool(before))), command)
            executable = driver.create("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        finally:
            driver.call("cuGraphDestroy", graph)
        submit = driver.bound("cuGraphLaunch", (executable,))
        weakref.finalize(submit, self._destroy, executable).atexit = False
        return submit

    def _add_node(self, place: tuple[Any, ...], command: Command) -> c_void_p:
        node, call = c_void_p(), self._driver.call
        if isinstance(command, Fill):
            fill = FillNode(command.block.cell, 0, command.byte, 1, command.block.size, 1)
            call("cuGraphAddMemsetNode", byref(node), *place, byref(fill), self._context)
            return node
        assert isinstance(command, Launch)
        (function, *sizes), parameters = self._configure(command)
        kernel = KernelNode(function, tuple(sizes), addressof(parameters))
        call("cuGraphAddKernelNode", byref(node), *place, byref(kernel))
        if command.cooperative:
            call("cuGraphKernelNodeSetAttribute", node, _COOPERATIVE, (c_int * 16)(1))
        return node

    def _destroy(self, executable: c_void_p) -> None:
        with suppress(BackendError), self:  # a card that failed, or a forked child
            self._driver.call("cuGraphExecDestroy", executable)

    def _configure(self, launch: Launch) -> tuple[tuple[Any, ...], Any]:
        """The function and the sizes of a launch, and a pointer to each of its parameters."""
        function, grid, threads = self._function(launch.variant), launch.grid, launch.variant.threads
        if launch.cooperative:
            occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor", function, threads, c_size_t(0)
            grid = min(grid, self._driver.integer(*occupancy) * self.multiprocessors)
        values: list[Any] = [
            addressof(each.cell) if isinstance(each, Block) else each for each in launch.values
        ]
        return (function, grid, 1, 1, threads, 1, 1, 0), (c_char_p * len(values))(*values)

    def _function(self, variant: Variant) -> c_void_p:
        if function := self._functions.get(variant):
            return function
        with ONCE.measure("compile"):
            entry, _, cubin = self._cubins.get(variant).partition(b"\0")
        with ONCE.measure("startup"):
            module = self._driver.create("cuModuleLoadData", cubin)
            function = self._functions[variant] = self._driver.create("cuModuleGetFunction", module, entry)
        return function

    def _copy(self, stream: c_void_p, copy: Copy) -> None:
        rows, card, up = copy.rows, copy.block.cell, copy.way == "up"
        host, row_bytes = c_uint64(rows.ctypes.data), rows.nbytes // len(rows)
        if len(rows) == 1 or rows.strides[0] == copy.pitch == row_bytes:
            function, *sides = ("HtoD", card, host) if up else ("DtoH", host, card)
            self._driver.call_slow(f"cuMemcpy{function}Async_v2", *sides, c_size_t(rows.nbytes), stream)
            return
        here = CopySide(memory_type=_HOST, host=host.value, pitch=rows.strides[0])
        there = CopySide(memory_type=_DEVICE, device=card.value, pitch=copy.pitch)
        both = Copy2D(*((here, there) if up else (there, here)), row_bytes, len(rows))
        self._driver.call_slow("cuMemcpy2DAsync_v2", byref(both), stream)

    # Events

    def new_event(self, timed: bool) -> c_void_p:
        """An event that lets a waiting thread sleep, so that its core can decode."""
        return self._driver.create("cuEventCreate", _BLOCKING_SYNC | _UNTIMED * (not timed))

    def record(self, stream: c_void_p, event: c_void_p) -> None:
        self._driver.call("cuEventRecord", event, stream)

    def await_event(self, stream: c_void_p, event: c_void_p) -> None:
        """What the stream gets from now on starts after the event. The host does not wait."""
        self._driver.call("cuStreamWaitEvent", stream, event, 0)

    def wait(self, stream: c_void_p, event: c_void_p, patient: bool = False) -> None:
        idle, until = False, time.perf_counter() + (_PATIENT_POLLING if patient else _POLLING)
        try:
            idle = self._driver.is_idle(stream)
            while not idle and time.perf_counter() < until:
                idle = self._driver.is_idle(stream, polling=True)
        finally:  # not even Ctrl-C leaves work behind that uses the caller's memory
            if not idle:
                self.record(stream, event)
                self._driver.call_slow("cuEventSynchronize", event)

    def wait_for_all(self) -> None:
        """Return when every stream of the card, other libraries' too, has done what is queued by now."""
        self._driver.call_slow("cuCtxSynchronize")

    def seconds_between(self, start: c_void_p, end: c_void_p) -> float:
        milliseconds = c_float()
        self._driver.call("cuEventElapsedTime", byref(milliseconds), start, end)
        return milliseconds.value / 1000
