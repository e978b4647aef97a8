import numpy as np
import pytest

from gpuimg_cli.arrays import TYPES
from gpuimg_cli.backends import choose
from gpuimg_cli.ops import threshold


def foreground(backend, image, level, invert=False):
    with choose(backend).stream() as stream:
        mask = stream.download(threshold.foreground(stream, stream.upload(image), level, invert))
    assert mask.dtype == bool
    assert mask.view(np.uint8).max() <= 1
    return mask


def landmarks(dtype):
    """The type's extremes, and its values around the levels that are tried."""
    if dtype == "bool":
        return np.array([False, True])
    if np.dtype(dtype).kind == "f":
        top = np.finfo(dtype).max
        values = np.array([0, -0.0, 0.1, -5, 255, 1e30, top, -top, np.inf, -np.inf, np.nan], dtype)
        with np.errstate(over="ignore"):
            return np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.clip([least, -6, -5, -4, -1, 0, 1, 2, 254, 255, 256, most - 1, most], least, most).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_number_is_compared_exactly(backend, dtype):
    image = np.resize(landmarks(dtype), (3, 35))
    exact = image.astype(np.float64)
    for level in (0, -0.0, 0.1, -0.5, 1, -5, 254.5, 255, 2**31 - 1.5, 2**32 - 1, 1e30, 1e-60, 1e300, -1e300):
        np.testing.assert_array_equal(foreground(backend, image, level), exact > level, str(level))
        np.testing.assert_array_equal(foreground(backend, image, level, True), exact <= level, str(level))
