"""The multicore backend's loops: compiled by Numba once, and from then on loaded without it.

Importing Numba and waking its cache takes a second, in every worker process. So the machine code is kept by
`native`, and called through ctypes, which releases the GIL. That code has no runtime behind it: a loop cannot
allocate, and asks for `Scratch` instead. It takes arrays and numbers, and returns an int or nothing.
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike

from . import native

Function = TypeVar("Function", bound=Callable[..., Any])
#: An array's dtype, its number of axes, and whether it is contiguous and aligned. A number's type.
Kind = tuple[np.dtype, int, bool, bool] | type

_OPTIONS = {"error_model": "numpy", "_nrt": False}
#: What Numba's code returns unless it raises: for a value, and for None.
_RETURNED = (0, -2)
_unregistered: list[Callable[..., Any]] = []


class Scratch(NamedTuple):
    """An argument that becomes an array of zeros, a new one for each call."""

    shape: int | tuple[int, ...]
    dtype: DTypeLike


def inline(function: Function) -> Function:
    """Decorates a function that compiled loops call."""
    _unregistered.append(function)
    return function


class jit:
    """Decorates a loop that Python calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any) -> int:
        return self.bound(args)()

    def bound(self, args: Sequence[Any], more: int = 0) -> Callable[..., int]:
        """With these arguments laid out once. Each call adds so many `more`, which are ints."""
        code = _loaded(self._function, (*map(_kind, args), *[int] * more))
        laid_out = [None if isinstance(arg, Scratch) else _words(arg) for arg in args]

        def call(*last: int) -> int:
            result, flat, scratch = ctypes.c_int64(), list[Any](), []
            for arg, words in zip(args, laid_out, strict=True):
                if not words:
                    scratch.append(np.zeros(*arg))
                flat += words or _words(scratch[-1])
            # In Numba's calling convention, places for the result and for an exception come first.
            if code(ctypes.byref(result), ctypes.byref(ctypes.c_void_p()), *flat, *last) not in _RETURNED:
                raise RuntimeError(f"{self._function.__name__} raised an exception.")
            return result.value

        return call

    def prepare(self, *args: Any) -> None:
        """Compile for arguments of these kinds now, on the thread where compiling is told from running."""
        _loaded(self._function, tuple(map(_kind, args)))


def _words(arg: Any) -> tuple[Any, ...]:
    """An array is two owners, its size, its item size, its address, its shape and its strides."""
    if isinstance(arg, np.ndarray):
        return 0, 0, arg.size, arg.itemsize, arg.ctypes.data, *arg.shape, *arg.strides
    return (arg,)


def _kind(arg: Any) -> Kind:
    if isinstance(arg, Scratch):
        return np.dtype(arg.dtype), np.size(arg.shape), True, True
    if isinstance(arg, np.ndarray):
        return arg.dtype, arg.ndim, arg.flags.c_contiguous, arg.flags.aligned
    return type(arg)


@functools.cache
def _loaded(function: Callable[..., Any], kinds: tuple[Kind, ...]) -> Callable[..., int]:
    types: list[Any] = [ctypes.c_void_p] * 2
    for kind in kinds:
        if isinstance(kind, tuple):
            types += [ctypes.c_int64] * (5 + 2 * kind[1])
        else:
            types.append(np.ctypeslib.as_ctypes_type(np.dtype(kind)))
    variant = function.__module__, function.__name__, kinds
    address = native.link(variant, functools.partial(_compile, function, kinds))
    return ctypes.CFUNCTYPE(ctypes.c_int, *types)(address)


def _compile(function: Callable[..., Any], kinds: tuple[Kind, ...], name: str) -> Any:
    """A module that exports the loop under this name, and nothing else."""
    import numba.extending

    while _unregistered:
        numba.extending.register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())

    def typed(kind: Kind) -> Any:
        if not isinstance(kind, tuple):
            return numba.from_dtype(np.dtype(kind))
        dtype, axes, contiguous, aligned = kind
        return numba.types.Array(numba.from_dtype(dtype), axes, "C" if contiguous else "A", aligned=aligned)

    signature = tuple(map(typed, kinds))
    loop = numba.njit(signature, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    module = llvm.parse_assembly(loop.inspect_llvm(signature))
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == loop.overloads[signature].fndesc.mangled_name:
            symbol.name = name
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
        elif symbol.name.startswith(("NRT_", "numba_")):  # LLVM would end the process for want of it
            raise TypeError(f"{function.__name__} needs {symbol.name}, which only Numba's runtime has.")
    return module
