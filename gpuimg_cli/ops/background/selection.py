"""The exact median of each tile, by radix selection on keys (see `keys`)."""

import math
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    WARP,
    Pixels,
    Pointer,
    atomic_add,
    atomic_max,
    block_items,
    block_stride,
    cast,
    cuda,
    device,
    f64,
    i32,
    i64,
    kernel,
    maximum,
    minimum,
    pointer,
    quotient,
    select,
    split,
    strided,
    unrolled,
)
from ...backends.cuda.keys import from_key, key_type, to_key
from ..statistics.ranks import SPARE_BINS, advanced, clear, locate, publish, spare_bin, sum_shares
from .layout import BINS, ROWS, STRIPS

_SLOTS = BINS + SPARE_BINS
#: What the threads of a block tell each other.
_LOWER, _UPPER, _RANK, _COUNT, _NEAREST = range(5)


@unrolled
def _region(image: Pixels, tall: Any, wide: Any, tile: Any) -> tuple[Any, Any, Any]:
    """The index of the tile's first sample, its height and its width."""
    place, channel = split(tile, image.channels)
    down, along = split(place, quotient(image.width - 1, wide) + 1)
    top, left = down * tall, along * wide
    first = i64(top) * image.pitch + left * image.channels + channel
    return first, minimum(tall, image.height - top), minimum(wide, image.width - left)


@unrolled
def _count_strip(image: Pixels, region: Any, strip: Any, window: Any, local: Pointer, nearest: Any) -> Any:
    """Count the keys in the window. Of all keys, the least above it has the greatest `BINS - 1 - offset`."""
    (first, height, width), (start, shift, spare) = region, window
    dtype, key = image.data.dtype, key_type(image.data.dtype)
    band, x = split(strip, width)
    top, first = band * ROWS, first + x * image.channels
    values = [image.data[first + i64(minimum(top + dy, height - 1)) * image.pitch] for dy in range(ROWS)]
    for dy, value in enumerate(values):
        offset = cast(to_key(value, dtype) - start, key)  # below the start, it wraps
        counts = (offset >> shift < BINS) & (dy < height - top)
        if dtype.kind == "f":
            counts = counts & (abs(value) < math.inf)
        atomic_add(local, select(counts, i32(offset >> shift), spare), 1)
        if dtype.itemsize > 1:
            nearest = maximum(nearest, cast(BINS - 1 - offset, key))
    return nearest


@device
def _narrow(local: Pointer, state: Pointer, shift: int, is_first: bool) -> None:
    """For one warp: move _LOWER to the bin that holds the lower middle. In the last byte, find _UPPER."""
    passed, total = sum_shares(local, BINS)
    start = state[_LOWER]
    count = total if is_first else i32(state[_COUNT])
    rank = i32((total - 1) >> 1) if is_first else i32(state[_RANK])
    lower = upper = within = i32(0)
    if count:
        lower, within = locate(local, BINS, passed, rank)
        following = i32(rank + 1 - (count & 1))
        upper = locate(local, BINS, passed, following)[0] if shift == 0 and following < total else i32(BINS)
    cuda.syncwarp()  # all have read the state
    if cuda.threadIdx.x == 0:
        state[_LOWER], state[_UPPER] = advanced(start, lower, shift), upper
        state[_RANK], state[_COUNT] = within, count


@unrolled
def _median(state: Pointer, dtype: Any) -> Any:
    lower, slot = state[_LOWER], i32(state[_UPPER])
    start = lower >> 8 << 8
    upper = select(slot < BINS, start + slot, start + (BINS - 1) - state[_NEAREST])
    middle = f64(from_key(lower, dtype)) * 0.5 + f64(from_key(upper, dtype)) * 0.5 + 0.0
    return select(state[_COUNT] != 0, middle, math.nan)


def find_medians(dtype: str) -> Any:
    sample, key = np.dtype(dtype), key_type(dtype)
    digits = sample.itemsize

    @kernel
    def find_medians(
        image: Pixels,
        tall: int,
        wide: int,
        tiles: int,
        parts: int,
        known: int,
        tallies: Pointer,
        medians: Pointer,
    ) -> None:
        """A block owns a tile of one channel, or one of its `parts`, and a thread strips of that.

        `tallies` has the counts of the first `known` bytes, each followed by its _NEAREST. A block with a
        part adds to the next byte's, and stops there.
        """
        local, state = pointer(cuda.shared.array(_SLOTS, np.uint32)), pointer(cuda.shared.array(5, key))
        for item in block_items(tiles * parts):
            tile, part = split(item, parts)
            region = _region(image, tall, wide, tile)
            strips = min((region[1] + ROWS - 1) // ROWS * region[2], (part + 1) * STRIPS)
            if cuda.threadIdx.x == 0:
                state[_LOWER] = state[_NEAREST] = 0
            for digit in strided(0, digits, 1):
                shift, tally = i32(8 * (digits - 1 - digit)), (i64(tile) * digits + digit) * (BINS + 1)
                if digit < known:
                    for slot in block_stride(BINS):
                        local[slot] = tallies[tally + slot]
                    if cuda.threadIdx.x == 0:
                        state[_NEAREST] = tallies[tally + BINS]
                else:
                    clear(local, BINS)
                    window, nearest = (state[_LOWER], shift, spare_bin(BINS)), cast(0, key)
                    for strip in strided(part * STRIPS + cuda.threadIdx.x, strips, cuda.blockDim.x):
                        nearest = _count_strip(image, region, strip, window, local, nearest)
                    if digits > 1 and shift == 0:
                        atomic_max(state, _NEAREST, nearest)
                    if parts > 1:
                        publish(local, BINS, tallies, tally)
                        if cuda.threadIdx.x == 0:
                            atomic_max(tallies, tally + BINS, state[_NEAREST])
                        break
                cuda.syncthreads()  # the counts are complete
                if cuda.threadIdx.x < WARP:
                    _narrow(local, state, shift, digit == 0)
                cuda.syncthreads()  # they are read before the next replace them
            if parts == 1 and cuda.threadIdx.x == 0:
                medians[tile] = _median(state, sample)

    return find_medians
