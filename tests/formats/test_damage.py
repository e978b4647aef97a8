"""Cut, corrupted and boastful files of every format. The fixture `silence` sees that no codec prints."""

import gzip
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image
from pydicom import uid

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats.png_container import chunk
from tests.formats import dicom_files
from tests.formats.helpers import assert_same, noise, read, save


def by_us(path):
    save(path, noise((24, 20, 3)))


def by_pillow(**options):
    return lambda path: Image.fromarray(noise((24, 20, 3))).save(path, **options)


def by_tifffile(**options):
    return lambda path: tifffile.imwrite(path, noise((5, 24, 20)), **options)


def by_astropy(method):
    unit = fits.CompImageHDU(noise((24, 20)).astype("int16"), compression_type=method, tile_shape=(12, 20))
    return unit.writeto


def by_pydicom(syntax):
    return lambda path: dicom_files.store(
        path, dicom_files.image(noise((2, 24, 20)), syntax, RescaleIntercept=-9)
    )


SYNTAXES = (
    *(uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless),
    *(syntax for syntax in dicom_files.ENCODERS if syntax != uid.JPEGExtended12Bit),
)
WRITERS = {
    **{f"ours{each.suffixes[0]}": by_us for each in formats.FORMATS},
    "ours.fits.gz": by_us,
    "progressive.jpg": by_pillow(progressive=True),
    "lossy.webp": by_pillow(),
    "lzw.tif": by_pillow(compression="tiff_lzw"),
    "pages.tif": by_tifffile(metadata=None, compression="zlib"),
    "tiles.tif": by_tifffile(tile=(16, 16)),
    "shaped.tif": by_tifffile(),
    "appended.tif": lambda path: [tifffile.imwrite(path, page, append=True) for page in noise((5, 24, 20))],
    "one-directory.tif": by_tifffile(truncate=True),
    "imagej.tif": by_tifffile(imagej=True, truncate=True),
    "a.ome.tif": lambda path: tifffile.imwrite(path, noise((2, 5, 24, 20))),
    **{f"{method}.fz": by_astropy(method) for method in ("RICE_1", "HCOMPRESS_1", "PLIO_1")},
    **{f"{syntax.keyword}.dcm": by_pydicom(syntax) for syntax in SYNTAXES},
}
CHECKSUMMED = ("ours.png", "ours.fits.gz")


def outcome(path, data):
    """The pixels, or None after an error of one line."""
    path.write_bytes(data)
    try:
        return formats.inspect(path, max_pixels=10**6).array()
    except FileError as error:
        assert str(error).startswith(f"{path}: ")
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_never_gives_other_pixels(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    data, whole = path.read_bytes(), read(path)
    for length in {*range(0, 40, 3), *range(0, len(data), len(data) // 40), *range(len(data) - 5, len(data))}:
        if (pixels := outcome(path, data[:length])) is not None:
            assert name.endswith((".tif", ".fits", ".fz", ".dcm"))  # which can end in metadata or padding
            assert_same(pixels, whole)


@pytest.mark.parametrize("name", WRITERS)
def test_a_corrupted_file_gives_an_error_or_an_image_and_under_a_checksum_the_right_one(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    data, whole = np.frombuffer(path.read_bytes(), np.uint8), read(path)
    telling, random = np.flatnonzero((data != 0) & (data != ord(" "))), np.random.default_rng(5)
    for attempt in range(30):
        places = random.choice(telling[:100] if attempt % 2 else telling, 1 + attempt % 3)
        corrupted = data.copy()
        corrupted[places] = random.integers(0, 256, len(places))
        if (pixels := outcome(path, corrupted)) is not None:
            assert pixels.dtype.name in formats.TIFF.types
            assert pixels.size > 0
            if name in CHECKSUMMED:
                assert_same(pixels, whole)


@pytest.mark.parametrize("planes", [[], [np.empty((0, 4), np.uint8)]])
def test_a_decoder_that_finds_no_pixels_is_an_error(tmp_path, monkeypatch, planes):
    """tifffile has done so with a damaged header."""
    path = tmp_path / "ours.tif"
    WRITERS[path.name](path)
    monkeypatch.setattr(formats.TIFF.codec().Reader, "planes", lambda *_: iter(planes))
    with pytest.raises(FileError, match=r"damaged.*promises other pixels"):
        read(path)


@pytest.mark.parametrize("name", [*CHECKSUMMED, "ours.tif"])
def test_changed_pixel_data_is_noticed(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    data = bytearray(path.read_bytes())
    data[-500] ^= 1
    assert outcome(path, data) is None


SIDE = 50_000


def patched(path, after, offset, new):
    """The file with `new` at an offset from the first `after`."""
    data = path.read_bytes()
    at = data.index(after) + offset
    path.write_bytes(data[:at] + new + data[at + len(new) :])


def boastful_files(folder):
    """Small files that claim 2.5 billion pixels. The gzipped and the deflated one really hold them."""
    plane, sides = noise((8, 8)), struct.pack(">HH", SIDE, SIDE)
    patched(save(folder / "a.png", plane), b"IHDR", -4, chunk(b"IHDR", struct.pack(">IIB4x", SIDE, SIDE, 8)))
    patched(save(folder / "a.jpg", plane), b"\xff\xc0", 5, sides)
    patched(save(folder / "a.bmp", plane), b"BM", 18, struct.pack("<ii", SIDE, SIDE))
    patched(save(folder / "a.pgm", plane), b"P5", 3, b"%d %d 255 " % (SIDE, SIDE))
    patched(save(folder / "a.npy", plane), b"(8, 8)", 0, b"(%d, %d)}" % (SIDE, SIDE))
    patched(save(folder / "a.webp", plane), b"VP8X", 12, (SIDE - 1).to_bytes(3, "little") * 2)
    with tifffile.TiffFile(save(folder / "a.tif", plane), mode="r+") as tiff:
        for tag in "ImageWidth", "ImageLength", "RowsPerStrip":
            tiff.pages.first.tags[tag].overwrite(SIDE, dtype="I")
    for name, keyword in ("a.fits", b"NAXIS"), ("a.fz", b"ZNAXIS"):
        save(folder / name, plane)
        for axis in b"1", b"2":
            patched(folder / name, keyword + axis, 10, b"%20d" % SIDE)
    zeros, times = bytes(SIDE * 100), SIDE // 100
    header = (folder / "a.fits").read_bytes()[:2880]
    (folder / "a.fits.gz").write_bytes(gzip.compress(header) + gzip.compress(zeros) * times)
    for syntax in uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless:
        dicom_files.store(folder / syntax.keyword, dicom_files.image(plane, syntax, Rows=SIDE, Columns=SIDE))

    deflated = dicom_files.image(plane, uid.DeflatedExplicitVRLittleEndian, Rows=SIDE, Columns=SIDE)
    data = dicom_files.store(folder / "deflated.dcm", deflated).read_bytes()
    start = 144 + int.from_bytes(data[140:144], "little")
    elements = zlib.decompress(data[start:], -15)[: -plane.size - 4] + struct.pack("<I", SIDE**2)
    deflater = zlib.compressobj(wbits=-15)
    head, rows = (deflater.compress(part) + deflater.flush(zlib.Z_FULL_FLUSH) for part in (elements, zeros))
    (folder / "deflated.dcm").write_bytes(data[:start] + head + rows * times + deflater.flush())
    return sorted(folder.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_boastful_header_is_refused_in_little_memory(tmp_path):
    script = """if True:
        import resource, sys
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
        import gpuimg_cli
        for path in sys.argv[1:]:
            try:
                gpuimg_cli.read(path)
            except gpuimg_cli.GpuimgError as error:
                print(error)
    """
    paths = boastful_files(tmp_path)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    lines = subprocess.check_output([sys.executable, "-c", script, *paths], text=True, env=environment)
    refusal = "2,500,000,000 pixels are over the limit of 500,000,000; raise max_pixels"
    assert lines.splitlines() == [f"{path}: {refusal}" for path in paths]
