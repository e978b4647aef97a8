"""Public test files of each format, against pixels that other readers got from them."""

import csv
from pathlib import Path

import numpy as np
import pytest

from gpuimg_cli import arrays, formats
from gpuimg_cli.errors import FileError

DATA = Path(__file__).parents[3] / "shared" / "data" / "formats"
if not DATA.is_dir():
    pytest.skip(f"the public test files are not in {DATA}", allow_module_level=True)

ROWS = list(csv.DictReader((DATA / "expected.csv").read_text().splitlines()))
MEDICAL_AND_ASTRONOMICAL = [row for row in ROWS if row["file"].startswith(("dicom/", "fits/"))]
OURS = [row for row in ROWS if row not in MEDICAL_AND_ASTRONOMICAL]
# The reference keeps the stored values of these, where gpuimg spreads them over 0 to 255.
SPREAD = {"tiff/seq-1c-2b-": 85, "tiff/seq-1c-4b-fb": 17, "tiff/seq-1c-4b-miniswhite": 17}


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda row: row["file"])


@pytest.fixture(scope="module")
def pixels():
    with np.load(DATA / "expected.npz") as archive:
        yield archive


@each([row for row in OURS if row["pixels"]])
def test_pixels(row, pixels):
    source = formats.inspect(DATA / row["file"])
    stack = source.decode()
    actual, expected = stack.array(), arrays.supported(pixels[row["pixels"]])
    expected = expected * next((by for name, by in SPREAD.items() if row["file"].startswith(name)), 1)
    assert source.nbytes >= actual.nbytes
    assert all(plane.flags.c_contiguous for plane in stack.planes)
    if row["file"].startswith("png/tb") and actual.shape != expected.shape:  # a transparent colour
        actual = actual[..., :-1].reshape(expected.shape)
    if row["file"] == "tiff/shapes_hyper.tif":  # seven bands
        actual = np.moveaxis(actual, 0, -1)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if row["mean_error"] == "0":
        np.testing.assert_array_equal(actual, expected)
    else:
        assert np.abs(actual.astype(np.int16) - expected).mean() <= float(row["mean_error"])


@each([row for row in OURS if row["may_refuse"]])
def test_what_is_not_read_is_named(row):
    if row["file"] == "tiff/shapes_multi_color.tif":
        (notice,) = formats.inspect(DATA / row["file"]).decode().notices
        assert notice == "further images of another size or kind were left unread (4)"
    else:
        with pytest.raises(FileError, match=row["may_refuse"]):
            formats.inspect(DATA / row["file"]).decode()


@each(MEDICAL_AND_ASTRONOMICAL)
def test_dicom_and_fits_are_refused(row):
    with pytest.raises(FileError, match=f"{row['file'].split('/')[0].upper()} files are not read; convert"):
        formats.inspect(DATA / row["file"])
