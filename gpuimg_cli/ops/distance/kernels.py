"""The squared distance from x to column c is x**2 - 2 x c + lifted[c]: one multiply-add for each column."""

import functools
import math
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    cast,
    device,
    f32,
    f64,
    greatest,
    grid_stride,
    i32,
    i64,
    kernel,
    leading_zeros,
    load_words,
    minimum,
    reinterpret,
    reverse_bits,
    select,
    split,
    store_words,
    strided,
    trailing_zeros,
    u32,
    unrolled,
)
from .layout import BAND, CHUNK

#: A thread that walks through memory loads so many items at once, to wait for them only once.
BANDS_AT_ONCE, CHUNKS_AT_ONCE = 16, 4
#: float32 holds the integers up to here, and its root of them is the rounded root of float64.
EXACT = 2**24


@unrolled
def column_word(background: Pixels, band: Any, x: Any) -> Any:
    rows = minimum(background.height - band * BAND, BAND)
    first = i64(band * BAND) * background.pitch + x
    bits = [
        u32(background.data[first + minimum(row, rows - 1) * i64(background.pitch)]) for row in range(BAND)
    ]
    word = sum(bit << row for row, bit in enumerate(bits))
    return select(x < background.width, word & u32(0xFFFFFFFF) >> (BAND - rows), 0)


@kernel
def pack_columns(background: Pixels, bands: int, columns: int, words: Pointer) -> None:
    """A thread owns a word."""
    for index in grid_stride(bands * columns):
        band, x = split(index, columns)
        words[index] = column_word(background, band, x)


@unrolled
def load_bands(words: Pointer, first: Any, step: Any, remaining: Any) -> Any:
    return [words[first + minimum(band, remaining - 1) * step] for band in range(BANDS_AT_ONCE)]


@kernel
def carry_gaps(words: Pointer, height: int, bands: int, columns: int, gaps: Pointer) -> None:
    """How far above each word's first row the background is, and how far below its last; `height` or more
    if there is none. A thread owns a column, on the way down or on the way up.
    """
    for item in grid_stride(2 * columns):
        upwards, x = split(item, columns)
        index, step = i32(x + upwards * (bands - 1) * columns), i32(-columns if upwards else columns)
        gap = i32(height)
        for done in strided(0, bands, BANDS_AT_ONCE):
            remaining = i32(bands - done)
            for word in load_bands(words, index, step, remaining):
                if remaining > 0:
                    gaps[2 * index + upwards] = gap
                    gap = i32(leading_zeros(reverse_bits(word) if upwards else word) + (1 if word else gap))
                    index, remaining = i32(index + step), i32(remaining - 1)


@unrolled
def gap_at(word: Any, row: Any, above: Any, below: Any) -> Any:
    upper, lower = u32(word << (BAND - 1 - row)), word >> row
    up = select(upper != 0, leading_zeros(upper), above + row)
    down = select(lower != 0, trailing_zeros(lower), below + (BAND - 1 - row))
    return minimum(up, down)


@kernel
def lift(
    words: Pointer, gaps: Pointer, height: int, bands: int, columns: int, beyond: int, lifted: Pointer
) -> None:
    """A thread owns the pixels of a word."""
    for index in grid_stride(bands * columns):
        band, x = split(index, columns)
        word, above, below = words[index], gaps[2 * index], gaps[2 * index + 1]
        at = i64(band) * BAND * columns + x
        for row in strided(0, min(BAND, height - band * BAND), 1):
            gap = gap_at(word, row, above, below)
            lifted[at] = x * x + (gap * gap if gap < height else beyond)
            at += columns


@unrolled
def least_in_chunk(lifted: Pointer, row: Any, chunk: Any, left: Any, pixels: int) -> Any:
    """For so many pixels from x = `left` on, the least squared distance to the columns of `chunk`."""
    at = i64(row + chunk) * CHUNK
    if lifted.dtype == np.int32:
        values = [i32(word) for word in load_words(lifted, at, CHUNK)]
    else:
        values = [lifted[at + column] for column in range(CHUNK)]
    squares = []
    for pixel in range(pixels):
        x = cast(left + pixel, lifted.dtype)
        least = functools.reduce(minimum, [value - 2 * column * x for column, value in enumerate(values)])
        squares.append(least - 2 * CHUNK * x * chunk + x * x)
    return tuple(squares)


@device
def stretch(anchors: Any, y: int, own: int, chunks: int, square: int) -> tuple[int, int]:
    """The first and last chunk that can be nearest to chunk `own`, whose squared distance is this at most."""
    nearest, count, spacing = anchors
    reach = i32(math.sqrt(f32(square)) * f32(1.001 / CHUNK) + f32(0.75))  # never too short by rounding
    first, last = i32(max(own - reach, 0)), i32(min(own + reach, chunks - 1))
    if count and reach > 1:
        anchor = i32(y * count + (own >> spacing))
        first, last = max(first, nearest[anchor]), min(last, nearest[anchor + 1])
    return first, last


@unrolled
def nearer(lifted: Pointer, row: Any, first: Any, last: Any, x: Any, square: Any, nearest: Any) -> Any:
    for offset in range(CHUNKS_AT_ONCE):
        chunk = minimum(first + offset, last)
        (other,) = least_in_chunk(lifted, row, chunk, x, 1)
        square, nearest = minimum(other, square), select(other < square, chunk, nearest)
    return square, nearest


@kernel
def place_anchors(
    lifted: Pointer,
    height: int,
    chunks: int,
    coarse: Pointer,
    coarse_count: int,
    coarse_spacing: int,
    anchors: Pointer,
    count: int,
    spacing: int,
) -> None:
    """A thread owns an anchor, and finds a chunk that is nearest to it. Of equals, any will do."""
    for index in grid_stride(height * count):
        y, anchor = split(index, count)
        x = i32(min((anchor << spacing) * CHUNK, chunks * CHUNK - 1))
        row, own = i32(y * chunks), i32(x // CHUNK)
        square, nearest = least_in_chunk(lifted, row, own, x, 1)[0], own
        first, last = stretch((coarse, coarse_count, coarse_spacing), y, own, chunks, square)
        for chunk in strided(first, last + 1, CHUNKS_AT_ONCE):
            square, nearest = nearer(lifted, row, chunk, last, x, square, nearest)
        anchors[index] = nearest


@unrolled
def lowered(lifted: Pointer, row: Any, first: Any, last: Any, x: Any, squares: Any) -> Any:
    for offset in range(CHUNKS_AT_ONCE):
        others = least_in_chunk(lifted, row, minimum(first + offset, last), x, CHUNK)
        squares = tuple(map(minimum, squares, others))
    return squares


@device
def root(square: int, beyond: int) -> int:
    """Its bits."""
    if square >= beyond:
        value = f32(math.inf)
    elif square <= EXACT:
        value = f32(math.sqrt(f32(square)))
    else:
        value = f32(math.sqrt(f64(square)))
    return reinterpret(value, np.float32, np.uint32)


@kernel
def measure(
    lifted: Pointer,
    height: int,
    chunks: int,
    anchors: Pointer,
    count: int,
    spacing: int,
    beyond: int,
    result: Pixels,
) -> None:
    """A thread owns a chunk."""
    for index in grid_stride(height * chunks):
        y, own = split(index, chunks)
        row, x, roots = i32(y * chunks), i32(own * CHUNK), (u32(0), u32(0), u32(0), u32(0))
        squares = least_in_chunk(lifted, row, own, x, CHUNK)
        if greatest(squares):
            first, last = stretch((anchors, count, spacing), y, own, chunks, greatest(squares))
            for chunk in strided(first, last + 1, CHUNKS_AT_ONCE):
                squares = lowered(lifted, row, chunk, last, x, squares)
            a, b, c, d = squares
            roots = (root(a, beyond), root(b, beyond), root(c, beyond), root(d, beyond))
        store_words(result.data, i64(y) * result.pitch + x, roots)
