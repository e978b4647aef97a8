"""Smoothing a run of pixels along a line, be it a row or a column, in shared memory or in an image.

A line is (data, start, step): its pixel `at` is `data[start + at * step]`. One in an image has two more
members, the least and the greatest `at`, beyond which its end pixels repeat.

A run is first smoothed as if all were finite, and with weights of 0 beyond the bell. Where that is wrong
the result is not finite, and `finish` works it out again.
"""

import functools
import math
import operator
from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    device,
    f32,
    i32,
    i64,
    maximum,
    minimum,
    select,
    strided,
    unrolled,
)
from ...backends.cuda.keys import store_canonical
from .layout import TAPS

Line = Any


@unrolled
def row_of(image: Pixels, x: Any, y: Any, channel: Any) -> Line:
    """The line to the right from a sample."""
    start = i64(y) * image.pitch + i64(x) * image.channels + channel
    return image.data, start, image.channels, 0 - i32(x), image.width - 1 - i32(x)


@unrolled
def column_of(image: Pixels, sample: Any, y: Any) -> Line:
    """The line down from a sample of row `y`."""
    return image.data, i64(y) * image.pitch + sample, image.pitch, 0 - i32(y), image.height - 1 - i32(y)


def _index(line: Line, first: Any, offset: int = 0) -> Any:
    """In shared memory, a constant `offset` costs no instruction."""
    _, start, step, *ends = line
    if ends:
        return start + i64(minimum(maximum(i32(first) + offset, ends[0]), ends[1])) * step
    return start + i64(first) * step + i64(offset) * step


@unrolled
def read(line: Line, first: Any, count: int, stride: int) -> Any:
    return tuple(f32(line[0][_index(line, first, at * stride)]) for at in range(count))


@unrolled
def write(line: Line, first: Any, values: Any, stride: int) -> None:
    """Last to first, so that at the line's end its own value replaces those from beyond."""
    for at, value in reversed(list(enumerate(values))):
        line[0][_index(line, first, at * stride)] = value


@unrolled
def near_weights(bell: Pointer, radius: Any, reach: int) -> Any:
    """Those at a distance of 1 to `reach`."""
    return tuple(bell[radius + distance] for distance in range(1, reach + 1))


@unrolled
def smooth_near(line: Line, weights: Any, count: int) -> Any:
    """What one pixel gains from another, the other loses: the two share a product."""
    reach = len(weights)
    values = read(line, -reach, count + 2 * reach, 1)

    @functools.cache
    def flow(left: int, distance: int) -> Any:
        return weights[distance - 1] * (values[left + distance] - values[left])

    results = []
    for at in range(reach, reach + count):
        change = f32(0)
        for distance in range(reach, 0, -1):
            change = change - flow(at - distance, distance)
        for distance in range(1, reach + 1):
            change = change + flow(at, distance)
        results.append(values[at] + change)
    return tuple(results)


@unrolled
def _add_taps(
    line: Line, bell: Pointer, radius: Any, tap: Any, count: int, centres: Any, changes: Any
) -> Any:
    values = read(line, i32(tap) - radius, len(centres) + count - 1, 1)
    for at in range(count):
        weight, pairs = bell[i64(tap) + at], zip(changes, centres, values[at:], strict=False)
        changes = tuple(change + weight * (value - centre) for change, centre, value in pairs)
    return changes


@unrolled
def _zeros(like: Any) -> Any:
    return (f32(0),) * len(like)


@unrolled
def _added(centres: Any, changes: Any) -> Any:
    return tuple(map(operator.add, centres, changes))


@device
def smooth_far(line: Line, bell: Pointer, radius: int, centres: Any) -> Any:
    """For any radius. The first of the odd number of weights goes alone, so that whole sigmas waste none."""
    changes = _add_taps(line, bell, radius, 0, 1, centres, _zeros(centres))
    for tap in strided(1, 2 * radius + 1, TAPS):
        changes = _add_taps(line, bell, radius, tap, TAPS, centres, changes)
    return _added(centres, changes)


@unrolled
def _is_finite(values: Any) -> Any:
    return abs(functools.reduce(operator.add, values)) < math.inf


@unrolled
def _term(line: Line, at: Any, weight: Any, centre: Any) -> Any:
    (neighbor,) = read(line, at, 1, 1)
    return select(neighbor == neighbor, weight * (neighbor - centre), f32(0))


@unrolled
def _store(line: Line, at: Any, value: Any) -> None:
    store_canonical(line[0], _index(line, at), value)


@device
def finish(source: Line, target: Line, bell: Pointer, radius: int, results: Any) -> None:
    """Write the run's results, or if any is not finite, work them out again with care."""
    if _is_finite(results):
        write(target, 0, results, 1)
        return
    for back in strided(0, len(results), 1):
        at = len(results) - 1 - back
        centre, change = read(source, at, 1, 1)[0], f32(0)
        if math.isfinite(centre):
            for tap in strided(0, 2 * radius + 1, 1):
                change += _term(source, at + tap - radius, bell[tap], centre)
        _store(target, at, centre + change)
