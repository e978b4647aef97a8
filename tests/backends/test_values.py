"""The tracer's operators, compiled for this CPU. The card gets the same instructions for integers."""

import ctypes
import operator

import numpy as np
import pytest
from llvmlite import ir

from gpuimg_cli.backends import native
from gpuimg_cli.backends.values import Address, Target, llvm_type

from ..conformance.images import noise

COUNT = 12
INTEGERS = ["uint8", "int16", "int32", "uint32", "int64", "uint64"]
COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge]


def compiled(request, function, dtype, *arrays):
    """For each place in the arrays, the numbers that `function` gives there."""
    result = np.zeros((len(arrays[0]), COUNT), dtype)
    dtypes = [each.dtype for each in (result, *arrays)]

    def trace(module, name):
        shape = ir.FunctionType(ir.VoidType(), [llvm_type(each).as_pointer() for each in dtypes])
        entry = ir.Function(module, shape, name)
        Target.builder = ir.IRBuilder(entry.append_basic_block())
        target, *sources = map(Address, entry.args, dtypes)
        for at, value in enumerate(function(*(source[0] for source in sources))):
            target[at] = value
        Target.builder.ret_void()

    address = native.load((request.node.nodeid, function.__code__.co_code), trace)
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(dtypes))(address)
    for at in range(len(result)):
        call(*(each[at:].ctypes.data for each in (result, *arrays)))
    return result


def check(request, function, dtype, *arrays):
    expected = np.array(
        [function(*numbers) for numbers in zip(*(a.tolist() for a in arrays), strict=True)], dtype
    )
    actual = compiled(request, function, dtype, *arrays)[:, : expected.shape[1]]
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[expected == 0].all()


@pytest.mark.parametrize("first", INTEGERS)
@pytest.mark.parametrize("second", INTEGERS)
def test_comparisons_go_by_value(request, first, second):
    def compare(a, b):
        return [each(a, b) for each in COMPARISONS] + [a > -1, a < 2**32, a == 2**32 - 1, b > -(2**40)]

    a = noise(200, first)
    check(request, compare, "uint8", a, np.where(noise(200, bool), a.astype(second), noise(200, second, 1)))


@pytest.mark.parametrize("first", INTEGERS[:-1])
@pytest.mark.parametrize("second", ["int16", "int32", "uint32"])
def test_integer_division_rounds_down(request, first, second):
    def divide(a, b):
        return [a // b, a % b, a // 8, a % 8, a // 7, a % 7, a // -5, a % -5, -9 // b, -9 % b, a >> (b & 7)]

    b = noise(300, second, 1) >> (noise(300, "uint8") % 24).astype(second)
    check(request, divide, "int64", noise(300, first), np.where((b == 0) | (b == -1), 3, b))


@pytest.mark.parametrize("dtype", INTEGERS[:4])
def test_a_float_makes_an_integer_a_float(request, dtype):
    def mix(a):
        return [a * 0.5, 0.1 + a, a / 3, a < 0.5, a // 2.5, a % -0.7, (a > 0) + (a > 1), a + 2**40]

    check(request, mix, "float64", noise(200, dtype))


def test_floats_divide_as_pythons_do(request):
    def divide(a, b):
        return [a // b, a % b, a / b, -a, abs(a)]

    a, b = noise(500, "float64"), noise(500, "float64", 1)
    a[:4], b[4:8] = [1e300, -1e300, 1e-300, np.nan], [np.inf, -np.inf, 1e-300, np.nan]
    check(request, divide, "float64", a, np.where(b == 0, 0.1, b))


def test_floats_divide_by_zero_as_numpys_do(request):
    a, zero = np.array([1, -1, 0, np.inf]), np.zeros(4)
    with np.errstate(all="ignore"):
        expected = np.column_stack([a // zero, a % zero, a / zero])
    actual = compiled(request, lambda a, b: [a // b, a % b, a / b], "float64", a, zero)
    np.testing.assert_array_equal(actual[:, :3], expected)
