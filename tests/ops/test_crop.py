import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuimg_cli import UsageError, backends
from gpuimg_cli.model import Plane, Spec
from gpuimg_cli.ops.crop import OPERATION, cropped
from gpuimg_cli.ops.measure import measure

from ..conformance.images import TYPES, assert_same_bits, noise
from ..conftest import needs_card


def check(backend, image, box):
    x, y, width, height = box
    step = OPERATION.step(box=box)
    with backends.choose(backend).stream() as stream:
        part = stream.download(step.apply(stream, Plane(stream.upload(image))).pixels, pooled=False)
    assert_same_bits(part, image[y : y + height, x : x + width])
    assert not np.shares_memory(part, image)
    assert step.describe(Spec.of_plane(image.shape, image.dtype.name)).shape == part.shape


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("box", [(0, 0, 32, 8), (3, 1, 19, 4), (31, 7, 1, 1)])
def test_types(backend, dtype, box):
    check(backend, noise((8, 32), dtype), box)


@given(data=st.data(), samples=st.sampled_from([(), (2,), (3,), (4,)]), dtype=st.sampled_from(TYPES))
def test_any_box(data, samples, dtype):
    x, y = data.draw(st.integers(0, 20)), data.draw(st.integers(0, 8))
    box = x, y, data.draw(st.integers(1, 21 - x)), data.draw(st.integers(1, 9 - y))
    check("cuda", noise((9, 21, *samples), dtype), box)


@needs_card
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_a_large_box(dtype):
    check("cuda", noise((1201, 1531, 3), dtype), (7, 3, 1524, 1198))


@pytest.mark.parametrize(
    ("box", "words"),
    [
        (None, "give --box X,Y,WIDTH,HEIGHT"),
        ("1,2,3", "4 numbers"),
        ("0,0,1.5,1", "WIDTH a whole number"),
        ("-1,0,1,1", "X a whole number from 0"),
        ("0,0,1,0", "HEIGHT a whole number from 1"),
        ("1,0,30,20", "--box 1,0,30,20 does not lie in this image of 30x20"),
        ("0,20,1,1", "30x20"),
    ],
)
def test_what_is_refused(box, words):
    with pytest.raises(UsageError, match=words):
        OPERATION.step(box=box).describe(Spec.of_plane((20, 30), "uint8"))


def test_labels_keep_their_numbers(backend):
    labels = np.array([[1, 2, 0, 4, 5], [0, 2, 3, 4, 5]], np.uint16)
    with backends.choose(backend).stream() as stream:
        part = cropped(stream, Plane(stream.upload(labels), "objects", 5), (1, 0, 3, 1))
        table = measure(stream, part, None)
        stream.wait()
        assert (part.kind, part.pixels.dtype, part.count, part.highest) == ("objects", "uint16", 2, 4)
        assert table()["label"].tolist() == [2, 4]


def test_no_data_comes_along(backend):
    image, floats = noise((4, 5), "int16"), noise((4, 5), "float32")
    with backends.choose(backend).stream() as stream:
        pixels, box = stream.upload(image), (1, 2, 3, 2)
        assert cropped(stream, Plane(pixels, voids=(0, 1)), box).voids == (0, 1)
        voids = stream.download(cropped(stream, Plane(pixels, voids=stream.upload(floats)), box).voids, False)
    assert_same_bits(voids, floats[2:, 1:4])


def test_it_is_replayed():
    with backends.choose("cuda").stream() as stream:
        for seed in range(2):
            pixels = stream.upload(image := noise((4, 5), "uint8", seed))
            part = stream.replayed("crop", lambda on, each: cropped(on, Plane(each), (1, 2, 3, 2)), pixels)
            result = stream.download(part.pixels)
            stream.wait()
            assert_same_bits(result, image[2:, 1:4])
        assert stream.plans["crop"]
