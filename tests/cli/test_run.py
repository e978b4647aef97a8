"""Chains, windows and layers."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image
from scipy import ndimage
from skimage.segmentation import watershed

import gpuimg_cli
from gpuimg_cli import chain, formats
from gpuimg_cli.backends.cuda.commands import Copy
from gpuimg_cli.backends.cuda.stream import CudaStream
from gpuimg_cli.engine import Measures, Pipeline

from ..conformance.images import noise
from ..conftest import needs_card
from .conftest import files, gpuimg
from .test_commands import pixels
from .test_folders import dicom, tree

RAMP = np.arange(-240, 480, 3, np.int16).reshape(12, 20)
RELIEF = np.random.default_rng(0).permutation(240).reshape(12, 20).astype(np.uint8)


def windowed(values, center, width):
    return np.floor((values.astype(float) - center + width / 2) * 255 / width + 0.5).clip(0, 255)


def markers(*places):
    image = np.zeros((12, 20), np.uint8)
    for number, place in enumerate(places, 1):
        image[place] = 3 * number
    return image


def test_a_chain_equals_its_steps(backend):
    result = gpuimg(f"run in.png out.npy 'median | threshold --level 140 | label' --backend {backend}")
    smooth = ndimage.median_filter(pixels("in.png"), 3, mode="nearest")
    labels, count = ndimage.label(smooth > 140, np.ones((3, 3)))
    np.testing.assert_array_equal(np.load("out.npy"), labels)
    assert count > 1 and result.stdout == f"in.png: {count} objects\n"


def test_advice_of_an_early_step_is_given():
    assert "--sigma" in gpuimg("run in.png null: 'watershed | label --min-area 2'").stderr


NUCLEI = "'median | threshold | fill-holes | split | label --min-area 15'"


@pytest.mark.parametrize(
    ("side", "words"),
    [
        (22, "out.npy median"),
        (22, "out.npy 'median | median | laplace | threshold --level 0 | label' --window 99,200"),
        (22, "out.bmp 'median | label --threshold 140' --render edges --table t.csv --summary s.csv"),
        pytest.param(1000, f"out.npy {NUCLEI} --table t.csv", marks=needs_card),
    ],
)
def test_one_image_goes_up_and_one_result_comes_down(monkeypatch, side, words):
    """Every copy is seen. Those of a few numbers, such as a table's, have no rows."""
    image = np.kron(noise((2, 2), "uint8"), np.ones((side, side), np.uint8))
    np.save("in.npy", image)
    copies, queue = [], CudaStream.queue

    def counted(stream, stage, command):
        if isinstance(command, Copy) and len(command.rows) == len(image):
            copies.append(command.way)
        queue(stream, stage, command)

    monkeypatch.setattr(CudaStream, "queue", counted)
    gpuimg(f"run in.npy {words} --backend cuda")
    assert copies == ["up", "down"]


@pytest.mark.parametrize(
    "words",
    [
        "convert ct out.npy --window 40,400",
        "convert ct out.npy --window auto",
        "median ct out.npy --size 1 --window auto",
        "run ct out.npy 'median --size 1' --window auto",
        "run ct out.npy 'median --size 1 | median --size 1 --window auto'",
    ],
)
def test_a_window_is_an_option_of_every_command_and_step(words):
    dicom("ct", RAMP)
    gpuimg(words)
    np.testing.assert_array_equal(np.load("out.npy"), windowed(RAMP, 40, 400))


def test_auto_is_the_full_range_of_values_that_are_not_the_files():
    dicom("ct", RAMP)
    gpuimg("run ct out.npy 'scale --offset 1000 | median --size 1 --window auto'")
    np.testing.assert_array_equal(np.load("out.npy"), windowed(RAMP, 118.5, 717))


def test_a_files_display_holds_only_for_values_on_its_scale():
    dicom("ct", RAMP, "MONOCHROME1")
    np.save("plain.npy", RAMP)
    gpuimg("median ct out.png --size 1")
    np.testing.assert_allclose(pixels("out.png"), 255 - windowed(RAMP, 40, 400), atol=1)
    gpuimg("laplace ct plain.npy out/ --format png")
    np.testing.assert_array_equal(pixels("out/ct.png"), pixels("out/plain.png"))


def test_a_binary_mask_is_not_on_the_files_scale():
    dicom("ct", RAMP, "MONOCHROME1")
    np.save("plain.npy", RAMP)
    gpuimg("run ct plain.npy out/ 'mask --mode binary --ring 4,1 | gaussian' --format png")
    np.testing.assert_array_equal(pixels("out/ct.png"), pixels("out/plain.png"))


def test_edges_are_drawn_over_the_windowed_picture():
    values = np.minimum(RAMP, RAMP[::-1])
    dicom("ct", values)
    gpuimg("watershed ct out.png --window -100,300")
    picture = pixels("out.png")
    grey = np.ptp(picture, axis=2) == 0
    assert 0.5 < grey.mean() < 1
    np.testing.assert_array_equal(picture[grey, 0], windowed(values, -100, 300)[grey])


def test_fits_gains_its_history_and_hdu_picks_the_image():
    extension = fits.ImageHDU(RAMP, fits.Header({"OBJECT": "M31"}), "SCI")
    fits.HDUList([fits.PrimaryHDU(RAMP * 0), extension]).writeto("in.fits")
    gpuimg("run in.fits out.fits.gz 'median --size 1 | scale --gain 2' --hdu SCI")
    values, header = fits.getdata("out.fits.gz", header=True)
    np.testing.assert_array_equal(values, 2 * RAMP)
    assert header["OBJECT"] == "M31" and "median --size 1 | scale --gain 2" in str(header["HISTORY"])


def test_a_mask_turns_over_with_the_picture_of_a_fits_file():
    fits.writeto("in.fits", np.zeros((12, 20), np.float32))
    gpuimg("mask in.fits out.png --segment 0,0,19,0,0")
    assert pixels("out.png").max(axis=1).tolist() == [0] * 11 + [255]


def test_markers_are_a_palettes_indices_and_decoded_once(monkeypatch):
    gpuimg_cli.write("in.png", RELIEF)
    tree("in/a.png", "in/b.png", "in/c.png")
    seeds = markers((1, 1), (9, 15))
    coloured = Image.fromarray(seeds)
    coloured.putpalette(noise((256, 3), "uint8").tobytes())
    coloured.save("a | b.png")
    decoded, decode = [], formats.Source.planes
    monkeypatch.setattr(
        formats.Source,
        "planes",
        lambda self, *a, **k: (decoded.append(self.path.name), decode(self, *a, **k))[1],
    )
    gpuimg("""run in out "watershed --markers 'a | b.png'" --format npy""")
    np.testing.assert_array_equal(np.load("out/c.npy"), watershed(RELIEF, seeds, connectivity=2))
    assert sorted(decoded) == ["a | b.png", "a.png", "b.png", "c.png"]


def test_a_stack_of_markers_serves_plane_by_plane_and_one_mask_serves_all(backend):
    seeds = np.stack([markers((1, 1), (9, 15)), markers((5, 5), (2, 12), (11, 0))])
    inside = np.tile(np.arange(20) < 17, (12, 1))
    tifffile.imwrite("stack.tif", np.stack([RELIEF] * 2))
    tifffile.imwrite("seeds.tif", seeds)
    np.save("inside.npy", inside)
    gpuimg(f"watershed stack.tif out.npy --markers seeds.tif --mask inside.npy --backend {backend}")
    expected = [watershed(RELIEF, each, connectivity=2, mask=inside) for each in seeds]
    np.testing.assert_array_equal(np.load("out.npy"), expected)


def test_a_file_that_its_layer_does_not_fit_fails_alone():
    np.save("seeds.npy", markers((1, 1)))
    np.save("small.npy", RELIEF[:5])
    result = gpuimg("watershed small.npy in.png out --markers seeds.npy", 1)
    assert "small.npy: it has 20x5 pixels, and seeds.npy has 20x12" in result.stderr
    assert files(Path("out")) == ["in.png"]


def test_a_pipeline_pickles_without_its_layers():
    np.save("seeds.npy", noise((300, 300), "uint8"))
    pipeline = Pipeline(
        chain.parse("median | watershed --markers seeds.npy"), Measures(tables=(1,), intensities=0)
    )
    assert all(image.held for image in pipeline.shared().values()) and pipeline.shared()
    sent = pickle.dumps(pipeline)
    assert len(sent) < 20_000 and pickle.loads(sent) == pipeline


def test_compare_takes_windows_and_parts_of_layers(monkeypatch):
    monkeypatch.setattr("gpuimg_cli.cli.compare._PYTHON_SECONDS", 0)
    dicom("ct", RAMP)
    np.save("seeds.npy", markers((5, 9), (6, 10)))
    output = gpuimg("compare ct 'watershed --markers seeds.npy' --window auto").stdout
    assert "estimated from 4x4" in output and "The results are identical" in output


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("run missing.png out.png 'median | lable'", 2, "'lable' is no step. Did you mean label?"),
        ("run in.png out.png 'label --table t.csv'", 2, "--table is an option of the command"),
        ("run in.png out.png median --size 5", 2, "--size is an option of a step. The steps come last"),
        ("compare in.png median --size 5", 2, "--size is an option of a step"),
        ("run in.png out median label", 2, "'median' stands among the paths"),
        ("run in.png out median '|' label", 2, "one pair of quotes"),
        ("run 'median | label' in.png out.png", 2, "The steps come last"),
        ("run in.png median", 2, "an OUTPUT and the STEPS"),
        ("run in.png out.png 'median --window auto' --window 1,2", 2, "Leave one out"),
        ("run in.png out.png 'label | median' --render edges", 2, "The last step must be"),
        ("median in.png out.png --window 40", 2, "--window must be auto, or CENTER,WIDTH"),
        ("watershed in.png out/ --markers missing.png", 1, "missing.png: no such file"),
        ("watershed in.png seeds.npy --markers seeds.npy", 2, "both an input and an output"),
        ("watershed in.png . --format npy --mask in.npy", 2, "both an input and an output"),
        ("watershed in.png in.npy out/ --format tif --markers seeds.npy", 2, "would both be written"),
        ("watershed in.png seeds.npy out/ --markers in.npy", 2, "in.npy"),
        ("watershed in.png out.png --markers stack.npy", 1, "stack.npy has 2 planes, and this file 1"),
        ("compare in.png 'watershed --mask stack.npy'", 1, "stack.npy has 2 planes"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(here, words, status, cause):
    np.save("in.npy", RAMP)
    np.save("seeds.npy", markers((1, 1)))
    np.save("stack.npy", np.stack([RELIEF] * 2))
    before = {name: Path(name).read_bytes() for name in files(here)}
    result = gpuimg(words, status)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert {name: Path(name).read_bytes() for name in files(here)} == before


def test_a_folder_may_be_named_as_its_step():
    tree("in/a.png")
    gpuimg("run in median median")
    assert files(Path("median")) == ["a.png"]
