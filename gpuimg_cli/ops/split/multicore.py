import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import Scratch, inline, jit
from ...backends.scans import run_end
from .squares import sides


def peaks_and_relief(depth: np.ndarray, solid: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
    *smaller, side = sides(radius)
    maxima = depth
    for step in smaller:
        grown = np.empty_like(depth)
        over_bands(_grow, depth.shape, maxima, step, Scratch(depth.shape[1] + 2 * step, np.float32), grown)
        maxima = grown
    peaks, relief = np.zeros(depth.shape, bool), np.empty_like(depth)
    over_bands(
        _find_peaks, depth.shape, depth, solid.view(np.uint8), maxima, side, radius - side // 2, peaks, relief
    )
    return peaks, relief


@jit
def _grow(
    maxima: np.ndarray, side: int, padded: np.ndarray, grown: np.ndarray, top: int, bottom: int
) -> None:
    height, width = maxima.shape
    left, middle, right = padded[:width], padded[side : side + width], padded[2 * side :]
    for y in range(top, bottom):
        _highest(maxima[max(y - side, 0)], maxima[y], maxima[min(y + side, height - 1)], middle)
        padded[:side], padded[side + width :] = middle[0], middle[-1]
        _highest(left, middle, right, grown[y])


@inline
def _highest(a: np.ndarray, b: np.ndarray, c: np.ndarray, result: np.ndarray) -> None:
    for x in range(len(result)):
        result[x] = np.fmax(np.fmax(a[x], b[x]), c[x])


@jit
def _find_peaks(
    depth: np.ndarray,
    solid: np.ndarray,
    maxima: np.ndarray,
    side: int,
    reach: int,
    peaks: np.ndarray,
    relief: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    height, width = depth.shape
    for y in range(top, bottom):
        above, row, below = depth[max(y - 1, 0)], depth[y], depth[min(y + 1, height - 1)]
        for x in range(width):
            relief[y, x] = -row[x]
        end = 0
        while end < width:
            start, end = end, run_end(solid[y], end)
            for x in range(start if solid[y, start] else end, end):
                value = row[x]
                if above[x] > value or below[x] > value:
                    continue
                if row[max(x - 1, 0)] > value or row[min(x + 1, width - 1)] > value:
                    continue
                peaks[y, x] = not _exceeded(maxima, side, reach, y, x, value)


@inline
def _exceeded(maxima: np.ndarray, side: int, reach: int, y: int, x: int, value: np.float32) -> bool:
    """The last sample of each row and column steps back, so that its square ends with the large one."""
    height, width = maxima.shape
    top, bottom = max(y - reach, 0), min(y + reach, height - 1)
    left, right = max(x - reach, 0), min(x + reach, width - 1)
    for row in range(top, bottom + side, side):
        for column in range(left, right + side, side):
            if maxima[min(row, bottom), min(column, right)] > value:
                return True
    return False


def unreached(labels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    result = np.empty(labels.shape, bool)

    def mark(top: int, bottom: int) -> None:
        np.logical_and(solid[top:bottom], labels[top:bottom] == 0, out=result[top:bottom])

    over_bands(mark, labels.shape)
    return result


def append(labels: np.ndarray, count: int, others: np.ndarray, more: int) -> int:
    def add(top: int, bottom: int) -> None:
        np.add(others[top:bottom], count, out=labels[top:bottom], where=others[top:bottom] != 0)

    if more:
        over_bands(add, labels.shape)
    return count + more
