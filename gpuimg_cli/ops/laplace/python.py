import math
from typing import Any

import numpy as np

from ...backends import progress
from . import offsets


@np.errstate(all="ignore")
def laplace(image: np.ndarray, neighbors: int, dtype: str) -> np.ndarray:
    if image.ndim == 3:
        return np.dstack(
            [laplace(image[..., channel], neighbors, dtype) for channel in range(image.shape[2])]
        )
    height, width = image.shape
    pixels = progress.listed(image)
    result = np.empty((height, width), dtype)
    white = np.iinfo(dtype).max if dtype.startswith("u") else None
    number: Any = np.float32 if dtype == "float32" else float
    around = offsets(neighbors)
    for y in progress.rows(height):
        for x in range(width):
            centre, total = number(pixels[y][x]), number(0)
            for dy, dx in around:
                difference = centre - pixels[min(max(y + dy, 0), height - 1)][min(max(x + dx, 0), width - 1)]
                if not math.isnan(difference):
                    total += difference
            if math.isnan(centre) or math.isnan(total):
                total = math.nan
            result[y, x] = min(abs(total), white) if white else total
    return result
