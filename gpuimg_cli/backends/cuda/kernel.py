"""How host code names a kernel and passes its arguments, without importing the compiler."""

import importlib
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
        return self._replace(constants=constants)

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
        return cls(kernel, tuple(_describe(arg) for arg in args), threads)


def _describe(arg: Any) -> tuple[str, str]:
    if isinstance(arg, Buffer):
        return "image" if isinstance(arg, Image) else "buffer", arg.sample_type
    return "scalar", scalar(arg).dtype.name


def scalar(value: Any) -> np.generic:
    """Python's int and bool pass as int32, its float as float64, and NumPy's scalars as they are."""
    if isinstance(value, np.generic):
        return np.int32(value) if isinstance(value, np.bool_) else value
    return np.float64(value) if isinstance(value, float) else np.int32(value)


def parameters(args: Sequence[Any]) -> list[bytes]:
    """The bytes of each of the kernel's parameters. Numba makes one of each field of an image."""
    values = []
    for arg in args:
        if isinstance(arg, Buffer):
            values.append(arg.address.to_bytes(8, "little"))
        else:
            values.append(scalar(arg).tobytes())
        if isinstance(arg, Image):
            values += (
                size.to_bytes(4, "little") for size in (arg.pitch, arg.width, arg.height, arg.channels)
            )
    return values
