import itertools

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli.ops.median.networks import Network

from ..conformance.images import TYPES, assert_same_bits, by_channel, noise
from ..conftest import CARD, needs_card

ZEROS_AND_ONES = Network(np.logical_and, np.logical_or)


@pytest.mark.parametrize("size", [3, 5])
def test_the_networks_on_all_zeros_and_ones(size):
    """A network of minima and maxima that is right for these is right for any values."""
    column = np.array(list(itertools.product([False, True], repeat=size))).T
    np.testing.assert_array_equal(ZEROS_AND_ONES.sort(column), np.sort(column, axis=0))
    ones = np.array(list(itertools.product(range(size + 1), repeat=size))).T
    columns = [[count >= size - row for row in range(size)] for count in ones]
    np.testing.assert_array_equal(ZEROS_AND_ONES.median(columns), ones.sum(axis=0) > size * size // 2)


def naive(image, size):
    def median(plane):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, size // 2, "edge"), (size, size))
        return np.sort(windows.reshape(*plane.shape, -1))[..., size * size // 2]

    return by_channel(median, image)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_window_larger_than_the_image(backend, dtype):
    image = noise((3, 4), dtype)
    np.testing.assert_array_equal(gpuimg.median(image, size=21, backend=backend), naive(image, 21))


@pytest.mark.parametrize("size", [127, 129, 255])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_largest_windows(backend, dtype, size):
    simulated = backend == "cuda" and not CARD
    if simulated and (size, dtype) != (255, "uint8"):
        pytest.skip("too large for the simulator: needs a GPU")
    image = noise((1, 2) if simulated else (4, 6), dtype, seed=3)
    np.testing.assert_array_equal(gpuimg.median(image, size=size, backend=backend), naive(image, size))


@needs_card
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("size", [3, 5])
def test_every_width_across_three_tiles(dtype, channels, size):
    for width in range(1, 50):
        image = noise((5, width, *channels), dtype)
        np.testing.assert_array_equal(gpuimg.median(image, size=size, backend="cuda"), naive(image, size))


def test_of_an_even_count_the_lower_middle_wins(backend):
    image = np.array([[1, 2, np.nan], [3, 8, np.nan], [np.nan, np.nan, np.nan]], np.float32)
    assert gpuimg.median(image, backend=backend)[1, 1] == 2


def test_infinities_and_signed_zeros_are_ordered(backend):
    row = np.array([[-np.inf, 0.0, -0.0, np.inf, 0.0]])
    assert_same_bits(gpuimg.median(row, backend=backend), np.array([[-np.inf, -0.0, 0.0, 0.0, 0.0]]))
