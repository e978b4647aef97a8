import numpy as np
import pytest
from scipy import ndimage

import gpuimg_cli as gpuimg

from ..conformance.images import assert_same_bits
from ..conftest import needs_card


def drawn(text):
    return np.array([[{".": 0, "#": 1, "?": np.nan}[mark] for mark in row] for row in text.split()])


def test_corners_close_a_hole_and_the_border_does_not(backend):
    image = drawn("..#..#.#  .#.#.###  ..#.....")
    assert_same_bits(gpuimg.fill_holes(image, backend=backend), drawn("..#..#.#  .###.###  ..#.....") > 0)


def test_nan_is_no_wall_and_is_not_filled(backend):
    image = drawn("####.#?#  #.?#.#.#  ####.###")
    assert_same_bits(gpuimg.fill_holes(image, backend=backend), drawn("####.#.#  ##.#.#.#  ####.###") > 0)


def test_rings_within_rings_become_one_disc(backend):
    radius = np.hypot(*np.ogrid[-14:15, -18:19])
    assert_same_bits(gpuimg.fill_holes((radius % 4 > 2) & (radius < 12), backend=backend), radius < 12)


@needs_card
@pytest.mark.parametrize("share", [0.1, 0.41, 0.9])
def test_large_images(share):
    image = np.random.default_rng(0).random((1001, 1503)) < share
    assert_same_bits(gpuimg.fill_holes(image, backend="cuda"), ndimage.binary_fill_holes(image))
