"""Bytes are summed two at a time, which a rule cannot say."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import max_halves, min_halves, permute
from ...backends.cuda.tiles import Tiling, Words, gather

_BOTH_HALVES = 0x00010001


def of_bytes(result: str, channels: int, neighbors: int, height: int) -> Any:
    tiling = Tiling(np.dtype(np.uint8), channels, 1, height)
    return tiling.filter(lambda rows: _row(tiling, rows, neighbors, np.dtype(result)))


def _row(tiling: Tiling, rows: Sequence[Words], neighbors: int, result: np.dtype) -> Words:
    """Two pixels to a word. No sum reaches 2**15, so plain additions never carry from half to half."""
    above, centre, below = (
        [permute(word, 0, two) for word in row for two in (0x4140, 0x4342)] for row in rows
    )
    columns = [a + b + c for a, b, c in zip(above, centre, below, strict=True)]
    beside = columns if neighbors == 8 else centre

    def pair(halves: Words, sample: int) -> Any:
        start = 2 * tiling.offset(sample)
        return gather(halves, range(start, start + 4))

    pairs = []
    for x in range(0, tiling.width, 2):
        plus = pair(centre, x) * (neighbors + 1)  # its own column counts the pixel once too
        minus = pair(beside, x - tiling.channels) + pair(columns, x) + pair(beside, x + tiling.channels)
        if result.kind == "u":
            pairs.append(min_halves(max_halves(plus, minus) - min_halves(plus, minus), 255 * _BOTH_HALVES))
        else:
            pairs.append((plus + 0x8000 * _BOTH_HALVES - minus) ^ 0x8000 * _BOTH_HALVES)
    if result.kind == "u":
        return [permute(a, b, 0x6420) for a, b in zip(pairs[::2], pairs[1::2], strict=True)]
    return pairs
