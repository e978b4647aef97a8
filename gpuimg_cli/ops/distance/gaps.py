"""The first axis. Each pixel of a layer heads a column through all the layers, in the order of `layout`."""

from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    grid_stride,
    i32,
    i64,
    kernel,
    leading_zeros,
    minimum,
    reverse_bits,
    select,
    split,
    strided,
    trailing_zeros,
    u32,
    unrolled,
)
from .layout import BAND, CHUNK

#: A thread that walks through memory loads so many words at once, to wait for them only once.
BANDS_AT_ONCE = 16


@unrolled
def place_and_lane(column: Any, lanes: Any) -> Any:
    chunk, lane = split(column // CHUNK, lanes)
    return chunk * CHUNK + column % CHUNK, lane


@unrolled
def column_word(mask: Pixels, layers: Any, band: Any, place: Any, lane: Any, lanes: Any, length: Any) -> Any:
    volume = lanes > 1
    y, x = select(volume, minimum(place, length - 1), 0), select(volume, lane, place)
    step, filled = i64(select(volume, length, 1)) * mask.pitch, minimum(layers - band * BAND, BAND)
    first = band * BAND * step + i64(y) * mask.pitch + x
    bits = [u32(mask.data[first + minimum(layer, filled - 1) * step]) for layer in range(BAND)]
    word = sum(bit << layer for layer, bit in enumerate(bits))
    return select((place < length) & (x < mask.width), ~word & u32(0xFFFFFFFF) >> (BAND - filled), 0)


@kernel
def pack_columns(
    mask: Pixels, layers: int, bands: int, columns: int, lanes: int, length: int, words: Pointer
) -> None:
    """A thread owns a word, whose bits mark the background.

    The second axis has this `length`, and the padding is no background.
    """
    for index in grid_stride(bands * columns):
        band, column = split(index, columns)
        place, lane = place_and_lane(column, lanes)
        words[index] = column_word(mask, layers, band, place, lane, lanes, length)


@unrolled
def load_bands(words: Pointer, first: Any, step: Any, remaining: Any) -> Any:
    return [words[first + minimum(band, remaining - 1) * step] for band in range(BANDS_AT_ONCE)]


@kernel
def carry_gaps(words: Pointer, layers: int, bands: int, columns: int, gaps: Pointer) -> None:
    """How far above each word's first layer the background is, and how far below its last; `layers` or more
    if there is none. A thread owns a column, on the way down or on the way up.
    """
    for item in grid_stride(2 * columns):
        upwards, x = split(item, columns)
        index, step = i32(x + upwards * (bands - 1) * columns), i32(-columns if upwards else columns)
        gap = i32(layers)
        for done in strided(0, bands, BANDS_AT_ONCE):
            remaining = i32(bands - done)
            for word in load_bands(words, index, step, remaining):
                if remaining > 0:
                    gaps[2 * index + upwards] = gap
                    gap = i32(leading_zeros(reverse_bits(word) if upwards else word) + (1 if word else gap))
                    index, remaining = i32(index + step), i32(remaining - 1)


@unrolled
def gap_at(word: Any, layer: Any, above: Any, below: Any) -> Any:
    upper, lower = u32(word << (BAND - 1 - layer)), word >> layer
    up = select(upper != 0, leading_zeros(upper), above + layer)
    down = select(lower != 0, trailing_zeros(lower), below + (BAND - 1 - layer))
    return minimum(up, down)


@unrolled
def weighted(weight: Any, offset: Any) -> Any:
    return weight * offset * offset


@kernel
def lift(
    words: Pointer, gaps: Pointer, layers: int, bands: int, columns: int, lanes: int,
    first: int, second: int, beyond: int, lifted: Pointer,
) -> None:  # fmt: skip
    """A thread owns the pixels of a word. `first` and `second` are the weights of those axes."""
    for index in grid_stride(bands * columns):
        band, column = split(index, columns)
        word, above, below = words[index], gaps[2 * index], gaps[2 * index + 1]
        at, base = i64(band) * BAND * columns + column, weighted(second, place_and_lane(column, lanes)[0])
        for layer in strided(0, min(BAND, layers - band * BAND), 1):
            gap = gap_at(word, layer, above, below)
            lifted[at] = base + (weighted(first, gap) if gap < layers else beyond)
            at += columns
