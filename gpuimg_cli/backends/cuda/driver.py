"""The CUDA driver's library.

This goes through ctypes because NVIDIA's Python bindings take longer to import than a file to process.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple, NoReturn

from ...errors import BackendError, OutOfMemory, option

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_OLDEST_ARCH = 75
_OLDEST_DRIVER = 12000

_OUT_OF_MEMORY, _NOT_INITIALIZED, _NO_DEVICE, _NOT_READY = 2, 3, 100, 600
_FOREIGN_CODE = 200, 209, 222
_MULTIPROCESSORS, _MAJOR, _MINOR, _MEMORY_POOLS = 16, 75, 76, 115
#: The CUDA 13 compiler is found first for as long as these are installed.
_CUDA_13 = "cuda-bindings nvidia-nvvm nvidia-nvjitlink nvidia-cuda-nvrtc nvidia-cuda-runtime"


class Card(NamedTuple):
    number: int
    handle: int
    name: str
    memory: int
    multiprocessors: int
    arch: int
    #: Whether memory can be allocated and freed in a stream's order.
    has_pools: bool


class Driver:
    def __init__(self) -> None:
        try:
            self._slow = ctypes.CDLL(_LIBRARY)
            self._quick = ctypes.PyDLL(_LIBRARY)
        except OSError:
            raise BackendError(
                f"No GPU: the NVIDIA driver ({_LIBRARY}) is not installed. Install it, or choose {_cpu()}."
            ) from None
        self.version = self.integer("cuDriverGetVersion")
        if self.version < _OLDEST_DRIVER:
            raise BackendError("The NVIDIA driver is older than CUDA 12. Update it to 525 or later.")
        self.call_slow("cuInit", 0)
        self.count = self.integer("cuDeviceGetCount")

    @property
    def extra(self) -> str:
        """The package extra whose compiler makes code for this driver."""
        return "cu12" if self.version < 13000 else "cu13"

    def card(self, number: int) -> Card:
        if number >= self.count:
            raise BackendError(f"There is no GPU {number}. Choose a --device from 0 to {self.count - 1}.")
        handle = self.integer("cuDeviceGet", number)
        name, memory = ctypes.create_string_buffer(256), c_size_t()
        self.call("cuDeviceGetName", name, len(name), handle)
        self.call("cuDeviceTotalMem_v2", byref(memory), handle)
        multiprocessors, major, minor, pools = (
            self.integer("cuDeviceGetAttribute", which, handle)
            for which in (_MULTIPROCESSORS, _MAJOR, _MINOR, _MEMORY_POOLS)
        )
        arch = 10 * major + minor
        return Card(number, handle, name.value.decode(), memory.value, multiprocessors, arch, bool(pools))

    def context(self, card: Card) -> c_void_p:
        """The card's primary context, which other CUDA libraries in this process share."""
        if card.arch < _OLDEST_ARCH:
            raise BackendError(
                f"The {card.name} has compute capability {card.arch / 10}, and gpuimg needs 7.5 or later. "
                f"Choose {_cpu()}."
            )
        return self.create("cuDevicePrimaryCtxRetain", card.handle)

    def call(self, function: str, *args: Any) -> None:
        """A call that returns in microseconds. It keeps the GIL: winning it back can take milliseconds."""
        if status := getattr(self._quick, function)(*args):
            self._fail(function, status)

    def bound(self, function: str, head: tuple[Any, ...], *tail: Any) -> Callable[[c_void_p], None]:
        """A quick call that lacks only its stream, which goes between the `head` and the `tail`."""
        call = functools.partial(getattr(self._quick, function), *head)

        def submit(stream: c_void_p) -> None:
            if status := call(stream, *tail):
                self._fail(function, status)

        return submit

    def call_slow(self, function: str, *args: Any) -> None:
        """A call that may block. Other threads run meanwhile."""
        if status := getattr(self._slow, function)(*args):
            self._fail(function, status)

    def create(self, function: str, *args: Any) -> c_void_p:
        """A call that gives a handle or an address through its first argument."""
        handle = c_void_p()
        self.call_slow(function, byref(handle), *args)
        return handle

    def is_idle(self, stream: c_void_p, polling: bool = False) -> bool:
        """While one thread is `polling`, others run."""
        status = (self._slow if polling else self._quick).cuStreamQuery(stream)
        if status not in (0, _NOT_READY):
            self._fail("cuStreamQuery", status)
        return status == 0

    def push(self, context: c_void_p) -> None:
        if status := self._quick.cuCtxPushCurrent_v2(context):
            self._fail("cuCtxPushCurrent_v2", status)

    def pop(self) -> None:
        self._quick.cuCtxPopCurrent_v2(None)

    def integer(self, function: str, *args: Any) -> int:
        """A quick call that gives a number through its first argument."""
        value = c_int()
        self.call(function, byref(value), *args)
        return value.value

    def _fail(self, function: str, status: int) -> NoReturn:
        if status == _NO_DEVICE:
            raise BackendError(
                "No GPU: the NVIDIA driver sees none. Check nvidia-smi and CUDA_VISIBLE_DEVICES, "
                f"or choose {_cpu()}."
            )
        if status == _NOT_INITIALIZED:
            raise BackendError("CUDA cannot start in this process. If it was forked, use the spawn method.")
        if status == _OUT_OF_MEMORY:
            raise OutOfMemory(f"The GPU is out of memory. Free some, or choose {_cpu()}.")
        if status in _FOREIGN_CODE:
            raise BackendError(
                "The CUDA compiler that is installed does not fit this driver. "
                f"Mend it with: {install_command(self.extra)}"
            )
        text = c_char_p()
        self._quick.cuGetErrorString(status, byref(text))
        cause = text.value.decode() if text.value else f"error {status}"
        raise BackendError(f"The GPU failed in {function}: {cause}. Check nvidia-smi, or choose {_cpu()}.")


def is_installed() -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(_LIBRARY))
    return False


def install_command(extra: str) -> str:
    """The command that installs the compiler of this package extra."""
    first = f"pip uninstall -y {_CUDA_13} && " if extra == "cu12" else ""
    return f'{first}pip install "numba-cuda[{extra}]"'


def _cpu() -> str:
    return option("backend", "multicore")
