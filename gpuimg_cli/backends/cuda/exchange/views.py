"""Where the samples of another library's array lie, and when they are ready."""

import functools
import sys
from collections.abc import Sequence
from ctypes import c_int64
from typing import Any, NamedTuple, cast

import numpy as np

from ....arrays import TYPES
from ....errors import UsageError
from ... import choose
from ..backend import CudaBackend
from ..stream import CudaStream
from . import dlpack

_DEFAULT_STREAM = 1


class View(NamedTuple):
    #: Of the sample whose indices are all 0.
    address: int
    shape: tuple[int, ...]
    #: In bytes, and of any sign.
    strides: tuple[int, ...]
    dtype: np.dtype
    #: What keeps the memory alive.
    owner: object

    @classmethod
    def of(
        cls, address: int, shape: Sequence[int], strides: Sequence[int] | None, dtype: np.dtype, owner: object
    ) -> "View":
        """No strides mean C order."""
        return cls(address, tuple(shape), tuple(strides or c_strides(shape, dtype.itemsize)), dtype, owner)


def c_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides: tuple[int, ...] = ()
    for length in reversed(shape):
        strides, itemsize = (itemsize, *strides), itemsize * length
    return strides


def card_of(array: Any) -> int | None:
    """The number of the card that has the array, or None if no card has."""
    if _is_tensor(array):
        return array.get_device() if array.is_cuda else None
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        return number if kind in (dlpack.CUDA, dlpack.MANAGED) else None
    if interface := getattr(array, "__cuda_array_interface__", None):
        address = interface["data"][0]  # 0 for an empty array
        return address and cast(CudaBackend, choose("cuda")).device.card_of(address)
    return None


def foreign_view(stream: CudaStream, array: Any) -> View:
    """From now on `stream` waits for the work that is queued on the current stream of the array's library."""
    if _is_tensor(array):
        return _of_tensor(stream, array)
    # This has strides in bytes, so it is exact where DLPack rounds. Its first versions name no stream.
    interface = getattr(array, "__cuda_array_interface__", {})
    if "stream" not in interface and hasattr(array, "__dlpack__"):
        return _of_capsule(stream, array)
    stream.device.follow(stream.handle, interface.get("stream") or _DEFAULT_STREAM)
    dtype = _named(interface["typestr"])
    return View.of(interface["data"][0], interface["shape"], interface.get("strides"), dtype, array)


def _is_tensor(array: Any) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def _of_tensor(stream: CudaStream, tensor: Any) -> View:
    """PyTorch exports a capsule only for its current card, and takes longer over it than a filter runs."""
    torch = sys.modules["torch"]
    if tensor.requires_grad:
        raise UsageError("The tensor requires grad, which gpuimg cannot carry on. Pass tensor.detach().")
    if tensor.layout != torch.strided or tensor.is_nested:
        raise UsageError("The tensor is sparse or nested. Pass a dense one.")
    tensor = tensor.resolve_neg()
    dtype = _named(tensor.dtype)
    current = torch.cuda.current_stream(stream.device.number).cuda_stream
    stream.device.follow(stream.handle, current or _DEFAULT_STREAM)
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return View.of(tensor.data_ptr(), tensor.shape, strides, dtype, tensor)


def _of_capsule(stream: CudaStream, array: Any) -> View:
    try:
        try:
            capsule = array.__dlpack__(stream=stream.handle.value, max_version=dlpack.VERSION)
        except TypeError:  # a producer from before DLPack had versions
            capsule = array.__dlpack__(stream=stream.handle.value)
    except BufferError as error:
        raise UsageError(f"The array's library will not share it: {error}") from None
    tensor = dlpack.tensor_in(capsule)
    dtype = _named(tensor.type_name)
    # CuPy divides a negative stride as if it were unsigned. Wrapping the product undoes that.
    steps = tensor.strides[: tensor.ndim] if tensor.strides else ()
    strides = [c_int64(step * dtype.itemsize).value for step in steps]
    return View.of(tensor.data + tensor.byte_offset, tensor.shape[: tensor.ndim], strides, dtype, capsule)


@functools.cache
def _named(type: object) -> np.dtype:
    name = str(type).removeprefix("torch.")
    try:
        return np.dtype(name)
    except TypeError:
        raise UsageError(
            f"{name} values are not supported; convert them to one of {', '.join(TYPES)}"
        ) from None
