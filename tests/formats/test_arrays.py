"""The type rule, and NumPy's files, which can hold any array."""

import numpy as np
import pytest

from gpuimg_cli.arrays import TYPES, supported
from gpuimg_cli.errors import FileError, UsageError
from tests.formats.helpers import assert_same, load, noise, read


@pytest.mark.parametrize("dtype", TYPES)
def test_a_supported_array_is_not_copied(dtype):
    array = np.ones((4, 4), dtype)[::2]
    assert supported(array) is array


@pytest.mark.parametrize(
    ("given", "taken", "values"),
    [
        ("int8", "int16", [-128, 127]),
        ("float16", "float32", [-0.5, np.nan]),
        (">u2", "uint16", [1, 65534]),
        (">i8", "int32", [-(2**31), 2**31 - 1]),
        ("uint64", "uint32", [0, 2**32 - 1]),
    ],
)
def test_other_types_keep_their_values(tmp_path, given, taken, values):
    np.save(tmp_path / "a.npy", np.array([values], given))
    assert_same(supported(np.array([values], given)), np.array([values], taken))
    assert_same(read(tmp_path / "a.npy"), np.array([values], taken))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (2**31, "do not fit int32"),
        (-(2**31) - 1, "do not fit int32"),
        (np.uint64(2**32), "do not fit uint32"),
        (1j, "complex128 values are not supported"),
        (None, "object values are not supported"),
    ],
)
def test_the_rest_is_refused(tmp_path, value, message):
    with pytest.raises(UsageError, match=message):
        supported(np.array([[value]]))
    np.save(tmp_path / "a.npy", np.array([[value]]))
    with pytest.raises(FileError, match=message):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("shape", "leading", "plane"),
    [
        ((6, 3), (), (6, 3)),
        ((6, 7, 1), (), (6, 7)),
        ((6, 7, 4), (), (6, 7, 4)),
        ((3, 6, 5), (3,), (6, 5)),
        ((2, 6, 7, 3), (2,), (6, 7, 3)),
        ((2, 3, 6, 7), (2, 3), (6, 7)),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_a_short_last_axis_is_channels(tmp_path, shape, leading, plane, order):
    np.save(tmp_path / "a.npy", noise(shape).copy(order))
    stack = load(tmp_path / "a.npy")
    assert (stack.spec.shape, stack.spec.plane_shape) == (leading + plane, plane)
    assert all(each.flags.c_contiguous for each in stack.planes())
    assert_same(stack.array(), noise(shape).reshape(leading + plane))


@pytest.mark.parametrize(("shape", "message"), [((5,), "is not an image"), ((0, 5), "has no pixels")])
def test_an_array_that_is_no_image_is_refused(tmp_path, shape, message):
    np.save(tmp_path / "a.npy", np.zeros(shape))
    with pytest.raises(FileError, match=message):
        read(tmp_path / "a.npy")


def test_a_second_array_is_named(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.save(file, noise((2, 2)))
        np.save(file, noise((2, 2)))
    assert load(tmp_path / "a.npy").notices == ("132 bytes after the first array were left unread",)
