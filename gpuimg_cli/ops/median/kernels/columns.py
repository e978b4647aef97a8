"""Windows of middling size: a block sorts columns into shared memory, and each thread finishes one window.

Small samples go two to a word, of one column in two rows. NaN sorts last. Each window then turns its columns
so that every other NaN comes first instead, which leaves the median of the other values in the middle.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    block_items,
    block_stride,
    cast,
    cuda,
    i32,
    kernel,
    permute,
    pointer,
    select,
    strided,
    unrolled,
)
from ....backends.cuda.keys import from_key, key_type
from . import BAND, SPAN
from .places import key_at, offset, place_of, tile_count
from .registers import HALVES, WHOLES

#: From one row of the sorted columns to the next: room for the halo, and no bank met twice.
STRIDE = SPAN + 32


def shared_columns(dtype: str, size: int) -> Any:
    sample, key = np.dtype(dtype), key_type(dtype)
    radius, floating = size // 2, sample.kind == "f"
    network, rows = (HALVES, 2) if sample.itemsize <= 2 else (WHOLES, 1)
    least_keys = (radius + 1) * STRIDE * floating  # above the columns, for a turned one to begin with
    length = least_keys + size * STRIDE

    @unrolled
    def sort_column(
        source: Pixels, channel: Any, x: Any, y: Any, columns: Pointer, holes: Pointer, slot: Any
    ) -> None:
        keys = [key_at(source, channel, x, y + dy) for dy in range(-radius, radius + rows)]
        if floating:
            holes[slot] = sum(i32(each == cast(-1, key)) for each in keys)
        if rows == 2:
            keys = [permute(upper, lower, 0x5410) for upper, lower in pairwise(keys)]
        for rank, each in enumerate(network.sort(keys)):
            columns[slot + least_keys + rank * STRIDE] = each

    @unrolled
    def median_of(columns: Pointer, holes: Pointer, slot: Any) -> Any:
        starts, seen = [slot + least_keys + dx for dx in range(size)], 1
        for dx in range(size * floating):
            before, seen = seen, seen + holes[slot + dx]
            starts[dx] -= ((seen >> 1) - (before >> 1)) * STRIDE
        return network.median(size, lambda rank: [columns[start + rank * STRIDE] for start in starts])

    @unrolled
    def store(source: Pixels, target: Pixels, channel: Any, x: Any, y: Any, keys: Any) -> None:
        for dy in range(rows):
            at, value = offset(target, channel, x, y + dy), from_key(keys >> 16 * dy, sample)
            target.data[at] = (
                select(source.data[at] == source.data[at], value, source.data[at]) if floating else value
            )

    @kernel
    def median_by_columns(source: Pixels, target: Pixels) -> None:
        """A block owns a tile of one channel. In each row, a thread owns a column and then a window."""
        columns, holes = pointer(cuda.shared.array(length, key)), pointer(cuda.shared.array(STRIDE, np.int32))
        for slot in block_stride(least_keys):
            columns[slot] = 0
        for tile in block_items(tile_count(source, SPAN, BAND)):
            channel, left, top = place_of(source, tile, SPAN, BAND)
            span = i32(min(SPAN, source.width - left))
            for y in strided(top, min(top + BAND, source.height), rows):
                for slot in block_stride(span + size - 1):
                    sort_column(source, channel, i32(left + slot - radius), y, columns, holes, slot)
                cuda.syncthreads()  # a window reads its neighbours' columns
                for slot in block_stride(span):
                    store(source, target, channel, i32(left + slot), y, median_of(columns, holes, slot))
                cuda.syncthreads()  # before the next row's columns take their place

    return median_by_columns
