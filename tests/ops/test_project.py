import warnings
from dataclasses import replace

import numpy as np
import pytest
from astropy.stats import sigma_clip
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gpuimg_cli import backends
from gpuimg_cli.errors import UsageError
from gpuimg_cli.model import Axis, Display, Plane, Spec
from gpuimg_cli.ops import project
from gpuimg_cli.ops.project import multicore

from ..conformance.images import TYPES, assert_same_bits
from ..conftest import CARD, needs_card

METHODS = project.METHOD.kind.options


def reduced(backend, stack, method, sigma=3, voids=None):
    tall = np.ascontiguousarray(stack).reshape(-1, *stack.shape[2:])
    with backends.choose(backend).stream() as stream:
        source = Plane(stream.upload(tall), voids=voids)
        result = project.apply(stream, source, count=len(stack), method=method, axis=None, sigma=sigma)
        return stream.download(result.pixels, pooled=False)


def reference(stack, method, sigma=3):
    """NumPy's and astropy's. A running sum is in the order of the frames."""
    dtype, values = project.result_type(stack.dtype.name, method), stack.astype(np.float64)
    with warnings.catch_warnings(action="ignore"):
        if method == "clipped":
            values = sigma_clip(values, sigma, axis=0).filled(np.nan)
        count, total = (~np.isnan(values)).sum(axis=0), np.nancumsum(values, axis=0)[-1] + 0.0
        if method in ("min", "max", "median"):
            result = getattr(np, f"nan{method}")(values, axis=0)
        else:
            result = np.where(count, total if method == "sum" else total / count, np.nan)
        return np.where(np.isnan(result), np.nan, result).astype(dtype)


def frames(dtype, count, shape=(2, 5), seed=0):
    """Half of the pixels have values from the type's whole range, and half a level with outliers."""
    rng, dtype, shape = np.random.default_rng([seed, count]), np.dtype(dtype), (count, *shape)
    if dtype.kind == "b":
        return rng.random(shape) < rng.random(shape[1:])
    level = 100 + np.clip(3 * rng.standard_t(2, shape), -100, 150)
    if dtype.kind == "f":
        wild = rng.standard_normal(shape) * 10 ** rng.uniform(-20, 20, shape)
    else:
        wild = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True)
    stack = np.where(rng.random(shape[1:]) < 0.5, level, wild).astype(dtype)
    if dtype.kind == "f":
        stack[rng.random(shape) < rng.choice([0, 0, 0.2, 0.7, 1], shape[1:])] = np.nan
    return stack


#: Each pair is compiled, so types that differ only in their keys have only the methods that use those.
METHODS_BY_TYPE = {
    **dict.fromkeys(("uint16", "float32", "float64"), METHODS),
    "bool": ("median", "max", "sum"),
    "uint8": ("median", "min"),
    "int16": ("median", "min"),
    "int32": ("max", "mean"),
    "uint32": ("median", "max"),
}


@pytest.mark.parametrize(
    ("dtype", "method"), [(dtype, method) for dtype in TYPES for method in METHODS_BY_TYPE[dtype]]
)
def test_methods_and_types(backend, dtype, method):
    for count in 1, 2, 7, 75:
        stack = frames(dtype, count, (2, 4))
        assert_same_bits(reduced(backend, stack, method), reference(stack, method))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_the_median_of_every_count(backend, dtype):
    for count in *range(1, 68), 128, 257:
        stack = frames(dtype, count, (1, 4))
        assert_same_bits(reduced(backend, stack, "median"), reference(stack, "median"))


@pytest.mark.parametrize("samples", [2, 3, 4])
def test_alpha_is_reduced_like_the_colours(backend, samples):
    stack = frames("uint8", 5, (3, 7, samples))
    assert_same_bits(reduced(backend, stack, "median"), reference(stack, "median"))


@pytest.mark.parametrize("sigma", [0.1, 0.55, 1.1, 2.3])
def test_clipping_is_astropys(backend, sigma):
    """Small sigmas use all five rounds, leave no value, and take back values that an earlier round lost."""
    for count in 4, 11, 24:
        stack = np.random.default_rng(count).standard_t(
            1, (count, 2, 3 if backend == "cuda" and not CARD else 60)
        )
        stack[1, 0, ::2], stack[2, :, ::3] = np.inf, -np.inf
        assert_same_bits(reduced(backend, stack, "clipped", sigma), reference(stack, "clipped", sigma))


@given(st.data(), st.sampled_from(["float32", "float64"]), st.sampled_from([1, 2, 3, 8, 70]))
def test_the_backends_agree_on_any_floats(data, dtype, count):
    limits = np.finfo(dtype)
    odd = [0.0, np.inf, np.nan, float(limits.max), float(limits.smallest_subnormal)]
    elements = st.sampled_from([*odd, *(-each for each in odd)]) | st.floats(width=limits.bits)
    stack = data.draw(arrays(dtype, (count, 1, 3), elements=elements))
    for method in METHODS:
        for backend in "cuda", "multicore":
            assert_same_bits(reduced(backend, stack, method), reduced("python", stack, method))


LARGEST, TINY = np.finfo(float).max, 5e-324


@pytest.mark.parametrize("repeats", [1, 35])
@pytest.mark.parametrize(
    ("method", "column", "expected"),
    [
        ("min", [0.0, -0.0, np.nan], -0.0),
        ("min", [-0.0, 0.0], -0.0),
        ("min", [0.0, 1], 0.0),
        ("max", [-0.0, 0.0], 0.0),
        ("max", [0.0, -0.0], 0.0),
        ("max", [-1, -0.0], -0.0),
        ("max", [-np.nan, -np.inf], -np.inf),
        ("max", [-np.nan, -np.nan], np.nan),
        ("median", [-0.0, -0.0], 0.0),
        ("median", [LARGEST, LARGEST], LARGEST),
        ("median", [TINY, TINY], TINY),
        ("median", [np.inf, 1], np.inf),
        ("median", [np.inf, np.nan], np.inf),
        ("median", [np.inf, -np.inf], np.nan),
        ("sum", [np.inf, -np.inf], np.nan),
        ("sum", [np.nan, np.nan], np.nan),
        ("clipped", [np.inf, 2], 2),
        ("clipped", [np.inf, np.nan], np.nan),
    ],
)
def test_zeros_and_infinities(backend, method, column, expected, repeats):
    stack = np.array(column * repeats, float).reshape(-1, 1, 1)
    assert_same_bits(reduced(backend, stack, method), np.full((1, 1), expected, float))


@pytest.mark.parametrize("dtype", ["int16", "uint32", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_voids_count_in_nothing(backend, method, dtype):
    stack = np.random.default_rng(1).integers(5, 20, (6, 2, 5)).astype(dtype)
    stack[:, 0, 0] = 8
    floats = np.where((stack >= 7) & (stack <= 9), np.nan, stack.astype(project.result_type(dtype, "mean")))
    expected = reference(floats, method)
    if method in ("min", "max"):
        expected = np.nan_to_num(expected, nan=7).astype(dtype)
    assert_same_bits(reduced(backend, stack, method, voids=(7, 9)), expected)


@pytest.mark.parametrize(
    ("dtype", "voids", "expected"),
    [("int16", (-np.inf, -32000), -32768), ("uint32", (2**32 - 1,) * 2, 2**32 - 1), ("int16", (6.5, 8), 7)],
)
def test_a_void_result_is_a_value_of_the_type(backend, dtype, voids, expected):
    assert reduced(backend, np.full((2, 1, 1), voids[1], dtype), "max", voids=voids).item() == expected


def test_a_range_that_no_integer_is_in(backend):
    assert reduced(backend, np.full((2, 1, 1), 5, "int16"), "max", voids=(np.inf, np.inf)).item() == 5


def test_a_colour_is_void_only_as_a_whole(backend):
    stack = np.array([[(0, 0, 0), (0, 0, 0)], [(9, 0, 4), (0, 0, 0)], [(5, 6, 7), (0, 0, 0)]], np.uint8)
    assert reduced(backend, stack[:, None], "min", voids=(-np.inf, 0)).tolist() == [[[5, 0, 4], [0, 0, 0]]]


@pytest.mark.parametrize("method", METHODS)
def test_multicore_across_its_tiles(method):
    for count, width in (9, 3 * multicore.WIDEST_TILE + 5), (9000, 70):
        stack = frames("float32", count, (1, width))
        assert_same_bits(reduced("multicore", stack, method), reference(stack, method))


def test_bands_share_a_plan():
    def median(stream, tall):
        return project.apply(stream, Plane(tall), count=5, method="median", sigma=3)

    with backends.choose("cuda").stream() as stream:
        for seed in range(3):
            stack = frames("uint16", 5, seed=seed)
            result = stream.replayed(median, median, tall := stream.upload(stack.reshape(10, 5)))
            pixels = stream.download(result.pixels)
            stream.wait()
            assert_same_bits(pixels, reference(stack, "median"))
        assert stream.plans[median].inputs[0].shape == tall.shape


@needs_card
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize(
    ("count", "shape"), [(3, (1500, 1001)), (32, (300, 517)), (200, (64, 517)), (100_000, (1, 70))]
)
def test_large_stacks(count, shape, dtype):
    stack = frames(dtype, count, shape)
    for method in METHODS:
        assert_same_bits(reduced("cuda", stack, method), reduced("multicore", stack, method))


def stack_of(*names, dtype="uint16"):
    axes = *(Axis(name, 2 + index) for index, name in enumerate(names)), Axis("y", 4), Axis("x", 5)
    return Spec(axes, dtype)


@pytest.mark.parametrize(
    ("names", "axis", "index"),
    [
        (("time", "z", "channel"), None, 1),
        (("channel", "time"), None, 1),
        (("channel",), None, 0),
        (("",), None, 0),
        (("time", "z"), "time", 0),
        (("time", "z"), "Z", 1),
        (("time", "z"), "1", 1),
        (("", ""), 1, 1),
        (("channel", ""), "z", 1),
    ],
)
def test_the_axis(names, axis, index):
    assert project.axis_of(stack_of(*names), project.AXIS.check(axis)) == index


@pytest.mark.parametrize(
    ("names", "axis", "message"),
    [
        ((), None, "one plane"),
        (("time", ""), None, r"time \(2 planes\), 1 \(3 planes\); choose one with --axis"),
        (("", ""), "z", "no axis z"),
        (("time",), "tine", "Did you mean time"),
        (("time",), 1, "no axis 1, only time"),
        (("",), "x", "within a plane"),
        (("time",), -1, "number from 0"),
        (("time",), "", "number from 0"),
    ],
)
def test_an_axis_that_is_not_there(names, axis, message):
    with pytest.raises(UsageError, match=message):
        project.axis_of(stack_of(*names), project.AXIS.check(axis))


def test_what_the_result_means():
    spec = replace(stack_of("z", "channel"), no_data=(0, 0), kind="objects", display=Display((40, 80)))
    most, mean, total = (
        project.OPERATION.step(method=each).describe(spec) for each in ("max", "mean", "sum")
    )
    assert most == replace(spec, axes=spec.axes[1:], kind="values")
    assert (mean.dtype, mean.display, mean.no_data_in_band) == ("float32", spec.display, None)
    assert total.display == Display()
    assert project.OPERATION.step(method="median").describe(stack_of("z", dtype="int32")).dtype == "float64"
