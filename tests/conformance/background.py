import numpy as np
from scipy import ndimage

from .images import by_channel

SETTINGS = [{"tile": 16}, {"tile": 31}]


def reference(image, tile=64):
    def flatten(plane):
        tops, lefts = (range(0, side, tile) for side in plane.shape)
        medians = np.array([[_median(plane[y : y + tile, x : x + tile]) for x in lefts] for y in tops])
        around = ndimage.generic_filter(medians, _mean, 3, mode="constant", cval=np.nan)
        medians = np.where(np.isnan(medians), around, medians)
        places = (np.indices(plane.shape) - (tile - 1) / 2) / tile
        return plane - ndimage.map_coordinates(medians, places, order=1, mode="nearest")

    return by_channel(flatten, image.astype(np.float64)).astype(np.float32)


def _median(values):
    finite = values[np.isfinite(values)]
    return np.median(finite) if finite.size else np.nan


def _mean(values):
    return 0 if np.isnan(values).all() else np.nanmean(values)


def compare(actual, expected, image):
    rounding = 1e-13 * np.abs(image[np.isfinite(image)].astype(np.float64)).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=2e-7, atol=rounding)
