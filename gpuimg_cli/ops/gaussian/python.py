import math

import numpy as np

from ...backends import progress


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
            change = np.float32(0)
            for at, weight in enumerate(weights, x - len(weights) // 2):
                neighbor = row[min(max(at, 0), width - 1)]
                if not math.isnan(neighbor):
                    change += weight * (neighbor - centre)
            value = centre + change if math.isfinite(centre) else centre
            result[y, x] = math.nan if math.isnan(value) else value
    return result
