import math

import numpy as np

from ...backends import progress


def gradient(image: np.ndarray) -> np.ndarray:
    if image.ndim == 3:
        return np.dstack([gradient(image[..., channel]) for channel in range(image.shape[2])])
    height, width = image.shape
    pixels = progress.listed(image)
    result = np.empty((height, width), np.float32)
    with np.errstate(all="ignore"):
        for y in progress.rows(height):
            rows = pixels[max(y - 1, 0)], pixels[y], pixels[min(y + 1, height - 1)]
            for x, centre in enumerate(pixels[y]):
                window = [row[column] for row in rows for column in (max(x - 1, 0), x, min(x + 1, width - 1))]
                nw, n, ne, w, _, e, sw, s, se = (centre if math.isnan(value) else value for value in window)
                across = rise(nw, ne) + 2 * rise(w, e) + rise(sw, se)
                down = rise(nw, sw) + 2 * rise(n, s) + rise(ne, se)
                slope = math.sqrt(across * across + down * down) / 8
                result[y, x] = math.nan if math.isnan(centre) or math.isnan(slope) else slope
    return result


def rise(start: float, end: float) -> float:
    return 0.0 if start == end else float(end - start)
