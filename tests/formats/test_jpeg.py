import re
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import jpeg_pixels
from gpuimg_cli.formats.marks import Mark
from gpuimg_cli.formats.reading import mark_of
from tests.formats.helpers import assert_same, convert, load, noise, read, save

strict = pytest.mark.skipif(not jpeg_pixels.simplejpeg, reason="simplejpeg is not installed")
GREY, COLOUR = noise((60, 90)), noise((60, 90, 3))
DEEP = noise((60, 90, 3), "uint16") >> 4


def by_pillow(plane, mode=None, **options):
    file = BytesIO()
    Image.fromarray(plane).convert(mode).save(file, "JPEG", **options)
    return file.getvalue()


KINDS = {
    "grey": by_pillow(GREY),
    "colour": by_pillow(COLOUR),
    "progressive": by_pillow(COLOUR, progressive=True),
    "restarts": by_pillow(COLOUR, restart_marker_blocks=1),
    "CMYK": by_pillow(COLOUR, "CMYK"),
    "12 bits": imagecodecs.jpeg8_encode(DEEP[..., 0].copy(), bitspersample=12),
    "12 bits in colour": imagecodecs.jpeg8_encode(DEEP, bitspersample=12),
    "lossless": imagecodecs.jpeg8_encode(GREY, lossless=True),
    "lossless 16 bits": imagecodecs.jpeg8_encode(DEEP[..., 0] * 16, lossless=True, bitspersample=16),
}
each_kind = pytest.mark.parametrize("data", list(map(bytes, KINDS.values())), ids=list(KINDS))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.jpg"


def read_bytes(path, data):
    path.write_bytes(data)
    return read(path)


@pytest.mark.parametrize("shape", [(1, 1), (33, 47), (33, 47, 3)])
def test_pixels_are_those_of_opencv_at_quality_95(tmp_path, shape):
    plane = noise(shape)
    swap = (lambda image: image[..., ::-1]) if plane.ndim == 3 else (lambda image: image)
    _, theirs = cv2.imencode(".jpg", swap(plane), [cv2.IMWRITE_JPEG_QUALITY, 95])
    assert_same(read(save(tmp_path / "a.jpg", plane)), swap(cv2.imdecode(theirs, cv2.IMREAD_UNCHANGED)))


@pytest.mark.parametrize(
    ("restart_rows", "lost"),
    [
        (0, rb"(?<=.{2000}).*(?=\xff\xd9)"),
        (0, rb"(?<=.{2000}).{3000}"),
        (1, rb"(?<=.{2000}).*(?=\xff\xd9)"),
        (1, rb"\xff\xd1.*?(?=\xff\xd1)"),
    ],
    ids=["end", "middle", "end with restarts", "whole restart intervals"],
)
def test_missing_data_is_not_filled_with_grey(tmp_path, restart_rows, lost):
    path = tmp_path / "a.jpg"
    Image.fromarray(noise((400, 64, 3))).save(path, restart_marker_rows=restart_rows)
    data = re.sub(lost, b"", path.read_bytes(), count=1, flags=re.DOTALL)
    path.write_bytes(data)
    with pytest.raises(FileError, match="pixel data ends early"):
        read(path)


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"progressive": True}])
def test_a_grey_picture_is_not_taken_for_fill(tmp_path, options):
    plane = np.full((40, 40, 3), 128, np.uint8)
    Image.fromarray(plane).save(tmp_path / "a.jpg", **options)
    assert_same(read(tmp_path / "a.jpg"), plane)


def test_stray_bytes_do_no_harm(tmp_path):
    path = save(tmp_path / "a.jpg", noise((16, 16)))
    expected = read(path)
    path.write_bytes(path.read_bytes().replace(b"\xff\xdb", b"\0\0\xff\xff\xdb", 1) + b"a trailer")
    assert_same(read(path), expected)


@strict
@each_kind
@pytest.mark.parametrize("header", [b"\xff\xd8", b"\xff\xd8\xff\xfe\0\2stray"], ids=["plain", "with a quirk"])
@pytest.mark.parametrize("damage", [b"\x28" * 900, b"\xff\xe5", b""], ids=["more", "marker", "less"])
def test_corrupt_data_is_an_error(path, data, header, damage):
    data = header + data[2:-500] + damage + data[-400:]
    with pytest.raises(FileError, match="is damaged"):
        read_bytes(path, data)
    with pytest.raises(ValueError, match="its pixel data"):
        jpeg_pixels.check(data)


@strict
@each_kind
def test_zeros_in_place_of_data_are_no_padding(path, data):
    with pytest.raises(FileError, match="its pixel data"):
        read_bytes(path, data[:-60] + bytes(9000) + data[-2:])


@each_kind
@pytest.mark.parametrize(
    ("pattern", "quirk"),
    [
        (rb"(?=\xff\xc4)", b"\0\0"),
        (rb"^(.*?)(?=\xff\xda)", rb"\1stray"),
        (rb"JFIF\0\x01", b"JFIF\0\x07"),
        (rb"(?=\xff\xd9)", bytes(300)),
        (rb"(?=\xff[\xd0-\xd7])", bytes(11)),
        (rb"(?=\xff[\xd0-\xd9])(?!^)", b"\xff" * 5),
        (rb"\Z", b"\0a trailer\xff\xd8\xff\xd9"),
        (rb"(\xff[\xc0\xc1].*?\xff\xda.{5,11}?)\x3f\0", b"\\1\0\0"),
    ],
    ids=["zeros", "stray", "version", "padded end", "padded restarts", "fill", "trailer", "no coefficients"],
)
def test_the_quirks_of_cameras_do_no_harm(path, data, pattern, quirk):
    odd = re.sub(pattern, quirk, data, flags=re.DOTALL)
    assert_same(read_bytes(path, odd), read_bytes(path, data))
    jpeg_pixels.check(odd)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "CMYK"])
def test_both_decoders_give_the_same_bits(path, kind, monkeypatch):
    expected = imagecodecs.jpeg8_decode(KINDS[kind])
    assert_same(read_bytes(path, KINDS[kind]), expected)
    monkeypatch.setattr(jpeg_pixels, "simplejpeg", None)
    assert_same(read(path), expected)


@pytest.mark.parametrize("kind", ["12 bits", "lossless 16 bits"])
def test_deep_grey_is_decoded_once(path, kind, monkeypatch):
    monkeypatch.delattr(jpeg_pixels, "_checked")
    read_bytes(path, KINDS[kind])


@strict
def test_a_stream_whose_tables_are_apart():
    data = by_pillow(COLOUR, streamtype=2)
    tables = by_pillow(COLOUR, streamtype=1)
    jpeg_pixels.check(data, tables)
    with pytest.raises(ValueError, match="corrupt"):
        jpeg_pixels.check(data[:900] + b"\x28" * 900 + data[900:], tables)


@strict
def test_each_thread_gets_its_own_verdict():
    def is_whole(data):
        try:
            jpeg_pixels.check(data)
        except ValueError:
            return False
        return True

    data = KINDS["colour"]
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(is_whole, [data, data[:-300]] * 500)) == [True, False] * 500


@pytest.mark.parametrize("length", [500, 65519, 200_000])
def test_a_colour_profile_is_kept(path, length):
    profile = bytes(16) + b"RGB " + noise(length - 20).tobytes()
    path.write_bytes(by_pillow(COLOUR, icc_profile=profile))
    with Image.open(convert(load(path), path.with_stem("b"))) as image:
        assert image.info["icc_profile"] == load(path).spec.profile == profile


def test_a_profile_that_is_partial_or_for_other_colours_is_not(path):
    profile = bytes(16) + b"RGB " + bytes(70_000)
    for data in (
        by_pillow(COLOUR, icc_profile=profile).replace(b"ICC_", b"ICC-", 1),
        by_pillow(COLOUR, "CMYK", icc_profile=profile),
        by_pillow(GREY, icc_profile=profile),
    ):
        path.write_bytes(data)
        assert load(convert(load(path), path.with_stem("b"))).spec.profile == b""


@pytest.mark.parametrize(
    ("tags", "options", "size"),
    [
        ({}, {}, (None, None, "")),
        ({}, {"dpi": (100, 50)}, (0.02, 0.01, "inch")),
        ({274: 6}, {"dpi": (100, 50)}, (0.01, 0.02, "inch")),
        ({282: 100, 283: 50}, {}, (0.02, 0.01, "inch")),
        ({282: 2.5, 283: 50, 296: 3, 274: 8}, {}, (0.4, 0.02, "cm")),
        ({282: 72, 283: 72}, {"dpi": (100, 50)}, (0.02, 0.01, "inch")),
        ({282: 72, 283: 72, 296: 1}, {}, (None, None, "")),
        ({282: 0, 283: 0}, {}, (None, None, "")),
    ],
)
def test_the_pixel_size_is_read(path, tags, options, size):
    exif = Image.Exif()
    exif.update(tags)
    path.write_bytes(by_pillow(GREY, exif=exif, **options))
    y, x = load(path).spec.axes
    assert (y.spacing, x.spacing, x.unit) == size


@pytest.mark.parametrize(
    ("size", "density"),
    [
        ((1 / 300, 1 / 600, "inch"), (1, (600, 300))),
        ((0.5, 0.25, "um"), (2, (40000, 20000))),
        ((0.33, 0.33, "mm"), (1, (77, 77))),
        ((0.1, 0.1, "um"), (0, (1, 1))),
        ((7, 7, "mm"), (0, (1, 1))),
        ((30, 30, "m"), (0, (1, 1))),
        ((1, 1, "deg"), (0, (1, 1))),
    ],
)
def test_the_pixel_size_is_written_where_it_fits(path, size, density):
    with formats.writer(path, formats.spec_of(GREY.shape, "uint8").spaced(*size)) as add:
        add(GREY)
    with Image.open(path) as image:
        assert (image.info["jfif_unit"], image.info["jfif_density"]) == density


def test_only_an_output_has_the_mark(path):
    path.write_bytes(by_pillow(GREY, comment="made with gpuimg"))
    assert mark_of(path) is None
    assert mark_of(convert(load(path), path.with_stem("b"), "median")) == Mark.of("median")
    assert mark_of(convert(load(path), path.with_stem("b"), "median " * 10_000))


def test_cmyk_becomes_rgb(tmp_path):
    Image.frombytes("CMYK", (16, 16), noise((16, 16, 4)).tobytes()).save(tmp_path / "a.jpg")
    with Image.open(tmp_path / "a.jpg") as image:
        np.testing.assert_allclose(read(tmp_path / "a.jpg"), np.asarray(image.convert("RGB")), atol=1)


def test_twelve_bits_are_kept(tmp_path):
    plane = np.full((8, 8), 4000, np.uint16)
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(plane, 100, bitspersample=12))
    assert_same(read(tmp_path / "a.jpg"), plane)


def test_further_pictures_are_named(tmp_path):
    first, second = map(Image.fromarray, noise((2, 8, 8, 3)))
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    assert load(tmp_path / "a.jpg").notices == ("the pictures embedded after the first were left unread",)
