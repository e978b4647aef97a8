"""Colour profiles, pixel sizes, alpha and the mark in PNG, WebP, BMP, PNM and NPY."""

import ast
import io
import struct
import tracemalloc
import zlib
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from gpuimg_cli import backends, formats
from gpuimg_cli.formats import Mark
from gpuimg_cli.formats.png_container import HEADER_BYTES, Container, chunk
from tests.cli.conftest import gpuimg, here  # noqa: F401
from tests.formats.helpers import assert_same, convert, noise, read, save

pytestmark = pytest.mark.usefixtures("here")

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + b"\0"  # of odd length
GREY_PROFILE = PROFILE[:16] + b"GRAY" + PROFILE[20:]
RGB = noise((5, 7, 3))
COLOUR_CHUNKS = {
    b"sRGB": b"\0",
    b"gAMA": struct.pack(">I", 45455),
    b"cHRM": struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000),
    b"cICP": bytes([1, 13, 0, 1]),
}


def written(path, plane, size=(None, None, ""), **meaning):
    spec = replace(formats.spec_of(plane.shape, plane.dtype.name), **meaning).spaced(*size)
    with formats.writer(path, spec, "median --size 3") as add:
        add(plane)
    return path


def pixel_size(path):
    y, x = formats.inspect(path).spec.axes
    assert y.unit == x.unit
    return y.spacing, x.spacing, x.unit


def png_with(path, *chunks):
    plain = imagecodecs.png_encode(RGB)
    path.write_bytes(plain[:HEADER_BYTES] + b"".join(chunks) + plain[HEADER_BYTES:])
    return path


def chunks_of(path):
    png = Container.parse(np.fromfile(path, np.uint8))
    return {kind: runs[0].bodies(png.data)[0].tobytes() for kind, runs in png.runs.items() if runs[0].length}


def assert_others_read(path, plane):
    with Image.open(path) as image:
        assert_same(np.asarray(image.convert("L") if plane.ndim == 2 else image), plane)
    found = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    assert_same(found[..., 0] if plane.ndim == 2 else found[..., [2, 1, 0, 3][: plane.shape[2]]], plane)


@pytest.mark.parametrize("source", ["in.png", "in.webp"])
@pytest.mark.parametrize("target", ["out.png", "out.webp"])
@pytest.mark.parametrize("samples", [3, 4])
def test_a_filter_keeps_the_profile_and_a_gradient_does_not(source, target, samples):
    Image.fromarray(noise((5, 7, samples))).save(source, icc_profile=PROFILE)
    for command, profile in ("median", PROFILE), ("gradient", None):
        gpuimg(f"{command} {source} {target}")
        with Image.open(target) as image:
            assert image.info.get("icc_profile") == profile


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.bmp"])
@pytest.mark.parametrize("samples", [3, 4])
def test_a_profile_comes_back_and_upsets_no_reader(tmp_path, name, samples):
    path = written(tmp_path / name, plane := noise((5, 7, samples)), profile=PROFILE)
    assert formats.inspect(path).spec.profile == PROFILE
    assert_same(read(path), plane)
    assert_others_read(path, plane)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.bmp"])
def test_a_profile_must_fit_the_stored_colours(tmp_path, name):
    def kept(plane, profile):
        return formats.inspect(written(tmp_path / name, plane, profile=profile)).spec.profile

    assert kept(RGB, GREY_PROFILE) == kept(RGB[..., 0], PROFILE) == b""
    assert kept(RGB[..., 0], GREY_PROFILE) == (GREY_PROFILE if name == "a.png" else b"")


def test_a_profile_that_pillow_would_refuse_is_not_written(tmp_path):
    assert_others_read(written(tmp_path / "a.png", RGB, profile=PROFILE + bytes(1 << 20)), RGB)


def test_the_cards_encoder_writes_the_same_chunks(tmp_path):
    source = formats.inspect(png_with(tmp_path / "in.png", chunk(b"gAMA", COLOUR_CHUNKS[b"gAMA"])))
    spec = replace(source.spec, profile=PROFILE).spaced(1, 2, "um")
    with backends.choose("cuda").stream() as stream:
        encoded = formats.PNG.encoder("cuda", RGB.shape)(stream, stream.upload(RGB))
        stream.wait()
        for name, plane in ("card.png", encoded()), ("host.png", RGB):
            with formats.writer(tmp_path / name, spec) as add:
                add(plane)
    card, host = (chunks_of(tmp_path / name) | {b"IDAT": b""} for name in ("card.png", "host.png"))
    assert card == host
    assert {b"gAMA", b"iCCP", b"pHYs", b"tEXt"} < card.keys()


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ("median", True),
        ("gaussian", True),
        ("gradient | median", False),
        ("window 9,50", False),
        ("threshold", False),
    ],
)
def test_colour_chunks_last_while_the_values_keep_their_meaning(tmp_path, steps, kept):
    png_with(tmp_path / "in.png", *(chunk(*each) for each in COLOUR_CHUNKS.items()))
    gpuimg("convert in.png out.png --window 9,50" if "window" in steps else f"run in.png out.png '{steps}'")
    found = {kind: body for kind, body in chunks_of(tmp_path / "out.png").items() if kind in COLOUR_CHUNKS}
    assert found == (COLOUR_CHUNKS if kept else {})


def test_a_profile_displaces_the_srgb_chunk(tmp_path):
    path = png_with(
        tmp_path / "a.png", chunk(b"iCCP", b"a\0\0" + zlib.compress(PROFILE)), chunk(b"sRGB", b"\0")
    )
    assert chunks_of(convert(formats.inspect(path), path)).keys() == {b"IHDR", b"iCCP", b"tEXt", b"IDAT"}


@pytest.mark.parametrize(
    "broken",
    [
        chunk(b"iCCP", b""),
        chunk(b"iCCP", b"name\0\0not deflated"),
        chunk(b"iCCP", b"name\0\0" + zlib.compress(PROFILE)[:-9]),
        chunk(b"pHYs", b"short"),
        chunk(b"pHYs", struct.pack(">IIB", 0, 0, 1)),
        chunk(b"pHYs", struct.pack(">IIB", 1, 2, 0)),
        chunk(b"pHYs", struct.pack(">IIB", 500, 500, 1))[:-4] + b"oops",
        chunk(b"gAMA", b"too long"),
        chunk(b"tEXt", b"Soft"),
        chunk(b"tEXt", b"Software\0\xff"),
    ],
    ids=range(10),
)
def test_a_broken_chunk_says_nothing(tmp_path, broken):
    source = formats.inspect(png_with(tmp_path / "a.png", broken))
    assert (source.spec, source.spec.header, source.mark) == (formats.spec_of(RGB.shape, "uint8"), None, None)
    assert_same(source.array(), RGB)


@pytest.mark.parametrize("kind", [b"iCCP", b"zTXt"])
def test_a_bomb_is_not_unpacked(tmp_path, kind):
    path = png_with(
        tmp_path / "a.png", *[chunk(kind, b"Software\0\0" + zlib.compress(bytes(64 << 20), 1))] * 3
    )
    tracemalloc.start()
    source = formats.inspect(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 << 20
    assert source.spec.profile == b""
    assert_same(source.array(), RGB)


@pytest.mark.parametrize("source", ["in.png", "in.bmp"])
@pytest.mark.parametrize("target", ["out.png", "out.bmp"])
@pytest.mark.parametrize(("dpi", "size"), [((50800, 25400), (1, 0.5, "um")), ((254, 127), (0.2, 0.1, "mm"))])
def test_the_pixel_size_is_kept(tmp_path, source, target, dpi, size):
    Image.fromarray(RGB).save(source, dpi=dpi)
    *spacings, unit = pixel_size(tmp_path / source)
    assert (spacings, unit) == (pytest.approx(size[:2], rel=1e-5), size[2])
    gpuimg(f"median {source} {target}")
    with Image.open(target) as image:
        assert image.info["dpi"] == pytest.approx(dpi, rel=1e-5)


def test_the_pixel_size_turns_with_the_picture(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(RGB).save("a.png", dpi=(254, 127), exif=exif)
    assert pixel_size(tmp_path / "a.png") == (0.1, 0.2, "mm")


@pytest.mark.parametrize("name", ["a.png", "a.bmp"])
@pytest.mark.parametrize(
    "size",
    [(None, None, ""), (1, None, "um"), (1, 1, "deg"), (30, 30, "m"), (30, 30, "mm"), (0.1, 0.1, "nm")],
)
def test_a_pixel_size_that_does_not_fit_is_left_out(tmp_path, name, size):
    with Image.open(written(tmp_path / name, RGB, size)) as image:
        assert image.info.get("dpi", (0, 0)) == (0, 0)


def test_a_bmps_default_resolution_is_no_pixel_size(tmp_path):
    Image.fromarray(RGB).save("a.bmp")
    assert pixel_size(tmp_path / "a.bmp") == (None, None, "")


def bmp(path, header_size, masks, pixels, tail=b""):
    """Of 32 bits. `tail` follows the masks."""
    height, width, _ = pixels.shape
    header = struct.pack("<IiiHHI20x", header_size, width, -height, 1, 32, 3 if masks else 0)
    header = (header + struct.pack(f"<{len(masks)}I", *masks) + tail).ljust(header_size, b"\0")
    start = 14 + len(header)
    path.write_bytes(struct.pack("<2sI4xI", b"BM", start + pixels.size, start) + header + pixels.tobytes())
    return path


@pytest.mark.parametrize(
    ("header_size", "order"),
    [
        *((size, order) for size in (40, 52, 56, 108, 124) for order in ([2, 1, 0], [3, 2, 1], [0, 1, 2])),
        *((size, order) for size in (56, 108, 124) for order in ([2, 1, 0, 3], [3, 2, 1, 0])),
    ],
)
def test_a_bmps_masks_say_which_byte_is_what(tmp_path, header_size, order):
    pixels = noise((16, 64, 4))
    path = bmp(tmp_path / "a.bmp", header_size, [255 << 8 * byte for byte in order], pixels)
    assert_same(read(path), pixels[..., order])


@pytest.mark.parametrize("header_size", [40, 124])
def test_a_bmp_without_masks_has_no_alpha(tmp_path, header_size):
    pixels = noise((5, 7, 4))
    assert_same(read(bmp(tmp_path / "a.bmp", header_size, [], pixels)), pixels[..., 2::-1])


def test_a_bmps_profile_beyond_its_end_is_passed_over(tmp_path):
    tail = struct.pack("<16x4s52xII", b"DEBM", 124, 2**32 - 1)
    assert formats.inspect(bmp(tmp_path / "a.bmp", 124, [], noise((5, 7, 4)), tail)).spec.profile == b""


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        *((name, samples) for name in ("a.png", "a.webp", "a.bmp") for samples in ((), (3,), (4,))),
        *(("a.pgm", ()), ("a.ppm", (3,)), ("a.pbm", ())),
    ],
)
def test_only_our_pictures_have_the_mark(tmp_path, name, samples):
    plane = np.eye(5, 7, dtype="uint8") * 255 if name == "a.pbm" else noise((5, 7, *samples))
    path = written(tmp_path / name, plane)
    assert formats.mark_of(path) == (Mark.of("median --size 3") if name in ("a.png", "a.webp") else Mark())
    assert_others_read(path, plane)
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        image.save(path)
    assert formats.mark_of(path) is None


def test_the_mark_is_a_pngs_software(tmp_path):
    with Image.open(written(tmp_path / "a.png", RGB)) as image:
        assert image.text == {"Software": str(Mark.of("median --size 3"))}
    assert formats.mark_of(png_with(tmp_path / "a.png", chunk(b"tEXt", b"Software\0gpuimgur 1"))) is None


def test_a_marked_pnm_has_the_usual_lines(tmp_path):
    magic, size, maximum, _ = save(tmp_path / "a.ppm", RGB).read_bytes().split(b"\n", 3)
    assert (magic, [int(side) for side in size.split(b" ")], maximum) == (b"P6", [7, 5], b"255")


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (1000, 1, 5)])
def test_a_marked_npy_differs_from_numpys_by_the_place_of_a_space(tmp_path, shape):
    array = noise(shape)
    ours = save(tmp_path / "ours.npy", array, int(shape[0] == 1000))
    np.save(theirs := tmp_path / "theirs.npy", array)
    assert (formats.mark_of(ours), formats.mark_of(theirs)) == (Mark(), None)
    assert sum(a != b for a, b in zip(ours.read_bytes(), theirs.read_bytes(), strict=True)) == 2
    assert ast.literal_eval(ours.read_bytes()[10:128].decode())["shape"] == shape
    assert_same(np.load(ours), array)


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (5, 7, 3), (5, 7, 4), (4, 5, 7), (3, 5, 7, 4)])
def test_npy_doubts_its_alpha(tmp_path, shape):
    np.save("a.npy", noise(shape))
    assert ("taken as alpha" in formats.inspect(tmp_path / "a.npy").doubt) == (shape[-1] in (2, 4))
