"""The compiler's process: it reads pickled (variant, arch) requests, and answers each with machine code.

The answer is the entry point's name, a zero byte and the cubin; or whose fault it is ("missing" parts,
the "system" or the "kernel") and the cause.
"""

import os
import pickle
import re
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from .kernel import Pixels, Variant

#: Left alone, the compiler gives each thread so many registers that too few threads fit to hide memory's
#: latency. So it must leave room for this many blocks: 64 registers at 256 threads, 128 at 128.
_RESIDENT_BLOCKS, _RESIDENT_THREADS = 4, 1024


def _numba_cuda() -> Any:
    # NumPy 2.5 dropped this alias, and numba-cuda still looks it up.
    vars(np).setdefault("row_stack", np.vstack)

    from numba import cuda

    return cuda


def to_ptx(variant: Variant, arch: int) -> str:
    cuda = _numba_cuda()

    from . import tracing

    capability = divmod(arch, 10)
    # Device functions ask the driver which card to compile for. This process needs no driver.
    cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=capability)
    tracing.Target.arch = arch
    signature = tuple(_numba_type(cuda.types, *argument) for argument in variant.signature)
    bounds = variant.threads, min(_RESIDENT_BLOCKS, _RESIDENT_THREADS // variant.threads)
    ptx, _ = cuda.compile_ptx(variant.kernel.load(), signature, cc=capability, launch_bounds=bounds)
    return ptx


def _numba_type(types: Any, kind: str, name: str) -> Any:
    element = getattr(types, name)
    if kind == "scalar":
        return element
    pointer = types.CPointer(element)
    return pointer if kind == "buffer" else types.NamedTuple([pointer, *[types.int32] * 4], Pixels)


def to_cubin(ptx: str, arch: int) -> bytes:
    from cuda.bindings import nvjitlink

    linker = nvjitlink.create(1, [f"-arch=sm_{arch}"])
    source = ptx.encode() + b"\0"
    nvjitlink.add_data(linker, nvjitlink.InputType.PTX, source, len(source), "kernel")
    nvjitlink.complete(linker)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
    nvjitlink.get_linked_cubin(linker, cubin)
    nvjitlink.destroy(linker)
    return bytes(cubin)


def _load() -> tuple[str, str] | None:
    """Load every part of the compiler, and say what is wrong with them."""
    try:
        _numba_cuda().cudadrv.nvvm.NVVM()
        from cuda.bindings import nvjitlink

        nvjitlink.version()
    except Exception as error:
        return _fault(error, "missing")
    return None


def _answer(variant: Variant, arch: int) -> bytes | tuple[str, str]:
    try:
        ptx = to_ptx(variant, arch)
        (entry,) = re.findall(r"\.entry\s+([\w$]+)", ptx)
        return entry.encode() + b"\0" + to_cubin(ptx, arch)
    except Exception as error:  # the user's process reports it
        return _fault(error, "kernel")


def _fault(error: Exception, otherwise: str) -> tuple[str, str]:
    system = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno)
    return "system" if system else otherwise, f"{type(error).__name__}: {error}".splitlines()[0][:120]


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the answers
    fault = _load()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        pickle.dump(fault or _answer(*request), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
