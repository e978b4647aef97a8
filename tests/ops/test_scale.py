import numpy as np
import pytest

import gpuimg_cli as gpuimg

from ..conformance.images import assert_same_bits


def test_a_large_offset_cancels_before_the_result_is_rounded(backend):
    image = np.uint32([[2**32 - 1, 2**32 - 2]])
    assert gpuimg.scale(image, offset=-(2**32), backend=backend).tolist() == [[-1, -2]]


def test_overflow_is_infinite_and_there_is_one_nan(backend):
    image = np.float32([[3e38, -3e38, -np.nan, np.inf]])
    assert_same_bits(
        gpuimg.scale(image, gain=2, backend=backend), np.float32([[np.inf, -np.inf, np.nan, np.inf]])
    )
    assert_same_bits(gpuimg.scale(image, gain=0, backend=backend), np.float32([[0, 0, np.nan, np.nan]]))


@pytest.mark.parametrize("name", ["scale", "gaussian", "gradient", "background"])
def test_alpha_of_float64_is_narrowed_alike(backend, name):
    image = np.ones((1, 4, 2))
    image[..., 1] = 1e300, -0.0, np.nan, 0.1
    alpha = getattr(gpuimg, name)(image, backend=backend)[..., 1]
    assert_same_bits(alpha, np.float32([[np.inf, -0.0, np.nan, 0.1]]))


@pytest.mark.parametrize("gain", ["x", np.inf, np.nan])
def test_a_gain_is_a_finite_number(gain):
    with pytest.raises(gpuimg.UsageError, match="gain must be a finite number"):
        gpuimg.scale(np.ones((1, 1)), gain=gain, backend="python")
