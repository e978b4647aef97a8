import numpy as np

from ...backends import progress


def within(grey: np.ndarray, low: np.generic, high: np.generic) -> np.ndarray:
    least, most = float(low), float(high)
    mask = np.empty(grey.shape, bool)
    for y in progress.rows(len(grey)):
        mask[y] = [least <= value <= most for value in grey[y].tolist()]
    return mask
