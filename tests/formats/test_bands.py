"""Bands of rows, and planes in any order, are those that `planes` gives."""

import gzip
import os
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import tifffile
from astropy.io import fits

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import bands, fits_units, picking, shelf
from gpuimg_cli.model import Axis
from tests.formats import dicom_files
from tests.formats.helpers import assert_same, load, noise, save

HANDLES, FULL_DISK = Path("/proc/self/fd"), Path("/dev/full")
STACK, COLOURS = (5, 37, 45), (3, 37, 45, 3)
PALETTE = noise((3, 256), "uint16")


def npy(dtype, shape=STACK, order="C"):
    narrow = {"int64": "int32"}.get(dtype, dtype.lstrip(">"))
    return lambda path: np.save(path, noise(shape, narrow).astype(dtype, order))


def tiff(dtype="uint16", shape=STACK, photometric="minisblack", **options):
    return lambda path: tifffile.imwrite(path, noise(shape, dtype), photometric=photometric, **options)


def mask(**options):
    return lambda path: tifffile.imwrite(path, noise(STACK, "uint8") > 99, **options)


def turned(orientation):
    return tiff(extratags=[(274, "H", 1, orientation, False)])


def cube(dtype, shape=STACK, checksum=False, **cards):
    def write(path):
        unit = fits.PrimaryHDU(noise(shape, dtype))
        unit.header.update(cards)
        unit.writeto(path, checksum=checksum)

    return write


def extensions(kind):
    units = [fits.PrimaryHDU(), kind(noise(STACK, "int16")), fits.ImageHDU(noise((3, 4)))]
    return lambda path: fits.HDUList(units).writeto(path)


def gzipped(path):
    cube("uint16")(plain := path.with_suffix(""))
    path.write_bytes(gzip.compress(plain.read_bytes(), 1))


def rescaled(path):
    dicom_files.store(path, dicom_files.image(noise(STACK, "uint16"), RescaleSlope=1, RescaleIntercept=-9))


SIGNED = "ImageJ=1.53\ncf=0\nc0=-32768\nc1=1\n"
BY_ROWS = {
    "plane.npy": npy("uint8", STACK[1:]),
    "swapped.npy": npy(">f4", (2, 3, 37, 45)),
    "int64.npy": npy("int64"),
    "int8.npy": npy("int8"),
    "colours.npy": npy("uint16", COLOURS),
    "plain.tif": tiff(shape=STACK[1:], byteorder=">"),
    "run.tif": tiff("float32"),
    "imagej.tif": tiff(imagej=True, truncate=True, byteorder=">"),
    "signed.tif": tiff(shape=STACK[1:], description=SIGNED, metadata=None, byteorder=">"),
    "tiles.tif": tiff("int16", tile=(16, 32), byteorder=">"),
    "lzw.tif": tiff(compression="lzw", rowsperstrip=5, predictor=True, byteorder=">"),
    "packbits.tif": tiff("int8", compression="packbits", rowsperstrip=1),
    "floats.tif": tiff("float32", compression="zlib", tile=(16, 16), predictor=True),
    "swapped_floats.tif": tiff("float64", compression="zstd", rowsperstrip=3, predictor=True, byteorder=">"),
    "ome.tif": tiff(shape=(2, 3, 37, 45), ome=True, compression="zlib", rowsperstrip=8, bigtiff=True),
    "rgb.tif": tiff("uint8", COLOURS, "rgb", compression="zlib", rowsperstrip=7, predictor=True),
    "planar.tif": tiff(shape=(2, 3, 37, 45), photometric="rgb", planarconfig="separate"),
    "planar_tiles.tif": tiff(shape=(2, 4, 37, 45), photometric="rgb", planarconfig="separate", tile=(16, 16)),
    "bands.tif": tiff(shape=(2, 37, 45, 5), planarconfig="contig", compression="lzw", rowsperstrip=4),
    "planar_bands.tif": tiff(shape=(2, 5, 37, 45), planarconfig="separate"),
    "palette.tif": tiff("uint8", photometric="palette", colormap=PALETTE),
    "cube.fits": cube("float32", (2, 3, 37, 45)),
    "unsigned.fits": cube("uint16", checksum=True),
    "signed.fits": cube("int8"),
    "scaled.fits": cube("int16", BSCALE=0.1, BZERO=1e3 / 3),
    "scaled_wide.fits": cube("int32", BSCALE=1e-3),
    "blank.fits": cube("uint8", BLANK=7, BZERO=5),
    "extensions.fits": extensions(fits.ImageHDU),
    "jpeg.tif": tiff("uint8", compression="jpeg", rowsperstrip=8),
    "jpeg2000.tif": tiff(compression="jpeg2000", tile=(16, 32), byteorder=">"),
    "jpegxl.tif": tiff("uint8", COLOURS, "rgb", compression="jpegxl", tile=(16, 32)),
    "webp.tif": tiff("uint8", COLOURS, "rgb", compression="webp", tile=(16, 32)),
    "mask.tif": mask(photometric="minisblack", rowsperstrip=5),
    "white_mask.tif": mask(photometric="miniswhite", compression="zlib", tile=(16, 16)),
}
DECODED = {
    "fortran.npy": npy("uint16", order="F"),
    "one_strip.tif": tiff(compression="zlib"),
    "white.tif": tiff(photometric="miniswhite"),
    "flipped.tif": turned(4),
    "turned.tif": turned(6),
    "volume.tif": tiff(volumetric=True, tile=(2, 16, 16)),
    "tiled.fits": extensions(fits.CompImageHDU),
    "a.fits.gz": gzipped,
    "a.png": lambda path: save(path, noise((37, 45, 4))),
    "widened.dcm": rescaled,
}
WRITERS = BY_ROWS | DECODED


def written(folder, name):
    WRITERS[name](path := folder / name)
    return path


def joined(image, groups):
    """Each group's planes, put together from their bands."""
    given = formats.in_bands(image, groups)
    for group in groups:
        rows, found = formats.band_rows(image.spec, len(group)), []
        for top in range(0, image.spec.height, rows):
            band = next(given)
            assert band.flags.c_contiguous
            found.append(band.reshape(len(group), min(rows, image.spec.height - top), *band.shape[1:]))
        yield np.concatenate(found, axis=1)
    assert next(given, None) is None


def assembled(paths):
    return formats.assemble(map(formats.inspect, paths), [Axis("", len(paths))])


def open_files():
    return len(list(HANDLES.iterdir()))


@pytest.fixture(autouse=True)
def small_bounds(monkeypatch):
    monkeypatch.setattr(bands, "BAND_BYTES", 12_000)
    monkeypatch.setattr(bands, "_SHARED_BYTES", 500)
    monkeypatch.setattr(shelf, "SHELF_BYTES", 8_000)


@pytest.mark.parametrize("name", WRITERS)
def test_bands_have_the_values_and_the_notices_of_planes(tmp_path, name):
    whole = formats.inspect(path := written(tmp_path, name))
    planes, source = np.stack(list(whole.planes())), formats.inspect(path)
    groups = [np.random.default_rng(seed).integers(len(planes), size=seed).tolist() for seed in (9, 1, 4)]
    for group, found in zip(groups, joined(source, groups), strict=True):
        assert_same(found, planes[group])
    assert source.notices == whole.notices


@pytest.mark.parametrize("name", WRITERS)
def test_everyday_files_are_read_by_rows(tmp_path, name):
    source = formats.inspect(written(tmp_path, name))
    read = source.by_rows(8)
    assert bool(read) == (name in BY_ROWS)
    if read:
        *_, last = source.planes()
        read(source.spec.planes - 1, 13, rows := np.empty_like(last[13:36]))
        assert_same(rows, last[13:36])


@pytest.mark.parametrize("indices", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_planes_come_in_any_order(tmp_path, name, indices):
    image = assembled([written(tmp_path, name)] * 2)
    planes = list(image.planes(indices=indices))
    numbers = np.random.default_rng(0).integers(len(planes), size=12).tolist()
    for number, plane in zip(numbers, formats.in_order(image, numbers, indices=indices), strict=True):
        assert_same(plane, planes[number])
        plane[...] = 0  # it is the caller's


@pytest.mark.parametrize("name", ["int8.npy", "run.tif", "lzw.tif", "cube.fits", "a.fits.gz", "widened.dcm"])
def test_a_cut_file_is_refused_though_the_planes_that_are_wanted_are_there(tmp_path, name):
    path = written(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(FileError, match=r"cut off|damaged"):
        next(formats.in_order(formats.inspect(path), [0]))
    with pytest.raises(FileError, match=r"cut off|damaged"):
        next(formats.in_bands(formats.inspect(path), [[0]]))


def test_a_damaged_strip_is_refused(tmp_path):
    with tifffile.TiffFile(path := written(tmp_path, "ome.tif")) as file:
        offset = file.pages[2].dataoffsets[3]
    data = bytearray(path.read_bytes())
    data[offset + 50] ^= 1
    path.write_bytes(data)
    with pytest.raises(FileError, match=r"ome\.tif: the TIFF file is damaged"):
        list(formats.in_bands(formats.inspect(path), [range(6)]))


def test_a_wrong_datasum_is_noticed_in_planes_that_are_not_wanted(tmp_path):
    data = bytearray((path := written(tmp_path, "unsigned.fits")).read_bytes())
    data[fits_units.BLOCK] ^= 1
    path.write_bytes(data)
    next(formats.in_order(source := formats.inspect(path), [4]))
    assert source.notices == load(path).notices
    assert "DATASUM does not match" in source.notices[0]


def test_integers_that_do_not_fit_are_refused(tmp_path):
    np.save(path := tmp_path / "a.npy", np.full(STACK, 2**40))
    with pytest.raises(FileError, match="do not fit int32"):
        next(formats.in_bands(formats.inspect(path), [[1]]))


@pytest.mark.parametrize("kept", [1, 0.5])
def test_a_file_that_changes_between_bands_is_refused(tmp_path, kept):
    given = formats.in_bands(formats.inspect(path := written(tmp_path, "cube.fits")), [range(6)])
    next(given)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    os.utime(path, (1, 1))
    with pytest.raises(FileError, match="it changed while it was being read"):
        next(given)


@pytest.mark.parametrize("name", ["extensions.fits", "a.fits.gz"])
def test_a_header_is_not_parsed_for_each_band_or_plane(tmp_path, monkeypatch, name):
    source, readers = formats.inspect(written(tmp_path, name)), []
    reader = formats.FITS.codec().Reader
    planes = reader._at_data
    monkeypatch.setattr(reader, "_at_data", lambda self: readers.append(self) or planes(self))
    assert len(list(formats.in_bands(source, [range(5), [4, 0]]))) > 2
    list(formats.in_order(source, [4, 2, 4, 0]))
    assert len(readers) == 2


def test_a_file_of_which_nothing_is_wanted_is_not_read(tmp_path):
    paths = [save(tmp_path / f"{number}.png", noise((4, 5)) + number) for number in range(40)]
    image = assembled(paths)
    paths[38].unlink()
    assert_same(next(formats.in_order(image, [39])), noise((4, 5)) + 39)
    assert_same(next(formats.in_bands(image, [[37]])), noise((4, 5)) + 37)
    with pytest.raises(FileError, match=r"38\.png: no such file"):
        next(formats.in_bands(image, [[37, 38]]))


@pytest.mark.skipif(not HANDLES.is_dir(), reason="it counts the handles in /proc")
@pytest.mark.parametrize("name", ["int8.npy", "fortran.npy"])
def test_few_files_are_open_at_once(tmp_path, name):
    image, before = assembled([written(tmp_path, name)] * 80), open_files()
    planes, across = list(formats.inspect(image.path).planes()), np.arange(400).reshape(80, 5).T
    for number, plane in zip(across.flat, formats.in_order(image, across.ravel().tolist()), strict=True):
        assert_same(plane, planes[number % 5])
        assert open_files() <= before + picking._MOST_OPEN + 1
    for _ in formats.in_bands(image, across[:2].tolist()):
        assert open_files() <= before + 1
    left = formats.in_order(image, across.ravel().tolist())
    assert all(next(left).size for _ in range(100))
    left.close()
    assert open_files() == before


@pytest.mark.parametrize("suffix", [".tif", ".fits", ".png"])
def test_many_files_pass_through_little_memory(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(bands, "BAND_BYTES", 1 << 20)
    monkeypatch.setattr(bands, "_MOST_THREADS", 2)  # each holds the file that it decodes
    monkeypatch.setattr(formats.assembly, "_KEPT_WHOLE", 1)
    frame = noise((256, 1024), "uint16")
    load(path := save(tmp_path / f"a{suffix}", frame))
    tracemalloc.start()
    try:
        total = sum(band.size for band in formats.in_bands(assembled([path] * 30), [range(30)]))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert total == 30 * frame.size
    assert peak < 12 * frame.nbytes


@pytest.mark.parametrize(("count", "rows"), [(1, 37), (3, 16), (11, 8), (1000, 1)])
def test_a_band_is_within_its_bound_or_a_single_row(count, rows):
    assert formats.band_rows(formats.spec_of((37, 45, 3), "uint8"), count) == rows


def test_a_shelf_gives_copies_in_order_by_number_and_by_bands():
    planes = noise(STACK, "uint16")
    with formats.Shelf(formats.spec_of(STACK[1:], "uint8", STACK[:1])) as held:
        for number, plane in enumerate(planes):
            added = np.asfortranarray(plane)
            assert held.add(added) == number
            added[...] = 0
        assert held.spec.dtype == "uint16"
        held.plane(0)[...] = 0
        assert_same(np.stack(list(held.planes())), planes)
        assert_same(np.stack(list(formats.in_order(held, [4, 0, 4]))), planes[[4, 0, 4]])
        assert_same(*joined(held, [[3, 1, 2, 4, 0]]), planes[[3, 1, 2, 4, 0]])
        with pytest.raises(ValueError, match="differ"):
            held.add(planes[0].astype("float32"))


def test_planes_that_wait_briefly_need_no_scratch_file(tmp_path):
    np.save(path := tmp_path / "a.npy", np.asfortranarray(noise((40, 37, 45))))
    with patch("tempfile.tempdir", str(tmp_path / "absent")):
        assert len(list(formats.in_order(formats.inspect(path), [number ^ 1 for number in range(40)]))) == 40
        with pytest.raises(FileError, match="set TMPDIR to another folder"):
            list(formats.in_order(formats.inspect(path), range(40)[::-1]))


@pytest.mark.skipif(not FULL_DISK.exists(), reason="it needs a disk that is always full")
def test_a_full_scratch_disk_is_named():
    with (
        patch("tempfile.TemporaryFile", lambda: FULL_DISK.open("r+b")),
        pytest.raises(FileError, match=r"scratch file \(no space left on device\); free some space"),
        formats.Shelf(formats.spec_of(STACK[1:], "uint8", STACK[:1])) as held,
    ):
        for plane in noise(STACK):
            held.add(plane)
