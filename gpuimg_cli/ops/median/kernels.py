import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    cast,
    clamp,
    device,
    grid_stride,
    i32,
    kernel,
    max_halves,
    min_halves,
    permute,
    split,
    strided,
)
from ...backends.cuda.keys import from_key, key_type, to_key
from ...backends.cuda.tiles import Tiling, Words, gather
from .networks import Network

HALVES = Network(min_halves, max_halves)


def packed(dtype: str, channels: int, size: int, height: int) -> Any:
    """Sizes 3 and 5, for 8 and 16 bits: every comparison serves two pixels, one in each half of a word."""
    tiling = Tiling(np.dtype(dtype), channels, size // 2, height)
    reach = range(-tiling.radius * channels, tiling.radius * channels + 1, channels)
    sign = 0x80008000 if tiling.dtype.kind == "i" else 0
    apart = tiling.width // 2

    def pair(row: Words, sample: int) -> Any:
        """A sample and its partner half a tile on. A byte fills its half twice, which keeps its order."""
        first, second = tiling.offset(sample), tiling.offset(sample + apart)
        last = tiling.dtype.itemsize - 1
        return gather(row, [first, first + last, second, second + last]) ^ sign

    def unpair(pairs: Words) -> Words:
        if tiling.dtype.itemsize == 1:  # first to 16-bit pieces of two neighbours each
            pairs = [permute(a, b, 0x6240) for a, b in zip(pairs[::2], pairs[1::2], strict=True)]
        return [permute(pairs[i], pairs[i + 1], half) ^ sign for half in (0x5410, 0x7632) for i in (0, 2)]

    def medians(window: Sequence[Words]) -> Words:
        column = functools.cache(lambda sample: HALVES.sort([pair(row, sample) for row in window]))
        return unpair([HALVES.median([column(x + dx) for dx in reach]) for x in range(apart)])

    return tiling.filter(medians)


def bisecting(dtype: str) -> Any:
    """Any size and type: halve the range of keys that holds the median until one key is left."""
    sample, key = np.dtype(dtype), key_type(dtype)
    highest, zero, one = key.type(np.iinfo(key).max), key.type(0), key.type(1)

    @device
    def survey(source: Pixels, x: int, y: int, channel: int, radius: int, pivot: Any) -> Any:
        """How many of the window's keys are at most `pivot`, and the nearest keys to each side of it."""
        count, below, above = i32(0), cast(zero, key), cast(highest, key)
        for dy in strided(0, 2 * radius + 1, 1):
            row = clamp(i32(y + dy - radius), 0, i32(source.height - 1)) * source.pitch + channel
            for dx in strided(0, 2 * radius + 1, 1):
                value = source.data[
                    row + clamp(i32(x + dx - radius), 0, i32(source.width - 1)) * source.channels
                ]
                if value == value:
                    found = to_key(value, sample)
                    if found <= pivot:
                        count, below = i32(count + 1), max(below, found)
                    else:
                        above = min(above, found)
        return count, below, above

    @kernel
    def bisecting_median(source: Pixels, target: Pixels, radius: int) -> None:
        """A thread owns a pixel."""
        for pixel in grid_stride(source.height * source.width):
            y, x = split(pixel, source.width)
            for channel in strided(0, source.channels, 1):
                at = y * source.pitch + x * source.channels + channel
                value = source.data[at]
                if value == value:
                    low = cast(zero, key)
                    count, high, _ = survey(source, x, y, channel, radius, cast(highest, key))
                    wanted = (count + 1) >> 1
                    pivot = to_key(value, sample)  # the pixel itself is a good first guess
                    while low < high:
                        count, below, above = survey(source, x, y, channel, radius, pivot)
                        if count >= wanted:
                            high = below
                        else:
                            low = above
                        pivot = cast(low + ((high - low) >> cast(one, key)), key)
                    value = from_key(high, sample)
                target.data[at] = value

    return bisecting_median
