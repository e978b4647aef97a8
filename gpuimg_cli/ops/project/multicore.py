"""A thread takes the columns of a tile side by side, a frame at a time, so that its loops are vectorised."""

import math
import sys
from typing import Any

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import Scratch, inline, jit
from . import ROUNDS

#: A tile has at most so many columns. It has fewer to fit into so many bytes, but at least a cache line's.
WIDEST_TILE, TILE_BYTES, CACHE_LINE = 512, 2**19, 64
_LARGEST = sys.float_info.max


def reduce(stack: np.ndarray, count: int, method: str, sigma: float, dtype: str) -> np.ndarray:
    frames = (stack.view(np.uint8) if stack.dtype == bool else stack).reshape(count, -1)
    result = np.empty(frames.shape[1], dtype)
    lines = max(TILE_BYTES // (count * CACHE_LINE), 1)
    width = min(lines * CACHE_LINE // frames.itemsize, WIDEST_TILE, len(result))
    tile, rows = Scratch(count * width, frames.dtype), Scratch((7, WIDEST_TILE), np.float64)
    last = np.array([np.inf if frames.dtype.kind == "f" else 0], frames.dtype)  # what NaN is sorted as
    loops: dict[str, tuple[Any, ...]] = {
        "median": (_medians, tile, last, rows),
        "mean": (_sums, True, rows),
        "sum": (_sums, False, rows),
        "min": (_extremes, np.fmin, -0.0),
        "max": (_extremes, np.fmax, 0.0),
        "clipped": (_clipped_means, sigma, tile, last, rows),
    }
    loop, *arguments = loops[method]
    over_bands(loop, (len(result), count), frames, result, *arguments)
    return result.reshape(-1, *stack.shape[1:])


def _extremes(
    frames: np.ndarray, result: np.ndarray, extreme: np.ufunc, zero: float, start: int, stop: int
) -> None:
    """NumPy may take either of 0.0 and -0.0. Here `zero` wins."""
    frames, result = frames[:, start:stop], result[start:stop]
    result[:] = extreme.reduce(frames)
    if result.dtype.kind == "f":
        result[np.isnan(result)] = np.nan
        if (zeros := result == 0).any():
            bits = frames.view(f"u{frames.itemsize}")
            found = np.equal(bits, np.array(zero, frames.dtype).view(bits.dtype)).any(axis=0)
            result[zeros] = np.where(found[zeros], zero, -zero)


@jit
def _sums(
    frames: np.ndarray, result: np.ndarray, averaged: bool, rows: np.ndarray, start: int, stop: int
) -> None:
    counts, totals, lows, highs = rows[0], rows[1], rows[2], rows[3]
    lows[:], highs[:] = -np.inf, np.inf
    for left in range(start, stop, WIDEST_TILE):
        right = min(left + WIDEST_TILE, stop)
        _tally(frames, left, right, lows, highs, counts, totals)
        for x in range(right - left):
            result[left + x] = _plain(totals[x] / (counts[x] if averaged or not counts[x] else 1))


@jit
def _medians(
    frames: np.ndarray, result: np.ndarray, tile: np.ndarray, last: np.ndarray, rows: np.ndarray,
    start: int, stop: int,
) -> None:  # fmt: skip
    counts, widest = rows[0], len(tile) // len(frames)
    for left in range(start, stop, widest):
        width = min(widest, stop - left)
        _load(frames, left, width, last[0], tile, counts)
        _sort(tile, len(frames), width)
        for x in range(width):
            result[left + x] = _plain(_median(tile[x::width], int(counts[x]))) if counts[x] else np.nan


@jit
def _clipped_means(
    frames: np.ndarray, result: np.ndarray, sigma: float, tile: np.ndarray, last: np.ndarray,
    rows: np.ndarray, start: int, stop: int,
) -> None:  # fmt: skip
    """`lows` and `highs` only close in, and the final bounds are those of the last round.

    A column that has lost nothing in one round gets the same bounds in the next.
    """
    counts, totals, squares, lows, highs = rows[0], rows[1], rows[2], rows[3], rows[4]
    final_lows, final_highs, widest = rows[5], rows[6], len(tile) // len(frames)
    for left in range(start, stop, widest):
        right = min(left + widest, stop)
        _load(frames, left, right - left, last[0], tile, counts)
        _sort(tile, len(frames), right - left)
        lows[:], highs[:] = -_LARGEST, _LARGEST
        final_lows[:], final_highs[:] = -_LARGEST, _LARGEST
        for _ in range(ROUNDS):
            _tally(frames, left, right, lows, highs, counts, totals)
            _deviate(frames, left, right, lows, highs, counts, totals, squares)
            settled = True
            for x in range(right - left):
                if counts[x]:
                    ranked, kept = tile[x :: right - left], int(counts[x])
                    column = ranked[_below(ranked, lows[x]) :]
                    centre, reach = _median(column, kept), sigma * math.sqrt(squares[x] / kept)
                    low, high = max(centre - reach, -_LARGEST), min(centre + reach, _LARGEST)
                    settled &= low <= column[0] and column[kept - 1] <= high
                    final_lows[x], final_highs[x] = low, high
                    lows[x], highs[x] = max(lows[x], low), min(highs[x], high)
            if settled:
                break
        _tally(frames, left, right, final_lows, final_highs, counts, totals)
        for x in range(right - left):
            result[left + x] = _plain(totals[x] / counts[x])


@inline
def _plain(value: float) -> float:
    """With NumPy's NaN for any other."""
    return value if value == value else np.nan


@inline
def _tally(
    frames: np.ndarray, left: int, right: int, lows: np.ndarray, highs: np.ndarray,
    counts: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Count and add the values within each column's bounds."""
    counts[:], totals[:] = 0, 0
    for frame in range(len(frames)):
        row = frames[frame, left:right]
        for x in range(len(row)):
            value = np.float64(row[x])
            kept = (lows[x] <= value) & (value <= highs[x])
            counts[x] += 1.0 if kept else 0.0
            totals[x] += value if kept else 0.0


@inline
def _deviate(
    frames: np.ndarray, left: int, right: int, lows: np.ndarray, highs: np.ndarray,
    counts: np.ndarray, totals: np.ndarray, squares: np.ndarray,
) -> None:  # fmt: skip
    """Add the squares of those values' distances from their mean, which takes the place of their total."""
    for x in range(right - left):
        totals[x], squares[x] = totals[x] / counts[x], 0
    for frame in range(len(frames)):
        row = frames[frame, left:right]
        for x in range(len(row)):
            value = np.float64(row[x])
            square = (value - totals[x]) * (value - totals[x])
            squares[x] += square if (lows[x] <= value) & (value <= highs[x]) else 0.0


@inline
def _load(frames: np.ndarray, left: int, width: int, last: Any, tile: np.ndarray, counts: np.ndarray) -> None:
    """Copy so many columns, with `last` for NaN, and count their other values."""
    counts[:] = 0
    for frame in range(len(frames)):
        row, copy = frames[frame, left : left + width], tile[frame * width :]
        for x in range(len(row)):
            value = row[x]
            copy[x] = value if value == value else last
            counts[x] += 1.0 if value == value else 0.0


@inline
def _sort(tile: np.ndarray, count: int, width: int) -> None:
    """Batcher's merge exchange, on all the columns at once. Each step swaps runs of `run` rows."""
    half = 1
    while 2 * half < count:
        half *= 2
    run = half
    while run:
        distance, first, merged = run, 0, half
        while distance:
            for top in range(first, count - distance, 2 * run):
                bottom = min(top + run, count - distance)
                _swap(tile[top * width : bottom * width], tile[(top + distance) * width :])
            distance, first, merged = merged - run, run, merged // 2
        run //= 2


@inline
def _swap(lesser: np.ndarray, greater: np.ndarray) -> None:
    for x in range(len(lesser)):
        a, b = lesser[x], greater[x]
        lesser[x], greater[x] = a if a < b else b, b if a < b else a


@inline
def _below(ranked: np.ndarray, low: float) -> int:
    """How many values are less than `low`. One has to be no less."""
    count = 0
    while ranked[count] < low:
        count += 1
    return count


@inline
def _median(ranked: np.ndarray, count: int) -> float:
    """Of the first so many."""
    lower, upper = np.float64(ranked[(count - 1) // 2]), np.float64(ranked[count // 2])
    both = 0.0 + lower + upper
    return lower / 2 + upper / 2 if math.isinf(both) else both / 2
