import numpy as np

from ...backends.bands import over_bands
from ..alpha import has_alpha
from . import Line

#: So many samples at a time keep their float64 values in the cache.
_CHUNK = 2**17


def along(image: np.ndarray, colour: Line, alpha: Line, dtype: str) -> np.ndarray:
    result = np.empty(image.shape, dtype)
    step = max(_CHUNK // image[0].size, 1)

    def map_band(top: int, bottom: int) -> None:
        for first in range(top, bottom, step):
            rows = slice(first, min(first + step, bottom))
            _map(image[rows], colour, result[rows])
            if has_alpha(image):
                _map(image[rows, :, -1], alpha, result[rows, :, -1])

    over_bands(map_band, len(image))
    return result


def _map(samples: np.ndarray, line: Line, result: np.ndarray) -> None:
    with np.errstate(all="ignore"):
        values = np.subtract(samples, line.low, dtype=np.float64)
        values *= line.gain
        values += line.offset
        if result.dtype == np.uint8:
            result[...] = np.minimum(np.fmax(values, 0, out=values), 255, out=values)  # fmax makes NaN 0
        else:
            result[...] = values
            np.copyto(result, np.nan, where=np.isnan(result))
