"""Meijster's algorithm. OpenCV's precise transform works in float32, so it is inexact on large images."""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import Scratch, inline, jit
from ...backends.scans import run_end


def distance(background: np.ndarray) -> np.ndarray:
    height, width = background.shape
    gaps, result = np.empty((height, width), np.uint32), np.empty((height, width), np.float32)
    over_bands(_find_gaps, (width, height), background, Scratch(width, np.uint32), gaps)
    over_bands(_measure_rows, (height, width), gaps, Scratch((width, 3), np.int64), result)
    return result


@jit
def _find_gaps(background: np.ndarray, carried: np.ndarray, gaps: np.ndarray, left: int, right: int) -> None:
    """In a column with no background they are the image's height or more."""
    height = len(gaps)
    carried[:] = height
    for y in range(height):
        pixels, row = background[y, left:right], gaps[y, left:right]
        for x in range(len(row)):
            row[x] = carried[x] = np.uint32(0) if pixels[x] else np.uint32(carried[x] + 1)
    for y in range(height - 2, -1, -1):
        row = gaps[y, left:right]
        for x in range(len(row)):
            row[x] = carried[x] = min(row[x], np.uint32(carried[x] + 1))


@jit
def _measure_rows(gaps: np.ndarray, stack: np.ndarray, result: np.ndarray, top: int, bottom: int) -> None:
    """No pixel is nearest to a column beyond a background pixel of its row, so each run stands alone."""
    height, width = gaps.shape
    for y in range(top, bottom):
        row, distances = gaps[y], result[y]
        x = 0
        while x < width:
            first = x
            if row[x] == 0:
                x = run_end(row, x)
                distances[first:x] = 0
                continue
            while x < width and row[x] != 0:
                x += 1
            run = slice(max(first - 1, 0), x + 1)
            _lower_envelope(row[run], height, stack, distances[run])


@inline
def _lower_envelope(gaps: np.ndarray, height: int, stack: np.ndarray, distances: np.ndarray) -> None:
    """The stack holds a column, its squared gap, and the first x that is nearest to it."""
    top = -1
    for column in range(len(gaps)):
        gap = np.int64(gaps[column])
        if gap >= height:
            continue
        first = 0
        while top >= 0:
            other, square, since = stack[top, 0], stack[top, 1], stack[top, 2]
            excess, slope = column**2 + gap**2 - other**2 - square, 2 * (column - other)
            if excess >= slope * since:
                first = excess // slope + 1
                break
            top -= 1
        if first < len(gaps):
            top += 1
            stack[top, 0], stack[top, 1], stack[top, 2] = column, gap**2, first

    if top < 0:
        distances[:] = np.inf
        return
    for x in range(len(gaps) - 1, -1, -1):
        distances[x] = np.sqrt(np.float64((x - stack[top, 0]) ** 2 + stack[top, 1]))
        top -= x == stack[top, 2]
