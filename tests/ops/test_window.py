import numpy as np
import pytest

from gpuimg_cli.backends import choose
from gpuimg_cli.errors import UsageError
from gpuimg_cli.model import Plane
from gpuimg_cli.ops.window import OPERATION, WINDOW

from ..conformance.images import assert_same_bits, noise


def windowed(backend, image, window):
    with choose(backend).stream() as stream:
        result = OPERATION.step(window=window).apply(stream, Plane(stream.upload(image)))
        return stream.download(result.pixels, pooled=False)


def test_the_range_is_spread_over_8_bits(backend):
    image = np.int16([[-32768, -161, -160, -159, 40, 239, 240, 32767]])
    assert_same_bits(windowed(backend, image, "40,400"), np.uint8([[0, 0, 0, 1, 128, 254, 255, 255]]))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_auto_is_the_full_range_of_all_colours(backend, dtype):
    image = noise((5, 21, 3), dtype) // np.array([2, 3, 4], dtype)
    exact = image.astype(float)
    result = windowed(backend, image, "auto")
    np.testing.assert_allclose(result, (exact - exact.min()) / np.ptp(exact) * 255, atol=0.5001)
    assert_same_bits(result, windowed("python", image, "auto"))


def test_nan_is_black_and_infinities_are_clipped(backend):
    image = np.float32([[np.nan, -np.inf, np.inf, 0.25, 0.75, 0.35]])
    assert windowed(backend, image, "auto").tolist() == [[0, 0, 255, 0, 255, 51]]


@pytest.mark.parametrize(("value", "shade"), [(7, 255), (0, 0), (-7, 0), (np.nan, 0)])
def test_auto_makes_one_value_white_if_it_is_positive(backend, value, shade):
    assert (windowed(backend, np.full((2, 3), value, np.float32), "auto") == shade).all()


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(
    ("dtype", "opaque"), [("uint8", 255), ("int16", 255), ("float32", 1), ("float32", 65535)]
)
def test_alpha_keeps_its_opacity(backend, channels, dtype, opaque):
    image = np.full((1, 3, channels), 10, dtype)
    image[..., -1] = 0, opaque / 5, opaque
    result = windowed(backend, image, (10, 2))
    assert (result[..., :-1] == 128).all()
    assert result[0, :, -1].tolist() == [0, 51, 255]


@pytest.mark.parametrize(("window", "shades"), [((1e30, 1e-9), [0, 0, 255]), ((1.7e308, 1.7e308), [0, 0, 0])])
def test_windows_that_floats_barely_hold(backend, window, shades):
    assert windowed(backend, np.float32([[0, 1e29, 1e31]]), window).tolist() == [shades]


@pytest.mark.parametrize("value", ["40", "40,0", "40,-1", "nan,1", "1,inf", "soft", 3, (1, 2, 3)])
def test_anything_else_is_no_window(value):
    with pytest.raises(UsageError, match="--window must be auto, or CENTER,WIDTH"):
        WINDOW.check(value)
