from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    clamp,
    device,
    greatest,
    grid_stride,
    i32,
    i64,
    kernel,
    load_words,
    minimum,
    select,
    split,
    store_words,
    strided,
    trailing_zeros,
    u32,
    unrolled,
)
from ...backends.cuda.tiles import Tiling, Words
from .squares import MOST_SAMPLES

SIGN = 0x80000000


@unrolled
def highest_of_nine(maxima: Pixels, y: Any, x: Any, side: Any) -> Any:
    rows = [i64(clamp(y + step * side, 0, maxima.height - 1)) * maxima.pitch for step in (-1, 0, 1)]
    columns = [clamp(x + step * side, 0, maxima.width - 1) for step in (-1, 0, 1)]
    return greatest([maxima.data[row + column] for row in rows for column in columns])


@kernel
def grow(maxima: Pixels, side: int, grown: Pixels) -> None:
    """From the maxima of squares, those of squares three times as wide. A thread owns a pixel."""
    for pixel in grid_stride(maxima.height * maxima.width):
        y, x = split(pixel, maxima.width)
        grown.data[i64(y) * grown.pitch + x] = highest_of_nine(maxima, y, x, side)


@unrolled
def highest_in_row(maxima: Pixels, y: Any, left: Any, right: Any, side: Any) -> Any:
    """The last samples step back, so that their squares end with the large one."""
    row = i64(y) * maxima.pitch
    return greatest([maxima.data[row + minimum(left + i * side, right)] for i in range(2 * MOST_SAMPLES + 1)])


@device
def exceeded(maxima: Pixels, side: int, reach: int, y: int, x: int, value: float) -> bool:
    top, bottom = i32(max(y - reach, 0)), i32(min(y + reach, maxima.height - 1))
    left, right = i32(max(x - reach, 0)), i32(min(x + reach, maxima.width - 1))
    for row in strided(top, bottom + side, side):
        if highest_in_row(maxima, min(row, bottom), left, right, side) > value:
            return True
    return False


def find_peaks(height: int) -> Any:
    tiling = Tiling(np.dtype(np.float32), channels=1, radius=1, height=height)
    load, repeat_edges, width = unrolled(tiling.load), unrolled(tiling.repeat_edges), tiling.width

    @unrolled
    def survey(rows: Sequence[Words], solid: Pixels, x: Any, y: Any, peaks: Pixels, relief: Pixels) -> Any:
        """Write a tile's relief and clear its peaks. Bits for its solid pixels that top their neighbours."""
        starts = [i64(y + dy) * solid.pitch + x for dy in range(height)]
        solids = [load_words(solid.data, start, 1)[0] for start in starts]
        across = [
            [greatest([tiling.sample(row, dx + step) for step in (-1, 0, 1)]) for dx in range(width)]
            for row in rows
        ]
        bits = u32(0)
        for dy, start in enumerate(starts):
            own = rows[dy + 1]
            store_words(relief.data, start, [word ^ SIGN for word in own[tiling.halo :][:width]])
            store_words(peaks.data, start, [0])
            for dx in range(width):
                tops = tiling.sample(own, dx) >= greatest([row[dx] for row in across[dy : dy + 3]])
                inside = (x + dx < solid.width) & (y + dy < solid.height)
                bits |= select(tops & inside, solids[dy] >> 8 * dx & 1, 0) << dy * width + dx
        return bits

    @kernel
    def mark_peaks(
        depth: Pixels,
        solid: Pixels,
        maxima: Pixels,
        side: int,
        reach: int,
        tiles: int,
        peaks: Pixels,
        relief: Pixels,
    ) -> None:
        """A thread owns a tile."""
        for tile in grid_stride(tiles):
            left, top, at_edge, rows = load(depth, tile)
            if at_edge:
                rows = repeat_edges(depth, left, rows)
            candidates = survey(rows, solid, left, top, peaks, relief)
            while candidates:
                dy, dx = split(trailing_zeros(candidates), width)
                at = i64(top + dy) * depth.pitch + left + dx
                if not exceeded(maxima, side, reach, top + dy, left + dx, depth.data[at]):
                    peaks.data[at] = 1
                candidates = u32(candidates & (candidates - 1))

    return mark_peaks


@unrolled
def unlabelled(four: Words) -> Any:
    return sum(select(label == 0, 1 << 8 * i, 0) for i, label in enumerate(four))


@kernel
def find_unreached(labels: Pixels, solid: Pixels, quads: int, result: Pixels) -> None:
    """A thread owns four pixels. The images have one pitch, so rows and their padding do not matter."""
    for quad in grid_stride(quads):
        at = 4 * i64(quad)
        four = load_words(solid.data, at, 1)[0]
        if four:
            four = u32(four & unlabelled(load_words(labels.data, at, 4)))
        store_words(result.data, at, (four,))


@unrolled
def merged(labels: Words, others: Words, count: Any) -> Any:
    return [select(other != 0, other + count, label) for label, other in zip(labels, others, strict=True)]


@kernel
def append(labels: Pixels, count: Pointer, others: Pixels, more: Pointer, quads: int, total: Pointer) -> None:
    """A thread owns four pixels, and the first the total too."""
    for _ in grid_stride(1):
        total[0] = count[0] + more[0]
    for quad in grid_stride(quads if more[0] else 0):
        at = 4 * i64(quad)
        four = load_words(others.data, at, 4)
        if four[0] | four[1] | four[2] | four[3]:
            store_words(labels.data, at, merged(load_words(labels.data, at, 4), four, count[0]))
