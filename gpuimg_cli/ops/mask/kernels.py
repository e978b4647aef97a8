from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    f64,
    grid_stride,
    i64,
    kernel,
    load_words,
    select,
    split,
    store_words,
    strided,
    u32,
    unrolled,
)
from ...backends.cuda.stream import TILE_BYTES
from ...backends.cuda.tiles import Tiling, Words
from .geometry import in_bar, in_ring
from .shapes import Bar, Ring

RING_SIZE, BAR_SIZE = len(Ring._fields), len(Bar._fields)


def paint(dtype: str, channels: int) -> Any:
    """Images of any type are painted as bytes, 16 at a time."""
    tiling = Tiling(np.dtype(dtype), channels, radius=0, height=1)
    sample_bytes = tiling.dtype.itemsize
    pixel_bytes = sample_bytes * channels
    # The most pixels that 16 aligned bytes have a part in.
    pixels = max(
        (start % pixel_bytes + TILE_BYTES - 1) // pixel_bytes + 1 for start in range(0, 64, TILE_BYTES)
    )
    whole_pixel = (1 << pixel_bytes) - 1

    def tests(inside: Any, size: int) -> tuple[Any, Any]:
        @unrolled
        def near(numbers: Pointer, at: Any, x: Any, y: Any) -> Any:
            shape = [numbers[at + i] for i in range(size)]
            return inside(shape, x + (pixels - 1) / 2, y, margin=pixels / 2)

        @unrolled
        def covered(numbers: Pointer, at: Any, x: Any, y: Any) -> Any:
            """A bit for each byte of the pixels from x on."""
            shape, bits = [numbers[at + i] for i in range(size)], i64(0)
            for i in range(pixels):
                bits |= select(inside(shape, x + i, y), i64(whole_pixel << i * pixel_bytes), 0)
            return bits

        return near, covered

    @unrolled
    def sparing_nan(words: Words, bits: Any) -> Any:
        bits = u32(bits)
        for at in range(tiling.width if tiling.dtype.kind == "f" else 0):
            sample, others = tiling.sample(words, at), ~((1 << sample_bytes) - 1 << at * sample_bytes)
            bits = select(sample == sample, bits, bits & others)
        return bits

    near_ring, covered_by_ring = tests(in_ring, RING_SIZE)
    near_bar, covered_by_bar = tests(in_bar, BAR_SIZE)

    @kernel
    def paint(
        source: Pixels,
        target: Pixels,
        numbers: Pointer,
        rings: int,
        bars: int,
        outside: int,
        even: int,
        odd: int,
    ) -> None:
        """A thread owns 16 bytes of a row. Most are far from every shape, and are only copied."""
        across = (source.width * pixel_bytes + TILE_BYTES - 1) // TILE_BYTES
        for tile in grid_stride(source.height * across):
            row, column = split(tile, across)
            at = row * source.pitch + column * TILE_BYTES // sample_bytes
            words = load_words(source.data, at, 4)
            first, skipped = split(column * TILE_BYTES, pixel_bytes)
            x, y, bits = f64(first), f64(row), 0
            for ring in strided(0, rings * RING_SIZE, RING_SIZE):
                if near_ring(numbers, ring, x, y):
                    bits |= covered_by_ring(numbers, ring, x, y)
            for bar in strided(rings * RING_SIZE, rings * RING_SIZE + bars * BAR_SIZE, BAR_SIZE):
                if near_bar(numbers, bar, x, y):
                    bits |= covered_by_bar(numbers, bar, x, y)
            chosen = sparing_nan(words, (bits >> skipped) ^ -outside)
            store_words(target.data, at, blend(words, chosen, even, odd))

    return paint


@unrolled
def blend(words: Any, bits: Any, even: Any, odd: Any) -> Any:
    """The words, with the bytes whose bit is set taken from the fill: `even` and `odd` words in turn."""
    blended = []
    for i, word in enumerate(words):
        # The product moves bit k of the four to the foot of byte k.
        chosen = ((bits >> 4 * i & 0xF) * 0x00204081 & 0x01010101) * 0xFF
        blended.append(word ^ (word ^ (odd if i % 2 else even)) & chosen)
    return blended
