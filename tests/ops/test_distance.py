import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli.ops.distance import cuda

from ..conformance.distance import reference
from ..conformance.images import assert_same_bits
from ..conftest import needs_card


def scenes(height, width):
    rng = np.random.default_rng(height * width)
    y, x = np.ogrid[:height, :width]
    yield x + y > 0
    yield x + y < height + width - 2
    yield np.hypot(x - width / 2, y - height / 2) < min(height, width) / 2
    yield abs(x * height - y * width) > max(height, width)
    yield (y > 0) & (x % 97 > 0)
    for seeds in 3, 30, height * width // 8:
        yield rng.random((height, width)) > seeds / (height * width)


def check(image, backend):
    assert_same_bits(gpuimg.distance(image, backend=backend), reference(image))


@pytest.mark.parametrize("shape", [(70, 13), (5, 150), (33, 21)])
def test_far_and_near_background(backend, shape, monkeypatch):
    monkeypatch.setattr(cuda, "FINEST", 1)  # several sets of anchors, even in so small an image
    monkeypatch.setattr(cuda, "FAN", 2)
    for image in scenes(*shape):
        check(image, backend)


def test_gaps_are_carried_through_many_bands(backend):
    image = np.ones((1100, 2), bool)
    image[[3, 1050], [0, 1]] = False
    check(image, backend)


def test_the_kernels_for_64_bits(monkeypatch):
    monkeypatch.setattr(cuda, "NARROW", 0)
    for image in scenes(4, 50):
        check(image, "cuda")


@pytest.mark.parametrize("backend", ["multicore", "python", pytest.param("cuda", marks=needs_card)])
def test_squares_beyond_32_bits(backend):
    image = np.ones((1, 47_000), bool)
    image[0, 1] = False
    check(image, backend)


def test_without_background_all_is_infinitely_far(backend):
    assert np.isposinf(gpuimg.distance(np.ones((3, 40), np.uint8), backend=backend)).all()


def test_nan_is_no_background_but_negative_values_are(backend):
    image = np.array([[-1, 5, np.nan, 0.1, np.inf]], np.float32)
    assert_same_bits(gpuimg.distance(image, backend=backend), np.array([[0, 1, np.nan, 3, 4]], np.float32))


@pytest.mark.parametrize("shape", [(300, 400), (3, 70_000), (70_000, 3)])
def test_larger_images_on_the_cpu(shape):
    for image in scenes(*shape):
        check(image, "multicore")


@needs_card
@pytest.mark.parametrize(
    "shape", [(2160, 3840), (999, 5001), (40, 32_764), (40, 32_768), (30, 70_000), (70_000, 30), (1, 10**6)]
)
def test_large_images(shape):
    for image in scenes(*shape):
        assert_same_bits(gpuimg.distance(image, backend="cuda"), gpuimg.distance(image, backend="multicore"))
