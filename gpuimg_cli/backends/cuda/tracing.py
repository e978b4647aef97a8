"""Straight-line device code from ordinary Python.

Numba cannot be told to unroll a loop, keeps lists in memory, and widens arithmetic to 64 bits. A traced
function is run at compile time on stand-ins for its arguments instead. Its loops and lists are gone by
the time it returns, and what it did to the stand-ins remains as instructions on registers.
The stand-ins are in `values`; this is how Numba CUDA is made to call on them.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, models, types
from numba.cuda.core.imputils import RefType, iternext_impl
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import _Intrinsic, intrinsic, lower_builtin, register_model

from ..values import Address, Value, convert
from ..values import Target as Target


def _stand_in(kind: Any, llvm: Any) -> Any:
    """What a traced function gets for an argument. Constants and types arrive as themselves."""
    if isinstance(kind, types.Literal):
        return kind.literal_value
    if isinstance(kind, types.NumberClass | types.DType):
        return np.dtype(kind.dtype.name)
    if isinstance(kind, types.CPointer):
        return Address(llvm, np.dtype(kind.dtype.name))
    if isinstance(kind, types.Array):
        array = cuda_target.target_context.make_array(kind)(cuda_target.target_context, Target.builder, llvm)
        return Address(array.data, np.dtype(kind.dtype.name))
    if isinstance(kind, types.BaseTuple):
        items = [_stand_in(each, Target.builder.extract_value(llvm, i)) for i, each in enumerate(kind)]
        return kind.instance_class(*items) if isinstance(kind, types.BaseNamedTuple) else tuple(items)
    return Value(llvm, np.dtype(kind.name))


def _returned(result: Any) -> tuple[Any, Any]:
    """The Numba type and the LLVM value of what a traced function returned."""
    context = cuda_target.target_context
    if result is None:
        return types.none, context.get_dummy_value()
    if isinstance(result, tuple | list):
        kinds, items = zip(*map(_returned, result), strict=True)
        kind = types.BaseTuple.from_types(kinds)
        return kind, context.make_tuple(Target.builder, kind, items)
    if not isinstance(result, Value | Address):
        result = convert(result, np.int64 if isinstance(result, int) else np.float64)
    element = types.boolean if result.dtype.kind == "b" else getattr(types, result.dtype.name)
    return types.CPointer(element) if isinstance(result, Address) else element, result.llvm


class Traced(_Intrinsic):  # type: ignore[misc]
    """A function that kernels call as an intrinsic, and other traced functions as plain Python."""

    def __init__(self, function: Callable[..., Any]) -> None:
        def trace(builder: Any, kinds: Any, arguments: Any) -> tuple[Any, Any]:
            Target.builder = builder
            return _returned(function(*map(_stand_in, kinds, arguments)))

        @functools.cache
        def declare(_: Any, *kinds: Any) -> Any:
            # A first run, into a function that is thrown away, shows the type of the result.
            inputs = [cuda_target.target_context.get_value_type(kind) for kind in kinds]
            scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), inputs), "scratch")
            result, _ = trace(ir.IRBuilder(scratch.append_basic_block()), kinds, scratch.args)
            return result(*kinds), lambda _, builder, __, arguments: trace(builder, kinds, arguments)[1]

        names = ["typing_context", *inspect.signature(function).parameters]
        parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        vars(declare)["__signature__"] = inspect.Signature(parameters)
        super().__init__(function.__name__, declare, prefer_literal=True, target="cuda")
        self._function = function
        self._register()

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)


class _Strided(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("strided", types.int32)


@register_model(_Strided)
class _StridedModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        fields = [("next", types.EphemeralPointer(types.int32)), ("stop", types.int32), ("step", types.int32)]
        super().__init__(manager, kind, fields)


@intrinsic
def strided(typing_context: Any, start: Any, stop: Any, step: Any) -> Any:
    """`range` as a 32-bit `while` loop. Numba's own counts its steps first, by a 64-bit division."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loop = context.make_helper(builder, signature.return_type)
        loop.next = cgutils.alloca_once_value(builder, arguments[0])
        loop.stop, loop.step = arguments[1:]
        return loop._getvalue()

    return _Strided()(types.int32, types.int32, types.int32), emit


@lower_builtin("iternext", _Strided)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    loop = context.make_helper(builder, signature.args[0], arguments[0])
    index = builder.load(loop.next)
    result.set_valid(builder.icmp_unsigned("<", index, loop.stop))  # unsigned: the last step may pass 2**31
    result.yield_(index)
    builder.store(builder.add(index, loop.step), loop.next)
