import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from ..alpha import channels_of

#: So many samples of a row at a time keep a bell's height of rows in the cache.
_CHUNK = 1024


def gaussian(image: np.ndarray, weights: list[float]) -> np.ndarray:
    rounded, rows = np.array(weights, np.float32), image.reshape(len(image), -1)
    across, result = np.empty(rows.shape, np.float32), np.empty(rows.shape, np.float32)
    over_bands(_convert, len(rows), rows, result)
    over_bands(_smooth_rows, len(rows), result, across, rounded, channels_of(image))
    over_bands(_smooth_columns, len(rows), across, result, rounded)
    return result.reshape(image.shape)


def _convert(image: np.ndarray, floats: np.ndarray, top: int, bottom: int) -> None:
    """Apart from the loops, which are then compiled once for all types."""
    with np.errstate(all="ignore"):
        floats[top:bottom] = image[top:bottom]


@jit
def _smooth_rows(
    image: np.ndarray, result: np.ndarray, weights: np.ndarray, channels: int, top: int, bottom: int
) -> None:
    length, margin = image.shape[1], len(weights) // 2 * channels
    padded, change = np.empty(length + 2 * margin, np.float32), np.zeros(_CHUNK, np.float32)
    centres, starts = padded[margin : margin + length], np.arange(len(weights)) * channels
    for y in range(top, bottom):
        for x in range(length):
            centres[x] = image[y, x]
        for x in range(margin):
            padded[x] = centres[x % channels]
            padded[margin + length + x] = centres[length - channels + x % channels]
        for left in range(0, length, _CHUNK):
            _smooth(padded[left:], starts, weights, change, result[y, left : left + _CHUNK])


@jit
def _smooth_columns(
    image: np.ndarray, result: np.ndarray, weights: np.ndarray, top: int, bottom: int
) -> None:
    height, length = image.shape
    samples, change, starts = image.ravel(), np.zeros(_CHUNK, np.float32), np.empty(len(weights), np.int64)
    for left in range(0, length, _CHUNK):
        for y in range(top, bottom):
            for tap in range(len(weights)):
                starts[tap] = min(max(y + tap - len(weights) // 2, 0), height - 1) * length
            _smooth(samples[left:], starts, weights, change, result[y, left : left + _CHUNK])


@inline
def _smooth(
    samples: np.ndarray, starts: np.ndarray, weights: np.ndarray, change: np.ndarray, result: np.ndarray
) -> None:
    """The neighbours of each weight begin at its start. `change` is zero before and after."""
    centres, whole = samples[starts[len(weights) // 2] :], len(weights) // 4 * 4
    for tap in range(0, whole, 4):  # four at a time pass over `change` less often
        a, b, c, d = (
            samples[starts[tap] :],
            samples[starts[tap + 1] :],
            samples[starts[tap + 2] :],
            samples[starts[tap + 3] :],
        )
        wa, wb, wc, wd = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
        for x in range(len(result)):
            total = change[x] + _term(wa, a[x], centres[x]) + _term(wb, b[x], centres[x])
            change[x] = total + _term(wc, c[x], centres[x]) + _term(wd, d[x], centres[x])
    for tap in range(whole, len(weights)):
        weight, neighbors = weights[tap], samples[starts[tap] :]
        for x in range(len(result)):
            change[x] += _term(weight, neighbors[x], centres[x])
    for x in range(len(result)):
        value = centres[x] + change[x] if np.isfinite(centres[x]) else centres[x]
        result[x] = np.float32(np.nan) if np.isnan(value) else value
        change[x] = 0


@inline
def _term(weight: np.float32, neighbor: np.float32, centre: np.float32) -> np.float32:
    term = weight * (neighbor - centre)
    return np.float32(0) if np.isnan(neighbor) else term
