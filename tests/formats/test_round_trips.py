"""What is written is read back, by gpuimg and by others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats.tiff import strips
from tests.formats.helpers import assert_same, load, noise, read, save

LOSSLESS = [format for format in formats.FORMATS if format != formats.JPEG]
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
sides = st.integers(1, 9)


def plane_shape(height, width, channels):
    return (height, width) if channels == 1 else (height, width, channels)


@pytest.mark.parametrize("format", LOSSLESS, ids=lambda format: format.name)
@quick
@given(data=st.data(), height=sides, width=sides)
def test_all_that_a_format_holds_comes_back(tmp_path_factory, format, data, height, width):
    channels = data.draw(st.sampled_from(format.channels))
    types = [name for name in format.types if format.holds(name, channels)]
    plane = noise(plane_shape(height, width, channels), data.draw(st.sampled_from(types)))
    suffix = data.draw(st.sampled_from(format.suffixes))
    source = formats.inspect(save(tmp_path_factory.getbasetemp() / f"plane{suffix}", plane))
    assert source.format == format
    assert source.nbytes >= source.spec.plane_bytes
    if format == formats.WEBP and channels == 1:
        plane = np.dstack([plane] * 3)
    if format == formats.FITS and channels > 1:
        plane = np.moveaxis(plane, -1, 0)
    assert_same(source.array(), plane)


@pytest.mark.parametrize("suffix", [".tif", ".npy"])
@quick
@given(
    shape=st.lists(st.integers(1, 4), min_size=1, max_size=3).map(tuple),
    height=sides,
    width=sides,
    channels=st.integers(1, 4),
    dtype=st.sampled_from(formats.TIFF.types),
)
def test_stacks_come_back(tmp_path_factory, suffix, shape, height, width, channels, dtype):
    if suffix == ".npy":
        width += 4  # a shorter last axis means channels
    array = noise(shape + plane_shape(height, width, channels), dtype)
    source = load(save(tmp_path_factory.getbasetemp() / f"stack{suffix}", array, len(shape)))
    assert (source.spec.shape, len(source.spec.stack), source.notices) == (array.shape, len(shape), ())
    assert_same(source.array(), array)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".webp", ".ppm"])
def test_pillow_agrees_both_ways(tmp_path, suffix):
    plane = noise((21, 34, 3))
    with Image.open(save(tmp_path / f"ours{suffix}", plane)) as ours:
        assert_same(np.asarray(ours), plane)
    Image.fromarray(plane).save(tmp_path / f"theirs{suffix}", lossless=True)
    assert_same(read(tmp_path / f"theirs{suffix}"), plane)


@pytest.mark.parametrize(
    ("suffix", "dtype"), [(".png", "uint8"), (".png", "uint16"), (".tif", "uint16"), (".tif", "float32")]
)
def test_opencv_agrees_both_ways_over_many_bands(tmp_path, suffix, dtype):
    plane = noise((1301, 600, 3), dtype)
    assert_same(cv2.imread(save(tmp_path / f"ours{suffix}", plane), cv2.IMREAD_UNCHANGED)[..., ::-1], plane)
    lossless = [cv2.IMWRITE_TIFF_COMPRESSION, 5] if suffix == ".tif" else []
    cv2.imwrite(tmp_path / f"theirs{suffix}", plane[..., ::-1], lossless)
    assert_same(read(tmp_path / f"theirs{suffix}"), plane)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy", ".fits", ".bmp", ".pgm", ".pbm"])
def test_bool_is_stored_as_0_and_255(tmp_path, suffix):
    mask = noise((7, 11)) > 127
    assert_same(read(save(tmp_path / f"mask{suffix}", mask)), np.where(mask, 255, 0).astype(np.uint8))


@pytest.mark.parametrize("format", formats.FORMATS, ids=lambda format: format.name)
def test_strides_make_no_difference(tmp_path, format):
    view = noise((20, 30, 3)).swapaxes(0, 1)[::-2]
    strided, compact = (tmp_path / f"{name}{format.suffixes[0]}" for name in ("strided", "compact"))
    assert save(strided, view).read_bytes() == save(compact, view.copy()).read_bytes()


def test_every_thread_deflates_strips_to_the_same_bytes():
    """All the threads live at once, so that each has its stack at another address."""
    plane, together = (noise((500, 60)) % 5).repeat(4, axis=1), threading.Barrier(200, timeout=60)

    def deflated(_):
        together.wait()
        return b"".join(strips.encoded(plane, 1, False, "deflate"))

    with ThreadPoolExecutor(together.parties) as pool:
        assert len(set(pool.map(deflated, range(together.parties)))) == 1


@pytest.mark.parametrize("suffix", [".png", ".webp", ".bmp", ".tif"])
@pytest.mark.parametrize("alpha", [0, 7])
def test_colour_under_transparency_is_kept(tmp_path, suffix, alpha):
    plane = noise((16, 16, 4))
    plane[..., 3] = alpha
    assert_same(read(save(tmp_path / f"clear{suffix}", plane)), plane)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("a.png", noise((2, 2), "int16"), "PNG cannot hold int16 grey; write .tif or .npy"),
        ("a.jpg", noise((2, 2), "uint16"), "JPEG cannot hold uint16 grey; write .png or"),
        ("a.jpg", noise((2, 2, 4)), "cannot hold uint8 RGB with alpha; write .png"),
        ("a.png", noise((3, 2, 5)), "a stack of 3 planes; write .tif"),
        ("a.webp", noise((1, 20000)), "more than 16,383 pixels a side; write .png"),
        ("a.dcm", noise((2, 2)), ".dcm files are not written; use one of .png"),
        ("a", noise((2, 2)), "no suffix"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, array, message):
    with pytest.raises(FileError, match=message):
        save(tmp_path / name, array, array.shape[0] == 3)
    assert list(tmp_path.iterdir()) == []
