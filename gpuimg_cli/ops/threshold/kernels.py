import functools
import operator
from typing import Any

from ...backends.cuda.intrinsics import Pixels, grid_stride, i64, kernel, select, store_words, unrolled
from ...backends.cuda.memory import TILE_BYTES
from ...backends.cuda.samples import load_samples


@unrolled
def _mark_span(grey: Pixels, mask: Pixels, first: Any, low: Any, high: Any) -> None:
    values = load_samples(grey.data, first, TILE_BYTES)
    marks = [select((low <= value) & (value <= high), 1 << at % 4 * 8, 0) for at, value in enumerate(values)]
    words = [functools.reduce(operator.or_, marks[at : at + 4]) for at in range(0, TILE_BYTES, 4)]
    store_words(mask.data, first, words)


@kernel
def within(grey: Pixels, mask: Pixels, spans: int, low: Any, high: Any) -> None:
    """A thread owns 16 pixels. The two images have one pitch, so rows and their padding do not matter."""
    for span in grid_stride(spans):
        _mark_span(grey, mask, i64(span) * TILE_BYTES, low, high)
