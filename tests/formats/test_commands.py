"""What is known to go wrong between a file and a command's output."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image
from scipy import ndimage

from tests.cli.conftest import gpuimg, here  # noqa: F401
from tests.formats import dicom_files
from tests.formats.helpers import assert_same, noise, read, save


def filtered(plane):
    return ndimage.median_filter(plane, 3, mode="nearest", axes=(0, 1))


@pytest.fixture
def folder(here):  # noqa: F811
    return here


@pytest.mark.parametrize("name", ["grey.png", "Größe 16.PNG", "a.tif", "a.ppm"])
def test_16_bits_stay_16_bits(folder, name):
    plane = noise((5, 7) if name == "grey.png" else (5, 7, 3), "uint16")
    save(folder / name, plane)
    gpuimg(f"median '{name}' out.png")
    assert_same(imagecodecs.imread("out.png"), filtered(plane))


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_signed_values_are_not_clipped_into_a_png(folder, dtype):
    save(folder / "a.tif", np.repeat([[-300, -200, 200]], 2, axis=1).astype(dtype))
    assert "-300 to 200 is stretched" in gpuimg("convert a.tif out.png").stderr
    assert read(folder / "out.png")[0, ::2].tolist() == [0, 51, 255]


def test_more_labels_than_16_bits_hold_do_not_wrap(folder):
    dots = np.zeros((512, 512), bool)
    dots[::2, ::2] = True
    save(folder / "dots.png", dots)
    assert "labels up to 65,536" in gpuimg("label dots.png out.png --render raw", status=1).stderr
    for name in "out.tif", "out.fits":
        gpuimg(f"label dots.png {name}")
        assert_same(read(folder / name)[dots], np.arange(1, 65537, dtype=np.int32))


@pytest.mark.parametrize("name", ["a.tif", "a.fits", "IM0001"])
def test_each_of_three_slices_is_filtered_by_itself(folder, name):
    slices = noise((3, 5, 7))
    tifffile.imwrite("a.tif", slices, photometric="minisblack")
    fits.writeto("a.fits", slices)
    dicom_files.store(folder / "IM0001", dicom_files.image(slices))
    gpuimg(f"median {name} out.npy")
    assert_same(np.load("out.npy"), np.stack([filtered(plane) for plane in slices]))


def test_alpha_is_no_signal(folder):
    plane = np.zeros((3, 5, 4), np.uint8)
    plane[:, ::2, 3] = plane[1, 1, :3] = 255
    save(folder / "a.png", plane)
    assert "1 object" in gpuimg("label a.png out.npy").stdout
    assert np.argwhere(np.load("out.npy")).tolist() == [[1, 1]]


def test_markers_are_a_palettes_indices_and_turn_as_their_image_does(folder):
    exif, stored = Image.Exif(), np.zeros((4, 6), np.uint8)
    exif[274] = 6
    Image.fromarray(stored).save("a.jpg", exif=exif)
    stored[:, 0], stored[:, -1] = 1, 2
    markers = Image.fromarray(stored)
    markers.putpalette([255, 255, 255, 0, 0, 0, 200, 0, 0])
    markers.save("markers.png", exif=exif)
    gpuimg("watershed a.jpg out.npy --markers markers.png")
    assert np.load("out.npy").tolist() == [[1] * 4] * 3 + [[2] * 4] * 3
    gpuimg("watershed a.jpg out.npy --markers markers.png --mask markers.png")
    assert_same(np.load("out.npy"), np.rot90(stored, -1).astype(np.int32))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_big_endian_fits_on_every_backend(backend, dtype):
    plane = noise((4, 5), dtype)
    fits.writeto("a.fits", plane, fits.Header({"CRVAL1": 150.5}))
    gpuimg(f"median a.fits out.fits --backend {backend}")
    result, header = fits.getdata("out.fits", header=True)
    assert_same(result.astype(dtype, casting="equiv"), filtered(plane))
    assert header["CRVAL1"] == 150.5
    assert "median" in header["HISTORY"][0]


def test_a_mask_lies_on_the_same_pixels_in_a_picture_of_fits(folder):
    fits.writeto("a.fits", np.zeros((5, 4), np.uint8))
    for name in "out.png", "out.tif":
        gpuimg(f"mask a.fits {name} --segment 0,0,3,0,0.1")
    assert read(folder / "out.tif")[:, 0].tolist() == [255, 0, 0, 0, 0]
    assert read(folder / "out.png")[:, 0].tolist() == [0, 0, 0, 0, 255]


@pytest.mark.parametrize(
    ("command", "shades"),
    [
        ("convert", [255, 204, 0]),
        ("median", [255, 204, 0]),
        ("convert --window auto", [255, 204, 0]),
        ("convert --window 250,500", [255, 153, 0]),
        ("scale --gain -1", [255, 242, 0]),
        ("threshold --level 500", [0, 0, 255]),
    ],
)
def test_a_window_and_monochrome1_hold_while_the_values_mean_the_same(folder, command, shades):
    stored, window = np.uint16([[0, 0, 200, 200, 4000, 4000]]), {"WindowCenter": 500, "WindowWidth": 1000}
    dicom_files.store(folder / "a.dcm", dicom_files.image(stored, colours="MONOCHROME1", **window))
    gpuimg(f"{command} a.dcm out.png")
    assert read(folder / "out.png")[0, ::2].tolist() == shades


def test_a_discs_images_are_found_and_its_index_is_passed_over(folder):
    (folder / "disc").mkdir()
    dicom_files.store(folder / "disc/DICOMDIR", dicom_files.blank("1.2.840.10008.1.3.10"))
    for name in "IM0001", "1.2.840.1", "1.2.840.2":
        dicom_files.store(folder / "disc" / name, dicom_files.image(noise((4, 5), "int16")))
    gpuimg("convert disc out")
    assert {path.name for path in (folder / "out").iterdir()} == {
        "IM0001.tif",
        "1.2.840.1.tif",
        "1.2.840.2.tif",
    }
