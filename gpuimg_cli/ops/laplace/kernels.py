from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import cast, clamp, max_halves, min_halves, permute, select
from ...backends.cuda.keys import canonical_bits
from ...backends.cuda.tiles import Tiling, Words, gather, words_of
from . import offsets

_BOTH_HALVES = 0x00010001


def laplace(dtype: str, result: str, channels: int, neighbors: int, height: int) -> Any:
    tiling = Tiling(np.dtype(dtype), channels, 1, height)
    arithmetic = _bytes if dtype == "uint8" else _floats if result.startswith("float") else _integers
    return tiling.filter(lambda rows: arithmetic(tiling, rows, neighbors, np.dtype(result)))


def _bytes(tiling: Tiling, rows: Sequence[Words], neighbors: int, result: np.dtype) -> Words:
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


def _integers(tiling: Tiling, rows: Sequence[Words], neighbors: int, result: np.dtype) -> Words:
    totals = []
    for centre, near in _windows(tiling, rows, neighbors, np.int32):
        total = neighbors * centre - sum(near)
        if result.kind == "u":
            total = clamp(abs(total), 0, np.iinfo(result).max)
        totals.append(total)
    return words_of(totals, result.itemsize)


def _floats(tiling: Tiling, rows: Sequence[Words], neighbors: int, result: np.dtype) -> Words:
    totals = []
    for centre, near in _windows(tiling, rows, neighbors, result):
        total = select(centre == centre, cast(0, result), centre)
        for neighbour in near:
            difference = centre - neighbour
            total = select(difference == difference, total + difference, total)
        totals.append(canonical_bits(total, result))
    return words_of(totals, result.itemsize)


def _windows(
    tiling: Tiling, rows: Sequence[Words], neighbors: int, dtype: Any
) -> list[tuple[Any, list[Any]]]:
    """Each sample of the tile's row, with its neighbours."""

    def sample(dy: int, x: int) -> Any:
        return cast(tiling.sample(rows[1 + dy], x), dtype)

    return [
        (sample(0, x), [sample(dy, x + dx * tiling.channels) for dy, dx in offsets(neighbors)])
        for x in range(tiling.width)
    ]
