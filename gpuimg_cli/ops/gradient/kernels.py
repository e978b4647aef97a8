import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    clamp,
    f32,
    f64,
    grid_stride,
    i32,
    i64,
    kernel,
    select,
    split,
    square_root,
    strided,
    unrolled,
)
from ...backends.cuda.keys import store_canonical
from ...backends.cuda.samples import load_samples, store_samples

#: The samples in a row of a tile: 16 bytes of the result, and no fewer than a pixel has.
WIDTH = 4


def _square(window: Sequence[Any], rise: Callable[[Any, Any], Any], real: Callable[[Any], Any]) -> Any:
    nw, n, ne, w, _, e, sw, s, se = window
    across = real(rise(nw, ne) + 2 * rise(w, e) + rise(sw, se))
    down = real(rise(nw, sw) + 2 * rise(n, s) + rise(ne, se))
    return across * across + down * down


def _slope(square: Any, real: Callable[[Any], Any]) -> Any:
    root = square_root(select(square == 0, real(1), square))  # the root of 0 takes a slow way
    return f32(root * select(square == 0, real(0), real(0.125)))


def _rows(source: Pixels, x: Any, y: Any, channels: int, height: int) -> list[list[list[Any]]]:
    """For each row of the tile and its halo, each sample with its left and right neighbour."""
    exact = i32 if source.data.dtype.itemsize <= 2 else f64
    starts = [clamp(x + dx, 0, source.pitch - WIDTH) for dx in (-WIDTH, 0, WIDTH)]
    ahead, rows = source.width * channels - x, []
    for dy in range(-1, height + 1):
        first = i64(clamp(y + dy, 0, source.height - 1)) * source.pitch
        row = [exact(value) for start in starts for value in load_samples(source.data, first + start, WIDTH)]
        triples = []
        for at, centre in enumerate(row[WIDTH:-WIDTH]):
            left = select(x >= channels - at, row[WIDTH + at - channels], centre)
            right = select(at + channels < ahead, row[WIDTH + at + channels], centre)
            triples.append([left, centre, right])
        rows.append(triples)
    return rows


@unrolled
def _careful_slope(source: Pixels, x: Any, y: Any) -> Any:
    step, ahead = source.channels, source.width * source.channels - x
    rows = [i64(clamp(y + dy, 0, source.height - 1)) * source.pitch for dy in (-1, 0, 1)]
    columns = select(x >= step, x - step, x), x, select(step < ahead, x + step, x)
    window = [source.data[row + column] for row in rows for column in columns]
    centre = window[4]
    present = [f64(select(value == value, value, centre)) for value in window]
    slope = _slope(_square(present, lambda start, end: select(start == end, f64(0), end - start), f64), f64)
    return select(centre == centre, slope, f32(centre))


def sobel(channels: int, height: int) -> Any:
    @unrolled
    def filter_tile(source: Pixels, target: Pixels, x: Any, y: Any) -> Any:
        """As if there were no NaN and no infinity. Says whether that was wrong."""
        dtype, rows = source.data.dtype, _rows(source, x, y, channels, height)
        real = f32 if dtype.itemsize == 1 else f64  # for bytes the square is exact, and the root rounds alike
        windows = [[a + b + c for a, b, c in zip(*rows[dy : dy + 3], strict=True)] for dy in range(height)]
        squares = [
            [_square(window, lambda start, end: end - start, real) for window in row] for row in windows
        ]
        total = functools.reduce(operator.add, itertools.chain(*squares))
        for dy, row in enumerate(squares):  # a root is a branch, so all that can overlap comes before
            slopes = [_slope(square, real) for square in row]
            store_samples(target.data, i64(y + dy) * target.pitch + x, slopes)
        return (total != total) & (dtype.kind == "f")

    @kernel
    def sobel(source: Pixels, target: Pixels, tiles: int) -> None:
        """A thread owns a tile."""
        for tile in grid_stride(tiles):
            band, column = split(tile, (source.width * channels + WIDTH - 1) // WIDTH)
            x, y = i32(column * WIDTH), i32(band * height)
            if filter_tile(source, target, x, y):
                for sample in strided(0, height * WIDTH, 1):
                    dy, dx = split(sample, WIDTH)
                    slope = _careful_slope(source, i32(x + dx), i32(y + dy))
                    store_canonical(target.data, (y + dy) * target.pitch + x + dx, slope)

    return sobel
