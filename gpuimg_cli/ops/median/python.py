import math

import numpy as np

from ...backends import progress


def median(image: np.ndarray, size: int) -> np.ndarray:
    if image.ndim == 3:
        return np.dstack([median(image[..., channel], size) for channel in range(image.shape[2])])
    height, width = image.shape
    reach = range(-(size // 2), size // 2 + 1)
    pixels = progress.listed(image)
    result = image.copy()
    for y in progress.rows(height):
        rows = [pixels[min(max(y + dy, 0), height - 1)] for dy in reach]
        for x in range(width):
            if not math.isnan(pixels[y][x]):
                columns = [min(max(x + dx, 0), width - 1) for dx in reach]
                result[y, x] = middle([row[column] for row in rows for column in columns])
    return result


def middle(window: list[float]) -> float:
    if isinstance(window[0], float):
        window = [value for value in window if not math.isnan(value)]
        window.sort(key=lambda value: (value, math.copysign(1, value)))  # -0.0 before 0.0
    else:
        window.sort()
    return window[(len(window) - 1) // 2]
