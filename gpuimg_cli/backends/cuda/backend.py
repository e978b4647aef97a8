"""One card as a backend."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike

from ...timing import Timings
from ..base import Backend
from ..pool import Pool
from .device import Device
from .kernel import Kernels
from .stream import CudaStream

kernels = Kernels(f"{__package__}.probe")


class CudaBackend(Backend):
    name = "cuda"
    overlap = 6

    def __init__(self, device: Device) -> None:
        self.device = device
        self._pinned = Pool(device.pinned_block)
        self._idle: list[CudaStream] = []
        # A card that opens may still lack a compiler. Find out now, while `auto` can choose another way.
        with self.stream() as stream:
            stream.launch(kernels.probe, 1, stream.empty(1, np.int32))

    @property
    def hardware(self) -> str:
        return self.device.name

    @contextmanager
    def stream(self, timings: Timings | None = None) -> Iterator[CudaStream]:
        with self.device.current():
            try:
                stream = self._idle.pop()
            except IndexError:
                stream = CudaStream(self.device, self._pinned)
            stream.timings = timings
            try:
                yield stream
            finally:
                stream.wait()
                self._idle.append(stream)

    def allocate(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        return self._pinned.allocate(shape, dtype)
