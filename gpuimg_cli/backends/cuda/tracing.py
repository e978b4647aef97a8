"""Straight-line device code from ordinary Python.

Numba cannot be told to unroll a loop, keeps lists in memory, and widens arithmetic to 64 bits. A traced
function is run at compile time on stand-ins for its arguments instead. Its loops and lists are gone by
the time it returns, and what it did to the stand-ins remains as instructions on registers.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, models, types
from numba.cuda.core.imputils import RefType, iternext_impl
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import _Intrinsic, intrinsic, lower_builtin, register_model


class Target:
    """What the code is being written for, and where it goes."""

    arch: int
    builder: Any


def llvm_type(dtype: np.dtype) -> Any:
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


def suffix(dtype: np.dtype) -> str:
    """PTX's name for a type."""
    return f"{dtype.kind.replace('i', 's')}{8 * dtype.itemsize}"


def _binary(emit: Callable[["Value", "Value"], "Value"]) -> tuple[Any, Any]:
    """An operator and its reflection."""
    return (lambda a, b: emit(*common(a, b))), (lambda b, a: emit(*common(a, b)))


def _arithmetic(signed: str, unsigned: str = "", floating: str = "") -> tuple[Any, Any]:
    def emit(a: Value, b: Value) -> Value:
        if a.dtype.kind == "f":  # with the rounding spelled out, a product and a sum are never fused
            return assembly(f"{floating}.rn.{suffix(a.dtype)} $0, $1, $2;", a.dtype, a, b)
        name = unsigned if unsigned and a.dtype.kind == "u" else signed
        return Value(getattr(Target.builder, name)(a.llvm, b.llvm), a.dtype)

    return _binary(emit)


def _comparison(symbol: str) -> Any:
    def emit(a: Value, b: Value) -> Value:
        floating = "fcmp_unordered" if symbol == "!=" else "fcmp_ordered"
        name = {"f": floating, "i": "icmp_signed"}.get(a.dtype.kind, "icmp_unsigned")
        return Value(getattr(Target.builder, name)(symbol, a.llvm, b.llvm), np.dtype(bool))

    return _binary(emit)[0]


class Value:
    """A number in a register. Its arithmetic is C's: 32 bits, unless an operand is wider."""

    def __init__(self, llvm: Any, dtype: np.dtype) -> None:
        self.llvm, self.dtype = llvm, dtype

    def __abs__(self) -> "Value":
        return assembly(f"abs.{suffix(self.dtype)} $0, $1;", self.dtype, self)

    def __bool__(self) -> bool:
        raise TypeError("A traced function cannot branch on a run-time value: use `select`.")


def _define_operators() -> None:
    arithmetic = {
        "add": _arithmetic("add", floating="add"),
        "sub": _arithmetic("sub", floating="sub"),
        "mul": _arithmetic("mul", floating="mul"),
        "truediv": _arithmetic("", floating="div"),  # of floats alone
        "floordiv": _arithmetic("udiv"),  # like `%`, for operands that are not negative
        "mod": _arithmetic("urem"),
        "and": _arithmetic("and_"),
        "or": _arithmetic("or_"),
        "xor": _arithmetic("xor"),
        "lshift": _arithmetic("shl"),
        "rshift": _arithmetic("ashr", "lshr"),
    }
    for name, (plain, reflected) in arithmetic.items():
        setattr(Value, f"__{name}__", plain)
        setattr(Value, f"__r{name}__", reflected)
    for name, symbol in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        setattr(Value, f"__{name}__", _comparison(symbol))


_define_operators()


def convert(number: Any, to: Any) -> Value:
    """A C cast of a Value or of a Python constant."""
    dtype, builder = np.dtype(to), Target.builder
    wanted = llvm_type(dtype)
    if not isinstance(number, Value):
        return Value(wanted(float(number) if dtype.kind == "f" else int(number)), dtype)
    old = number.dtype
    if number.llvm.type == wanted:
        return Value(number.llvm, dtype)
    if old.kind == dtype.kind == "f":
        name = "fpext" if dtype.itemsize > old.itemsize else "fptrunc"
    elif dtype.kind == "f":
        name = "sitofp" if old.kind == "i" else "uitofp"
    elif old.kind == "f":
        name = "fptosi" if dtype.kind == "i" else "fptoui"
    else:
        name = "trunc" if dtype.itemsize < old.itemsize else "sext" if old.kind == "i" else "zext"
    return Value(getattr(builder, name)(number.llvm, wanted), dtype)


def common(*numbers: Any) -> list[Value]:
    """In one type: float before integer, wide before narrow, unsigned before signed. Constants follow."""
    dtypes = [number.dtype for number in numbers if isinstance(number, Value)]
    if not all(isinstance(number, Value) and number.dtype.kind == "b" for number in numbers):
        dtypes = [np.dtype(np.int32), *(dtype for dtype in dtypes if dtype.itemsize >= 4)]
    dtype = max(dtypes, key=lambda dtype: (dtype.kind == "f", dtype.itemsize, dtype.kind == "u"))
    return [convert(number, dtype) for number in numbers]


def assembly(text: str, dtype: np.dtype, *operands: Value, in_order: bool = False) -> Value:
    """PTX. $0 is the result, and the operands follow. Unless `in_order`, it may be moved or dropped."""
    letters = {"i4": "r", "u4": "r", "i8": "l", "u8": "l", "f4": "f", "f8": "d"}
    registers = "=" + ",".join(letters[each.str[1:]] for each in (dtype, *(op.dtype for op in operands)))
    shape = ir.FunctionType(llvm_type(dtype), [op.llvm.type for op in operands])
    return Value(Target.builder.asm(shape, text, registers, [op.llvm for op in operands], in_order), dtype)


@dataclass(frozen=True)
class Address:
    """A pointer in a register."""

    llvm: Any
    dtype: np.dtype

    def at(self, index: Any, element: Any = None) -> Any:
        """The LLVM pointer to an item, or to an LLVM `element` that starts there."""
        item = Target.builder.gep(self.llvm, [convert(index, np.int64).llvm])
        return item if element is None else Target.builder.bitcast(item, element.as_pointer())

    def __getitem__(self, index: Any) -> Value:
        return Value(Target.builder.load(self.at(index)), self.dtype)

    def __setitem__(self, index: Any, number: Any) -> None:
        Target.builder.store(convert(number, self.dtype).llvm, self.at(index))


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
