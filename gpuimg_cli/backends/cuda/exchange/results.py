"""Results that stay on the card, and the long life of their memory."""

import functools
import weakref
from collections import deque
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from ....errors import BackendError
from ..backend import CudaBackend
from ..device import Device
from ..memory import Image
from ..stream import CudaStream
from . import dlpack
from .layout import gather, packed, to_host
from .views import View, foreign_view

#: Dropped results are freed together once they amount to so many bytes. Each counts as _LEAST or more.
_BATCH, _LEAST = 256 << 20, 1 << 20


class _Quarantine:
    """The memory of dropped results, until no stream can be using it.

    A consumer drops its last reference while its kernels are still queued, on streams that we are not told
    of and that may be gone by then. Only a wait for the whole card is safe, so one serves many results.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._addresses: deque[int] = deque()
        self._bytes = 0

    def add(self, address: int, size: int) -> None:
        """The collector calls this on any thread, even within itself, so it takes no lock."""
        self._addresses.append(address)
        self._bytes += max(size, _LEAST)
        if self._bytes < _BATCH:
            return
        self._bytes, batch = 0, []
        with suppress(IndexError):
            while True:
                batch.append(self._addresses.popleft())
        with suppress(BackendError), self._device.current():  # a card that failed, or a forked child
            self._device.wait_for_all()
            self._device.free_unused(batch)


_quarantine = functools.cache(_Quarantine)


class GpuArray:
    """A C-contiguous result on the GPU.

    `cupy.from_dlpack` and `torch.from_dlpack` take it without a copy, and so does every function of gpuimg.
    """

    def __init__(self, backend: CudaBackend, address: int, shape: tuple[int, ...], dtype: np.dtype) -> None:
        self._backend = backend
        self._address = address
        self._shape = shape
        self._dtype = dtype
        self._shared = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def __repr__(self) -> str:
        return f"<{self._dtype} array of shape {self._shape} on GPU {self._backend.device.number}>"

    def __array__(self, *args: object, **keywords: object) -> NoReturn:
        raise TypeError('The array is on a GPU. numpy.from_dlpack(array, device="cpu") fetches a copy.')

    def __reduce__(self) -> NoReturn:
        raise TypeError("The array is on a GPU. To copy or pickle it, take it by from_dlpack first.")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._shared = True
        return self._interface() | {"stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._backend.device.number

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The pixels are complete, so the consumer's `stream` has nothing to wait for."""
        if dl_device == (dlpack.CPU, 0) and copy is not False:
            with self._backend.stream() as own:
                pixels = to_host(own, self._view(own))
            return pixels.__dlpack__(max_version=max_version)
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"{self!r} cannot be shared with the DLPack device {dl_device}.")
        if copy:
            with self._backend.stream() as own:
                twin = hand_out(self._backend, gather(own, self._view(own)), self._shape)
            return twin.__dlpack__(max_version=max_version)
        # NumPy makes the capsule, of an array that nothing reads. Unlike a callback in Python, its deleter
        # is safe on any thread, while an exception is under way, and after the interpreter has ended.
        self._shared = True
        capsule = np.asarray(_Disguise(self)).__dlpack__(max_version=max_version)
        tensor = dlpack.tensor_in(capsule)
        tensor.device_type, tensor.device = self.__dlpack_device__()
        return capsule

    def _interface(self) -> dict[str, Any]:
        data = self._address, False
        return {"version": 3, "shape": self._shape, "typestr": self._dtype.str, "data": data, "strides": None}

    def _view(self, stream: CudaStream) -> View:
        if self._shared:  # its consumers may be changing it, on any stream
            stream.device.wait_for_all()
        return View.of(self._address, self._shape, None, self._dtype, self)


class _Disguise:
    """A result as NumPy would see it if it lay on the host."""

    def __init__(self, result: GpuArray) -> None:
        self.result = result
        self.__array_interface__ = result._interface()


def view_of(stream: CudaStream, array: Any) -> View:
    """Of a result or of another library's array. The work that `stream` gets next sees its pixels."""
    return array._view(stream) if isinstance(array, GpuArray) else foreign_view(stream, array)


def hand_out(backend: CudaBackend, image: Image, shape: tuple[int, ...]) -> GpuArray:
    """The image, reshaped, for the caller to keep. It is complete once its stream has been waited for."""
    buffer = packed(image)
    result = GpuArray(backend, buffer.address, shape, image.dtype)
    buffer.disown()
    weakref.finalize(result, _quarantine(backend.device).add, buffer.address, buffer.nbytes).atexit = False
    return result
