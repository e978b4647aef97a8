import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .images import by_channel

SETTINGS = [{}]
SOBEL = np.outer([1, 2, 1], [-1, 0, 1]) / 8


def reference(image):
    def slope(plane):
        windows = sliding_window_view(np.pad(plane, 1, "edge"), (3, 3))
        windows = np.where(np.isnan(windows), plane[..., None, None], windows)
        return np.hypot(*((windows * weights).sum(axis=(2, 3)) for weights in (SOBEL, SOBEL.T)))

    return by_channel(slope, image.astype(np.float64)).astype(np.float32)


def compare(actual, expected, image):
    np.testing.assert_allclose(actual, expected, rtol=2e-7, atol=1e-12)
