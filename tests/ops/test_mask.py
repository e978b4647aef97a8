import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuimg_cli as gpuimg

from ..conformance.mask import reference
from ..conftest import CARD

FRAME = np.zeros((3008, 4112), np.uint8)


def test_the_metering_pattern(backend):
    if backend != "multicore" and not CARD:
        pytest.skip("plain Python takes most of a minute, so this is left to the full run on a GPU")
    assert np.count_nonzero(gpuimg.mask(FRAME, backend=backend)) == 257_078


def test_the_metering_pattern_with_a_wider_ring():
    spokes = [(degrees, 1128, 10) for degrees in (-90, -45, 0, 45, 90)]
    mask = gpuimg.mask(FRAME, ring=(1128, 20), spoke=spokes, mode="binary", backend="multicore")
    assert mask.sum() == 397_702


def test_a_spoke_at_90_degrees_points_down_and_includes_its_edges(backend):
    mask = gpuimg.mask(np.zeros((6, 5)), spoke="90,2,1", center=(2, 2), mode="binary", backend=backend)
    assert np.argwhere(mask).tolist() == [[y, x] for y in (2, 3, 4) for x in (1, 2, 3)]


halves = st.integers(-20, 160).map(lambda number: number / 2)
sizes = st.integers(0, 60).map(lambda number: number / 4)


@given(
    ring=st.lists(st.tuples(sizes, sizes), max_size=2),
    spoke=st.lists(st.tuples(st.integers(-360, 360), sizes, sizes), max_size=2),
    segment=st.lists(st.tuples(halves, halves, halves, halves, sizes), max_size=2),
    center=st.tuples(halves, halves),
)
def test_shapes_whose_edges_fall_on_pixels(backend, ring, spoke, segment, center):
    image, shapes = np.zeros((35, 70), np.uint8), {"ring": ring, "spoke": spoke, "segment": segment}
    expected = reference(image, center=center, **shapes)
    np.testing.assert_array_equal(gpuimg.mask(image, center=center, backend=backend, **shapes), expected)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ring": "5"}, "2 numbers, RADIUS,HALF_WIDTH"),
        ({"ring": 5}, "2 numbers"),
        ({"ring": (5, -1)}, "HALF_WIDTH a number from 0"),
        ({"spoke": "nan,1,1"}, "DEGREES a number"),
        ({"center": "1;2"}, "2 numbers, X,Y"),
        ({"mode": "fill"}, "paint, keep or binary"),
    ],
)
def test_bad_shapes(settings, words):
    with pytest.raises(gpuimg.UsageError, match=words):
        gpuimg.mask(np.eye(3), **settings)


def test_an_empty_list_of_shapes_is_no_call_for_the_pattern(backend):
    assert not gpuimg.mask(np.zeros((4, 4)), ring=[], backend=backend).any()
