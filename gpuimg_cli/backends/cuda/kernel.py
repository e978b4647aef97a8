"""How host code names a kernel and passes its arguments, without importing the compiler."""

import functools
import importlib
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .memory import Buffer, Image


class Kernel(NamedTuple):
    module: str
    name: str
    constants: tuple[Any, ...] | None = None

    def __call__(self, *constants: Any) -> "Kernel":
        """The kernel that a factory of this name builds from plain Python constants."""
        return Kernel(self.module, self.name, constants)

    def load(self) -> Any:
        """The kernel's function. This imports the compiler."""
        found = getattr(importlib.import_module(self.module), self.name)
        return found if self.constants is None else found(*self.constants)


class Kernels:
    """Stands for a module of kernels: `kernels.number_roots`, or `kernels.median(3)` for a factory."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Kernel:
        return Kernel(self._module, name)


class Pixels(NamedTuple):
    """An image as a kernel sees it. Sample c of pixel (x, y) is `data[y * pitch + x * channels + c]`."""

    data: Any
    pitch: int
    width: int
    height: int
    channels: int


class Variant(NamedTuple):
    """A kernel with the types of its arguments: the unit that is compiled and cached."""

    kernel: Kernel
    #: For each argument, "image", "buffer" or "scalar", and the name of its type.
    signature: tuple[tuple[str, str], ...]
    threads: int

    @classmethod
    def of(cls, kernel: Kernel, args: Sequence[Any], threads: int) -> "Variant":
        return cls(kernel, tuple(map(_describe, args)), threads)


def _describe(arg: Any) -> tuple[str, str]:
    if isinstance(arg, Buffer):
        return "image" if isinstance(arg, Image) else "buffer", arg.sample_type
    return "scalar", scalar_type(arg.__class__)


@functools.cache  # NumPy takes as long to name a type as the driver to launch a kernel
def scalar_type(kind: type) -> str:
    """Python's int and bool pass as int32, its float as float64, and NumPy's numbers as they are."""
    if issubclass(kind, np.number):
        return np.dtype(kind).name
    return "float64" if issubclass(kind, float) else "int32"


def parameters(args: Sequence[Any]) -> list[bytes]:
    """The bytes of each of the kernel's parameters. Numba makes one of each field of an image."""
    values = []
    for arg in args:
        if isinstance(arg, Buffer):
            values.append(_address(arg.address))
            if isinstance(arg, Image):
                values += map(_int32, (arg.pitch, arg.width, arg.height, arg.channels))
        elif isinstance(arg, np.number):
            values.append(arg.tobytes())
        else:
            values.append(_float64(arg) if isinstance(arg, float) else _int32(int(arg)))
    return values


_address, _int32, _float64 = (struct.Struct(f"<{letter}").pack for letter in "Qid")
