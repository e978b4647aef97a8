"""From the tiles' medians to the result. `step` is 1 / tile."""

from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    device,
    f32,
    f64,
    grid_stride,
    i32,
    i64,
    kernel,
    maximum,
    minimum,
    select,
    split,
    strided,
    unrolled,
)
from ...backends.cuda.samples import load_samples, store_samples
from .layout import ROWS


@unrolled
def _way(steps: Any, tile: Any, step: Any) -> Any:
    return (f64(steps) + select(tile & 1 == 0, f64(0.5), f64(0))) * step


@unrolled
def _between(first: Any, second: Any, way: Any) -> Any:
    return first + (second - first) * way


@device
def _filled(medians: Pointer, grid: tuple[int, int, int], down: int, along: int, channel: int) -> float:
    rows, columns, channels = grid
    median = medians[(down * columns + along) * channels + channel]
    if median == median:
        return median
    total, count = f64(0), 0
    for y in strided(max(down - 1, 0), min(down + 2, rows), 1):
        for x in strided(max(along - 1, 0), min(along + 2, columns), 1):
            median = medians[(y * columns + x) * channels + channel]
            if median == median:
                total, count = total + median, count + 1
    return total / max(count, 1)


@kernel
def spread_across(medians: Pointer, wide: int, step: float, across: Pixels) -> None:
    """`across` has the background along the centres of each row of tiles. A thread owns a pixel of it."""
    columns = split(across.width - 1, wide)[0] + 1
    grid = i64(across.height), i64(columns), i64(across.channels)
    for pixel in grid_stride(across.height * across.width):
        down, x = split(pixel, across.width)
        along, steps = split(max(x - (wide >> 1), 0), wide)
        following = min(along + 1, columns - 1) if x >= wide >> 1 else 0
        for channel in strided(0, across.channels, 1):
            left = _filled(medians, grid, down, i64(along), channel)
            right = _filled(medians, grid, down, i64(following), channel)
            at = down * across.pitch + x * across.channels + channel
            across.data[at] = _between(left, right, _way(steps, wide, step))


@unrolled
def _subtract_patch(image: Pixels, across: Pixels, tall: Any, step: Any, patch: Any, result: Pixels) -> None:
    """The rows of a patch that are beyond its gap, or beyond the image, repeat the last one inside."""
    band, column = split(patch, image.pitch >> 2)
    gap, part = split(band, (tall - 1) // ROWS + 1)
    x, origin = i64(column) * 4, (i64(gap) - 1) * tall + (tall >> 1)
    least = i32(maximum(0 - origin, 0))
    most = i32(minimum(image.height - origin, tall)) - 1
    above, below = (
        load_samples(across.data, i64(row) * across.pitch + x, 4)
        for row in (maximum(gap - 1, 0), minimum(gap, across.height - 1))
    )
    steps = [minimum(maximum(part * ROWS + dy, least), most) for dy in range(ROWS)]
    starts = [(origin + each) * image.pitch + x for each in steps]
    rows = [load_samples(image.data, start, 4) for start in starts]
    for each, start, values in zip(steps, starts, rows, strict=True):
        way = _way(each, tall, step)
        flat = [
            f32(f64(value) - _between(a, b, way)) for value, a, b in zip(values, above, below, strict=True)
        ]
        store_samples(result.data, start, flat)


@kernel
def subtract(image: Pixels, across: Pixels, tall: int, step: float, patches: int, result: Pixels) -> None:
    """A thread owns 4 samples of ROWS rows that lie in one gap between the centres of two rows of tiles."""
    for patch in grid_stride(patches):
        gap = split(split(patch, image.pitch >> 2)[0], split(tall - 1, ROWS)[0] + 1)[0]
        if gap * tall + (tall >> 1) > 0 and (gap - 1) * tall + (tall >> 1) < image.height:
            _subtract_patch(image, across, tall, step, patch, result)
