import colorsys
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from gpuimg_cli.arrays import TYPES
from gpuimg_cli.backends import choose
from gpuimg_cli.errors import UsageError
from gpuimg_cli.formats import BMP, FORMATS, JPEG, NPY, PNG, PNM, TIFF, WEBP
from gpuimg_cli.model import Display, Plane
from gpuimg_cli.ops import OPERATIONS
from gpuimg_cli.render import render
from gpuimg_cli.render.painter import INK, SECOND_INK

from .conftest import needs_card
from .formats.helpers import assert_same


def rendered(backend, image, target=PNG, mode="auto", kind="values", source=None, **more):
    """The picture and its notices. A drawing's input is black unless given."""
    source = np.zeros(image.shape, np.uint8) if source is None else source
    count = 0 if kind == "values" else np.count_nonzero(np.unique(image))
    gaps = count and int(image.max()) - count
    with choose(backend).stream() as stream:
        result = Plane(stream.upload(image), kind, count, gaps=gaps)
        result = render(stream, Plane(stream.upload(source)), result, mode, target, **more)
        picture = stream.download(result.pixels)
    assert target.holds(picture.dtype.name, picture[0, 0].size)
    return picture, result.notices


def noise(dtype, shape):
    values = np.random.default_rng(0).random(shape)
    if dtype == "bool":
        return values < 0.5
    if np.dtype(dtype).kind == "f":
        return (values * 1.5 - 0.2).astype(dtype)
    return (values * np.iinfo(dtype).max + (1 - values) * np.iinfo(dtype).min).astype(dtype)


def sketch(*rows):
    return np.array([[0 if cell == "." else int(cell) for cell in row] for row in rows], np.int32)


def inked(picture):
    return (picture == INK).all(axis=2)


def test_importing_loads_nothing_heavy():
    code = "import sys, gpuimg_cli.render, gpuimg_cli.ops.threshold; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("mode", ["auto", "raw"])
@pytest.mark.parametrize(("dtype", "kind"), [("float32", "values"), ("bool", "values"), ("int32", "objects")])
def test_data_formats_get_the_values(backend, dtype, kind, mode):
    image = noise(dtype, (3, 5))
    picture, notices = rendered(backend, image, TIFF, mode, kind)
    assert_same(picture, image)
    assert not notices


@pytest.mark.parametrize("mode", ["auto", "raw"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_values_that_the_format_holds_stay(backend, channels, mode):
    image, mask = noise("uint16", (3, 5, *channels)), noise("bool", (3, 5, *channels))
    assert_same(rendered(backend, image, PNG, mode)[0], image)
    picture, notices = rendered(backend, mask, PNG, mode)
    assert_same(picture, mask * np.uint8(255))
    assert not notices


@pytest.mark.parametrize("shape", [(1, 1), (4, 7, 2), (3, 5, 3), (5, 3, 4)])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_picture_format_gets_pixels_that_it_holds(dtype, shape):
    image = noise(dtype, shape)
    for target in (target for target in FORMATS if target.picture):
        picture, notices = rendered("multicore", image, target)
        assert picture.shape[:2] == shape[:2]
        assert bool(notices) != (target.holds(dtype, picture[0, 0].size) and picture.size >= image.size)


@pytest.mark.parametrize("dtype", TYPES[2:])
def test_other_intensities_are_stretched_between_percentiles(backend, dtype):
    image = noise(dtype, (7, 33))
    low, high = np.percentile(image.astype(float), [0.5, 99.5])
    picture, (notice,) = rendered(backend, image, BMP)
    assert_same(picture, np.rint((image.astype(float) - low) / (high - low) * 255).clip(0, 255).astype("u1"))
    assert f"{low:g} to {high:g}" in notice


@pytest.mark.parametrize(
    ("values", "shades"),
    [
        ([np.nan, -np.inf, np.inf, 2, 2, 3, 6, 6], [0, 0, 255, 0, 0, 64, 255, 255]),
        ([*[5] * 450, 6, 9], [*[0] * 450, 64, 255]),
        ([7, 7, np.nan], [255, 255, 0]),
        ([0, 0], [0, 0]),
        ([-2], [0]),
        ([np.nan, np.inf], [0, 255]),
        ([-1.7e308, -1.7e308, 1.7e308, 1.7e308], [0, 0, 255, 255]),
    ],
    ids=["not finite", "sparse", "positive", "zero", "negative", "nothing finite", "huge"],
)
def test_awkward_values_are_shown(backend, values, shades):
    assert rendered(backend, np.array([values], float))[0].tolist() == [shades]


@pytest.mark.parametrize(
    ("dtype", "opaque"),
    [("uint16", 65535), ("int16", 32767), ("int16", 255), ("int32", 65535), ("float32", 1)],
)
def test_alpha_goes_by_its_types_full_scale(backend, dtype, opaque):
    image = np.array([[[10, 0], [10, opaque / 5], [90, opaque], [90, opaque]]], dtype)
    picture, _ = rendered(backend, image, WEBP)
    assert picture.tolist() == [[[0, 0, 0, 0], [0, 0, 0, 51], [255] * 4, [255] * 4]]


def test_alpha_is_dropped_with_a_notice_or_the_grey_widened(backend):
    grey, colour = noise("uint8", (3, 5, 2)), noise("uint16", (3, 5, 4))
    for image, target, expected in (grey, JPEG, grey[..., 0]), (colour, PNM, colour[..., :3]):
        picture, (notice,) = rendered(backend, image, target)
        assert_same(picture, expected)
        assert "alpha" in notice
    picture, notices = rendered(backend, grey, BMP)
    assert_same(picture, grey[..., [0, 0, 0, 1]])
    assert not notices


def test_objects_get_bright_colours_of_their_own_on_black(backend):
    labels = np.arange(600, dtype=np.int32).reshape(20, 30)
    labels[-1, -1] = 4096
    picture, _ = rendered(backend, labels, kind="objects")
    black, *colours = picture.reshape(-1, 3).tolist()
    assert black == [0, 0, 0]
    assert min(map(max, colours)) >= 190
    assert len(set(map(tuple, colours))) == len(colours)
    steps = np.diff([colorsys.rgb_to_hsv(*colour)[0] for colour in colours[:-1]]) % 1
    assert np.minimum(steps, 1 - steps).min() > 1 / 3
    assert_same(picture, rendered("multicore", labels, NPY, "color", "regions")[0])


def test_regions_get_borders_of_one_pixel(backend):
    labels = sketch("111222", "111222", "333322", "333322")
    borders = sketch("..1...", "1111..", "...1..", "...1..")
    assert_same(inked(rendered(backend, labels, kind="regions")[0]), borders == 1)


def test_an_objects_edge_lies_inside_it(backend):
    labels = sketch(".....", ".111.", ".111.", ".111.", ".....")
    edges = sketch(".....", ".111.", ".1.1.", ".111.", ".....")
    assert_same(inked(rendered(backend, labels, PNG, "edges", "objects")[0]), edges == 1)


@pytest.mark.parametrize(
    ("dtype", "channels"), [("bool", ()), ("uint8", (2,)), ("uint8", (4,)), ("int16", (3,))]
)
def test_lines_are_drawn_over_the_input_in_8_bits(backend, dtype, channels):
    source = noise(dtype, (3, 4, *channels))
    before = source.copy()
    shown = rendered("multicore", source, JPEG)[0].reshape(3, 4, -1)
    picture, _ = rendered(backend, sketch("1222", "1222", "1222"), kind="regions", source=source)
    assert (picture[:, 1:] == shown[:, 1:]).all()
    assert {tuple(pixel) for pixel in picture[:, 0]} <= {INK, SECOND_INK}
    assert_same(source, before)


def test_lines_show_on_their_own_colour(backend):
    source = np.full((1, 2, 3), INK, np.uint8)
    picture, _ = rendered(backend, sketch("12"), kind="regions", source=source)
    assert_same(picture, np.uint8([[SECOND_INK, INK]]))


def outlines(labels):
    marks = np.zeros(labels.shape, bool)
    for rows, columns in filter(None, ndimage.find_objects(labels)):
        marks[[rows.start, rows.stop - 1], columns] = True
        marks[rows, [columns.start, columns.stop - 1]] = True
    return marks


@given(arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 6)))
def test_boxes_bound_the_labels(backend, labels):
    assert_same(inked(rendered(backend, labels, JPEG, "boxes", "objects")[0]), outlines(labels))


def test_boxes_take_labels_of_any_number(backend):
    labels = sketch("111.2", "1.1..", "111..", "....2")
    sparse = np.where(labels == 2, 2**31 - 1, labels)
    assert_same(inked(rendered(backend, sparse, PNG, "boxes", "regions")[0]), outlines(labels))


@pytest.mark.parametrize(("side", "first", "last"), [(7, 0, 0), (8, 0, 1), (12, -1, 1), (21, -1, 2)])
def test_lines_widen_with_the_picture(backend, monkeypatch, side, first, last):
    monkeypatch.setattr("gpuimg_cli.render._SIDE_PER_LINE_PIXEL", 4)
    labels, expected = np.zeros((side, side + 4), np.int32), np.zeros((side, side + 4), bool)
    labels[0, 0] = labels[4, 5] = 1
    expected[: last + 1, : last + 1] = expected[4 + first : 5 + last, 5 + first : 6 + last] = True
    assert_same(inked(rendered(backend, labels, PNG, "edges", "objects")[0]), expected)


@pytest.mark.parametrize(
    ("image", "display", "shades"),
    [
        (np.int16([[-1000, -160, 0, 160, 240, 900]]), Display((40, 400)), [0, 0, 102, 204, 255, 255]),
        (np.int16([[-1000, -160, 0, 160, 240, 900]]), Display((40, 400), True), [255, 255, 153, 51, 0, 0]),
        (np.uint16([[0, 200, 1000]]), Display((500, 1000), True), [255, 204, 0]),
        (np.uint16([[0, 200, 1000]]), Display((500, 1000)), [0, 200, 1000]),
        (np.float32([[2, 2, 3, 7, 7, np.nan]]), Display(inverted=True), [255, 255, 204, 0, 0, 0]),
        (np.uint8([[0, 1, 255]]), Display(inverted=True), [255, 254, 0]),
        (np.array([[True, False]]), Display((40, 400), True), [255, 0]),
    ],
    ids=["window", "inverted", "inverted uint16", "held", "inverted stretch", "inverted bytes", "mask"],
)
def test_a_file_is_shown_as_it_asks(backend, image, display, shades):
    assert rendered(backend, image, display=display)[0].tolist() == [shades]


def test_lines_are_drawn_over_the_input_as_it_asks_to_be_shown(backend):
    source, display = np.int16([[-160, 0, 240]]), Display((40, 400), inverted=True)
    picture, _ = rendered(backend, sketch("111"), kind="regions", source=source, display=display)
    assert picture[0, :, 0].tolist() == [255, 153, 0]


@pytest.mark.parametrize(
    ("dtype", "mode"),
    [("uint16", "auto"), ("float32", "auto"), ("bool", "auto"), ("int32", "color"), ("int32", "boxes")],
)
def test_every_picture_of_a_bottom_up_file_is_turned(backend, dtype, mode):
    image = noise(dtype, (4, 5)) if mode == "auto" else sketch("11...", "11..2", "....2", ".....")
    job = {"mode": mode, "kind": "values" if mode == "auto" else "objects", "source": noise("uint8", (4, 5))}
    picture, notices = rendered(backend, image, display=Display(bottom_up=True), **job)
    assert_same(picture, rendered("multicore", image, **job)[0][::-1])
    assert any("first row is at the bottom" in notice for notice in notices) == (dtype in ("uint16", "bool"))


@pytest.mark.parametrize(("target", "mode"), [(PNG, "raw"), (TIFF, "auto")])
def test_exact_values_heed_no_display(target, mode):
    image, display = noise("uint16", (4, 5)), Display((40, 400), inverted=True, bottom_up=True)
    assert_same(rendered("multicore", image, target, mode, display=display)[0], image)


def test_a_drawing_comes_before_the_turn():
    overlay = OPERATIONS["mask"].step(segment=(-1, 0, 2, 0, 0.1))
    picture, _ = rendered(
        "multicore", np.ones((2, 2), np.uint8), display=Display(bottom_up=True), overlay=overlay
    )
    assert picture.tolist() == [[1, 1], [255, 255]]


@pytest.mark.parametrize(
    ("image", "kind", "target", "dtype"),
    [
        (np.int32([[0, 3]]), "objects", PNG, np.uint16),
        (np.int32([[1, 65535]]), "regions", PNM, np.uint16),
        (np.int32([[0, 255]]), "objects", BMP, np.uint8),
        (np.int16([[0, 32767]]), "values", PNG, np.uint16),
        (np.uint32([[[7, 65535]]]), "values", PNG, np.uint16),
        (np.uint16([[0, 255]]), "values", WEBP, np.uint8),
    ],
)
def test_raw_narrows_integers_that_fit(backend, image, kind, target, dtype):
    assert_same(rendered(backend, image, target, "raw", kind)[0], image.astype(dtype))


@pytest.mark.parametrize(
    ("image", "kind", "target", "message"),
    [
        (np.uint8([[1]]), "values", JPEG, "lossy.*write PNG"),
        (np.int32([[65536]]), "objects", PNG, "labels up to 65,536.*write TIFF"),
        (np.int32([[256]]), "objects", BMP, "write PNG"),
        (np.int16([[-1, 5]]), "values", PNG, "int16.*write TIFF"),
        (np.int32([[[5, 65536]]]), "values", PNG, "write TIFF"),
        (np.float32([[1]]), "values", PNG, "float32.*write TIFF"),
        (np.uint8([[[1, 2]]]), "values", PNM, "alpha.*write PNG"),
    ],
)
def test_raw_refuses_and_names_a_format(backend, image, kind, target, message):
    with pytest.raises(UsageError, match=message):
        rendered(backend, image, target, "raw", kind)


@needs_card
@pytest.mark.parametrize("shape", [(2160, 3840), (1001, 777)])
@pytest.mark.parametrize("mode", ["color", "edges", "boxes", "raw"])
def test_large_drawings_on_the_card(mode, shape):
    labels = ndimage.label(ndimage.uniform_filter(noise("float32", shape), 9) > 0.57)[0] % 60000
    job = labels, PNG, mode, "objects", noise("uint16", shape)
    expected, _ = rendered("multicore", *job)
    for _ in range(3):
        assert np.array_equal(rendered("cuda", *job)[0], expected)


@needs_card
@pytest.mark.parametrize("shape", [(2160, 3840), (1001, 777, 2), (333, 1001, 4)])
@pytest.mark.parametrize("dtype", TYPES)
def test_large_pictures_on_the_card(dtype, shape):
    image = noise(dtype, shape)
    for display in Display(), Display((100, 3000), inverted=True, bottom_up=True):
        on_card, on_host = (rendered(name, image, BMP, display=display) for name in ("cuda", "multicore"))
        np.testing.assert_equal(on_card, on_host)
