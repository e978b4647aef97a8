"""How host code names a kernel and the types of its arguments, without importing the compiler."""

import functools
import importlib
from typing import Any, NamedTuple

import numpy as np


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


@functools.cache  # NumPy takes as long to name a type as the driver to launch a kernel
def scalar_type(kind: type) -> str:
    """Python's int and bool pass as int32, its float as float64, and NumPy's numbers as they are."""
    if issubclass(kind, np.number):
        return np.dtype(kind).name
    return "float64" if issubclass(kind, float) else "int32"
