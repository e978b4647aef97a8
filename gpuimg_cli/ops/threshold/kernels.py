"""A thread owns 16 pixels. The two images have one pitch, so rows and their padding do not matter."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    cast,
    clamp,
    f64,
    grid_stride,
    i32,
    i64,
    kernel,
    select,
    store_words,
    unrolled,
)
from ...backends.cuda.memory import TILE_BYTES
from ...backends.cuda.samples import load_samples


def _marking(test: Callable[[Any, Any, Any], Any]) -> Any:
    @unrolled
    def mark(grey: Pixels, mask: Pixels, span: Any, a: Any, b: Any) -> None:
        values = load_samples(grey.data, i64(span) * TILE_BYTES, TILE_BYTES)
        marks = [select(test(value, a, b), 1 << at % 4 * 8, 0) for at, value in enumerate(values)]
        words = [functools.reduce(operator.or_, marks[at : at + 4]) for at in range(0, TILE_BYTES, 4)]
        store_words(mask.data, i64(span) * TILE_BYTES, words)

    return mark


_mark_within = _marking(lambda value, low, high: (low <= value) & (value <= high))
_mark_beyond = _marking(lambda value, level, invert: ((value > level) ^ (invert != 0)) & (value == value))


@kernel
def within(grey: Pixels, mask: Pixels, spans: int, low: Any, high: Any) -> None:
    for span in grid_stride(spans):
        _mark_within(grey, mask, span, low, high)


@unrolled
def _rounded_down(level: Any, grey: Pixels) -> Any:
    """The level of a float image has that type already, and integers have 16 bits at most."""
    if grey.data.dtype.kind == "f":
        return cast(level, grey.data.dtype)
    whole = i32(clamp(level, f64(-(2**16)), f64(2**16)))
    return select(f64(whole) > level, whole - 1, whole)


@kernel
def beyond(grey: Pixels, mask: Pixels, spans: int, level: Pointer, invert: int) -> None:
    for span in grid_stride(spans):
        _mark_beyond(grey, mask, span, _rounded_down(level[0], grey), invert)
