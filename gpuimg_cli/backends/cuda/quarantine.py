"""The memory of results that a caller has dropped, until no stream can be using it."""

import _thread
from collections import deque
from contextlib import suppress

from ...errors import BackendError
from .device import Device

#: It is freed once it amounts to so many bytes. Each result counts as _LEAST or more.
_BATCH, _LEAST = 256 << 20, 1 << 20


class Quarantine:
    """A consumer drops its last reference while its kernels are still queued, on streams that we are not
    told of and that may be gone by then. Only a wait for the whole card is safe. One serves many results, and
    a thread of its own does it, so that the caller goes on feeding the card.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        with device:
            self._stream = device.new_stream()
        self._addresses: deque[int] = deque()
        self._bytes = 0
        self._draining = _thread.allocate_lock()

    def add(self, address: int, size: int) -> None:
        """The collector calls this on any thread, even within itself. `Thread` would take a lock."""
        self._addresses.append(address)
        self._bytes += max(size, _LEAST)
        if self._bytes >= _BATCH:
            self._bytes = 0
            with suppress(RuntimeError):  # no thread is to be had: a later one frees it, or want of memory
                _thread.start_new_thread(self.drain, ())

    def drain(self) -> None:
        with self._draining, suppress(BackendError), self._device:  # a card that failed, or a forked child
            batch = [self._addresses.popleft() for _ in range(len(self._addresses))]
            self._device.wait_for_all()
            for address in batch:
                self._device.free(self._stream, address)
