import functools
import operator
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    grid_stride,
    i64,
    kernel,
    load_words,
    select,
    store_words,
    unrolled,
)
from ...backends.cuda.memory import TILE_BYTES
from ...backends.cuda.tiles import Tiling


def within(dtype: str) -> Any:
    tiling = Tiling(np.dtype(dtype), channels=1, radius=0, height=1)

    @unrolled
    def mark_span(grey: Pixels, mask: Pixels, first: Any, low: Any, high: Any) -> None:
        pieces = [load_words(grey.data, first + at, 4) for at in range(0, TILE_BYTES, tiling.width)]
        values = [tiling.sample(piece, at) for piece in pieces for at in range(tiling.width)]
        marks = [
            select((low <= value) & (value <= high), 1 << at % 4 * 8, 0) for at, value in enumerate(values)
        ]
        words = [functools.reduce(operator.or_, marks[at : at + 4]) for at in range(0, TILE_BYTES, 4)]
        store_words(mask.data, first, words)

    @kernel
    def mark_within(grey: Pixels, mask: Pixels, spans: int, low: Any, high: Any) -> None:
        """A thread owns 16 pixels. The two images have one pitch, so rows and their padding do not matter."""
        for span in grid_stride(spans):
            mark_span(grey, mask, i64(span) * TILE_BYTES, low, high)

    return mark_within
