"""NumPy converts and pads the rows, so that one loop, compiled once, serves both passes and all types."""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from .layout import MOST

#: So many padded samples at a time stay in the cache.
_CHUNK = 2**17
#: And so do a bell's height of rows, this many samples wide.
_STRIP = 1024
_QUARTER = np.float32(0.25)


def gaussian(image: np.ndarray, weights: list[float]) -> np.ndarray:
    pixels, bell, radius = np.atleast_3d(image), np.array(weights, np.float32), len(weights) // 2
    height, width, channels = pixels.shape
    across, result = (np.empty((height, width * channels), np.float32) for _ in range(2))
    _smooth.prepare(bell, np.arange(1), 0, 0, bell, bell, result)

    def along_rows(top: int, bottom: int) -> None:
        step = min(max(_CHUNK // ((width + 2 * radius) * channels), 1), bottom - top)
        padded, change = (
            np.empty((step, width + 2 * radius, channels), np.float32),
            np.zeros(_STRIP, np.float32),
        )
        starts = np.arange(step) * padded[0].size
        for first in range(top, bottom, step):
            rows = pixels[first : min(first + step, bottom)]
            left, middle, right = np.split(padded[: len(rows)], [radius, radius + width], axis=1)
            with np.errstate(all="ignore"):
                left[...], middle[...], right[...] = rows[:, :1], rows, rows[:, -1:]
            _smooth(padded.ravel(), starts, 0, channels, bell, change, across[first : first + len(rows)])

    def along_columns(top: int, bottom: int) -> None:
        starts = np.arange(top - radius, bottom + radius).clip(0, height - 1) * (width * channels)
        _smooth(across.ravel(), starts, 1, 0, bell, np.zeros(_STRIP, np.float32), result[top:bottom])

    work = *image.shape, radius // 16 + 1
    over_bands(along_rows, work)
    over_bands(along_columns, work)
    return result.reshape(image.shape)


@jit
def _smooth(
    samples: np.ndarray,
    starts: np.ndarray,
    dy: int,
    dx: int,
    bell: np.ndarray,
    change: np.ndarray,
    result: np.ndarray,
) -> None:
    """For row y, the neighbours of a weight begin at `starts[y + tap * dy] + tap * dx`. `change` is zero."""
    for left in range(0, result.shape[1], _STRIP):
        for y in range(len(result)):
            smoothed, radius = result[y, left : left + _STRIP], len(bell) // 2
            centres = samples[starts[y + radius * dy] + radius * dx + left :]
            # Two at a time pass over `change` less often. The centre adds nothing.
            for pair in range(radius):
                first, second = 2 * pair + (2 * pair >= radius), 2 * pair + 1 + (2 * pair + 1 >= radius)
                a, weight_a = samples[starts[y + first * dy] + first * dx + left :], bell[first]
                b, weight_b = samples[starts[y + second * dy] + second * dx + left :], bell[second]
                for x in range(len(smoothed)):
                    change[x] = (
                        change[x] + _term(weight_a, a[x], centres[x]) + _term(weight_b, b[x], centres[x])
                    )
            lost = False
            for x in range(len(smoothed)):
                value = centres[x] + change[x] if np.isfinite(centres[x]) else centres[x]
                smoothed[x] = np.float32(np.nan) if np.isnan(value) else value
                lost |= np.isfinite(centres[x]) & ~np.isfinite(value)
                change[x] = 0
            for x in range(len(smoothed) if lost else 0):
                if np.isfinite(centres[x]) and not np.isfinite(smoothed[x]):
                    quarter, total = centres[x] * _QUARTER, np.float32(0)
                    for tap in range(len(bell)):
                        neighbor = samples[starts[y + tap * dy] + tap * dx + left + x]
                        total += _term(bell[tap], neighbor * _QUARTER, quarter)
                    if np.isfinite(quarter + total):
                        smoothed[x] = min(max(4.0 * np.float64(quarter + total), -MOST), MOST)


@inline
def _term(weight: np.float32, neighbor: np.float32, centre: np.float32) -> np.float32:
    term = weight * (neighbor - centre)
    return np.float32(0) if np.isnan(neighbor) else term
