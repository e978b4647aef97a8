import contextlib
import io
import itertools
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import png_container
from gpuimg_cli.formats.png_container import FRAME_BYTES, HEADER_BYTES, Container, chunk, write_png
from tests.formats.helpers import assert_same, noise, read, save


def scanlines(path):
    """What the card is given to finish, or None if the host has decoded it all."""
    (plane,) = formats.inspect(path).planes(backend="cuda")
    return None if isinstance(plane, np.ndarray) else plane._coded


def parsed(path):
    return Container.parse(np.fromfile(path, np.uint8))


def unfiltered(plane):
    samples = plane.astype(plane.dtype.newbyteorder(">")).reshape(len(plane), -1)
    return np.pad(samples.view(np.uint8), ((0, 0), (1, 0)))


def assemble(path, plane, stream, lengths=(8192,)):
    """A PNG with the plane's header, and the stream cut into chunks of those lengths in turn."""
    rest = io.BytesIO(stream)
    turns = itertools.cycle(lengths)
    idats = []
    while rest.tell() < len(stream):
        piece = rest.read(next(turns))
        idats.append((np.frombuffer(piece, np.uint8), zlib.crc32(b"IDAT" + piece)))
    with path.open("wb") as file:
        write_png(file, plane.shape, plane.dtype, idats)
    return path


@pytest.mark.parametrize("lengths", [(8192,), (1 << 20,), (32,), (100, 100, 0, 0, 7), (9000,) * 16 + (5,)])
@pytest.mark.parametrize(("shape", "dtype"), [((400, 400), "uint8"), ((200, 111, 4), "uint16")])
@pytest.mark.parametrize("in_place", [False, True])
def test_scanlines_join_chunks_of_any_lengths(tmp_path, monkeypatch, lengths, shape, dtype, in_place):
    monkeypatch.setattr(png_container, "_LARGEST_COPY", 0 if in_place else 1 << 30)
    plane = noise(shape, dtype)
    path = assemble(tmp_path / "a.png", plane, deflated := zlib.compress(unfiltered(plane)), lengths)
    joined = (png := parsed(path)).stream()  # the reader has so small a file read-only, and would copy it
    assert joined.tobytes() == deflated and np.shares_memory(joined, png.data) == in_place
    lines = scanlines(path)
    assert (lines.shape, lines.dtype) == (shape, dtype)
    assert_same(lines.rows, unfiltered(plane))
    assert_same(read(path), plane)


PLANE = noise((6, 5))
STREAM = zlib.compress(unfiltered(PLANE))


@pytest.mark.parametrize(
    "stream",
    [
        zlib.compress(unfiltered(PLANE)[:-1]),
        zlib.compress(unfiltered(PLANE).tobytes() * 2),
        zlib.compress(unfiltered(PLANE) | 5),
        STREAM[:-1] + bytes([STREAM[-1] ^ 1]),
        STREAM[:-6],
    ],
    ids=["short", "long", "filter", "checksum", "unfinished"],
)
def test_scanlines_leave_a_bad_stream_to_the_decoder(tmp_path, stream):
    assert parsed(assemble(tmp_path / "a.png", PLANE, stream)).scanlines(np.empty) is None


def test_a_large_stream_is_not_copied_and_the_decoder_still_gets_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(png_container, "_LARGEST_COPY", 0)
    path = assemble(tmp_path / "a.png", PLANE, zlib.compress(unfiltered(PLANE).tobytes() * 2), [8])
    assert np.shares_memory((png := parsed(path)).stream(), png.data)
    (plane,) = formats.inspect(path).planes(backend="cuda")
    assert_same(plane, PLANE)


@pytest.mark.parametrize("length", [8, 9, 100])
def test_scanlines_notice_a_change_in_any_byte_of_the_pixel_chunks(tmp_path, length):
    path = assemble(tmp_path / "a.png", PLANE, STREAM, [length])
    data = path.read_bytes()
    for at in range(HEADER_BYTES, len(data) - FRAME_BYTES):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x20]) + data[at + 1 :])
        with contextlib.suppress(FileError):
            assert scanlines(path) is None


@pytest.mark.parametrize("kind", [b"TRNS", b"IHDR", b"PLTE", b"a1Xx", b"tEXt"])
def test_scanlines_leave_chunks_out_of_order_to_the_decoder(tmp_path, kind):
    path = assemble(tmp_path / "a.png", PLANE, STREAM, [8])
    data, at = path.read_bytes(), HEADER_BYTES + (8 + FRAME_BYTES) * (kind == b"tEXt")
    path.write_bytes(data[:at] + chunk(kind, b"a\0b") + data[at:])
    assert parsed(path).scanlines(np.empty) is None


def test_scanlines_refuse_every_cut(tmp_path):
    path = assemble(tmp_path / "a.png", PLANE, STREAM, [8])
    data = path.read_bytes()
    for length in range(8, len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(FileError, match="cut off"):
            scanlines(path)


def test_scanlines_leave_unusual_files_to_the_decoder(tmp_path):
    image, exif = Image.fromarray(PLANE), Image.Exif()
    exif[274] = 3
    for variant, options in [
        (image.convert("P"), {}),
        (image.convert("1"), {}),
        (image, {"transparency": 0}),
        (image, {"exif": exif}),
        (image, {"format": "BMP"}),
    ]:
        variant.save(tmp_path / "a.png", **options)
        assert scanlines(tmp_path / "a.png") is None


def test_a_transparent_value_becomes_alpha(tmp_path):
    Image.fromarray(np.array([[1, 2]], np.uint8)).save(tmp_path / "a.png", transparency=2)
    assert read(tmp_path / "a.png").tolist() == [[[1, 255], [2, 0]]]


def test_even_a_long_row_is_cut_into_chunks_of_four_mebibytes(tmp_path):
    png = parsed(save(tmp_path / "a.png", noise((1, 900_000, 3), "uint16")))
    assert max(run.length for run in png.runs[b"IDAT"]) == 4 << 20


def test_a_smooth_picture_is_about_as_small_as_opencvs(tmp_path):
    plane = cv2.GaussianBlur(noise((400, 400, 3)), (0, 0), 2)
    assert save(tmp_path / "a.png", plane).stat().st_size < 1.2 * len(cv2.imencode(".png", plane)[1])
