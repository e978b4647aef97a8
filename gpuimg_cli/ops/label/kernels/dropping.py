"""Dropping objects from a label image, and closing the numbering up."""

from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    block_items,
    block_stride,
    cuda,
    device,
    grid_stride,
    i32,
    i64,
    kernel,
    load_words,
    pointer,
    select,
    split,
    store_words,
    strided,
    u32,
    unrolled,
)
from . import STRIP_ROWS, STRIPS, WORD
from .ranks import mark, number_of

SEATS = 256


@unrolled
def load_four(labels: Pixels, y: Any, x: Any) -> Any:
    """Four labels in a row, with 0 for the padding."""
    four = load_words(labels.data, i64(y) * labels.pitch + x, 4)
    return tuple(select(i32(x) + i < labels.width, i32(four[i]), 0) for i in range(4))


@unrolled
def locate(labels: Pixels, strip: Any) -> Any:
    """(x, top, rows) of a strip."""
    band, quad = split(strip, (labels.width - 1) // 4 + 1)
    below = labels.height - band * STRIP_ROWS
    return 4 * quad, band * STRIP_ROWS, select(below < STRIP_ROWS, below, STRIP_ROWS)


@device
def vote(tables: Any, label: int, pixels: int) -> None:
    seated, tallies, areas = tables
    if label > 0:
        if seated[label % SEATS] == label:
            atomic_add(tallies, label % SEATS, pixels)
        else:
            atomic_add(areas, label, pixels)


@device
def count_pixel(tables: Any, held: int, pixels: int, label: int) -> tuple[int, int]:
    """A thread holds its count back until it meets another object. Background does not interrupt it."""
    if label == held:
        return held, i32(pixels + 1)
    if label == 0:
        return held, pixels
    vote(tables, held, pixels)
    return label, i32(1)


@kernel
def count_areas(labels: Pixels, strips: int, areas: Pointer) -> None:
    """A thread owns a strip.

    Atomics on one address queue up. So a block samples its strips, and gives the labels that it meets,
    which are those of the large objects, seats in shared memory. Which of two gets a seat does not matter.
    """
    seated = pointer(cuda.shared.array(SEATS, np.int32))
    tallies = pointer(cuda.shared.array(SEATS, np.int32))
    tables = (seated, tallies, areas)
    for item in block_items((strips + STRIPS - 1) // STRIPS):
        first = i32(item * STRIPS)
        share = min(i32(STRIPS), i32(strips - first))
        for seat in block_stride(SEATS):
            seated[seat] = tallies[seat] = 0
        cuda.syncthreads()  # the seats are empty

        for strip in block_stride(share):
            x, top, rows = locate(labels, first + strip)
            label = labels.data[i64(top + min(strip % STRIP_ROWS, rows - 1)) * labels.pitch + x]
            if label > 0:
                seated[label % SEATS] = label
        cuda.syncthreads()  # the seats are given out

        for strip in block_stride(share):
            x, top, rows = locate(labels, first + strip)
            held, pixels = i32(0), i32(0)
            for y in strided(top, top + rows, 1):
                a, b, c, d = load_four(labels, y, x)
                held, pixels = count_pixel(tables, held, pixels, a)
                held, pixels = count_pixel(tables, held, pixels, b)
                held, pixels = count_pixel(tables, held, pixels, c)
                held, pixels = count_pixel(tables, held, pixels, d)
            vote(tables, held, pixels)
        cuda.syncthreads()  # the tallies are whole; from here on a seat is touched by its own thread alone

        for seat in block_stride(SEATS):
            if tallies[seat]:
                atomic_add(areas, seated[seat], tallies[seat])


@kernel
def forget_border(labels: Pixels, areas: Pointer) -> None:
    """Give an area of 0 to the objects at the border. A thread owns the ends of a row and of a column."""
    for i in grid_stride(max(labels.width, labels.height)):
        if i < labels.width:
            areas[labels.data[i]] = 0
            areas[labels.data[i64(labels.height - 1) * labels.pitch + i]] = 0
        if i < labels.height:
            areas[labels.data[i64(i) * labels.pitch]] = 0
            areas[labels.data[i64(i) * labels.pitch + labels.width - 1]] = 0


@kernel
def mark_kept(
    kept: Pointer, totals: Pointer, span_bits: int, count: int, areas: Pointer, least: int, most: int
) -> None:
    """A thread owns a word: the marks of 32 labels. The background has no area, and `least` is over 0."""
    for index in grid_stride(count // WORD + 1):
        bits = u32(0)
        for bit in strided(0, min(WORD, count + 1 - index * WORD), 1):
            if least <= areas[index * WORD + bit] <= most:
                bits = u32(bits | 1 << bit)
        mark(kept, totals, span_bits, index, bits)


@unrolled
def renumbered(four: Any, kept: Pointer, ranks: Pointer) -> Any:
    places = [split(label, WORD) for label in four]
    return [select(kept[at] >> bit & 1 != 0, number_of(kept, ranks, at, bit), 0) for at, bit in places]


@kernel
def renumber(labels: Pixels, kept: Pointer, ranks: Pointer, result: Pixels) -> None:
    """A thread owns four pixels."""
    across = (labels.width + 3) // 4
    for quad in grid_stride(labels.height * across):
        y, column = split(quad, across)
        four = renumbered(load_four(labels, y, 4 * column), kept, ranks)
        store_words(result.data, i64(y) * result.pitch + 4 * column, four)
