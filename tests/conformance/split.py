import numpy as np
from scipy import ndimage

import gpuimg_cli as gpuimg

from . import distance, watershed
from .images import grey

SETTINGS = [{"sigma": 0.5, "radius": 2}]
EIGHT = np.ones((3, 3))


def reference(image, sigma=2, radius=5):
    solid = grey(image) > 0
    # One bit of the relief can move a border, so the smoothing is gpuimg's own. Its tests hold it to SciPy.
    depth = gpuimg.gaussian(distance.reference(image), sigma=sigma, backend="python").astype(np.float64)
    known = np.where(np.isnan(depth), -np.inf, depth)
    peaks = solid & (known == ndimage.maximum_filter(known, 2 * radius + 1, mode="nearest"))
    markers, count = ndimage.label(peaks, EIGHT)
    labels = watershed.flood(np.where(solid, -depth, np.nan), markers, 8)
    others = ndimage.label(solid & (labels == 0), EIGHT)[0]
    return np.where(others > 0, others + count, labels).astype(np.int32)
