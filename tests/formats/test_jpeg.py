import re

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image

from gpuimg_cli.errors import FileError
from tests.formats.helpers import assert_same, load, noise, read, save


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
