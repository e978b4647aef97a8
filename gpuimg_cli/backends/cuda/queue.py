"""A CUDA stream's order and time: submitting commands, waiting for them, and memory that follows them."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from typing import Any

from ...errors import OutOfMemory, option
from ...timing import Timings
from ..base import Stream
from .commands import Command, Copy, Launch
from .device import Device, Submit

#: Its own stream, and the default one. Any other handle may stand for another stream the next time.
_LASTING = None, 1


class Queue(Stream):
    backend_name = "cuda"

    def __init__(self, device: Device, reclaim: Callable[[], None]) -> None:
        """`reclaim` frees what the backend holds only for speed."""
        self.device = device
        self.timings: Timings | None = None
        self.handle = self.own_handle = device.new_stream()
        self.borrowed: int | None = None
        #: It follows the work that `leave` did not wait for.
        self.done = device.new_event(timed=False)
        self._handover = device.new_event(timed=False)
        self._reclaim = reclaim
        self._busy = False
        self._stage = "kernel"
        self._spare_events: list[Any] = []
        self._spans: list[tuple[str, Any, Any]] = []
        self._in_flight: list[object] = []  # what keeps the host memory of a queued copy alive
        self._reserved: dict[int, int] = {}  # sizes by address
        self.dropped: deque[tuple[int, int]] = deque()  # addresses and sizes
        # Commands behind a kernel that is being compiled are held back until `flush`. The host code runs on
        # meanwhile and asks for its other kernels, so that they all compile at once.
        self._held: list[tuple[str, Command]] = []

    # Order

    def move_to(self, other: int | None) -> None:
        """Queue on another library's stream from now on, or on its own again. The order of its work holds."""
        if other != self.borrowed or other not in _LASTING:
            self.borrowed, self.handle = other, self.own_handle if other is None else c_void_p(other)
            if self._busy:
                self.device.await_event(self.handle, self.done)

    def follow(self, other: Any) -> None:
        """What it gets from now on waits for what another library's stream has got so far."""
        self.device.record(other, self._handover)
        self.device.await_event(self.handle, self._handover)

    def queue(self, stage: str, command: Command) -> None:
        if isinstance(command, Copy):
            self._in_flight.append(command)
        if (isinstance(command, Launch) and not self.device.request(command.variant)) or self._held:
            self._held.append((stage, command))
        else:
            self.submit(stage, self.device.bind(command))

    def flush(self) -> None:
        held, self._held = self._held, []
        for stage, command in held:
            self.submit(stage, self.device.bind(command))

    def submit(self, stage: str, submit: Submit) -> None:
        """Events enclose each piece of work alone, so compiling and host code are never in its time."""
        self._busy = True
        start = self.timings and self._mark()
        submit(self.handle)
        if self.timings:
            self._spans.append((stage, start, self._mark()))

    def wait(self) -> None:
        try:
            if self._held:
                self.flush()
        finally:  # even after a failure, no copy may outlive its host memory
            self.free_dropped()
            if self._busy:
                self.device.wait(self.handle, self.done, patient=self.borrowed is not None)
                self._busy = False
        self._in_flight.clear()
        for stage, start, end in self._spans:
            if self.timings:
                self.timings.add(stage, self.device.seconds_between(start, end))
            self._spare_events += start, end
        self._spans.clear()

    def leave(self) -> None:
        """In the place of `wait`, for a caller whose own work follows on the stream."""
        if self._held or self._in_flight:
            self.wait()
        else:
            self.device.record(self.handle, self.done)

    # Time

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        outer, self._stage = self._stage, name
        try:
            yield
        finally:
            self._stage = outer

    def _mark(self) -> Any:
        event = self._spare_events.pop() if self._spare_events else self.device.new_event(timed=True)
        self.device.record(self.handle, event)
        return event

    # Memory

    def reserve(self, size: int, handed_out: bool = False) -> int:
        """An address, for work that is queued from now on. What is `handed_out` is not the image's need."""
        if self.dropped and self.dropped[0][1] == size:
            address = self.dropped.popleft()[0]
        else:
            self.free_dropped()
            address = self._allocate(size)
        if not handed_out:
            self._reserved[address] = size
        return address

    def _allocate(self, size: int) -> int:
        self._busy = True
        try:
            return self.device.allocate(self.handle, size)
        except OutOfMemory:
            self.make_room()
        try:
            return self.device.allocate(self.handle, size)
        except OutOfMemory:
            needed = _amount(size + sum(self._reserved.copy().values()))
            raise OutOfMemory(
                f"The GPU is out of memory: this image needs at least {needed}. "
                f"Free some, or choose {option('backend', 'multicore')}."
            ) from None

    def make_room(self) -> None:
        self._reclaim()

    def release(self, address: int, size: int) -> None:
        """Any thread may drop a buffer, so the stream's own thread frees it later."""
        self._reserved.pop(address, None)
        self.dropped.append((address, size))

    def free_dropped(self) -> None:
        while self.dropped and not self._held:
            self.device.free(self.handle, self.dropped.popleft()[0])


def _amount(size: int) -> str:
    power, unit = (30, "GiB") if size >= 2**30 else (20, "MiB") if size >= 2**20 else (10, "KiB")
    return f"{size / 2**power:,.1f} {unit}"
