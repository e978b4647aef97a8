import numpy as np
from scipy import ndimage

from .images import by_channel

SETTINGS = [{}, {"sigma": 2.2}]


def reference(image, sigma=1):
    def smooth(plane):
        for axis in 1, 0:
            holes = np.isnan(plane)
            present, missing = (
                ndimage.gaussian_filter1d(part, sigma, axis, mode="nearest")
                for part in (np.where(holes, 0, plane), holes.astype(float))
            )
            plane = present + missing * plane
        return plane

    return by_channel(smooth, image.astype(np.float64)).astype(np.float32)


def compare(actual, expected, image):
    spread = np.ptp(np.nan_to_num(image.astype(np.float64)))
    np.testing.assert_allclose(actual, expected, rtol=2e-7, atol=1e-5 * spread)
