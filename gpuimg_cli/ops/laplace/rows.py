"""The multicore Laplace for the types that OpenCV has no exact answer for."""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import jit
from . import offsets


def laplace_rows(image: np.ndarray, result: np.ndarray, neighbors: int) -> None:
    height, channels = len(image), image[0, 0].size
    padded = np.pad(np.atleast_3d(image), ((1, 1), (1, 1), (0, 0)), mode="edge").reshape(height + 2, -1)
    starts = np.array([(1 + dy, (1 + dx) * channels) for dy, dx in offsets(neighbors)])
    zero = np.zeros(
        1, np.float32 if image.dtype == np.float32 else np.float64
    )  # float64 is exact for integers
    white = np.iinfo(result.dtype).max if result.dtype.kind == "u" else 0
    over_bands(
        _sum_differences, image.shape, padded, result.reshape(height, -1), starts, channels, zero, white
    )


@jit
def _sum_differences(
    padded: np.ndarray,
    result: np.ndarray,
    starts: np.ndarray,
    channels: int,
    zero: np.ndarray,
    white: int,
    top: int,
    bottom: int,
) -> None:
    length = result.shape[1]
    centres, totals = np.empty(length, zero.dtype), np.empty(length, zero.dtype)
    for y in range(top, bottom):
        row = padded[y + 1, channels:]
        for x in range(length):
            centres[x], totals[x] = row[x], 0
        for neighbour in range(len(starts)):
            row = padded[y + starts[neighbour, 0], starts[neighbour, 1] :]
            for x in range(length):
                difference = centres[x] - row[x]
                totals[x] += difference if difference == difference else zero[0]
        for x in range(length):
            if np.isnan(centres[x]) or np.isnan(totals[x]):
                result[y, x] = np.nan
            else:
                result[y, x] = min(abs(totals[x]), white) if white else totals[x]
