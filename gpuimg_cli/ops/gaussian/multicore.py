import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit


def gaussian(image: np.ndarray, weights: list[float]) -> np.ndarray:
    rounded = np.array(weights, np.float32)
    across, result = np.empty(image.shape, np.float32), np.empty(image.shape, np.float32)
    over_bands(_smooth_rows, len(image), image, across, rounded)
    over_bands(_smooth_columns, len(image), across, result, rounded)
    return result


@jit
def _smooth_rows(image: np.ndarray, result: np.ndarray, weights: np.ndarray, top: int, bottom: int) -> None:
    width, radius = image.shape[1], len(weights) // 2
    padded, change = np.empty(width + 2 * radius, np.float32), np.zeros(width, np.float32)
    centres = padded[radius : radius + width]
    for y in range(top, bottom):
        for x in range(width):
            centres[x] = image[y, x]
        padded[:radius], padded[radius + width :] = centres[0], centres[-1]
        for tap in range(len(weights)):
            _accumulate(change, weights[tap], padded[tap : tap + width], centres)
        _flush(change, centres, result[y])


@jit
def _smooth_columns(
    image: np.ndarray, result: np.ndarray, weights: np.ndarray, top: int, bottom: int
) -> None:
    change = np.zeros(image.shape[1], np.float32)
    for y in range(top, bottom):
        for tap in range(len(weights)):
            row = min(max(y + tap - len(weights) // 2, 0), len(image) - 1)
            _accumulate(change, weights[tap], image[row], image[y])
        _flush(change, image[y], result[y])


@inline
def _accumulate(change: np.ndarray, weight: np.float32, neighbors: np.ndarray, centres: np.ndarray) -> None:
    for x in range(len(change)):
        term = weight * (neighbors[x] - centres[x])
        change[x] += np.float32(0) if np.isnan(neighbors[x]) else term


@inline
def _flush(change: np.ndarray, centres: np.ndarray, result: np.ndarray) -> None:
    """Write a row's result, and clear `change` for the next."""
    for x in range(len(change)):
        value = centres[x] + change[x] if np.isfinite(centres[x]) else centres[x]
        result[x] = np.float32(np.nan) if np.isnan(value) else value
        change[x] = 0
