"""Dropping objects from a label image, and closing the numbering up. Areas are indexed by label."""

from typing import Any

from ....backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    count_ones,
    grid_stride,
    i32,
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
from . import WORD
from .border import border_pixel
from .ranks import clear_totals, number_of


@unrolled
def load_four(labels: Pixels, y: Any, x: Any) -> Any:
    """Four labels in a row, with 0 for the padding."""
    four = load_words(labels.data, i64(y) * labels.pitch + x, 4)
    return tuple(select(i32(x) + i < labels.width, i32(four[i]), 0) for i in range(4))


@kernel
def clear(highest: Pointer, areas: Pointer, totals: Pointer, spans: int) -> None:
    """A thread owns labels."""
    clear_totals(totals, spans)
    for label in grid_stride(highest[0] + 1):
        areas[label] = 0


@kernel
def forget_border(labels: Pixels, count: int, width: int, height: int, depth: int, areas: Pointer) -> None:
    """Give an area of 0 to the objects at the border. A thread owns a pixel of that."""
    for item in grid_stride(count):
        y, x = border_pixel(item, width, height, depth)
        label = labels.data[i64(y) * labels.pitch + x]
        if label:
            areas[label] = 0


@kernel
def mark_kept(
    kept: Pointer, totals: Pointer, span_bits: int, highest: Pointer, areas: Pointer, least: int, most: int
) -> None:
    """A thread owns a word: the marks of 32 labels. `least` is over 0, so absent labels get none."""
    count = highest[0]
    for index in grid_stride(count // WORD + 1):
        bits = u32(0)
        for bit in strided(i32(index == 0), min(WORD, count + 1 - index * WORD), 1):
            if least <= areas[index * WORD + bit] <= most:
                bits = u32(bits | 1 << bit)
        kept[index] = bits
        if bits:
            atomic_add(totals, index >> span_bits, count_ones(bits))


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
