"""Small steps that many of the multicore backend's loops take.

Here and in those loops, an index is made unsigned to spare it Python's test for a negative one, which would
also keep the loop from being vectorised.
"""

import functools
import operator
from typing import Any

import numpy as np

from .bands import Extent, over_bands
from .jit import inline, jit

#: So many samples are compared at once.
STRIDE = 16
_ONE = np.uint64(1)


def count_over_bands(loop: jit, extent: Extent, bins: int, *args: Any) -> Any:
    """The sum of what `loop(*args, counts, top, bottom)` counts for each band, as int64."""

    def count(top: int, bottom: int) -> np.ndarray:
        loop(*args, counts := np.zeros(bins, np.int64), top, bottom)
        return counts

    loop.prepare(*args, np.zeros(0, np.int64), 0, 0)
    return functools.reduce(operator.iadd, over_bands(count, extent))


@inline
def is_flat(row: np.ndarray, start: int) -> bool:
    """Whether the sample at `start` comes STRIDE times on end."""
    if start + STRIDE > len(row):
        return False
    others = False
    for step in range(STRIDE):
        others |= row[np.uintp(start + step)] != row[np.uintp(start)]
    return not others


@inline
def run_end(row: np.ndarray, start: int) -> int:
    """Where the run of samples that equal `row[start]` ends."""
    value, end = row[np.uintp(start)], start + 1
    while is_flat(row, end) and row[np.uintp(end)] == value:
        end += STRIDE
    while end < len(row) and row[np.uintp(end)] == value:
        end += 1
    return end


@inline
def ones(word: np.uint64) -> int:
    """The compiler knows this for one instruction."""
    word -= word >> _ONE & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64(word * np.uint64(0x0101010101010101) >> np.uint64(56)))


@inline
def trailing_zeros(word: np.uint64) -> np.uint64:
    return np.uint64(ones(~word & (word - _ONE)))
