"""A stand-in for the card. It keeps "device" memory on the host, and runs the real kernels as plain
Python, with a few threads that stride over everything.

Fresh memory is filled with rubbish, and every access is checked for bounds and alignment. Blocks run one
after another, so races between them show only on a card.
"""

import ctypes
import time
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from gpuimg_cli.backends.cuda.kernel import Pixels, parameters, scalar_type
from gpuimg_cli.backends.cuda.memory import Buffer, Image
from gpuimg_cli.backends.cuda.twins import cast, pointer
from gpuimg_cli.backends.pool import pageable_block

from . import grid


class SimulatedDevice:
    name = "the simulator"
    multiprocessors = 1

    def __init__(self):
        self.memory = {}
        self.kernels = {}

    def current(self):
        return nullcontext()

    def new_stream(self):
        return object()

    def allocate(self, stream, size):
        block = np.full(size, 0xA5, np.uint8)
        self.memory[block.ctypes.data] = block
        return block.ctypes.data

    def free(self, stream, address):
        self.memory.pop(address).fill(0x5A)

    def pinned_block(self, size):
        return pageable_block(size)

    def fill(self, stream, address, byte, size):
        ctypes.memset(address, byte, size)

    def copy(self, stream, way, host, card, row_bytes, height):
        assert (height - 1) * card.pitch + row_bytes <= self.memory[card.address].size
        source, target = (host, card) if way == "up" else (card, host)
        for y in range(height):
            ctypes.memmove(target.address + y * target.pitch, source.address + y * source.pitch, row_bytes)

    def request(self, variant):
        """Like a card, it has no kernel ready at its first launch."""
        return variant in self.kernels

    def load(self, variant):
        self.kernels[variant] = variant.kernel.load()

    def pack(self, args):
        return [self._argument(arg) for arg in args]

    def launch(self, stream, variant, blocks, packed):
        assert type(blocks) is type(variant.threads) is int, "ctypes passes no NumPy integer"
        grid.run(self.kernels[variant], packed, variant.threads)

    def launch_cooperative(self, stream, variant, blocks, packed):
        grid.run_cooperative(self.kernels[variant], packed, variant.threads)

    def _argument(self, arg):
        if not isinstance(arg, Buffer):
            dtype = scalar_type(type(arg))
            return cast(np.frombuffer(*parameters([arg]), dtype)[0], dtype)
        data = pointer(
            self.memory[arg.address][: arg.nbytes].view(np.uint8 if arg.dtype == bool else arg.dtype)
        )
        return (
            Pixels(data, arg.pitch, arg.width, arg.height, arg.channels) if isinstance(arg, Image) else data
        )

    def new_event(self):
        return SimpleNamespace()

    def record(self, stream, event):
        event.time = time.perf_counter()

    def wait(self, stream, event):
        """All work is done by the time it is queued."""

    def seconds_between(self, start, end):
        return end.time - start.time
