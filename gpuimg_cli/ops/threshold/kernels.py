"""A thread owns 16 pixels. The two images have one pitch, so rows and their padding do not matter."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    grid_stride,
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


@kernel
def beyond(grey: Pixels, mask: Pixels, spans: int, level: Pointer, invert: int) -> None:
    """The level has the image's type."""
    for span in grid_stride(spans):
        _mark_beyond(grey, mask, span, level[0], invert)
