import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit


def gradient(image: np.ndarray) -> np.ndarray:
    result = np.empty(image.shape, np.float32)
    over_bands(_sobel, len(image), image, result)
    return result


@jit
def _sobel(image: np.ndarray, result: np.ndarray, top: int, bottom: int) -> None:
    height, width = image.shape
    above, level, below = np.empty(width + 2), np.empty(width + 2), np.empty(width + 2)
    _pad(image[max(top - 1, 0)], level)
    _pad(image[top], below)
    for y in range(top, bottom):
        above, level, below = level, below, above
        _pad(image[min(y + 1, height - 1)], below)
        for x in range(width):
            centre = level[x + 1]
            across = _rise(above[x], above[x + 2], centre) + 2 * _rise(level[x], level[x + 2], centre)
            across += _rise(below[x], below[x + 2], centre)
            down = _rise(above[x], below[x], centre) + 2 * _rise(above[x + 1], below[x + 1], centre)
            down += _rise(above[x + 2], below[x + 2], centre)
            slope = np.sqrt(across * across + down * down) / 8
            result[y, x] = np.float32(np.nan) if np.isnan(centre) | np.isnan(slope) else np.float32(slope)


@inline
def _pad(row: np.ndarray, padded: np.ndarray) -> None:
    for x in range(len(row)):
        padded[x + 1] = row[x]
    padded[0], padded[-1] = row[0], row[-1]


@inline
def _rise(start: float, end: float, centre: float) -> float:
    start = centre if np.isnan(start) else start
    end = centre if np.isnan(end) else end
    return 0.0 if start == end else end - start
