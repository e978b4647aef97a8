import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from ..alpha import channels_of

#: So many samples at a time keep their float64 values in the cache.
_CHUNK = 2**17


def gradient(image: np.ndarray) -> np.ndarray:
    rows, channels = image.reshape(len(image), -1), channels_of(image)
    result, step = np.empty(rows.shape, np.float32), max(_CHUNK // rows.shape[1], 4)
    sobel = _sobel.specialize(np.empty((1, 1)), result, channels)

    def filter_band(top: int, bottom: int) -> None:
        """NumPy widens and pads the rows, so that the loop is compiled once for all types."""
        padded = np.empty((min(step, bottom - top) + 2, rows.shape[1] + 2 * channels))
        for first in range(top, bottom, step):
            end = min(first + step, bottom)
            part = rows.take(np.arange(first - 1, end + 1), axis=0, mode="clip")
            np.concatenate([part[:, :channels], part, part[:, -channels:]], axis=1, out=padded[: len(part)])
            sobel(padded, result[first:end], channels)

    over_bands(filter_band, len(rows))
    return result.reshape(image.shape)


@jit
def _sobel(padded: np.ndarray, result: np.ndarray, channels: int) -> None:
    for y in range(len(result)):
        nw, n, ne = padded[y], padded[y, channels:], padded[y, 2 * channels :]
        w, centres, e = padded[y + 1], padded[y + 1, channels:], padded[y + 1, 2 * channels :]
        sw, s, se = padded[y + 2], padded[y + 2, channels:], padded[y + 2, 2 * channels :]
        slopes = result[y]
        for x in range(len(slopes)):
            centre = centres[x]
            across = _rise(nw[x], ne[x], centre) + 2 * _rise(w[x], e[x], centre) + _rise(sw[x], se[x], centre)
            down = _rise(nw[x], sw[x], centre) + 2 * _rise(n[x], s[x], centre) + _rise(ne[x], se[x], centre)
            slope = np.sqrt(across * across + down * down) / 8
            slopes[x] = np.float32(np.nan) if np.isnan(centre) | np.isnan(slope) else np.float32(slope)


@inline
def _rise(start: float, end: float, centre: float) -> float:
    start = centre if np.isnan(start) else start
    end = centre if np.isnan(end) else end
    return 0.0 if start == end else end - start
