"""Host memory that is used again from one image to the next."""

import ctypes
import math
import mmap
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

_SMALLEST_BLOCK = 4096
#: How much the pool holds on to beyond what is in use.
_SPARE = 512 << 20


class Block(NamedTuple):
    address: int
    size: int
    release: Callable[[], object]


def pageable_block(size: int) -> Block:
    """In pages of its own. NumPy asks the system for huge ones where the block is large."""
    owner = [np.empty(size + 2 * mmap.PAGESIZE, np.uint8)]
    return Block(-(-owner[0].ctypes.data // mmap.PAGESIZE) * mmap.PAGESIZE, size, owner.clear)


class Pool:
    """Hands out arrays whose memory comes back when their last view is dropped.

    Fresh memory costs a page fault every few kilobytes, and pinning it costs more than filling it.
    """

    def __init__(self, new_block: Callable[[int], Block]) -> None:
        self._new_block = new_block
        self._lock = threading.Lock()
        self._idle: list[Block] = []  # oldest first
        # Finalizers run on any thread at any time, even under the lock: they only append here.
        self._returned: deque[Block] = deque()

    def allocate(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        wanted = _with_headroom(max(size, _SMALLEST_BLOCK))
        block = self._take(wanted) or self._new_block(wanted)
        memory = np.ctypeslib.as_array((ctypes.c_uint8 * block.size).from_address(block.address))
        weakref.finalize(memory, self._returned.append, block).atexit = False
        return memory[:size].view(dtype).reshape(shape)

    def _take(self, size: int) -> Block | None:
        """The smallest idle block that fits without wasting a third of itself."""
        with self._lock:
            while self._returned:
                self._idle.append(self._returned.popleft())
            fitting = (block for block in reversed(self._idle) if size <= block.size <= size * 1.5)
            best = min(fitting, key=lambda block: block.size, default=None)
            if best:
                self._idle.remove(best)
            while sum(block.size for block in self._idle) > _SPARE:
                self._idle.pop(0).release()
            return best


def _with_headroom(size: int) -> int:
    """Rounded up by at most an eighth, so that files of about one size share blocks."""
    step = 1 << (size.bit_length() - 4)
    return -(-size // step) * step
