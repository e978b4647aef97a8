import functools
import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuimg_cli as gpuimg
from gpuimg_cli.ops.median.networks import Network

from ..conformance.images import TYPES, assert_same_bits, by_channel, noise
from ..conftest import CARD, needs_card

ZEROS_AND_ONES = Network(np.bitwise_and, np.bitwise_or)


@pytest.mark.parametrize("size", range(1, 16, 2))
def test_the_networks_sort_all_zeros_and_ones(size):
    """A network of minima and maxima that is right for these is right for any values."""
    column = np.array(list(itertools.product([False, True], repeat=size))).T
    ordered = np.sort(column, axis=0)
    for start, stop in itertools.combinations(range(size + 1), 2):
        np.testing.assert_array_equal(ZEROS_AND_ONES.ranked(column, range(start, stop)), ordered[start:stop])


@functools.cache
def staircases(columns, tallest, ones):
    """A row for each way to share out the ones, with no column's count above that of the next."""
    if columns == 1:
        return np.array([[ones]], np.uint8)
    counts = range(-(-ones // columns), min(tallest, ones) + 1)
    return np.vstack(
        [np.insert(staircases(columns - 1, n, ones - n), columns - 1, n, axis=1) for n in counts]
    )


@pytest.mark.parametrize(("height", "width"), [*((size, size) for size in range(1, 16, 2)), (3, 9), (5, 25)])
def test_the_networks_find_the_median_of_all_zeros_and_ones(height, width):
    """The rows are sorted first, so the columns' order is no matter. More ones never lower the result."""
    for expected in (False, True):
        ones = staircases(width, height, height * width // 2 + expected).T.copy()
        rows = [np.packbits(ones >= height - y, axis=1) for y in range(height)]
        found = np.unpackbits(ZEROS_AND_ONES.median(height, width, rows.__getitem__), count=ones.shape[1])
        assert len(found) and (found == expected).all()


def naive(image, size):
    def median(plane):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, size // 2, "edge"), (size, size))
        ordered = np.sort(windows.reshape(*plane.shape, -1))
        middle = ((ordered == ordered).sum(-1, keepdims=True) - 1) // 2
        return np.where(plane == plane, np.take_along_axis(ordered, middle, -1)[..., 0], plane)

    return by_channel(median, image)


def holed(image, share, seed=0):
    return np.where(np.random.default_rng(seed).random(image.shape) < share, np.nan, image)


@pytest.mark.parametrize("dtype", ["bool", "uint16", "int32", "float64"])
def test_a_window_larger_than_the_image(backend, dtype):
    image = noise((3, 4), dtype)
    np.testing.assert_array_equal(gpuimg.median(image, size=17, backend=backend), naive(image, 17))


@pytest.mark.parametrize("size", [127, 129, 255])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_largest_windows(backend, dtype, size):
    simulated = backend == "cuda" and not CARD
    if simulated and (size, dtype) != (129, "uint8"):
        pytest.skip("too large for the simulator: needs a GPU")
    image = noise((1, 2) if simulated else (4, 6), dtype, seed=3)
    np.testing.assert_array_equal(gpuimg.median(image, size=size, backend=backend), naive(image, size))


@pytest.mark.parametrize("size", [3, 7, 17])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.97])
def test_any_share_of_nan(backend, size, share):
    image = holed(noise((7, 9), "float32"), share)
    np.testing.assert_array_equal(gpuimg.median(image, size=size, backend=backend), naive(image, size))


def test_a_median_that_leaps_between_the_least_and_the_greatest_value(backend):
    image = np.repeat(np.array([[0, 0], [255, 255], [0, 0]], np.uint8), 7, axis=0)
    expected = naive(image, 11)
    assert len(np.unique(expected[:, 1])) == 2
    np.testing.assert_array_equal(gpuimg.median(image, size=11, backend=backend), expected)


@pytest.mark.parametrize(
    ("shape", "dtype", "size"),
    [((67, 3), "int16", 17), ((2, 67, 3), "uint8", 17), ((2, 66, 2), "float32", 17), ((9, 131), "uint8", 9)],
)
def test_across_tiles_and_batches_of_them(backend, monkeypatch, shape, dtype, size):
    monkeypatch.setattr("gpuimg_cli.ops.median.cuda.MOST_SAMPLES", 3000)
    image = noise(shape, dtype)
    np.testing.assert_array_equal(gpuimg.median(image, size=size, backend=backend), naive(image, size))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint16"])
def test_the_widest_halo_in_registers(backend, dtype):
    image = noise((8, 35), dtype)
    np.testing.assert_array_equal(gpuimg.median(image, size=7, backend=backend), naive(image, 7))


@given(
    shape=st.tuples(st.integers(1, 60), st.integers(1, 60)),
    channels=st.sampled_from([(), (3,), (4,)]),
    dtype=st.sampled_from(TYPES),
    radius=st.integers(0, 9),
    cores=st.integers(1, 9),
)
def test_multicore_with_any_bands(shape, channels, dtype, radius, cores):
    image, size = noise(shape + channels, dtype), 2 * radius + 1
    with mock.patch("gpuimg_cli.backends.bands.cores", lambda: cores):
        np.testing.assert_array_equal(
            gpuimg.median(image, size=size, backend="multicore"), naive(image, size)
        )


@needs_card
@pytest.mark.parametrize(
    ("dtype", "size"),
    [
        *itertools.product(["uint8", "int16", "float32"], [3, 5, 7, 9, 11, 13, 15, 17, 65, 255]),
        *itertools.product(["uint32", "float64"], [3, 5, 9, 33]),
    ],
)
def test_every_method_on_large_images(dtype, size):
    ramp = np.add.outer(np.arange(531), np.arange(777)) // 9 % 120
    for image in (
        noise((531, 777), dtype),
        ramp.astype(dtype),
        (ramp % 2 * 127).astype(dtype),
        noise((140, 270, 3), dtype),
    ):
        for each in [image, holed(image, 0.3)] if image.dtype.kind == "f" else [image]:
            expected = gpuimg.median(each, size=size, backend="multicore")
            assert_same_bits(gpuimg.median(each, size=size, backend="cuda"), expected)


@needs_card
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("size", [3, 5, 7])
def test_every_width_across_three_tiles(dtype, channels, size):
    for width in range(1, 50):
        image = noise((5, width, *channels), dtype)
        np.testing.assert_array_equal(gpuimg.median(image, size=size, backend="cuda"), naive(image, size))


def test_of_an_even_count_the_lower_middle_wins(backend):
    image = np.array([[1, 2, np.nan], [3, 8, np.nan], [np.nan, np.nan, np.nan]], np.float32)
    assert gpuimg.median(image, backend=backend)[1, 1] == 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_infinities_and_signed_zeros_are_ordered(backend, dtype):
    row = np.array([[-np.inf, 0.0, -0.0, np.inf, 0.0]], dtype)
    assert_same_bits(gpuimg.median(row, backend=backend), np.array([[-np.inf, -0.0, 0.0, 0.0, 0.0]], dtype))


@pytest.mark.parametrize("size", [3, 5, 17])
def test_the_backends_agree_on_zeros_infinities_and_the_least_floats(backend, size):
    odd_ones = np.array([-np.inf, -1e-45, -0.0, -0.0, 0.0, 0.0, 1e-45, np.inf, np.nan], np.float32)
    for values in odd_ones, odd_ones[:-1], odd_ones[[0, 1, 4, 6, 7]]:
        image = np.random.default_rng(size).choice(values, (6, 11))
        expected = gpuimg.median(image, size=size, backend="python")
        assert_same_bits(gpuimg.median(image, size=size, backend=backend), expected)
