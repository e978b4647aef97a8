import math

import numpy as np

from ...backends import progress


def to_grey(image: np.ndarray) -> np.ndarray:
    grey = np.empty(image.shape[:2], image.dtype)
    for y in progress.rows(len(image)):
        for x, pixel in enumerate(image[y].tolist()):
            if len(pixel) == 2:
                grey[y, x] = pixel[0]
                continue
            weighted = 299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]
            if isinstance(weighted, int):
                grey[y, x] = (weighted + 500) // 1000
            else:
                grey[y, x] = math.nan if math.isnan(weighted) else weighted / 1000
    return grey
