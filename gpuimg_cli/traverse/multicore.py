"""A rule as machine code for this CPU, a band of rows to each thread."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from ..backends import native
from ..backends.bands import over_bands
from ..backends.base import Stream
from ..backends.values import Address, Target, Value, convert, llvm_type, select
from .numbers import StandIn, Table, stored
from .rules import Operand, Walk

_INDEX = np.dtype(np.int64)


def run(
    stream: Stream, walk: Walk, operands: Sequence[Any], shape: tuple[int, ...], slices: int
) -> np.ndarray:
    result = np.empty(shape, walk.result.dtype)
    arrays = [
        np.ascontiguousarray(operand, None if kind.form in ("image", "table") else kind.dtype)
        for kind, operand in zip(walk.operands, operands, strict=True)
    ]
    pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (result, *arrays)]  # each holds its array
    over_bands(_compiled(walk), shape, *pointers, slices, shape[0] // slices, shape[1])
    return result


@functools.cache
def _compiled(walk: Walk) -> Callable[..., None]:
    """It takes the addresses of the result and the operands, then slices, height, width, top and bottom."""
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (1 + len(walk.operands)), *[ctypes.c_int64] * 5)
    return signature(native.load(walk, functools.partial(_trace, walk)))


def _trace(walk: Walk, module: Any, name: str) -> None:
    dtypes = [np.dtype(kind.dtype.replace("bool", "uint8")) for kind in (walk.result, *walk.operands)]
    inputs = [llvm_type(dtype).as_pointer() for dtype in dtypes] + [llvm_type(_INDEX)] * 5
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), inputs), name)
    function.args[0].add_attribute("noalias")
    Target.builder = ir.IRBuilder(function.append_basic_block())
    result, *operands = map(Address, function.args, dtypes)
    slices, height, width, top, bottom = (Value(each, _INDEX) for each in function.args[-5:])
    _loop(top, bottom, functools.partial(_row, walk, result, operands, slices, height, width))
    Target.builder.ret_void()


def _row(
    walk: Walk, result: Address, operands: list[Address], slices: Any, height: Any, width: Any, y: Any
) -> None:
    """Only the loops over a row's two ends look out for the border, so the one between is vectorised."""
    radius, step, function = walk.rule.radius, walk.step, walk.function()
    around, items = range(-radius, radius + 1), width * step
    z = y // height if walk.cubic else 0
    rows = [row * items for row in walk.rows_around(y - z * height, z, height, slices, _clamp)]

    def read(kind: Operand, operand: Address, columns: list[Any]) -> Any:
        if kind.form in ("x", "y"):
            place = y if kind.form == "y" else columns[radius] // step
            return StandIn(convert(place + operand[0], np.int32))
        if kind.form != "image":
            return Table(operand) if kind.form == "table" else StandIn(operand[0])
        group = walk.group(kind)
        window = [
            [StandIn(operand[(row + x) * group + at]) for at in range(group)] for row in rows for x in columns
        ]
        taken = window if walk.by_pixel else [sample for (sample,) in window]
        return taken if radius else taken[0]

    def visit(x: Any, at_border: bool) -> None:
        columns = [x + dx * step for dx in around]
        if at_border:
            columns = [_clamp(column, x % step, items - step + x % step) for column in columns]
        item = function(*(read(*pair, columns) for pair in zip(walk.operands, operands, strict=True)))
        for at, sample in enumerate(stored(walk, item)):
            result[(y * items + x) * walk.group(walk.result) + at] = sample

    left = _clamp(convert(radius * step, _INDEX), 0, items)
    right = _clamp(items - radius * step, left, items)
    _loop(left, right, lambda x: visit(x, False))
    if radius:
        _loop(0, items - (right - left), lambda x: visit(select(x < left, x, x + right - left), True))


def _clamp(number: Any, least: Any, most: Any) -> Any:
    return select(number < least, least, select(number > most, most, number))


def _loop(start: Any, stop: Any, body: Callable[[Any], None]) -> None:
    builder, before = Target.builder, Target.builder.block
    test, inside, after = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    index: Any = Value(builder.phi(llvm_type(_INDEX)), _INDEX)
    index.llvm.add_incoming(convert(start, _INDEX).llvm, before)
    builder.cbranch((index < stop).llvm, inside, after)
    builder.position_at_end(inside)
    body(index)
    index.llvm.add_incoming((index + 1).llvm, builder.block)
    builder.branch(test)
    builder.position_at_end(after)
