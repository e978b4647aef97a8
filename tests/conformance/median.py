import numpy as np
from scipy import ndimage

from .images import by_channel

SETTINGS = [{}, {"size": 5}, {"size": 7}, {"size": 1}]


def reference(image, size=3):
    return by_channel(lambda plane: _median(plane, size), image)


def _median(plane, size):
    if not np.isnan(plane).any():
        return ndimage.median_filter(plane, size, mode="nearest")

    def lower_middle(window):
        values = np.sort(window[~np.isnan(window)])
        return values[(len(values) - 1) // 2] if len(values) else np.nan

    return np.where(np.isnan(plane), plane, ndimage.generic_filter(plane, lower_middle, size, mode="nearest"))
