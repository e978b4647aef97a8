"""Smoothing a run of pixels along a line, be it a row or a column, in shared memory or in an image.

A line is (data, start, step): its pixel `at` is `data[start + at * step]`. One in an image has two more
members, the least and the greatest `at`, beyond which its end pixels repeat.

A run is first smoothed as if all were finite, and with weights of 0 beyond the bell. Where that is wrong
the result is not finite, and `finish` works the run out again.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    device,
    f32,
    i32,
    i64,
    maximum,
    minimum,
    reinterpret,
    select,
    strided,
    trailing_zeros,
    unrolled,
)
from ...backends.cuda.keys import canonical_bits
from .layout import MOST, TAPS

Line = Any


@unrolled
def row_of(image: Pixels, x: Any, y: Any, channel: Any) -> Line:
    """The line to the right from a sample."""
    start = i64(y) * image.pitch + i64(x) * image.channels + channel
    return image.data, start, image.channels, 0 - i32(x), image.width - 1 - i32(x)


@unrolled
def column_of(image: Pixels, sample: Any, top: Any, length: Any, apart: Any, at: Any) -> Line:
    """The line down from pixel `at` of a column, whose pixels lie so many rows `apart` from row `top` on."""
    start = i64(i32(top) + i32(at) * i32(apart)) * image.pitch + sample
    return image.data, start, image.pitch * i32(apart), 0 - i32(at), i32(length) - 1 - i32(at)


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
def near_weights(bell: Pointer, radius: int) -> Any:
    """Those at a distance of 1 to `radius`."""
    return tuple(bell[radius + distance] for distance in range(1, radius + 1))


@unrolled
def smooth_near(line: Line, weights: Any, count: int) -> Any:
    """What one pixel gains from another, the other loses: the two share a product."""
    radius = len(weights)
    values = read(line, -radius, count + 2 * radius, 1)

    @functools.cache
    def flow(left: int, distance: int) -> Any:
        return weights[distance - 1] * (values[left + distance] - values[left])

    results = []
    for at in range(radius, radius + count):
        change = f32(0)
        for distance in range(radius, 0, -1):
            change = change - flow(at - distance, distance)
        for distance in range(1, radius + 1):
            change = change + flow(at, distance)
        results.append(values[at] + change)
    return tuple(results)


@unrolled
def _begin(line: Line, radius: Any, centres: Any) -> Any:
    """A run under way: its pixels, their changes so far, and all but the last of their next neighbours."""
    return centres, (f32(0),) * len(centres), read(line, 0 - i32(radius), len(centres) - 1, 1)


@unrolled
def _add_taps(line: Line, bell: Pointer, radius: Any, tap: Any, count: int, run: Any, careful: bool) -> Any:
    """With care, a term that is NaN is left out."""
    centres, changes, known = run[0], list(run[1]), run[2]
    values = known + read(line, i32(tap) - radius + len(known), count, 1)
    for step in range(count):
        weight = bell[i64(tap) + step]
        for at, centre in enumerate(centres):
            term = weight * (values[at + step] - centre)
            total = changes[at] + term
            changes[at] = select(term == term, total, changes[at]) if careful else total
    return centres, tuple(changes), values[count:]


@unrolled
def _end(run: Any, careful: bool) -> Any:
    pairs = zip(run[0], run[1], strict=True)
    if not careful:
        return tuple(centre + change for centre, change in pairs)
    values = [select(abs(centre) < math.inf, centre + change, centre) for centre, change in pairs]
    return tuple(reinterpret(canonical_bits(value, np.float32), np.uint32, np.float32) for value in values)


def _smoother(careful: bool) -> Any:
    @device
    def smooth(line: Line, bell: Pointer, radius: int, centres: Any) -> Any:
        """For any radius. The first of the odd number of weights goes alone, so whole sigmas waste none."""
        run = _add_taps(line, bell, radius, 0, 1, _begin(line, radius, centres), careful)
        for tap in strided(1, 2 * radius + 1, TAPS):
            run = _add_taps(line, bell, radius, tap, TAPS, run, careful)
        return _end(run, careful)

    return smooth


smooth_far, _smooth_with_care = _smoother(False), _smoother(True)


@unrolled
def _is_finite(values: Any) -> Any:
    return abs(functools.reduce(operator.add, values)) < math.inf


@unrolled
def _centres(line: Line, like: Any) -> Any:
    return read(line, 0, len(like), 1)


@unrolled
def _overflowed(results: Any, centres: Any) -> Any:
    """A bit for each finite pixel whose result is not."""
    pairs = enumerate(zip(results, centres, strict=True))
    lost = (
        select(abs(new) < math.inf, 0, select(abs(old) < math.inf, 1 << at, 0)) for at, (new, old) in pairs
    )
    return functools.reduce(operator.or_, lost)


@unrolled
def _quarter(line: Line, at: Any) -> Any:
    return f32(line[0][_index(line, at)]) * f32(0.25)


@unrolled
def _add_quarter(line: Line, bell: Pointer, radius: Any, at: Any, tap: Any, change: Any) -> Any:
    term = bell[i64(tap)] * (_quarter(line, i32(at) + i32(tap) - i32(radius)) - _quarter(line, at))
    return select(term == term, change + term, change)


@unrolled
def _write_whole(line: Line, at: Any, quarter: Any) -> None:
    line[0][_index(line, at)] = minimum(maximum(quarter * f32(4), f32(-MOST)), f32(MOST))


@unrolled
def _holds(line: Line, at: Any) -> Any:
    return i32(at) <= (line[4] if len(line) > 3 else 2**30)


@device
def _mend(source: Line, target: Line, bell: Pointer, radius: int, lost: int) -> None:
    """Work those pixels out once more, from a quarter of each value."""
    while lost:
        at, lost, change = i32(trailing_zeros(lost)), lost & lost - 1, f32(0)
        for tap in strided(0, 2 * radius + 1, 1):
            change = _add_quarter(source, bell, radius, at, tap, change)
        quarter = _quarter(source, at) + change
        if abs(quarter) < math.inf and _holds(target, at):
            _write_whole(target, at, quarter)


@device
def finish(source: Line, target: Line, bell: Pointer, radius: int, results: Any) -> None:
    """Write the run's results. If any is not finite, work them out again first."""
    lost = i32(0)
    if not _is_finite(results):
        centres = _centres(source, results)
        results = _smooth_with_care(source, bell, radius, centres)
        lost = i32(_overflowed(results, centres))
    write(target, 0, results, 1)
    _mend(source, target, bell, radius, lost)
