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
_SPARE = 384 << 20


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
        self._idle: dict[int, list[Block]] = {}  # by size, the least lately used size first
        self._idle_bytes = 0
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
                block = self._returned.popleft()
                self._idle[block.size] = self._idle.pop(block.size, [])
                self._idle[block.size].append(block)
                self._idle_bytes += block.size
            fitting = [each for each in self._idle if size <= each <= size * 1.5]
            best = self._pop(min(fitting)) if fitting else None
            surplus = []
            while self._idle_bytes > _SPARE:
                surplus.append(self._pop(next(iter(self._idle))))
        for block in surplus:
            block.release()
        return best

    def _pop(self, size: int) -> Block:
        block = self._idle[size].pop()
        self._idle_bytes -= size
        if not self._idle[size]:
            del self._idle[size]
        return block


def _with_headroom(size: int) -> int:
    """Rounded up by at most an eighth, so that files of about one size share blocks."""
    step = 1 << (size.bit_length() - 4)
    return -(-size // step) * step
