import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, segmentation

import gpuimg_cli as gpuimg
from gpuimg_cli.backends import choose
from gpuimg_cli.operation import Result
from gpuimg_cli.ops.watershed import OPERATION
from gpuimg_cli.ops.watershed.terrain import TILE

from ..conformance.watershed import flood, reference
from ..conftest import needs_card

both_connectivities = pytest.mark.parametrize("connectivity", [4, 8])


def drawn(text):
    return np.array([row.split() for row in text.split("/")], np.float32)


def check(backend, relief, connectivity):
    labels = gpuimg.watershed(relief, connectivity=connectivity, backend=backend)
    np.testing.assert_array_equal(labels, reference(relief, connectivity=connectivity), strict=True)


def outcome(backend, image, **settings):
    with choose(backend).stream() as stream:
        return OPERATION.step(**settings).apply(stream, Result(stream.upload(image)))


def hills(shape, sigma, seed=0):
    """Smooth, from 0 to 1."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return (field - field.min()) / np.ptp(field)


def terraces(shape, sigma, levels, seed=0):
    return (hills(shape, sigma, seed) * levels).astype(np.uint8)


def specks(shape, count, seed=0):
    """One plateau, which a few dark pixels share out."""
    relief = np.ones(shape, np.uint8)
    relief.flat[np.random.default_rng(seed).choice(relief.size, count)] = 0
    return relief


def serpentine(shape):
    """A plateau one pixel wide that winds through every other row, and drains at both ends."""
    relief = np.full(shape, 2, np.uint8)
    relief[::2] = relief[1::4, -1] = relief[3::4, 0] = 1
    relief[0, 0] = relief[-1, shape[1] // 3] = 0
    return relief


def winding_slope(shape):
    """A serpentine that falls all the way."""
    order = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    order[2::4] = order[2::4, ::-1]
    return np.where(serpentine(shape) == 1, order, order.size)


def maze(shape, seed=0):
    """Winding corridors, which enter and leave a tile many times."""
    return specks(shape, 5, seed) * (1 + (np.random.default_rng(seed).random(shape) < 0.38)).astype(np.uint8)


@pytest.mark.parametrize(
    ("relief", "connectivity", "labels"),
    [
        pytest.param("0 5 5 5 5 5 5 1", 8, "1 1 1 1 2 2 2 2", id="a plateau is shared by distance"),
        pytest.param("1 5 5 5 0", 8, "1 1 1 2 2", id="a tie goes to the first"),
        pytest.param("0 3 3 3 9 3 3", 8, "1 1 1 1 2 2 2", id="a minimum has no steps to go"),
        pytest.param("4 4 4 3 3 2", 8, "1 1 1 1 1 1", id="a plateau that drains is no basin"),
        pytest.param("5 5 1 / 0 5 5", 4, "2 1 1 / 2 2 1", id="numbers are in raster order"),
        pytest.param("0 5 / 5 0", 8, "1 1 / 1 1", id="corners touch"),
        pytest.param("0 5 / 5 0", 4, "1 1 / 1 2", id="corners do not touch"),
        pytest.param("0 1 nan 2 nan", 8, "1 1 0 2 0", id="nan is a wall"),
        pytest.param("-0 0 -0 1 0", 8, "1 1 1 1 2", id="zeros are equal"),
        pytest.param("-inf inf inf 0 nan inf", 8, "1 1 2 2 0 3", id="infinities are values"),
        pytest.param("1e-45 3e-45 0", 8, "1 2 2", id="the least floats differ"),
        pytest.param("7 7 / 7 7", 4, "1 1 / 1 1", id="a constant image is one region"),
    ],
)
def test_drawn_reliefs(backend, relief, connectivity, labels):
    actual = gpuimg.watershed(drawn(relief), connectivity=connectivity, backend=backend)
    np.testing.assert_array_equal(actual, drawn(labels))


@pytest.mark.parametrize(("dtype", "base"), [("uint32", 2**32 - 3), ("int32", -(2**31)), ("float64", 2**52)])
def test_wide_types_keep_their_last_bit(backend, dtype, base):
    relief = np.array([[base + 1, base + 2, base]], dtype)
    assert gpuimg.watershed(relief, backend=backend).tolist() == [[1, 2, 2]]


@given(
    shape=st.tuples(st.integers(1, 8), st.integers(1, 40)),
    levels=st.integers(2, 5),
    connectivity=st.sampled_from([4, 8]),
    seed=st.integers(0, 2**16),
)
def test_random_ties_and_holes(backend, shape, levels, connectivity, seed):
    rng = np.random.default_rng(seed)
    values = np.array([np.nan, 0, np.inf, -np.inf, 1, -0.0][: levels + 1], np.float32)
    check(backend, rng.choice(values, shape, p=rng.dirichlet(np.ones(len(values)))), connectivity)


@both_connectivities
@pytest.mark.parametrize(
    "relief",
    [
        pytest.param(terraces((35, 38), 4, 4), id="terraces"),
        pytest.param(specks((5, 97), 3), id="specks"),
        pytest.param(serpentine((7, 40)), id="serpentine"),
        pytest.param(serpentine((7, 40)).T, id="upright serpentine"),
        pytest.param(maze((12, 66)), id="maze"),
    ],
)
def test_plateaus_across_tiles(backend, relief, connectivity):
    check(backend, relief, connectivity)


@pytest.mark.parametrize("turns", range(4))
def test_a_plateau_through_the_corner_of_four_tiles(backend, turns):
    diagonal = np.where(np.eye(6), 1, np.nan)
    diagonal[0, 0] = 0
    relief = np.pad(np.rot90(diagonal, turns), (TILE - 3, 0), constant_values=np.nan)
    assert np.array_equal(gpuimg.watershed(relief, backend=backend), ~np.isnan(relief))


def test_a_plateau_that_takes_several_round_trips(backend, monkeypatch):
    monkeypatch.setattr("gpuimg_cli.ops.watershed.cuda.FIRST_ROUNDS", 1)
    monkeypatch.setattr("gpuimg_cli.ops.watershed.cuda.LONGEST_CHASE", 1)
    relief = np.ones((1, 5 * TILE), np.uint8)
    relief[0, -1] = 0
    assert (gpuimg.watershed(relief, backend=backend) == 1).all()


@pytest.mark.parametrize("length", [16, 17, 257, 700])
def test_the_longest_descent(backend, length):
    ramp = np.arange(length, dtype=np.uint16)[None, ::-1]
    assert (gpuimg.watershed(ramp, backend=backend) == 1).all()


@both_connectivities
def test_equals_scikit_image_where_all_values_differ(backend, connectivity):
    relief = hills((25, 40), 1.5)
    assert len(np.unique(relief)) == relief.size
    expected = segmentation.watershed(relief, connectivity=connectivity // 4)
    np.testing.assert_array_equal(
        gpuimg.watershed(relief, connectivity=connectivity, backend=backend), expected
    )


@both_connectivities
def test_mostly_agrees_with_scikit_image_on_ties(connectivity):
    relief = ndimage.gaussian_gradient_magnitude(data.coins() * 8.0, 2).astype(np.uint8)
    labels = gpuimg.watershed(relief, connectivity=connectivity, backend="multicore")
    expected = segmentation.watershed(relief, connectivity=connectivity // 4)
    assert labels.max() == expected.max()
    assert (labels == expected).mean() > 0.9


def test_the_reference_floods_by_level_not_by_spanning_forest():
    assert flood(drawn("0 8 1 10 5"), np.array([[1, 0, 0, 0, 2]]), 8).tolist() == [[1, 1, 1, 2, 2]]


def test_the_gradient_puts_the_border_on_an_edge(backend):
    inside = np.hypot(*np.ogrid[-15:16, -15:16]) < 8
    labels = gpuimg.watershed(inside.astype(np.uint8) * 200, sigma=1, gradient=True, backend=backend)
    assert (labels[ndimage.binary_erosion(inside)] == labels[15, 15]).all()
    assert (labels[~ndimage.binary_dilation(inside)] != labels[15, 15]).all()


def test_the_result_counts_its_regions(backend):
    result = outcome(backend, serpentine((9, 30)))
    assert (result.kind, result.count, result.notices) == ("regions", 2, ())
    assert outcome(backend, np.full((3, 3), np.nan)).count == 0
    assert outcome(backend, np.zeros((3, 3))).notices == ()


@pytest.mark.parametrize("sigma", [0, 0.5])
@pytest.mark.parametrize("gradient", [False, True])
def test_small_regions_bring_advice(sigma, gradient):
    (notice,) = outcome("multicore", hills((40, 40), 0), sigma=sigma, gradient=gradient).notices
    assert ("larger --sigma" if sigma else "--sigma 2") in notice
    assert ("--gradient" in notice) != gradient


@pytest.mark.parametrize("sigma", [-1, 101, np.nan, "wide"])
def test_a_wrong_sigma_is_refused(sigma):
    with pytest.raises(gpuimg.GpuimgError, match="sigma must be a number from 0 to 100"):
        gpuimg.watershed(np.zeros((2, 2)), sigma=sigma)


LARGE = {
    "small plateaus": lambda: terraces((2160, 3840), 3, 40),
    "wide plateaus": lambda: terraces((1999, 3001), 25, 4),
    "two specks": lambda: specks((2160, 3840), 2),
    "many specks": lambda: specks((2161, 3839), 500),
    "maze": lambda: maze((1501, 2003)),
    "serpentine": lambda: serpentine((401, 1531)),
    "winding slope": lambda: winding_slope((1001, 1531)),
}


@needs_card
@both_connectivities
@pytest.mark.parametrize("name", LARGE)
def test_large_reliefs_agree_on_every_run(name, connectivity):
    relief = LARGE[name]()
    expected = gpuimg.watershed(relief, connectivity=connectivity, backend="multicore")
    for _ in range(3):
        assert np.array_equal(gpuimg.watershed(relief, connectivity=connectivity, backend="cuda"), expected)
