import numpy as np

from ...backends.bands import over_bands


def within(grey: np.ndarray, low: np.generic, high: np.generic) -> np.ndarray:
    mask = np.empty(grey.shape, bool)

    def mark(top: int, bottom: int) -> None:
        np.greater_equal(grey[top:bottom], low, out=mask[top:bottom])
        mask[top:bottom] &= np.less_equal(grey[top:bottom], high)

    over_bands(mark, grey.shape)
    return mask
