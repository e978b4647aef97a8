import numpy as np
import pytest

import gpuimg_cli as gpuimg

from ..conformance.background import compare, reference
from ..conformance.images import assert_same_bits, noise
from ..conftest import needs_card


def check(backend, image, tile):
    result = gpuimg.background(image, tile=tile, backend=backend)
    compare(result, reference(image, tile), image)
    assert_same_bits(result, gpuimg.background(image, tile=tile, backend="python"))
    return result


def test_a_tilted_plane_is_gone_between_the_centres(backend):
    y, x = np.mgrid[:12, :16].astype(np.float32)
    assert not check(backend, 3 * x - 2 * y, 4)[2:-2, 2:-2].any()


def test_a_cut_tile_has_its_own_median_at_the_centre_of_a_whole_one(backend):
    image = np.uint8([[0, 0, 0, 0, 7, 9]])
    assert check(backend, image, 4).tolist() == [[0, 0, -1, -3, 2, 2]]


@pytest.mark.parametrize("tile", [1, 2, 9, 17, 2**31 - 1])
def test_any_tile_size(backend, tile):
    check(backend, noise((19, 5), "uint8"), tile)


@pytest.mark.parametrize(
    "pair",
    [
        np.uint8([0, 255]),
        np.uint16([255, 256]),
        np.uint16([3, 65535]),
        np.float32([-1e30, 1e-30]),
        np.float32([-0.0, 0.0]),
    ],
    ids=str,
)
def test_an_even_count_takes_the_mean_of_its_middles_however_far_apart(backend, pair):
    check(backend, np.resize(pair, (2, 3)), 3)


def test_a_tile_of_no_data_takes_the_mean_of_its_neighbours(backend):
    image = np.float32([[10, 10, np.nan, np.inf, 30, 30]])
    assert_same_bits(check(backend, image, 2), np.float32([[0, -2.5, np.nan, np.inf, 2.5, 0]]))


def test_nan_does_not_spread_from_whole_tiles_of_it(backend):
    image = noise((10, 14), "float32")
    image[:8, 2:10], image[3, 5] = np.nan, -np.inf
    np.testing.assert_array_equal(np.isnan(check(backend, image, 2)), np.isnan(image))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_large_tile_is_shared_between_blocks(dtype):
    image = noise((1, 2110), dtype)
    image[0, :2100] = np.random.default_rng(0).permutation(
        np.repeat(np.array([3, np.iinfo(dtype).max - 9], dtype), 1050)
    )
    check("cuda", image, 2100)


@needs_card
@pytest.mark.parametrize("tile", [3, 32, 128, 300, 5000])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((1080, 1920), "uint16"), ((701, 931, 3), "float32"), ((999, 777), "float64")]
)
def test_large_images_agree(shape, dtype, tile):
    image = noise(shape, dtype)
    if image.dtype.kind == "f":
        image += np.random.default_rng(1).random(shape, image.dtype)
        image[100:500, 50:700] = np.nan
    expected = gpuimg.background(image, tile=tile, backend="multicore")
    assert_same_bits(gpuimg.background(image, tile=tile, backend="cuda"), expected)
