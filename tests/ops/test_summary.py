import math
from fractions import Fraction

import numpy as np
import pytest

from gpuimg_cli import backends
from gpuimg_cli.chain import Builder
from gpuimg_cli.engine import Files, Measures, Pipeline
from gpuimg_cli.ops import mask
from gpuimg_cli.ops.summary import Summary, summarise

from ..conformance import images
from ..conftest import needs_card
from .test_measure import each_type

pytestmark = pytest.mark.filterwarnings("error")


def run(backend, image, under=None):
    with backends.choose(backend).stream() as stream:
        summary = summarise(stream, stream.upload(image), None if under is None else stream.upload(under))
    return summary()


def exactly(values):
    """(mean, variance), rounded once."""
    values = [Fraction(value) for value in values.ravel().tolist()]
    mean = sum(values) / len(values)
    return float(mean), float(sum((value - mean) ** 2 for value in values) / len(values))


@each_type("bool", "uint8", "uint32", "float64")
def test_every_type(backend, dtype):
    image = images.noise((19, 37), dtype)
    saturated = np.count_nonzero(image == np.iinfo(dtype).max) if "int" in dtype else None
    summary = run(backend, image)
    assert summary == (image.size, *exactly(image), image.min(), image.max(), saturated)
    assert summary == run("python", image)
    assert type(summary.min) is (float if "float" in dtype else int)


@pytest.mark.parametrize("kind", [bool, np.int32])
def test_only_what_lies_under_a_mask_or_objects_counts(backend, kind):
    image, under = images.noise((11, 14), "uint8"), (images.noise((11, 14), "bool", 1) * 256).astype(kind)
    assert run(backend, image, under) == run("python", image[under != 0][None])
    assert run(backend, image, under * kind(0)) == Summary(0, None, None, None, None, 0)


@pytest.mark.parametrize(("dtype", "offset"), [("uint32", 2**32 - 3), ("float64", 1e15)])
def test_variance_does_not_cancel(backend, dtype, offset):
    image = (offset + np.arange(12).reshape(3, 4) % 3).astype(dtype)
    assert run(backend, image)[1:3] == (offset + 1, 2 / 3)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, math.nan, 3], (2, 2, 1, 1, 3)),
        ([math.nan], (0, None, None, None, None)),
        ([1, math.inf], (2, math.inf, None, 1, math.inf)),
        ([-math.inf, math.inf], (2, None, None, -math.inf, math.inf)),
        ([-1.5e308, 1.5e308], (2, 0, math.inf, -1.5e308, 1.5e308)),
        ([1e-280] * 3, (3, 1e-280, 0, 1e-280, 1e-280)),
    ],
)
def test_floats_at_their_limits(backend, values, expected):
    assert run(backend, np.array([values])) == (*expected, None)


@pytest.mark.parametrize("channels", [2, 3, pytest.param(4, marks=needs_card)])
def test_colour_counts_as_grey_but_saturates_by_any_channel(backend, channels):
    image = images.noise((8, 10, channels), "uint8")
    saturated = (image[..., : 3 if channels > 2 else 1] == 255).any(axis=2).sum()
    assert run(backend, image) == run("python", images.grey(image))._replace(saturated=saturated)


@pytest.mark.parametrize(("mode", "invert"), [("paint", False), ("keep", True), ("binary", False)])
def test_a_mask_covers_its_shapes_in_every_mode(backend, mode, invert, tmp_path):
    image = images.noise((9, 12), "uint8")
    steps = Builder().single(mask.OPERATION, segment=(2, 3, 6, 3, 1), mode=mode, invert=invert)
    inside = np.zeros(image.shape, bool)
    inside[2:5, 2:7] = True
    np.save(path := tmp_path / "in.npy", image)
    (walk,) = Pipeline(steps, Measures(summary=True)).check(Files((str(path),))).task.passes
    with backends.choose(backend).stream() as stream:
        values = walk.queue([image], stream)
        stream.wait()
        _, summary = values()
    assert summary[:2] == (np.count_nonzero(inside != invert), image[inside != invert].mean())


@pytest.mark.parametrize("backend", [pytest.param("cuda", marks=needs_card), "multicore"])
@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32"])
def test_large_images(backend, dtype):
    """Copies of an image have its mean and variance."""
    small, copies = images.noise((23, 31), dtype), (95, 125) if backend == "cuda" else (20, 20)
    summary = run(backend, np.tile(small, copies))
    assert summary[:5] == (small.size * math.prod(copies), *run("python", small)[1:5])
