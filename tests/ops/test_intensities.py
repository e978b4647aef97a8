"""The further columns of a table of objects: other images' intensities, and parents."""

import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from gpuimg_cli import UsageError, backends
from gpuimg_cli.model import Plane
from gpuimg_cli.ops.measure import intensities, measure, parents

from ..conformance import images
from ..conftest import needs_card
from .test_label import blobs, noise, snake
from .test_measure import assert_same_tables, each_type, patchwork

pytestmark = pytest.mark.filterwarnings("error")

SHARED = "mean", "min", "max", "sum"


def run(function, backend, labels, image, voids=None):
    with backends.choose(backend).stream() as stream:
        voids = stream.upload(voids) if isinstance(voids, np.ndarray) else voids
        result = function(stream, Plane(stream.upload(labels)), Plane(stream.upload(image), voids=voids))
        stream.wait()
        return result()


def objects(labels, image):
    return [image[labels == label] for label in np.unique(labels[labels > 0])]


def check_intensities(backend, labels, image, voids=None, known=True):
    table = run(intensities, backend, labels, image, voids)
    assert list(table) == [*SHARED, "std"]
    whole = run(measure, "python", labels, image, voids)
    assert_same_tables(table, {name: whole[name] for name in SHARED} | {"std": table["std"]})
    assert_same_tables(table, run(intensities, "python", labels, image, voids))
    values = [each[each == each].tolist() for each in objects(labels, np.where(known, image, np.nan))]
    for name, reference in ("std", statistics.pstdev), ("mean", statistics.mean):  # both are exact
        expected = [reference(each) if each else np.nan for each in values]
        np.testing.assert_allclose(table[name], expected, rtol=1e-12, err_msg=name)
    return table


def check_parents(backend, labels, under):
    expected = []
    for values in objects(labels, under.astype(np.int64)):
        numbers, counts = np.unique(values[values != 0], return_counts=True)
        expected.append(numbers[counts.argmax()] if len(numbers) else 0)
    np.testing.assert_array_equal(
        run(parents, backend, labels, under), np.array(expected, np.int64), strict=True
    )


@each_type("bool", "uint16", "int16", "int32", "float32", "float64")
def test_types(backend, dtype):
    labels = patchwork((67, 131), 5, side=7)
    labels[:60] = labels[:, 4:124] = 0
    labels[20:23, 30:41] = 9
    image = images.noise(labels.shape, dtype)
    table = check_intensities(backend, labels, image)
    expected = ndimage.labeled_comprehension(
        image.astype(float), labels, np.unique(labels)[1:], np.std, float, 0
    )
    np.testing.assert_allclose(table["std"], expected, rtol=1e-12)


@settings(max_examples=12)
@given(
    shape=st.tuples(st.integers(1, 12), st.integers(1, 20)),
    count=st.integers(0, 9),
    seed=st.integers(0, 2**16),
    dtype=st.sampled_from(["uint16", "int32", "float32"]),
)
def test_random_images(shape, count, seed, dtype):
    labels, image = patchwork(shape, count, seed), images.noise(shape, dtype, seed)
    for backend in "cuda", "multicore":
        check_intensities(backend, labels, images.with_holes(image, seed) if dtype == "float32" else image)
    for backend in "cuda", "multicore", "python":
        check_parents(backend, labels, patchwork(shape, 3, seed + 1, side=2))


@pytest.mark.parametrize(
    ("dtype", "offset", "step"),
    [
        ("uint16", 65533, 1),
        ("int32", -(2**31), 1),
        ("float32", 2**23, 1),
        ("float64", -1e15, 0.125),
        ("float64", 1e-280, 1e-295),
        ("float64", -8e307, 8e307),
        ("float64", 0.1, 0),
    ],
)
def test_an_offset_drowns_no_spread(backend, dtype, offset, step):
    image = (offset + step * patchwork((6, 8), 2, side=1).astype(float)).astype(dtype)
    table = run(intensities, backend, np.ones(image.shape, np.int32), image)
    assert table["std"].item() == pytest.approx(statistics.pstdev(image.ravel().tolist()), rel=1e-14, abs=0)


def test_nan_and_infinities(backend):
    nan, inf = np.nan, np.inf
    image = np.array([[2, nan, 6], [nan] * 3, [1, inf, 2], [-inf, 0, inf], [inf] * 3, [-0.0] * 3], np.float32)
    table = run(intensities, backend, np.arange(1, 7, dtype=np.int32).repeat(3).reshape(6, 3), image)
    np.testing.assert_array_equal(table["std"], [2, nan, nan, nan, nan, 0])


@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("in_band", [True, False])
def test_voids_count_in_nothing(backend, dtype, in_band):
    labels = np.array([[1, 1, 1, 2, 2, 4, 5]], np.int32)
    image = np.array([[3, -9, 7, -8, -9, 5, -9]], dtype)
    voids = (-9, -8) if in_band else np.where(image < 0, np.float32("nan"), 0)
    whole = run(measure, backend, labels, image, voids)
    assert (whole["area"].tolist(), whole["weighted_x"][0]) == ([3, 2, 1, 1], 1.4)
    for table in whole, check_intensities(backend, labels, image, voids, image > 0):
        assert table["sum"].tolist() == [10, 0, 5, 0]
        assert np.ma.masked_invalid(table["min"]).tolist() == [3, None, 5, None]
        assert table["max"].dtype.kind == image.dtype.kind
    assert run(parents, backend, labels, image, voids).tolist() == [3, 0, 5, 0]


def test_a_users_labels_may_have_voids(backend):
    with backends.choose(backend).stream() as stream:
        table = measure(stream, Plane(stream.upload(np.array([[2, -1]], np.int16)), voids=(-1, -1)), None)
        stream.wait()
        assert table()["label"].tolist() == [2]


def test_colour_is_measured_as_grey(backend):
    labels, colour = patchwork((5, 6), 2), images.noise((5, 6, 3), "uint16")
    colour[0] = 7
    grey, known = images.grey(colour), (colour != 7).any(2)
    expected = run(intensities, "python", labels, grey, np.where(known, 0, np.nan))
    assert_same_tables(run(intensities, backend, labels, colour, (7, 7)), expected)


def test_sparse_labels_keep_their_rows(backend):
    labels = np.array([0, 5, 70_000, 2**31 - 1], np.int32)[patchwork((7, 13), 3)]
    check_intensities(backend, labels, images.noise(labels.shape, "uint16"))
    check_parents(backend, labels, patchwork(labels.shape, 4, 1, side=2))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "int16", "int32", "uint32"])
def test_parents_of_any_number(backend, dtype):
    check_parents(backend, patchwork((9, 14), 20, side=2), images.noise((9, 14), dtype))


def test_the_least_of_equal_parents_wins_and_the_background_never(backend):
    labels = np.array([[1, 1, 1, 1, 2, 2, 2, 3, 0]], np.uint8)
    under = np.array([[9, 4, 9, 4, 0, 0, 6, 0, 7]], np.float32)
    assert run(parents, backend, labels, under).tolist() == [4, 6, 0]
    with pytest.raises(UsageError, match="fractions"):
        run(parents, backend, labels, under / 2)


@pytest.mark.parametrize("count", [3, 5, 40])
def test_more_objects_and_pairs_than_had_room(monkeypatch, count):
    for name, value in {"FETCHED": 3, "PIXELS_PER_OBJECT": 20, "SLOTS_PER_OBJECT": 2, "TRIES": 2}.items():
        monkeypatch.setattr(f"gpuimg_cli.ops.measure.cuda.{name}", value)
    labels = patchwork((10, 12), count, side=1)
    check_parents("cuda", labels, patchwork(labels.shape, 30, 1, side=1))
    check_intensities("cuda", labels, images.noise(labels.shape, "uint16"))


def test_they_are_replayed():
    def both(stream, labels, image):
        planes = Plane(labels), Plane(image, voids=(0, 0))
        return intensities(stream, *planes), parents(stream, *planes)

    with backends.choose("cuda").stream() as stream:
        for seed in range(3):
            labels, image = patchwork((9, 14), 4 + seed, seed), images.noise((9, 14), "uint16", seed)
            inputs = stream.upload(labels), stream.upload(image)
            table, winners = stream.replayed("both", both, *inputs)
            stream.wait()
            assert_same_tables(table(), run(intensities, "python", labels, image, (0, 0)))
            assert winners().tolist() == run(parents, "python", labels, image).tolist()
        assert stream.plans["both"]


@pytest.mark.parametrize("backend", [pytest.param("cuda", marks=needs_card), "multicore"])
@pytest.mark.parametrize(("dtype", "value"), [("uint16", 65535), ("int16", -32768), ("int32", 2**31 - 1)])
def test_sums_at_their_limits(backend, dtype, value):
    image = np.full((300, 400), value, dtype)
    image[0, 0] = 0
    table = run(intensities, backend, np.ones(image.shape, np.int32), image)
    assert table["sum"].item() == value * (image.size - 1)
    assert table["std"].item() == pytest.approx(abs(value) * (image.size - 1) ** 0.5 / image.size, rel=1e-10)


@needs_card
@pytest.mark.parametrize("dtype", ["uint16", "uint32", "float32", "float64"])
@pytest.mark.parametrize("pattern", [blobs, noise, snake])
def test_races_of_intensities(pattern, dtype):
    labels = ndimage.label(pattern(1081, 1923))[0]
    image = np.resize(images.noise((2**16 + 1,), dtype), labels.shape)
    for voids in None, (0, 0):
        expected = run(intensities, "multicore", labels, image, voids)
        for _ in range(3):
            assert_same_tables(run(intensities, "cuda", labels, image, voids), expected)


@needs_card
@pytest.mark.parametrize("side", [1, 5, 500])
@pytest.mark.parametrize("pattern", [blobs, noise, snake])
def test_races_of_parents(pattern, side):
    labels = ndimage.label(pattern(1081, 1923))[0]
    under = patchwork(labels.shape, 10**6, side=side)
    expected = run(parents, "multicore", labels, under)
    for _ in range(3):
        np.testing.assert_array_equal(run(parents, "cuda", labels, under), expected)
