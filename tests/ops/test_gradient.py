import numpy as np
import pytest
from scipy import ndimage

from gpuimg_cli.backends import choose
from gpuimg_cli.ops.gradient import gradient

from ..conformance.images import TYPES, assert_same_bits, noise, with_holes
from ..conftest import needs_card


def slope(backend, image):
    with choose(backend).stream() as stream:
        return stream.download(gradient(stream, stream.upload(image)), pooled=False)


def scipy_slope(image):
    return np.hypot(*(ndimage.sobel(image.astype(np.float64), axis, mode="nearest") for axis in (0, 1))) / 8


@pytest.mark.parametrize("dtype", TYPES)
def test_types_and_sizes(backend, dtype):
    for shape in (1, 1), (1, 9), (9, 1), (9, 35):
        image = noise(shape, dtype)
        result = slope(backend, image)
        assert result.dtype == np.float32
        np.testing.assert_allclose(result, scipy_slope(image), rtol=1e-7)
        assert_same_bits(result, slope("python", image))


@pytest.mark.parametrize("step", [3, 2.0**120, 2.0**-140])
def test_a_ramp_has_its_slope_at_any_scale(backend, step):
    ramp = np.tile(np.arange(8, dtype=np.float32) * np.float32(step), (4, 1))
    assert (slope(backend, ramp)[:, 1:-1] == step).all()


def test_nan_stays_and_counts_as_the_pixel(backend):
    image = with_holes(noise((9, 14), "float32"))

    def filled(window):
        return scipy_slope(np.where(np.isnan(window), window[4], window).reshape(3, 3))[1, 1]

    expected = ndimage.generic_filter(image, filled, 3, mode="nearest")
    np.testing.assert_allclose(slope(backend, image), np.where(np.isnan(image), np.nan, expected), rtol=1e-6)


@pytest.mark.parametrize("value", [0.1, -3e38, np.inf])
def test_a_flat_area_has_no_slope(backend, value):
    assert_same_bits(slope(backend, np.full((4, 5), value, np.float32)), np.zeros((4, 5), np.float32))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_there_is_one_nan(backend, dtype):
    image = noise((9, 40), dtype)
    image[2, 3], image[3, 3], image[7, 20], image[5, 30] = np.inf, -np.inf, -np.nan, np.finfo(dtype).max
    result = slope(backend, image)
    assert np.isnan(result[[2, 7], [4, 20]]).all()
    assert set(result[np.isnan(result)].view(np.uint32)) == {0x7FC00000}
    assert_same_bits(result, slope("python", image))


@needs_card
@pytest.mark.parametrize(("shape", "dtype"), [((2160, 3840), "uint8"), ((1201, 1531), "float64")])
def test_large_images_agree(shape, dtype):
    image = noise(shape, dtype)
    assert_same_bits(slope("cuda", image), slope("multicore", image))
