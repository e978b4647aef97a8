import math

import numpy as np

from ...backends import progress


def median(image: np.ndarray, size: int) -> np.ndarray:
    height, width = image.shape[:2]
    radius = size // 2
    pixels = image.reshape(height, width, -1).tolist()
    result = image.reshape(height, width, -1).copy()
    for y in progress.rows(height):
        rows = [pixels[min(max(y + dy, 0), height - 1)] for dy in range(-radius, radius + 1)]
        for x in range(width):
            columns = [min(max(x + dx, 0), width - 1) for dx in range(-radius, radius + 1)]
            for channel, centre in enumerate(pixels[y][x]):
                if not math.isnan(centre):
                    result[y, x, channel] = middle([row[column][channel] for row in rows for column in columns])
    return result.reshape(image.shape)


def middle(window: list[float]) -> float:
    if isinstance(window[0], float):
        window = [value for value in window if not math.isnan(value)]
        window.sort(key=lambda value: (value, math.copysign(1, value)))  # -0.0 before 0.0
    else:
        window.sort()
    return window[(len(window) - 1) // 2]
