import math

import numpy as np

from ...backends import progress
from .layout import MOST


def gaussian(image: np.ndarray, weights: list[float]) -> np.ndarray:
    if image.ndim == 3:
        return np.dstack([gaussian(image[..., channel], weights) for channel in range(image.shape[2])])
    with np.errstate(all="ignore"):
        rounded = [np.float32(weight) for weight in weights]
        across = smooth_rows(image.astype(np.float32), rounded)
        return smooth_rows(across.T, rounded).T.copy()


def smooth_rows(image: np.ndarray, weights: list[np.float32]) -> np.ndarray:
    height, width = image.shape
    result = np.empty((height, width), np.float32)
    for y in progress.rows(height):
        row = list(image[y])
        for x, centre in enumerate(row):
            reach = range(x - len(weights) // 2, x + len(weights) // 2 + 1)
            near = [row[min(max(at, 0), width - 1)] for at in reach]
            value = _smoothed(centre, near, weights) if math.isfinite(centre) else centre
            if math.isfinite(centre) and not math.isfinite(value):
                quarter = _smoothed(centre / 4, [each / 4 for each in near], weights)
                value = min(max(4 * quarter, -MOST), MOST) if math.isfinite(quarter) else value
            result[y, x] = math.nan if math.isnan(value) else value
    return result


def _smoothed(centre: np.float32, near: list[np.float32], weights: list[np.float32]) -> np.float32:
    change = np.float32(0)
    for weight, neighbor in zip(weights, near, strict=True):
        if not math.isnan(neighbor):
            change += weight * (neighbor - centre)
    return centre + change
