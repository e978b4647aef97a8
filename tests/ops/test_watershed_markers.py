"""--markers, --mask and --depth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import morphology, segmentation

import gpuimg_cli as gpuimg

from ..conformance.images import TYPES, noise
from ..conftest import CARD
from .reliefs import both_connectivities, check, drawn, hills, outcome, scattered, terraces


def seeds(backend, many):
    return range(many if backend == "multicore" or (backend == "cuda" and CARD) else 2)


@pytest.mark.parametrize(
    ("relief", "markers", "labels"),
    [
        pytest.param("0 8 1 10 5", "1 0 0 0 2", "1 1 1 2 2", id="by level, not by spanning forest"),
        pytest.param("0 5 1 2 1 5 0", "1 0 0 0 0 0 2", "1 1 1 1 2 2 2", id="a lake is shared by distance"),
        pytest.param("0 5 1 2 1 4 0", "1 0 0 0 0 0 2", "1 1 2 2 2 2 2", id="a lake has its lowest outlet"),
        pytest.param("0 1 2 3 4", "0 0 7 0 9", "7 7 7 7 9", id="a marker on a slope"),
        pytest.param("3 3 3 3 3", "5 0 0 0 2", "5 5 5 2 2", id="markers on a plateau"),
        pytest.param("0 9 0 9 0", "4 0 2 0 4", "4 4 2 2 4", id="one number in two places"),
        pytest.param("1 nan 1 1 nan", "3 0 0 0 2", "3 0 0 0 0", id="nan is a wall, and holds no marker"),
        pytest.param("0 inf -inf 1", "1 0 0 0", "1 1 1 1", id="infinity is no wall"),
        pytest.param("-1 0 -3 -3 -0 -1", "1 0 0 0 0 2", "1 1 1 2 2 2", id="zeros are equal"),
        pytest.param("1 2 / 3 3", "0 0 / 0 0", "0 0 / 0 0", id="no marker"),
    ],
)
def test_drawn_markers(backend, relief, markers, labels):
    actual = gpuimg.watershed(drawn(relief), markers=drawn(markers).astype(np.int32), backend=backend)
    np.testing.assert_array_equal(actual, drawn(labels))


@both_connectivities
@pytest.mark.parametrize("masked", [False, True], ids=["whole", "masked"])
@pytest.mark.parametrize("marked", [False, True], ids=["minima", "markers"])
def test_equals_scikit_image_where_all_values_differ(backend, marked, masked, connectivity):
    for seed in seeds(backend, 60):
        rng = np.random.default_rng(seed)
        shape = tuple(rng.integers(2, 16 + 3 * seed, 2))
        relief = hills(shape, seed % 3, seed).argsort(None).argsort().reshape(shape).astype(np.float32)
        markers = scattered(shape, rng.integers(1, 12), seed) if marked else None
        mask = hills(shape, seed % 2, seed + 1) > 0.35 if masked else None
        labels = gpuimg.watershed(
            relief, markers=markers, mask=mask, connectivity=connectivity, backend=backend
        )
        expected = segmentation.watershed(relief, markers, connectivity // 4, mask=mask)
        np.testing.assert_array_equal(labels, expected, err_msg=f"seed {seed}")


@given(
    shape=st.tuples(st.integers(1, 7), st.integers(1, 35)),
    source=st.sampled_from(["depth", "markers", "minima"]),
    connectivity=st.sampled_from([4, 8]),
    seed=st.integers(0, 2**16),
)
def test_random_ties_and_holes(backend, shape, source, connectivity, seed):
    rng = np.random.default_rng(seed)
    values = np.array([np.nan, np.inf, -np.inf, -0.0, 0, 1, 2, 3], np.float32)
    relief = rng.choice(values, shape, p=rng.dirichlet([1, 1, 1, 2, 2, 2, 2, 2]))
    settings = {"minima": {}, "markers": {"markers": scattered(shape, 4, seed)}, "depth": {"depth": 1}}[
        source
    ]
    mask = rng.random(shape) < 0.9 if seed % 2 else None
    check(backend, relief, mask=mask, connectivity=connectivity, **settings)


@pytest.mark.parametrize("dtype", TYPES)
def test_markers_on_every_type(backend, dtype):
    check(backend, noise((6, 13), dtype), markers=scattered((6, 13), 4))


@pytest.mark.parametrize(("dtype", "base"), [("uint32", 2**32 - 4), ("int32", -(2**31)), ("float64", 2**52)])
def test_wide_types_fill_to_their_last_bit(backend, dtype, base):
    relief = np.array([[base + rise for rise in (0, 3, 1, 1, 2, 0)]], dtype)
    markers = np.array([[1, 0, 0, 0, 0, 2]], np.int32)
    assert gpuimg.watershed(relief, markers=markers, backend=backend).tolist() == [[1, 1, 2, 2, 2, 2]]


def test_a_long_chain_of_basins(backend):
    relief = (np.arange(280) // 2 + 5 * (np.arange(280) % 2)).astype(np.uint16)[None, ::-1]
    markers = np.zeros(relief.shape, np.int32)
    markers[0, 0] = 8
    assert (gpuimg.watershed(relief, markers=markers, backend=backend) == 8).all()


@pytest.mark.filterwarnings("ignore:Setting the shape:DeprecationWarning")  # within scikit-image
@both_connectivities
@pytest.mark.parametrize(("dtype", "depth"), [("uint8", 19.7), ("float32", 15.3)])
def test_depth_takes_the_minima_of_the_reconstruction(backend, dtype, depth, connectivity):
    footprint = ndimage.generate_binary_structure(2, connectivity // 4)
    for seed in seeds(backend, 20):
        relief = (255 * hills((9 + 2 * seed, 17), 1, seed)).astype(dtype)
        exact = relief if dtype == "float32" else relief.astype(np.float64)
        filled = morphology.reconstruction(exact + depth, exact, "erosion", footprint)
        markers = ndimage.label(morphology.local_minima(filled, footprint), footprint)[0]
        labels = gpuimg.watershed(relief, depth=depth, connectivity=connectivity, backend=backend)
        expected = gpuimg.watershed(relief, markers=markers, connectivity=connectivity, backend="multicore")
        np.testing.assert_array_equal(labels, expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32"])
@pytest.mark.parametrize(("depth", "count"), [(0.5, 2), (2.99999999999, 2), (3, 1), (np.inf, 1)])
def test_depth_at_the_top_of_a_type(backend, dtype, depth, count):
    relief = np.iinfo(dtype).max - np.array([[9, 0, 3]], dtype)
    assert gpuimg.watershed(relief, depth=depth, backend=backend).max() == count


def test_a_depth_beyond_all_floats(backend):
    labels = gpuimg.watershed(drawn("3e38 3.1e38 0 nan -inf inf -inf"), depth=1e300, backend=backend)
    assert labels.tolist() == [[1, 1, 1, 0, 2, 2, 3]]


def test_a_mask_cuts_the_minima_of_the_whole_relief(backend):
    relief, mask = drawn("0 0 0 1 2 3 4"), drawn("1 0 1 1 0 1 1") > 0
    assert gpuimg.watershed(relief, mask=mask, backend=backend).tolist() == [[1, 0, 2, 2, 0, 0, 0]]


@pytest.mark.parametrize("mask", [drawn("0.1 -1 nan 1 0 1"), drawn("1 255 0 1 0 1").astype(np.uint8)])
def test_a_mask_is_what_is_not_zero(backend, mask):
    assert gpuimg.watershed(np.zeros((1, 6), np.uint8), mask=mask, backend=backend).tolist() == [
        [1, 1, 0, 2, 0, 3]
    ]


def test_the_count_is_of_the_regions_that_are_there(backend):
    relief, markers = np.zeros((1, 4), np.uint8), np.array([[700, 5, 5, 9000]], np.int32)
    for result, count, highest in (
        (outcome(backend, relief, markers=markers), 3, 9000),
        (outcome(backend, relief, markers=markers, mask=markers < 9000), 2, 700),
        (outcome(backend, drawn("nan 0 0 0"), markers=markers), 2, 9000),
    ):
        assert (result.kind, result.count, result.highest, result.advice) == ("regions", count, highest, ())
    assert "all 0" in outcome(backend, relief, markers=markers, mask=markers == 0).advice[0]


def test_markers_and_mask_stay_as_they_are(backend):
    markers, mask = scattered((5, 9), 5), hills((5, 9), 1) > 0.3
    before = markers.copy(), mask.copy()
    gpuimg.watershed(terraces((5, 9), 1, 5), markers=markers, mask=mask, backend=backend)
    np.testing.assert_equal((markers, mask), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"depth": 2, "markers": np.ones((2, 3), np.uint8)}, "Use one or the other"),
        ({"depth": -1}, "depth must be a number from 0"),
        ({"depth": np.nan}, "depth must be a number from 0"),
        ({"markers": np.ones((3, 2), np.uint8)}, r"markers.*\(3, 2\).*\(2, 3\)"),
        ({"mask": np.ones((2, 4), bool)}, r"mask.*\(2, 4\).*\(2, 3\)"),
        ({"markers": np.full((2, 3), -1, np.int32)}, "markers.*negative"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(gpuimg.GpuimgError, match=message):
        gpuimg.watershed(np.zeros((2, 3)), backend="multicore", **settings)
