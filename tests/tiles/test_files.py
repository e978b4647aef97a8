"""What is read and written by region, what is refused, and what is left behind."""

import os
import tempfile
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import gpuimg_cli
from gpuimg_cli import formats
from gpuimg_cli.backends import progress
from gpuimg_cli.engine import tiles
from gpuimg_cli.engine.tiles import sizing, task
from gpuimg_cli.formats import reading, shelf, tiff_strips
from gpuimg_cli.formats.tiff import strips, writing
from gpuimg_cli.ops import OPERATIONS

from ..cli.conftest import files, gpuimg
from .conftest import blobs, outcome, same_in_tiles


@pytest.fixture
def no_slack(monkeypatch):
    monkeypatch.setattr(sizing, "SLACK", 0)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"rowsperstrip": 7, "compression": "zlib"},
        {"tile": (16, 16), "compression": "lzw"},
        ".npy",
        ".zarr",
        "Fortran",
    ],
    ids=str,
)
def test_no_whole_plane_is_read(layout, monkeypatch):
    image = blobs((40, 35), "uint16")
    if layout == "Fortran":
        np.save(name := "in.npy", np.asfortranarray(image))
    elif isinstance(layout, str):
        gpuimg_cli.write(name := f"in{layout}", image)
    else:
        tifffile.imwrite(name := "in.tif", image, **layout)
    with monkeypatch.context() as patch:
        patch.delattr(reading.Source, "planes")
        gpuimg(f"median {name} out.npy --memory 10kB")
    assert np.array_equal(np.load("out.npy"), gpuimg_cli.median(image))


def test_a_slide_in_jpeg_tiles_is_read_by_region(monkeypatch):
    tifffile.imwrite("in.tif", blobs((40, 35, 3), "uint8"), tile=(16, 16), compression="jpeg")
    monkeypatch.delattr(reading.Source, "planes")
    gpuimg("convert in.tif out.npy --memory 10kB")
    assert np.array_equal(np.load("out.npy"), tifffile.imread("in.tif"))


def test_the_steps_after_a_projection_take_tiles():
    np.save("in.npy", blobs((3, 12, 10), "uint8"))
    same_in_tiles("run in.npy out/a.tif 'median | project | threshold | label' --table out/a.csv", 5)


@pytest.mark.parametrize(
    "output", ["a.tif", "a.tif --compression none", "a.ome.tif --compression zstd", "a.zarr", "a.fits"]
)
def test_a_stack_is_written_in_bands_that_end_within_strips(output, monkeypatch):
    monkeypatch.setattr(tiff_strips, "_STRIP_BYTES", 5 * 2 * 11)
    np.save("in.npy", blobs((2, 23, 11), "uint16"))
    same_in_tiles(f"median in.npy out/{output}", 2, 5, 12)


@pytest.mark.parametrize("compression", ["deflate", "none"])
def test_labels_that_outgrow_a_classic_tiff_make_a_bigtiff(compression, monkeypatch):
    monkeypatch.setattr(writing, "_CLASSIC_BYTES", 2000)
    np.save("in.npy", mask := blobs((40, 20), "uint8") > 128)  # it has 800 bytes, and its labels 3200
    gpuimg(f"label in.npy out.tif --compression {compression} --memory 4kB")
    with tifffile.TiffFile("out.tif") as file:
        assert file.is_bigtiff
        assert np.array_equal(file.asarray(), ndimage.label(mask, np.ones((3, 3)))[0])


def test_the_card_deflates_the_strips(monkeypatch):
    monkeypatch.setattr(tiff_strips, "_STRIP_BYTES", 2 * 9)
    monkeypatch.delattr(strips.Pages, "_compressed")
    np.save("in.npy", blobs((7, 9), "uint8"))
    same_in_tiles("convert in.npy out/a.tif", 5, backend="cuda")


def peak(words, pattern, repeats):
    """Of the memory for an image that repeats the pattern. A small one goes first, and compiles."""
    np.save("in.npy", np.concatenate([pattern] * 2))
    gpuimg(words)
    np.save("in.npy", np.concatenate([pattern] * repeats))
    tracemalloc.start()
    try:
        gpuimg(words)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_image():
    words = "run in.npy out.tif 'median | threshold | label' --memory 4MB"
    assert peak(words, blobs((100, 1000), "uint8"), 60) < 8e6  # the labels alone have 24 MB


@pytest.mark.parametrize("step", ["label --min-area 2", "fill-holes"])
def test_a_speck_takes_a_few_bytes(step):
    specks = np.zeros((100, 1000), "uint8")
    specks[::2, ::2] = 1
    pattern = 1 - specks if step == "fill-holes" else specks
    assert peak(f"run in.npy null: '{step}' --memory 1MB", pattern, 16) < 25 * 16 * specks.sum()


def test_a_projection_heeds_the_memory(monkeypatch):
    monkeypatch.setattr(task, "_LEAST_BUFFER", 1)
    frames = blobs((10, 200, 250), "uint8")
    assert peak("project in.npy out.npy --memory 2MB", frames, 20) < 3e6  # the stack has 10 MB
    assert np.array_equal(np.load("out.npy"), frames.max(0))


def test_an_image_that_fits_takes_no_tiles(monkeypatch):
    monkeypatch.delattr(sizing, "tiling")
    gpuimg("watershed in.png out.tif --memory 1MiB")


def test_by_default_what_is_free_decides(monkeypatch):
    monkeypatch.setattr(tiles, "_SMALL", 0)
    monkeypatch.setattr(tiles, "free_memory", lambda: 3000)
    sweeps = []
    watching = progress.tile_watcher.set(lambda each, sweep: sweeps.append((sweep, len(each) > 1)) or each)
    try:
        gpuimg("run in.png out.tif 'median | threshold | label' --table a.csv")
        gpuimg("watershed in.png other.tif")  # it is tried whole
    finally:
        progress.tile_watcher.reset(watching)
    assert sweeps == [(1, True), (2, True), (3, True)]


@pytest.mark.parametrize("name", ["watershed", "distance", "split", "background", "find-nuclei", "mask"])
def test_a_step_that_needs_the_whole_is_refused_before_any_work(name, here, monkeypatch):
    assert OPERATIONS[name].reach == "whole"
    monkeypatch.delattr(reading.Source, "planes")
    result = gpuimg(f"run in.png out.tif 'median | {name}' --memory 1kB", 1)
    assert f"{name} needs the whole image at once; leave that step out, or raise --memory" in result.output
    assert files(here) == ["in.png"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("median in.png out.tif --memory 400B", "can only be decoded a plane at a time"),
        ("median in.npy out.png --memory 2kB", "PNG is written a plane at a time"),
        ("median in.npy out.zarr --memory 2kB", "a row of its OME-Zarr chunks needs 3kB"),
        ("median in.npy out.tif --size 31 --memory 2kB", "one row with its halo needs"),
        ("label deep.npy out.tif --3d --memory 9kB", "; leave out --3d, or raise --memory"),
        ("label in.npy out.tif --render boxes --memory 4kB", "--render boxes needs the whole image"),
        ("label in.npy null: --table a.csv --columns shape --memory 9kB", "one is 60 rows high"),
    ],
)
def test_other_obstacles_are_named(words, cause, no_slack):
    np.save("deep.npy", np.ones((5, 60, 20), "uint8"))
    np.save("in.npy", np.ones((60, 20), "uint8"))
    assert cause in gpuimg(words, 1).output


@pytest.mark.parametrize("size", ["2", "0GB", "GB", "1e9", "-1MB", "3 parsecs"])
def test_a_size_has_a_unit(size):
    assert "no size with a unit" in gpuimg(f"median in.png out.png --memory '{size}'", 2).output


def test_in_tiles_a_plane_has_no_limit_of_its_own(monkeypatch):
    np.save("in.npy", blobs((30, 20), "uint8"))
    whole = outcome("median in.npy out/a.npy")
    with monkeypatch.context() as patch:
        for module in formats, reading:
            patch.setattr(module, "DEFAULT_MAX_PIXELS", 200)
        gpuimg("median in.npy big.npy")
        for words in "distance in.npy a.npy", "median in.png a.npy", "compare in.npy median":
            assert "pixels are over the limit of 200; raise --max-pixels" in gpuimg(words, 1).output
        gpuimg("distance in.npy a.npy --max-pixels 600")
        assert (
            "over the limit of 599" in gpuimg("median in.npy b.npy --max-pixels 599 --memory 1kB", 1).output
        )
    assert np.load("big.npy").tobytes() == whole["a.npy"][2]


@pytest.mark.parametrize("fault", ["read", "write"])
def test_a_fault_halfway_leaves_no_file_and_no_thread(fault, here, monkeypatch):
    tifffile.imwrite("in.tif", blobs((40, 9), "uint8"), rowsperstrip=4, compression="zlib")
    if fault == "read":
        with tifffile.TiffFile("in.tif") as tiff, Path("in.tif").open("r+b") as file:
            file.seek(tiff.pages.first.dataoffsets[6] + 8)
            file.write(b"damage")
    else:

        def full(self, data, **_):
            next(data)
            raise OSError(28, os.strerror(28))

        monkeypatch.setattr(tifffile.TiffWriter, "write", full)
    monkeypatch.setattr(tiff_strips, "_STRIP_BYTES", 18)
    monkeypatch.setattr(tempfile, "tempdir", str(here))
    monkeypatch.setattr(shelf, "SHELF_BYTES", 0)
    result = gpuimg("median in.tif out.tif --memory 1kB", 1)
    assert ("is damaged" if fault == "read" else "space") in result.output
    assert files(here) == ["in.png", "in.tif"]
    assert not [each for each in threading.enumerate() if each.name.startswith(("tiles", "tiff"))]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("shape", [(20, 19), (2, 20, 19)])
def test_any_byte_in_an_npy_of_bools_is_true(backend, shape, order, tiled, no_slack):
    """`np.asarray` of Pillow's 1-bit images has 255 for True."""
    mask = np.random.default_rng(0).random(shape) < 0.8
    np.save("in.npy", (mask * np.uint8(255)).astype(np.uint8, order).view(bool))
    assert gpuimg_cli.read("in.npy").tobytes() == mask.tobytes()
    name = "gradient" if tiled else "distance"
    gpuimg(f"{name} in.npy out.npy --backend {backend}" + " --memory 4kB" * tiled)
    expected = [getattr(gpuimg_cli, name)(plane, backend="multicore") for plane in mask.reshape(-1, 20, 19)]
    assert np.array_equal(np.load("out.npy"), np.reshape(expected, shape))
