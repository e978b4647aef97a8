import math
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    clamp,
    f32,
    f64,
    grid_stride,
    i64,
    kernel,
    select,
    split,
    unrolled,
)
from ...backends.cuda.keys import store_canonical


def rise(start: Any, end: Any) -> Any:
    return select(start == end, f64(0), f64(end) - f64(start))


@unrolled
def squared_sobel(source: Pixels, x: Any, y: Any) -> Any:
    rows = [i64(clamp(y + dy, 0, source.height - 1)) * source.pitch for dy in (-1, 0, 1)]
    columns = [clamp(x + dx, 0, source.width - 1) for dx in (-1, 0, 1)]
    window = [source.data[row + column] for row in rows for column in columns]
    nw, n, ne, w, centre, e, sw, s, se = (select(value == value, value, window[4]) for value in window)
    across = rise(nw, ne) + 2 * rise(w, e) + rise(sw, se)
    down = rise(nw, sw) + 2 * rise(n, s) + rise(ne, se)
    return select(centre == centre, across * across + down * down, f64(centre))


@kernel
def sobel(source: Pixels, target: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(source.height * source.width):
        y, x = split(pixel, source.width)
        slope = f32(math.sqrt(squared_sobel(source, x, y)) / 8)
        store_canonical(target.data, y * target.pitch + x, slope)
