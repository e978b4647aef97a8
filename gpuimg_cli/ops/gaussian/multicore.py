"""NumPy converts and pads the rows, so that one loop, compiled once, serves all passes and all types."""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from .layout import MOST

#: So many padded samples at a time stay in the cache.
_CHUNK = 2**17
#: And so do a bell's height of rows, this many samples wide.
_STRIP = 1024
_QUARTER = np.float32(0.25)

#: The first five arguments of `_smooth`, from a strip's row on.
Window = tuple[np.ndarray, np.ndarray, int, int, np.ndarray]


def gaussian(image: np.ndarray, bells: list[list[float]], slices: int) -> np.ndarray:
    pixels = np.atleast_3d(image)
    *z, y, x = (np.array(weights, np.float32) for weights in bells)
    first, second = (np.empty((len(pixels), pixels[0].size), np.float32) for _ in range(2))
    _smooth.prepare(x, np.arange(1), 0, 0, x, x, first, 0, 0)

    over_bands(_along_x, (*first.shape, len(x) // 32 + 1), pixels, x, first)
    over_bands(_along_y, (*first.shape, len(y) // 32 + 1), first, len(pixels) // slices, y, second)
    if not z:
        return second.reshape(image.shape)
    source, target = second.reshape(slices, -1), first.reshape(slices, -1)
    over_bands(_along_z, (source.shape[1], slices, len(z[0]) // 32 + 1), source, z[0], target)
    return first.reshape(image.shape)


def _along_x(pixels: np.ndarray, bell: np.ndarray, target: np.ndarray, top: int, bottom: int) -> None:
    (_, width, channels), radius = pixels.shape, len(bell) // 2
    step = min(max(_CHUNK // ((width + 2 * radius) * channels), 1), bottom - top)
    padded, change = np.empty((step, width + 2 * radius, channels), np.float32), np.zeros(_STRIP, np.float32)
    starts = np.arange(step) * padded[0].size
    for first in range(top, bottom, step):
        rows = pixels[first : min(first + step, bottom)]
        left, middle, right = np.split(padded[: len(rows)], [radius, radius + width], axis=1)
        with np.errstate(all="ignore"):
            left[...], middle[...], right[...] = rows[:, :1], rows, rows[:, -1:]
        into = target[first : first + len(rows)]
        _smooth(padded.ravel(), starts, 0, channels, bell, change, into, 0, width * channels)


def _along_y(
    source: np.ndarray, height: int, bell: np.ndarray, target: np.ndarray, top: int, bottom: int
) -> None:
    radius, width, change = len(bell) // 2, source.shape[1], np.zeros(_STRIP, np.float32)
    for origin in range(top - top % height, bottom, height):
        first, last = max(top, origin), min(bottom, origin + height)
        starts = np.arange(first - radius, last + radius).clip(origin, origin + height - 1) * width
        _smooth(source.ravel(), starts, 1, 0, bell, change, target[first:last], 0, width)


def _along_z(source: np.ndarray, bell: np.ndarray, target: np.ndarray, start: int, stop: int) -> None:
    """Each slice is one row here. There may be few, so a thread takes a part of all of them."""
    (slices, size), radius = source.shape, len(bell) // 2
    starts = np.arange(-radius, slices + radius).clip(0, slices - 1) * size
    _smooth(source.ravel(), starts, 1, 0, bell, np.zeros(_STRIP, np.float32), target, start, stop)


@jit
def _smooth(
    samples: np.ndarray,
    starts: np.ndarray,
    dy: int,
    dx: int,
    bell: np.ndarray,
    change: np.ndarray,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """For row y, the neighbours of a weight begin at `starts[y + tap * dy] + tap * dx`. `change` is zero."""
    for left in range(start, stop, _STRIP):
        for y in range(len(result)):
            smoothed, radius = result[y, left : min(left + _STRIP, stop)], len(bell) // 2
            centres = samples[starts[y + radius * dy] + radius * dx + left :]
            window = samples[left:], starts[y:], dy, dx, bell
            for tap in range(0, 2 * radius, 4):  # four at a time pass over `change` less often
                (a, weight_a), (b, weight_b) = _neighbors(window, tap), _neighbors(window, tap + 1)
                (c, weight_c), (d, weight_d) = _neighbors(window, tap + 2), _neighbors(window, tap + 3)
                for x in range(len(smoothed)):
                    total = change[x] + _term(weight_a, a[x], centres[x]) + _term(weight_b, b[x], centres[x])
                    change[x] = total + _term(weight_c, c[x], centres[x]) + _term(weight_d, d[x], centres[x])
            unusual = np.int32(0)
            for x in range(len(smoothed)):
                smoothed[x] = value = centres[x] + change[x]
                unusual, change[x] = np.int32(unusual + ~np.isfinite(value)), 0
            if unusual:
                _mend(window, radius, centres, smoothed)


@inline
def _mend(window: Window, radius: int, centres: np.ndarray, smoothed: np.ndarray) -> None:
    """A centre that is not finite stays. A sum that only overflowed is worked out again, in quarters."""
    lost = False
    for x in range(len(smoothed)):
        value = smoothed[x] if np.isfinite(centres[x]) else centres[x]
        smoothed[x] = np.float32(np.nan) if np.isnan(value) else value
        lost |= np.isfinite(centres[x]) & ~np.isfinite(value)
    for x in range(len(smoothed) if lost else 0):
        if np.isfinite(centres[x]) and not np.isfinite(smoothed[x]):
            quarter, total = centres[x] * _QUARTER, np.float32(0)
            for tap in range(2 * radius):
                neighbors, weight = _neighbors(window, tap)
                total += _term(weight, neighbors[x] * _QUARTER, quarter)
            if np.isfinite(quarter + total):
                smoothed[x] = min(max(4.0 * np.float64(quarter + total), -MOST), MOST)


@inline
def _neighbors(window: Window, number: int) -> tuple[np.ndarray, np.float32]:
    """At a tap, with its weight. The centre's term is 0, so it is skipped, but taps past the last use it."""
    samples, starts, dy, dx, bell = window
    radius = len(bell) // 2
    tap = number + (number >= radius) if number < 2 * radius else radius
    return samples[starts[tap * dy] + tap * dx :], bell[tap]


@inline
def _term(weight: np.float32, neighbor: np.float32, centre: np.float32) -> np.float32:
    term = weight * (neighbor - centre)
    return np.float32(0) if np.isnan(neighbor) else term
