import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import regionprops_table

from gpuimg_cli import UsageError, backends
from gpuimg_cli.model import Plane
from gpuimg_cli.ops.measure import COLUMNS, measure

from ..conformance import images
from ..conftest import needs_card
from .test_label import blobs, drawn, noise, snake

pytestmark = pytest.mark.filterwarnings("error")

WHOLE = ("label", "area", "x", "y", "width", "height")
INTENSITIES = ("weighted_x", "weighted_y", "mean", "min", "max", "sum")


def run(backend, labels, grey=None):
    with backends.choose(backend).stream() as stream:
        grey = None if grey is None else stream.upload(grey)
        table = measure(stream, Plane(stream.upload(labels)), grey)
        stream.wait()
        return table()


def assert_same_tables(actual, expected):
    assert list(actual) == list(expected)
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], err_msg=name, strict=True)


def patchwork(shape, count, seed=0, side=3):
    """Labels that touch, lie apart and leave gaps."""
    squares = np.random.default_rng(seed).integers(
        0, count + 1, [-(-each // side) for each in shape], np.int32
    )
    return squares.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]].copy()


def check_with_regionprops(table, labels, grey):
    names = "label", "area", "bbox", "centroid", "centroid_weighted"
    names += "intensity_mean", "intensity_min", "intensity_max"
    found = regionprops_table(labels, grey.astype(np.float64), properties=names)
    top, left, bottom, right = (found[f"bbox-{i}"] for i in range(4))
    exact = [found["label"], found["area"], left, top, right - left, bottom - top]
    for name, expected in zip(WHOLE, exact, strict=True):
        np.testing.assert_array_equal(table[name], expected, err_msg=name)
    np.testing.assert_array_equal(table["min"], found["intensity_min"])
    np.testing.assert_array_equal(table["max"], found["intensity_max"])
    for name, expected in {
        "centroid_x": found["centroid-1"],
        "centroid_y": found["centroid-0"],
        "weighted_x": found["centroid_weighted-1"],
        "weighted_y": found["centroid_weighted-0"],
        "mean": found["intensity_mean"],
        "sum": found["intensity_mean"] * found["area"],
    }.items():
        np.testing.assert_allclose(table[name], expected, rtol=1e-10, err_msg=name)
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    np.testing.assert_array_equal(table["touches_border"], np.isin(table["label"], border))


def each_type(*quick):
    """Every type costs seconds of compiling, so only some run on the fast backends where there is no GPU."""
    cases = [
        pytest.param(backend, dtype, marks=() if dtype in quick or backend == "python" else needs_card)
        for backend in ("cuda", "multicore", "python")
        for dtype in images.TYPES
    ]
    return pytest.mark.parametrize(("backend", "dtype"), cases)


@each_type("bool", "uint8", "int32", "float32", "float64")
def test_values_are_those_of_regionprops(backend, dtype):
    labels = patchwork((67, 131), 5, side=7)
    labels[:56] = labels[:, 8:120] = 0
    labels[:2, 126:] = 2
    labels[20:23, 30:41] = 9
    grey = images.noise(labels.shape, dtype)
    table = run(backend, labels, grey)
    check_with_regionprops(table, labels, grey)
    assert_same_tables(table, run("python", labels, grey))

    whole = {*WHOLE, *(() if "float" in dtype else ("min", "max", "sum"))}
    types = ["int64" if name in whole else "float64" for name in COLUMNS[:-1]] + ["bool"]
    assert [(name, column.dtype.name) for name, column in table.items()] == list(
        zip(COLUMNS, types, strict=True)
    )


@settings(max_examples=12)
@given(
    shape=st.tuples(st.integers(1, 20), st.integers(1, 20)),
    count=st.integers(0, 9),
    seed=st.integers(0, 2**16),
    dtype=st.sampled_from(["int32", "float32"]),
)
def test_the_backends_give_the_same_bits(shape, count, seed, dtype):
    labels, grey = patchwork(shape, count, seed), images.noise(shape, dtype, seed)
    grey = images.with_holes(grey, seed) if dtype == "float32" else grey
    for backend in "cuda", "multicore":
        assert_same_tables(run(backend, labels, grey), run("python", labels, grey))


def test_without_intensities_their_columns_are_left_out(backend):
    labels = patchwork((9, 14), 4)
    expected = run("python", labels, labels)
    assert_same_tables(
        run(backend, labels), {name: expected[name] for name in COLUMNS if name not in INTENSITIES}
    )


def test_no_objects_give_empty_columns_of_the_usual_types(backend):
    grey = np.ones((2, 3), np.float32)
    expected = {name: column[:0] for name, column in run("python", grey, grey).items()}
    assert_same_tables(run(backend, 0 * grey, grey), expected)


def test_more_objects_in_a_tile_than_it_has_seats(backend):
    labels = np.random.default_rng(0).permutation(np.arange(340, dtype=np.int32) % 170).reshape(10, 34)
    grey = np.random.default_rng(1).integers(1, 256, labels.shape, np.uint8)
    check_with_regionprops(run(backend, labels, grey), labels, grey)


def test_sparse_numbers_are_kept(backend):
    dense, numbers = patchwork((7, 13), 3), np.array([0, 5, 70_000, 2**31 - 1], np.int32)
    assert_same_tables(
        run(backend, numbers[dense]), run("python", dense) | {"label": numbers[1:].astype(int)}
    )


@pytest.mark.parametrize("count", [3, 4, 6, 7])
def test_more_objects_than_were_fetched_or_had_room(monkeypatch, count):
    monkeypatch.setattr("gpuimg_cli.ops.measure.cuda.FETCHED", 3)
    monkeypatch.setattr("gpuimg_cli.ops.measure.cuda.PIXELS_PER_OBJECT", 20)
    labels, grey = patchwork((10, 12), count, side=1), images.noise((10, 12), "float32")
    assert_same_tables(run("cuda", labels, grey), run("python", labels, grey))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "float32"])
def test_labels_of_any_type(backend, dtype):
    labels = patchwork((9, 14), 4).astype(dtype)
    assert_same_tables(run(backend, labels), run("python", labels.astype(np.int32)))


@pytest.mark.parametrize(
    ("label", "words"),
    [(np.int16(-1), "negative"), (np.int32(-(2**31)), "negative"), (np.uint32(2**31), "higher")],
)
def test_what_is_no_label_is_refused(backend, label, words):
    with pytest.raises(UsageError, match=words):
        run(backend, np.array([[1, 0, label]], label.dtype))


def test_a_table_is_the_callers_own():
    labels = patchwork((9, 14), 1)
    with backends.choose("cuda").stream() as stream:
        table = measure(stream, Plane(stream.upload(labels)), None)
        stream.wait()
        for column in table().values():
            column[...] = 0
        assert_same_tables(table(), run("python", labels))


def test_colour_is_measured_as_grey(backend):
    labels, colour = patchwork((5, 6), 2), images.noise((5, 6, 4), "uint8")
    assert_same_tables(run(backend, labels, colour), run("python", labels, images.grey(colour)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_infinities_and_sums_of_zero(backend, dtype):
    nan, inf = np.nan, np.inf
    grey = np.array(
        [[2, nan, 6], [nan, nan, nan], [-1, 0, 1], [1, inf, 2], [-inf, 0, inf], [-0.0] * 3], dtype
    )
    table = run(backend, np.arange(1, 7, dtype=np.int32).repeat(3).reshape(6, 3), grey)
    for name, expected in {
        "area": [3] * 6,
        "weighted_x": [1.5, nan, nan, nan, nan, nan],
        "weighted_y": [0, nan, nan, nan, nan, nan],
        "mean": [4, nan, 0, inf, nan, 0],
        "min": [2, nan, -1, 1, -inf, 0],
        "max": [6, nan, 1, inf, inf, 0],
        "sum": [8, 0, 0, inf, nan, 0],
    }.items():
        np.testing.assert_array_equal(table[name], expected, err_msg=name)
    assert not np.signbit([table[name][-1] for name in ("mean", "min", "max", "sum")]).any()


def test_faint_objects_lose_nothing_beside_bright_ones(backend):
    labels = drawn("11223344", "11223344")
    grey = np.random.default_rng(0).random(labels.shape) * np.repeat([1e-280, 1e307, -1, 1e-9], 2)
    check_with_regionprops(run(backend, labels, grey), labels, grey)


def test_float_sums_do_not_depend_on_the_order_of_adding(backend):
    grey = np.array([[2.0**60, 1, -(2.0**60), 1]])
    assert run(backend, np.ones(grey.shape, np.int32), grey)["sum"] == [2]


@pytest.mark.parametrize("backend", [pytest.param("cuda", marks=needs_card), "multicore", "python"])
@pytest.mark.parametrize("value", [np.int32(2**31 - 1), np.int32(-(2**31))])
def test_moments_beyond_64_bits(backend, value):
    labels = np.ones((1, 2**17 + 9), np.int32)
    table = run(backend, labels, np.full(labels.shape, value))
    assert table["sum"].item() == int(value) * int(labels.sum())
    assert table["weighted_x"].item() == pytest.approx(table["centroid_x"].item(), rel=1e-15)


def test_the_number_of_cores_changes_no_bit(monkeypatch):
    labels, grey = patchwork((60, 70), 3), images.noise((60, 70), "float64")
    monkeypatch.setattr("gpuimg_cli.backends.bands.cores", lambda: 1)
    alone = run("multicore", labels, grey)
    monkeypatch.setattr("gpuimg_cli.backends.bands.cores", lambda: 7)
    assert_same_tables(run("multicore", labels, grey), alone)
    exact = sum(map(Fraction, grey[labels == 1].tolist()))
    assert math.isclose(alone["sum"][0], exact, rel_tol=1e-14)


@pytest.mark.parametrize("backend", [pytest.param("cuda", marks=needs_card), "multicore"])
@pytest.mark.parametrize("step", [pytest.param(1, marks=needs_card), 2047])
def test_a_million_objects(backend, step):
    places = np.arange(1024 * 1024, dtype=np.int32).reshape(1024, 1024)
    table = run(backend, (places * step + 1).repeat(2, 1), places.repeat(2, 1))
    y, x = np.divmod(places.ravel(), 1024)
    np.testing.assert_array_equal(table["label"], places.ravel() * step + 1)
    np.testing.assert_array_equal(table["sum"], 2 * places.ravel())
    np.testing.assert_array_equal([table["centroid_x"], table["centroid_y"]], [2 * x + 0.5, y])


@needs_card
@pytest.mark.parametrize("dtype", ["uint8", "uint32", "float32", "float64"])
@pytest.mark.parametrize("pattern", [blobs, noise, snake])
def test_races_at_4k(pattern, dtype):
    labels = ndimage.label(pattern(2161, 3843), np.ones((3, 3)))[0]
    grey = np.resize(images.noise((2**20 + 1,), dtype), labels.shape)
    expected = run("multicore", labels, grey)
    for _ in range(3):
        assert_same_tables(run("cuda", labels, grey), expected)
