from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    device,
    grid_stride,
    i64,
    kernel,
    load_words,
    select,
    split,
    store_words,
    u32,
    unrolled,
)


@device
def mark(labels: Pixels, y: int, x: int, outside: Pointer) -> None:
    label = labels.data[i64(y) * labels.pitch + x]
    if label and not outside[label]:  # mostly one label, whose stores would queue up
        outside[label] = 1


@kernel
def mark_outside(labels: Pixels, outside: Pointer) -> None:
    """A thread owns the ends of a row and of a column."""
    for i in grid_stride(max(labels.width, labels.height)):
        if i < labels.width:
            mark(labels, 0, i, outside)
            mark(labels, labels.height - 1, i, outside)
        if i < labels.height:
            mark(labels, i, 0, outside)
            mark(labels, i, labels.width - 1, outside)


@unrolled
def fill_four(labels: Pixels, y: Any, x: Any, outside: Pointer, result: Pixels) -> None:
    at = i64(y) * labels.pitch + x
    four = [select(x + i < labels.width, label, 0) for i, label in enumerate(load_words(labels.data, at, 4))]
    store_words(result.data, at, [0x01010101 - sum(u32(outside[four[i]]) << 8 * i for i in range(4))])


@kernel
def fill(labels: Pixels, outside: Pointer, result: Pixels) -> None:
    """A thread owns four pixels."""
    across = (labels.width + 3) // 4
    for quad in grid_stride(labels.height * across):
        y, column = split(quad, across)
        fill_four(labels, y, 4 * column, outside, result)
