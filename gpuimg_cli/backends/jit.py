"""Numba for the multicore backend: the one home of its flags and of its cache."""

import contextlib
import functools
import logging
import threading
import types
from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.extending import register_jitable

from ..timing import ONCE
from . import cache

_compiling = threading.Lock()
_log = logging.getLogger("gpuimg")

#: Decorates a function that compiled loops call.
inline = register_jitable(error_model="numpy", forceinline=True)


class jit:
    """Decorates a loop that Python calls. It runs compiled, without the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._variants: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def __call__(self, *args: Any) -> Any:
        return self.specialize(*args)(*args)

    def specialize(self, *args: Any) -> Callable[..., Any]:
        kinds = tuple(map(_kind, args))
        if kinds not in self._variants:
            with ONCE.measure("compile"), _compiling:
                self._variants[kinds] = _compile(self._function, tuple(map(numba.typeof, args)))
        return self._variants[kinds]


def _kind(arg: Any) -> Any:
    """Tells apart whatever `numba.typeof` does, in a small part of its time."""
    if isinstance(arg, np.ndarray):
        return arg.dtype, arg.ndim, arg.flags.num
    return (type(arg), *map(_kind, arg)) if isinstance(arg, tuple) else type(arg)


@functools.cache
def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    # Numba's cache mixes up the variants of a function when two processes fill it at once, and
    # misses changes in other files. Under a name of its own, each variant has one right entry.
    variant = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    key = cache.key(str(signature), llvmlite.binding.get_host_cpu_name())
    variant.__qualname__ = f"{function.__name__}_{key}"
    with numba.core.event.install_listener("numba:compile", _Announcer()):
        try:
            return _build(variant, signature, cached=True)
        except Exception:  # a cache that is damaged or cannot be written; a fault in the code comes again
            with contextlib.suppress(OSError):
                for entry in cache.folder().rglob(f"*{key}*"):
                    entry.unlink()
            return _build(variant, signature, cached=False)


def _build(function: Callable[..., Any], signature: tuple[Any, ...], cached: bool) -> Callable[..., Any]:
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache.folder())
    try:
        dispatcher = numba.njit(function, nogil=True, error_model="numpy", cache=cached)
    finally:
        numba.config.CACHE_DIR = users_folder
    dispatcher.compile(signature)
    return dispatcher


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    def on_start(self, event: Any) -> None:
        _log.info("Compiling for this CPU. The code is kept for later runs.")

    def on_end(self, event: Any) -> None:
        """Only the wait needs a word."""
