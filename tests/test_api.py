import inspect
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import gpuimg_cli as gpuimg
from gpuimg_cli.ops import OPERATIONS

from . import reference
from .conformance.images import noise


def test_the_public_names_and_their_signatures():
    assert set(gpuimg.__all__) == {
        *("mask", "median", "laplace", "watershed", "label", "read", "write"),
        *("GpuimgError", "UsageError", "FileError", "BackendError"),
    }
    assert {name: str(inspect.signature(getattr(gpuimg, name))) for name in OPERATIONS} == {
        "mask": "(image, *, ring=None, spoke=None, segment=None, center=None, mode='paint', "
        "invert=False, backend=None)",
        "median": "(image, *, size=3, backend=None)",
        "laplace": "(image, *, neighbors=8, backend=None)",
        "watershed": "(image, *, sigma=0, gradient=False, connectivity=8, backend=None)",
        "label": "(image, *, threshold=0, invert=False, connectivity=8, min_area=0, max_area=None, "
        "clear_border=False, backend=None)",
    }


def test_the_reference_page_is_current():
    assert (Path(__file__).parents[1] / "docs/operations.md").read_text() == reference.page(), "make docs"


@pytest.mark.parametrize("name", OPERATIONS)
def test_functions_and_steps_can_go_to_another_process(name):
    step = OPERATIONS[name].step()
    assert pickle.loads(pickle.dumps(step)) == step
    assert pickle.loads(pickle.dumps(getattr(gpuimg, name))) is getattr(gpuimg, name)


@pytest.mark.parametrize(
    "rearranged",
    [
        np.asfortranarray,
        lambda image: image[::-1, ::2],
        lambda image: image.astype(">u2"),
        lambda image: np.broadcast_to(image[:1], image.shape),
        lambda image: np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape),
    ],
)
def test_any_strides_and_byte_order(backend, rearranged):
    image = rearranged(noise((6, 9), "uint16"))
    expected = ndimage.median_filter(np.array(image, np.uint16), 3, mode="nearest")
    np.testing.assert_array_equal(gpuimg.median(image, backend=backend), expected, strict=True)


@pytest.mark.parametrize(("given", "kept"), [("int8", "int16"), ("float16", "float32"), ("int64", "int32")])
def test_other_types_keep_their_values(given, kept):
    image = np.array([[-5, 7]], given)
    np.testing.assert_array_equal(gpuimg.median(image, size=1), image.astype(kept), strict=True)


def test_a_lone_channel_stays_on_intensities():
    image = noise((4, 5, 1), "uint8")
    assert (gpuimg.median(image).shape, gpuimg.label(image).shape) == ((4, 5, 1), (4, 5))


def test_pillows_true_is_true(backend):
    image = np.array([[0, 255, 0]], np.uint8).view(bool)
    assert gpuimg.laplace(image, backend=backend).tolist() == [[-3, 6, -3]]


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_result_is_the_callers_own(backend, name):
    image = noise((4, 5), "bool")
    result = getattr(gpuimg, name)(image, backend=backend)
    assert result.flags.writeable and result.flags.c_contiguous and not np.shares_memory(result, image)


def test_calls_from_several_threads(backend):
    images = [noise((9, 20), "uint8", seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda image: gpuimg.median(image, backend=backend), images))
    np.testing.assert_array_equal(results, ndimage.median_filter(images, (1, 3, 3), mode="nearest"))


@pytest.mark.parametrize(
    ("image", "settings", "words"),
    [
        (np.zeros(5), {}, "a height and a width"),
        (np.zeros((0, 5)), {}, "a height and a width"),
        (np.zeros((5, 5, 5)), {}, "one at a time"),
        ("in.png", {}, "not a path"),
        ([[1, 2], [3]], {}, "not an array"),
        (np.zeros((2, 2), complex), {}, "complex128"),
        (np.full((2, 2), 2**40), {}, "do not fit"),
        (np.ma.masked_equal(np.eye(2), 0), {}, "mask would be lost"),
        (np.eye(2), {"size": True}, "takes a value"),
        (np.eye(2), {"size": 4}, "^size must be an odd number from 1 to 255"),
        (np.eye(2), {"size": 257}, "odd number from 1 to 255"),
        (np.eye(2), {"size": 3.5}, "odd number"),
        (np.eye(2), {"radius": 3}, "no parameter 'radius'"),
        (np.eye(2), {"backend": "gpu"}, "auto, cuda, multicore or python"),
    ],
)
def test_bad_calls_name_the_cause(image, settings, words):
    with pytest.raises(gpuimg.UsageError, match=words):
        gpuimg.median(image, **settings)


@pytest.mark.parametrize(
    ("name", "shape"), [("a.png", (5, 7, 3)), ("a.tif", (3, 5, 7)), ("a.npy", (2, 5, 7, 4))]
)
def test_write_then_read(tmp_path, name, shape):
    image = noise(shape, "uint16")
    gpuimg.write(tmp_path / "new" / name, image)
    np.testing.assert_array_equal(gpuimg.read(str(tmp_path / "new" / name)), image, strict=True)


def test_write_stretches_for_a_picture_and_says_so(tmp_path, caplog):
    gpuimg.write(tmp_path / "a.png", np.eye(2) / 4)
    assert gpuimg.read(tmp_path / "a.png").tolist() == [[255, 0], [0, 255]]
    assert "stretched" in caplog.text


def test_write_raw_is_exact_or_refuses(tmp_path):
    with pytest.raises(gpuimg.UsageError, match=r"float64.*TIFF"):
        gpuimg.write(tmp_path / "a.png", np.eye(3), render="raw")
    assert not list(tmp_path.iterdir())
    gpuimg.write(tmp_path / "a.png", np.int32([[0, 700]]), render="raw")
    assert gpuimg.read(tmp_path / "a.png").tolist() == [[0, 700]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_auto_works_in_a_forked_child():
    script = """
import multiprocessing, gpuimg_cli
print(gpuimg_cli.median([[1, 9, 2]]))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(gpuimg_cli.median, ([[1, 9, 2]],)))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert output == "[[1 2 2]]\n" * 2
