"""Where the samples of another library's array lie, and on which stream they are made."""

import functools
import sys
from collections.abc import Sequence
from ctypes import c_int64
from typing import Any, NamedTuple, Self, cast

import numpy as np

from ....arrays import TYPES
from ....errors import UsageError
from ... import choose
from ..backend import CudaBackend
from ..commands import Block
from ..stream import TILE_BYTES
from . import dlpack

DEFAULT_STREAM = 1


class Layout(NamedTuple):
    """All that decides which kernels an array needs."""

    shape: tuple[int, ...]
    #: In bytes, and of any sign.
    strides: tuple[int, ...]
    dtype: np.dtype
    #: How far the first sample lies past a multiple of TILE_BYTES.
    misalignment: int

    @property
    @functools.lru_cache(64)  # noqa: B019  (it is plain data)
    def extent(self) -> tuple[int, int]:
        """How many of its bytes lie before the first sample, and how many it spans in all."""
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return sum(-reach for reach in reaches if reach < 0), sum(map(abs, reaches)) + self.dtype.itemsize


class View:
    writable = True

    def __init__(
        self, address: int, layout: Layout, card: int, stream: int | None = None, owner: object = None
    ) -> None:
        """`address` is that of the sample whose indices are all 0.

        `stream` is the one that the array's library queues its work on, if that is known. The `owner` keeps
        the memory alive.
        """
        self.address, self.layout, self.card, self.stream, self.owner = address, layout, card, stream, owner

    @functools.cached_property
    def block(self) -> Block:
        before, span = self.layout.extent
        return Block(self.address - before, span)

    def overlaps(self, other: "View") -> bool:
        (before, span), (other_before, other_span) = self.layout.extent, other.layout.extent
        return -span < (self.address - before) - (other.address - other_before) < other_span

    def stand_in(self) -> Self:
        return type(self)(self.address, self.layout, self.card)


@functools.lru_cache(64)
def layout_of(shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype, misalignment: int) -> Layout:
    """No strides mean C order."""
    return Layout(shape, strides or c_strides(shape, dtype.itemsize), dtype, misalignment)


def c_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides: tuple[int, ...] = ()
    for length in reversed(shape):
        strides, itemsize = (itemsize, *strides), itemsize * length
    return strides


def foreign_view(array: Any) -> View | None:
    """None if no card has the array."""
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        # Its array interface is slow, and names the stream of the current card, which may be another.
        card = (data := array.data).device_id
        stream = cupy.cuda.get_current_stream(card).ptr or DEFAULT_STREAM
        layout = layout_of(array.shape, array.strides, array.dtype, (address := data.ptr) % TILE_BYTES)
        return View(address, layout, card, stream, array)
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return _of_tensor(torch, array) if array.is_cuda else None
    card = None
    if hasattr(array, "__dlpack_device__"):
        kind, card = array.__dlpack_device__()
        if kind not in (dlpack.CUDA, dlpack.MANAGED):
            return None
    # This has strides in bytes, so it is exact where DLPack rounds. Its first versions name no stream.
    interface = getattr(array, "__cuda_array_interface__", {})
    if card is not None and "stream" not in interface:
        return _of_capsule(array, card)
    return _of_interface(array, interface, card) if interface else None


def _of_interface(array: Any, interface: dict[str, Any], card: int | None) -> View:
    address, read_only = interface["data"]  # 0 for an empty array
    if card is None:
        card = address and cast(CudaBackend, choose("cuda")).device.card_of(address)
    shape, strides = tuple(interface["shape"]), tuple(interface.get("strides") or ())
    layout = layout_of(shape, strides, _named(interface["typestr"]), address % TILE_BYTES)
    view = View(address, layout, card, interface.get("stream"), array)
    view.writable = not read_only
    return view


def _of_tensor(torch: Any, tensor: Any) -> View:
    """PyTorch exports a capsule only for its current card, and takes longer over it than a filter runs."""
    if tensor.requires_grad:
        raise UsageError("The tensor requires grad, which gpuimg cannot carry on. Pass tensor.detach().")
    if tensor.layout != torch.strided or tensor.is_nested:
        raise UsageError("The tensor is sparse or nested. Pass a dense one.")
    tensor = tensor.resolve_neg()
    dtype, card = _named(tensor.dtype), tensor.get_device()
    stream = torch.cuda.current_stream(card).cuda_stream or DEFAULT_STREAM
    strides = tuple(stride * dtype.itemsize for stride in tensor.stride())
    layout = layout_of(tuple(tensor.shape), strides, dtype, (address := tensor.data_ptr()) % TILE_BYTES)
    return View(address, layout, card, stream, tensor)


def _of_capsule(array: Any, card: int) -> View:
    """The array's library makes the default stream wait for its own, which it does not name."""
    try:
        try:
            capsule = array.__dlpack__(stream=DEFAULT_STREAM, max_version=dlpack.VERSION)
        except TypeError:  # a producer from before DLPack had versions
            capsule = array.__dlpack__(stream=DEFAULT_STREAM)
    except BufferError as error:
        raise UsageError(f"The array's library will not share it: {error}") from None
    tensor = dlpack.tensor_in(capsule)
    dtype = _named(tensor.type_name)
    # CuPy divides a negative stride as if it were unsigned. Wrapping the product undoes that.
    steps = tensor.strides[: tensor.ndim] if tensor.strides else ()
    strides = tuple(c_int64(step * dtype.itemsize).value for step in steps)
    shape, address = tuple(tensor.shape[: tensor.ndim]), tensor.data + tensor.byte_offset
    return View(address, layout_of(shape, strides, dtype, address % TILE_BYTES), card, None, capsule)


@functools.cache
def _named(type: object) -> np.dtype:
    name = str(type).removeprefix("torch.")
    try:
        return np.dtype(name)
    except TypeError:
        raise UsageError(
            f"{name} values are not supported; convert them to one of {', '.join(TYPES)}"
        ) from None
