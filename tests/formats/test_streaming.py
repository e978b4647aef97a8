"""Stacks go in and out plane by plane."""

import gzip
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from pydicom import uid

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import buffers, dicom, npy, tiff
from tests.formats import dicom_files
from tests.formats.helpers import assert_same, convert, load, noise, read, save


def as_fits(path, stack):
    unit = fits.PrimaryHDU(stack.copy(), fits.Header({"DATAMIN": 0, "DATAMAX": 0}))
    unit.writeto(path, checksum=True)


def as_gzipped_fits(path, stack):
    as_fits(plain := path.with_suffix(""), stack)
    path.write_bytes(gzip.compress(plain.read_bytes(), 0))


def as_tiff(**options):
    return lambda path, stack: tifffile.imwrite(path, stack, photometric="minisblack", **options)


def as_dicom(*syntax, **elements):
    return lambda path, stack: dicom_files.store(path, dicom_files.image(stack, *syntax, **elements))


WRITERS = {
    "pages.tif": as_tiff(metadata=None, compression="zlib", compressionargs={"level": 1}),
    "imagej.tif": as_tiff(imagej=True, truncate=True, byteorder=">"),
    "ome.tif": as_tiff(ome=True, tile=(64, 64), bigtiff=True),
    "c.npy": np.save,
    "fortran.npy": lambda path, stack: np.save(path, np.asfortranarray(stack)),
    "a.fits": as_fits,
    "a.fits.gz": as_gzipped_fits,
    "plain.dcm": as_dicom(),
    "deflated.dcm": as_dicom(uid.DeflatedExplicitVRLittleEndian),
    "jpeg.dcm": as_dicom(uid.JPEGLosslessSV1),
    "rescaled.dcm": as_dicom(RescaleSlope=1, RescaleIntercept=-1024),
}


@pytest.fixture(autouse=True)
def small_spools(monkeypatch):
    for module in buffers, npy:
        monkeypatch.setattr(module, "SPOOL_BYTES", 1 << 18)
    monkeypatch.setattr(dicom, "_MOST_HEADER_BYTES", 1 << 16)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [*((name, ".npy") for name in WRITERS), ("c.npy", ".tif"), ("a.fits", ".fits"), ("a.fits", ".fits.gz")],
)
def test_a_long_stack_passes_through_little_memory(tmp_path, name, suffix):
    stack, output = noise((200, 128, 256), "uint16") >> 1, tmp_path / f"out{suffix}"
    for length in 5, len(stack):  # the first imports what is needed
        WRITERS[name](path := tmp_path / f"{length}{name}", stack[:length])
        tracemalloc.start()
        try:
            convert(formats.inspect(path), output)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < stack.nbytes / 5
    assert_same(read(output), stack.astype("int16") - 1024 if name == "rescaled.dcm" else stack)


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_stack_is_refused_and_leaves_the_old_output(tmp_path, name):
    WRITERS[name](path := tmp_path / name, noise((20, 64, 64), "uint16"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    output = save(tmp_path / "out" / "a.tif", noise((2, 2)))
    with pytest.raises(FileError, match=r"cut off|damaged"):
        convert(formats.inspect(path), output)
    assert list(output.parent.iterdir()) == [output]
    assert_same(read(output), noise((2, 2)))


def test_the_last_plane_comes_only_once_the_whole_file_is_checked(tmp_path):
    fits.HDUList([fits.PrimaryHDU(noise((6, 7))), fits.ImageHDU(noise((6, 7)))]).writeto(
        path := tmp_path / "a.fits"
    )
    source = formats.inspect(path)
    next(source.planes())
    assert "left unread" in source.notices[0]
    path.write_bytes(path.read_bytes()[:-2870])
    with pytest.raises(FileError, match="cut off"):
        next(source.planes())


def test_one_frame_beyond_int16_widens_them_all(tmp_path):
    stack = np.zeros((30, 100, 100), np.uint16)
    stack[-1, 0, 0] = 40_000
    WRITERS["rescaled.dcm"](path := tmp_path / "a.dcm", stack)
    assert_same(read(convert(formats.inspect(path), tmp_path / "a.tif")), stack.astype("int32") - 1024)


@pytest.mark.parametrize("frames", [1, 3, 19])
def test_frames_of_single_bits_need_not_end_with_a_byte(tmp_path, frames):
    bits = noise((frames, 5, 7)) & 1
    packed = np.packbits(bits, bitorder="little").tobytes()
    as_dicom(BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=packed)(tmp_path / "a.dcm", bits)
    assert_same(read(tmp_path / "a.dcm"), bits.squeeze())


@pytest.mark.parametrize("dtype", formats.FITS.types)
@pytest.mark.parametrize("shape", [(3, 5), (7, 3, 5), (2, 5, 5, 3)])
def test_astropy_accepts_the_sums_and_extremes_of_planes_of_any_size(tmp_path, dtype, shape):
    as_fits(tmp_path / "in.fits", noise((2, 2)))
    array, leading = noise(shape, dtype), shape[: len(shape) > 2]
    spec = formats.spec_of(shape[len(leading) :], dtype, leading)
    with formats.writer(
        path := tmp_path / "a.fits", replace(spec, header=load(tmp_path / "in.fits").spec.header)
    ) as add:
        for plane in array if leading else [array]:
            add(plane)
    with fits.open(path) as (unit,):
        assert (unit.verify_checksum(), unit.verify_datasum()) == (1, 1)
        assert (unit.header["DATAMIN"], unit.header["DATAMAX"]) == pytest.approx((array.min(), array.max()))
    assert load(path).notices == ()


def test_bigtiff_is_chosen_from_the_size_of_the_whole_stack(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff.writing, "_CLASSIC_BYTES", 3 * 42)
    for planes in 3, 4:
        with tifffile.TiffFile(save(tmp_path / "a.tif", noise((planes, 6, 7)), 1)) as written:
            assert written.is_bigtiff == (planes == 4)
            assert_same(written.asarray(), noise((planes, 6, 7)))


@pytest.mark.parametrize("suffix", [".tif", ".npy", ".fits"])
@pytest.mark.parametrize(
    ("planes", "error"),
    [([(6, 7)], RuntimeError), ([(6, 7)] * 3, RuntimeError), ([(6, 7), (7, 6)], FileError)],
)
def test_planes_that_do_not_make_the_stack_leave_no_file(tmp_path, suffix, planes, error):
    with (
        pytest.raises(error),
        formats.writer(tmp_path / f"a{suffix}", formats.spec_of((6, 7), "uint8", (2,))) as add,
    ):
        for shape in planes:
            add(noise(shape))
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_changes_after_its_header_was_read_is_refused(tmp_path):
    source = formats.inspect(save(tmp_path / "a.npy", noise((1100, 1000))))
    save(source.path, noise((1200, 1000)))
    with pytest.raises(FileError, match="it changed while it was being read"):
        source.array()
