"""The card's PNG codec, against libpng, Pillow and pngcheck."""

import io
import shutil
import subprocess
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import gpuimg_cli as gpuimg
from gpuimg_cli import backends, formats
from gpuimg_cli.formats.png_container import Container, write_png

from ..conformance.images import noise
from ..conftest import needs_card

LAYOUTS = [(dtype, channels) for dtype in ("uint8", "uint16") for channels in ((), (2,), (3,), (4,))]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("png") / "image.png"


def encode(image, path):
    """The file's bytes, once every judge has found the image in them."""
    with backends.choose("cuda").stream() as stream:
        encoded = formats.PNG.encoder("cuda", image.shape)(stream, stream.upload(image))
        stream.wait()
        with formats.writer(path, formats.spec_of(image.shape, image.dtype.name)) as add:
            add(encoded())
    file = path.read_bytes()
    np.testing.assert_array_equal(imagecodecs.png_decode(file), image, strict=True)
    Image.open(io.BytesIO(file)).verify()  # the CRCs
    if image.dtype == np.uint8 or image.ndim == 2:
        np.testing.assert_array_equal(np.asarray(Image.open(io.BytesIO(file))), image)
    assert len(inflated(file)) == image.nbytes + len(image)  # zlib checks the Adler-32
    if shutil.which("pngcheck"):
        subprocess.run(["pngcheck", "-q", path], check=True)
    return file


def inflated(file):
    return zlib.decompress(Container.parse(np.frombuffer(file, np.uint8)).stream())


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
@pytest.mark.parametrize("size", [(1, 1), (1, 40), (40, 1), (13, 31)])
def test_noise(path, dtype, channels, size):
    encode(noise(size + channels, dtype), path)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
@pytest.mark.parametrize("value", [0, 201])
def test_constant_images_are_small(path, dtype, channels, value):
    assert len(encode(np.full((6, 150, *channels), value, dtype), path)) < 300


@given(runs=st.lists(st.tuples(st.integers(0, 255), st.integers(1, 600)), min_size=1, max_size=5))
def test_runs_of_any_length(path, runs):
    encode(np.repeat(*np.array(runs).T).astype(np.uint8)[None], path)


def test_every_run_length(path):
    row = np.concatenate([[9] + [0] * length for length in range(1, 270)])
    encode(row.astype(np.uint8)[None], path)


def test_skewed_counts_stay_within_the_longest_code(path):
    """Fibonacci counts ask Huffman for a code as long as the alphabet."""
    counts = [1, 2]
    while len(counts) < 19:
        counts.append(counts[-1] + counts[-2])
    steps = np.random.default_rng(0).permutation(np.repeat(np.arange(19, 0, -1), counts))
    encode(np.cumsum(steps).astype(np.uint8)[None], path)


def test_each_row_gets_the_filter_that_suits_it(path):
    speckle = noise((1, 64), "uint8")
    image = np.vstack([speckle, speckle, np.arange(64) * 3 + 50, np.zeros(64)]).astype(np.uint8)
    assert list(inflated(encode(image, path))[65::65]) == [2, 1, 0]


@needs_card
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_noise_across_many_chunks(path, dtype, channels):
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (2801, 3131, *channels), dtype, True)
    assert len(encode(image, path)) < 1.01 * image.nbytes


@needs_card
@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "text", "mask", "blank"])
def test_files_are_no_larger_than_opencvs(path, name):
    blank = np.zeros((2160, 3840), np.uint8)
    made = {"blank": lambda: blank, "mask": lambda: gpuimg.mask(blank)}
    image = (made.get(name) or getattr(data, name))()
    assert len(encode(image, path)) <= 1.05 * cv2.imencode(".png", image)[1].size


def check_unfilter(path, dtype, shape, kinds):
    """Any bytes are a valid PNG's filtered rows. libpng says what they stand for."""
    rows = np.random.default_rng(0).integers(
        0, 256, (shape[0], 1 + np.empty(shape[1:], dtype).nbytes), np.uint8
    )
    rows[:, 0] = np.random.default_rng(1).choice(kinds, shape[0])
    stream = zlib.compress(rows, 0)
    with path.open("wb") as file:
        pieces = [stream[at : at + 2**20] for at in range(0, len(stream), 2**20)]
        write_png(file, shape, dtype, [(piece, zlib.crc32(b"IDAT" + piece)) for piece in pieces])
    backend = backends.choose("cuda")
    with backend.stream() as stream:
        (coded,) = formats.inspect(path).planes(backend.allocate, backend="cuda")
        image = stream.download(coded.upload(stream))
    np.testing.assert_array_equal(image, imagecodecs.png_decode(path.read_bytes()), strict=True)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
@pytest.mark.parametrize("size", [(1, 1), (1, 40), (11, 1), (14, 37)])
def test_unfilter(path, dtype, channels, size):
    check_unfilter(path, dtype, size + channels, range(5))


@pytest.mark.parametrize("kind", range(5))
def test_unfilter_each_filter(path, kind):
    check_unfilter(path, "uint8", (4, 21, 3), [kind])


@needs_card
@pytest.mark.parametrize(
    ("dtype", "shape"), [("uint8", (2160, 3840, 3)), ("uint16", (2500, 2203, 4)), ("uint8", (5000, 333))]
)
def test_unfilter_more_rows_than_threads(path, dtype, shape):
    check_unfilter(path, dtype, shape, range(5))
