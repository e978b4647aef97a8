import math
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    clamp,
    f32,
    grid_stride,
    i32,
    i64,
    kernel,
    select,
    split,
    strided,
    unrolled,
)
from ...backends.cuda.keys import store_canonical


@unrolled
def contribution(weight: Any, neighbor: Any, centre: Any) -> Any:
    return select(neighbor == neighbor, weight * (neighbor - centre), f32(0))


@unrolled
def along_line(source: Pixels, x: Any, y: Any, offset: Any, vertical: Any) -> Any:
    """The pixel `offset` steps down the column or along the row."""
    step, place = select(vertical, source.pitch, 1), select(vertical, y, x)
    last = select(vertical, source.height, source.width) - 1
    return f32(source.data[i64(y) * source.pitch + x + i64(clamp(offset, 0 - place, last - place)) * step])


@kernel
def smooth(source: Pixels, target: Pixels, weights: Pointer, taps: int, vertical: int) -> None:
    """One pass. A thread owns a pixel."""
    for pixel in grid_stride(source.height * source.width):
        y, x = split(pixel, source.width)
        at = y * source.pitch + x
        centre, change = f32(source.data[at]), f32(0)
        for tap in strided(0, taps, 1):
            neighbor = along_line(source, x, y, i32(tap - (taps >> 1)), vertical != 0)
            change += contribution(weights[tap], neighbor, centre)
        store_canonical(target.data, at, centre + change if math.isfinite(centre) else centre)
