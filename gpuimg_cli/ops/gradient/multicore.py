import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from ..alpha import channels_of


def gradient(image: np.ndarray) -> np.ndarray:
    rows = image.reshape(len(image), -1)
    result = np.empty(rows.shape, np.float32)
    over_bands(_sobel, len(rows), rows, result, channels_of(image))
    return result.reshape(image.shape)


@jit
def _sobel(image: np.ndarray, result: np.ndarray, channels: int, top: int, bottom: int) -> None:
    height, length = image.shape
    above, level, below = (
        np.empty(length + 2 * channels),
        np.empty(length + 2 * channels),
        np.empty(length + 2 * channels),
    )
    _pad(image[max(top - 1, 0)], level, channels)
    _pad(image[top], below, channels)
    for y in range(top, bottom):
        above, level, below = level, below, above
        _pad(image[min(y + 1, height - 1)], below, channels)
        nw, n, ne = above[0:], above[channels:], above[2 * channels :]
        w, centres, e = level[0:], level[channels:], level[2 * channels :]
        sw, s, se = below[0:], below[channels:], below[2 * channels :]
        slopes = result[y]
        for x in range(length):
            centre = centres[x]
            across = _rise(nw[x], ne[x], centre) + 2 * _rise(w[x], e[x], centre) + _rise(sw[x], se[x], centre)
            down = _rise(nw[x], sw[x], centre) + 2 * _rise(n[x], s[x], centre) + _rise(ne[x], se[x], centre)
            slope = np.sqrt(across * across + down * down) / 8
            slopes[x] = np.float32(np.nan) if np.isnan(centre) | np.isnan(slope) else np.float32(slope)


@inline
def _pad(row: np.ndarray, padded: np.ndarray, channels: int) -> None:
    inside = padded[channels:]
    for x in range(len(row)):
        inside[x] = row[x]
    for channel in range(channels):
        padded[channel], inside[len(row) + channel] = row[channel], row[len(row) - channels + channel]


@inline
def _rise(start: float, end: float, centre: float) -> float:
    start = centre if np.isnan(start) else start
    end = centre if np.isnan(end) else end
    return 0.0 if start == end else end - start
