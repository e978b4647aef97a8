import numpy as np
from scipy import ndimage

from .images import by_channel

SETTINGS = [{}, {"neighbors": 4}]


def reference(image, neighbors=8):
    kind, size = image.dtype.kind, image.dtype.itemsize
    dtype = image.dtype if kind == "f" else {1: np.int16, 2: np.int32, 4: np.float64}[size]
    return by_channel(lambda plane: _laplace(plane.astype(np.float64), neighbors).astype(dtype), image)


def _laplace(plane, neighbors):
    around = ndimage.generate_binary_structure(2, neighbors // 4).astype(float)
    present = ndimage.correlate(np.isfinite(plane).astype(float), around, mode="nearest")
    return present * plane - ndimage.correlate(np.nan_to_num(plane), around, mode="nearest")


def compare(actual, expected, image):
    rounding = (
        np.finfo(image.dtype).eps * 64 * np.abs(np.nan_to_num(image)).max() if image.dtype.kind == "f" else 0
    )
    np.testing.assert_allclose(actual, expected, rtol=0, atol=rounding)
