"""Meijster's algorithm. OpenCV's precise transform works in float32, so it is inexact on large images.

No pixel is nearest to a place beyond a background pixel of its line, so each run of foreground stands alone.
"""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import Scratch, inline, jit
from ...backends.scans import run_end
from .metric import Metric


def distance(mask: np.ndarray, metric: Metric) -> np.ndarray:
    (layers, *_), (first, *_, last), beyond = *metric, metric.beyond
    squares = np.empty(mask.shape, np.int32 if beyond < 2**31 else np.int64)
    stacked, stack = squares.reshape(layers, -1), Scratch((max(metric.shape[1:]), 3), np.int64)
    carried, pixels = Scratch(stacked.shape[1], np.uint32), mask.reshape(stacked.shape)
    over_bands(_square_gaps, stacked.shape[::-1], pixels, carried, squares.dtype.type(first), beyond, stacked)
    if len(metric.shape) == 3:
        over_bands(_lower_columns, squares.shape, squares, metric.shape[1], metric.weights[1], beyond, stack)
    result = np.empty(squares.shape, np.float32)
    over_bands(_measure_rows, squares.shape, squares, last, beyond, stack, result)
    return result


@jit
def _square_gaps(
    mask: np.ndarray, carried: np.ndarray, weight: int, beyond: int, squares: np.ndarray,
    left: int, right: int,
) -> None:  # fmt: skip
    """In a column with no background the gaps are its height or more, and their squares `beyond`."""
    height, narrowed = len(squares), squares.dtype.type
    carried[: right - left] = height
    for y in range(height):
        pixels, row = mask[y, left:right], squares[y, left:right]
        for x in range(len(row)):
            row[x] = carried[x] = np.uint32(carried[x] + 1) if pixels[x] else np.uint32(0)
    for y in range(height - 1, -1, -1):
        row = squares[y, left:right]
        for x in range(len(row)):
            carried[x] = gap = min(np.uint32(row[x]), np.uint32(carried[x] + 1))
            row[x] = narrowed(weight * gap * gap) if gap < np.uint32(height) else narrowed(beyond)


@jit
def _lower_columns(
    squares: np.ndarray, height: int, weight: int, beyond: int, stack: np.ndarray, top: int, bottom: int
) -> None:
    """A band owns the runs that end in its rows. Of other runs it reads only that they are not 0."""
    for y in range(top, bottom):
        row, ceiling, x = squares[y], y - y % height, 0
        below = min(y + 1, ceiling + height - 1)
        while x < len(row):
            if row[x] == 0:
                x = run_end(row, x)
                continue
            if below == y or squares[below, x] == 0:
                above = y
                while above > ceiling and squares[above, x] != 0:
                    above -= 1
                run = squares[above : below + 1, x]
                _lower_envelope(run, weight, beyond, stack, run, False)
            x += 1


@jit
def _measure_rows(
    squares: np.ndarray,
    weight: int,
    beyond: int,
    stack: np.ndarray,
    result: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    for y in range(top, bottom):
        row, distances, x = squares[y], result[y], 0
        while x < len(row):
            first = x
            if row[x] == 0:
                x = run_end(row, x)
                distances[first:x] = 0
                continue
            while x < len(row) and row[x] != 0:
                x += 1
            run = slice(max(first - 1, 0), x + 1)
            _lower_envelope(row[run], weight, beyond, stack, distances[run], True)


@inline
def _lower_envelope(
    squares: np.ndarray, weight: int, beyond: int, stack: np.ndarray, result: np.ndarray, roots: bool
) -> None:
    """The stack holds a place, its square, and the first x that is nearest to it."""
    top = -1
    for place in range(len(squares)):
        square = np.int64(squares[place])
        if square >= beyond:
            continue
        first = 0
        while top >= 0:
            other, other_square, since = stack[top, 0], stack[top, 1], stack[top, 2]
            slope = weight * (place - other)
            excess = slope * (place + other) + square - other_square
            if excess >= 2 * slope * since:
                first = excess // (2 * slope) + 1
                break
            top -= 1
        if first < len(squares):
            top += 1
            stack[top, 0], stack[top, 1], stack[top, 2] = place, square, first

    if top < 0:
        if roots:
            result[:] = np.inf
        return
    unit = 1 / weight
    for x in range(len(squares) - 1, -1, -1):
        square = weight * (x - stack[top, 0]) ** 2 + stack[top, 1]
        if roots:
            result[x] = np.sqrt(square * unit)
        else:
            result[x] = square
        top -= x == stack[top, 2]
