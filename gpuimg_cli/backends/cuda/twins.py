"""The primitives of `intrinsics` in plain Python: what each one means, and what the simulator runs.

Integers are Python's own, which stand in for Numba's 64 bits. Floats are NumPy's.
"""

import operator
import struct
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_WORD = 0xFFFFFFFF
_indivisible = threading.Lock()

strided = range


def unrolled(function: Any) -> Any:
    return function


def cast(number: Any, dtype: Any) -> Any:
    """As in C: an integer wraps, and a float is cut towards zero on its way to one."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return dtype.type(number)
    span = 1 << 8 * dtype.itemsize
    half = span // 2 if dtype.kind == "i" else 0
    return (int(number) + half) % span - half


def reinterpret(number: Any, old: Any, new: Any) -> Any:
    """The bits that `number` has in type `old`, read as type `new` of the same size."""
    return cast(np.dtype(old).type(cast(number, old)).view(new), new)


def select(condition: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen if condition else otherwise


def permute(low: int, high: int, selector: int) -> int:
    """Each of the selector's four hex digits picks a byte: 0 to 3 of `low`, 4 to 7 of `high`."""
    both = low & _WORD | (high & _WORD) << 32
    return sum((both >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i for i in range(4))


def count_ones(word: int) -> int:
    return (word & _WORD).bit_count()


def leading_zeros(word: int) -> int:
    return 32 - (word & _WORD).bit_length()


def reverse_bits(word: int) -> int:
    return int(f"{word & _WORD:032b}"[::-1], 2)


def min_halves(a: int, b: int) -> int:
    """The lesser of the two unsigned low halves, and of the two high halves."""
    return min(a & 0xFFFF, b & 0xFFFF) | min(a & 0xFFFF0000, b & 0xFFFF0000)


def max_halves(a: int, b: int) -> int:
    return max(a & 0xFFFF, b & 0xFFFF) | max(a & 0xFFFF0000, b & 0xFFFF0000)


class pointer:
    """A flat array as a pointer to its first item. Unlike the card, it checks bounds and alignment."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.dtype = array.dtype
        self._items: Any = array if array.dtype.kind == "f" else array.data

    def __getitem__(self, index: int) -> Any:
        return self._items[index if index >= 0 else len(self.array)]

    def __setitem__(self, index: int, number: Any) -> None:
        self._items[index if index >= 0 else len(self.array)] = cast(number, self.dtype)

    def offset(self, index: int, size: int) -> int:
        """The byte offset of `size` bytes at an item."""
        offset = index * self.dtype.itemsize
        if offset % size or not 0 <= offset <= self.array.nbytes - size:
            raise IndexError(f"{size} bytes at byte {offset} of {self.array.nbytes}")
        return offset


def view(items: pointer, dtype: Any) -> pointer:
    """The same address as a pointer to another type."""
    return pointer(np.frombuffer(items.array, dtype, items.array.nbytes // np.dtype(dtype).itemsize))


def load_words(items: pointer, index: int, count: int) -> tuple[int, ...]:
    """1, 2 or 4 words in one access, from an item that is aligned to their whole size."""
    return struct.unpack_from(f"<{count}I", items.array.data, items.offset(index, 4 * count))


def store_words(items: pointer, index: int, words: Sequence[int]) -> None:
    offset = items.offset(index, 4 * len(words))
    struct.pack_into(f"<{len(words)}I", items.array.data, offset, *(word & _WORD for word in words))


def _atomic(combine: Callable[[int, int], int]) -> Callable[[pointer, int, int], int]:
    def atomic(items: pointer, index: int, number: int) -> int:
        """Combine `number` into an integer of 32 or 64 bits, and return what was there."""
        with _indivisible:
            old = items[index]
            items[index] = combine(old, cast(number, items.dtype))
        return old

    return atomic


atomic_add = _atomic(operator.add)
atomic_or = _atomic(operator.or_)
atomic_xor = _atomic(operator.xor)
atomic_min = _atomic(min)
atomic_max = _atomic(max)
