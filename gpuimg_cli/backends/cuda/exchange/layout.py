"""Between strided views and the pitched images that kernels work on."""

import functools
import math
from typing import Any, cast

import numpy as np

from ....arrays import split_shape, working_type
from ....errors import UsageError
from ..commands import Block
from ..kernel import Kernel, Kernels
from ..stream import ROW_ALIGNMENT, TALLEST_TILE, TILE_BYTES, Buffer, CudaStream, Image
from .views import Layout, View, c_strides

kernels = Kernels(f"{__package__}.kernels")


def gather(stream: CudaStream, view: View, copy: bool = False, volume: bool = False) -> Image:
    """A view of a plane or a volume as an image of its working type. A lone channel's axis is dropped."""
    layout = _in_slices(view.layout, volume)
    (slices, height, *rest), dtype = layout.shape, working_type(layout.dtype)
    shape = slices * height, *rest
    if not copy and dtype == layout.dtype and dtype.kind != "b" and _is_an_image(layout):  # True is any byte
        return Image(stream, shape, dtype, view.block)
    image = stream.image(shape, dtype)
    _copy(layout, view.block, image, image.pitch)
    return image


def tall(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of a stack's planes, one below the other."""
    leading, plane = split_shape(shape)
    return math.prod(leading) * plane[0], *plane[1:]


def room_for(shape: tuple[int, ...], dtype: np.dtype) -> int:
    """The bytes of a C-contiguous result that kernels may write in whole tiles."""
    shape = tall(shape)
    size = -(-shape[0] // TALLEST_TILE) * TALLEST_TILE * math.prod(shape[1:]) * dtype.itemsize
    return -(-size // TILE_BYTES) * TILE_BYTES


def deliver(image: Image, target: View, roomy: bool, direct: bool = True, volume: bool = False) -> None:
    """Let the target hold the image. A `roomy` one is a new result. Beside another, nothing is written.

    With `direct`, the kernels that make the image may write into the target instead.
    """
    stream, layout = image.stream, _in_slices(target.layout, volume)
    samples, size = image.width * image.channels, image.dtype.itemsize
    if roomy:
        target.block.size = room_for(image.shape, image.dtype)
    alike = samples == image.pitch if roomy else _is_an_image(layout)
    if alike and direct and stream.redirect(image.block, target.block):
        return
    if alike and roomy and image.owns:  # outside a plan
        cast(Any, target.owner)._adopt(image)
        return
    if roomy:  # it is gathered as one row, whose pixels are the image's rows
        rows = Layout(
            (1, 1, image.height, samples), (0, 0, image.pitch * size, size), np.dtype(image.sample_type), 0
        )
        _copy(rows, image.block, Buffer(stream, target.block.size // size, image.dtype, target.block), 0)
        return
    unit = np.dtype(f"u{size}")
    bits = Image(stream, image.shape, unit, image.block)
    memory = Buffer(stream, target.block.size // size, unit, target.block)
    stream.launch(
        kernels.scatter, image.height * samples, bits, memory, *_steps(layout, size), layout.shape[1]
    )


def to_host(stream: CudaStream, view: View) -> np.ndarray:
    """An image or a stack, of any number of axes."""
    shape, strides, dtype, _ = view.layout
    leading, planes = split_shape(shape)[0], []
    for index in np.ndindex(leading):
        address = view.address + sum(at * stride for at, stride in zip(index, strides, strict=False))
        plane = Layout(shape[len(leading) :], strides[len(leading) :], dtype, address % TILE_BYTES)
        planes.append(stream.download(gather(stream, View(address, plane, view.card)), pooled=False))
        stream.wait()
    return (np.stack(planes) if leading else planes[0]).reshape(shape)


def _in_slices(layout: Layout, volume: bool) -> Layout:
    """With the axes z, y, x, and channels if there are several. A plane is one slice."""
    shape, strides = layout.shape, layout.strides
    if not volume:
        shape, strides = (1, *shape), (0, *strides)
    axes = 3 if shape[3:] == (1,) else 4
    return layout._replace(shape=shape[:axes], strides=strides[:axes])


def _is_an_image(layout: Layout) -> bool:
    """Whether it is byte for byte an image with no padding, so that no kernel can reach beyond it."""
    shape, first = layout.shape, int(layout.shape[0] == 1)
    return (
        not layout.misalignment
        and shape[0] * shape[1] % TALLEST_TILE == 0
        and math.prod(shape[2:]) % ROW_ALIGNMENT == 0
        and layout.strides[first:] == c_strides(shape[first:], layout.dtype.itemsize)
    )


def _steps(layout: Layout, unit: int) -> list[np.int64]:
    """In units of so many bytes: where the first sample lies, and the strides of z, y, x and channels."""
    strides = [stride * (length > 1) for length, stride in zip(layout.shape, layout.strides, strict=True)]
    return [np.int64(offset // unit) for offset in (layout.extent[0], *strides, 0)[:5]]


def _copy(layout: Layout, block: Block, target: Buffer, pitch: int) -> None:
    stream, dtype, layout = target.stream, layout.dtype, _merged(layout)
    slices, rows, width, channels = layout.shape
    height = slices * rows
    kernel, unit, narrows = _gatherer(dtype, is_aligned(layout))
    _, _, y_step, x_step, _ = steps = _steps(layout, unit.itemsize)
    words = target.view(np.uint32)
    unfit = stream.zeros(1, np.uint32) if narrows else words
    across = -(-width * channels * target.dtype.itemsize // TILE_BYTES)
    stream.launch(
        kernel,
        height * across,
        *(Buffer(stream, block.size // unit.itemsize, unit, block), *steps),
        *(rows, height, width * channels, channels, np.int64(_words_end(layout))),
        *(words, np.int64(pitch * target.dtype.itemsize // 4), bool(0 < abs(y_step) < abs(x_step)), unfit),
    )
    if narrows and stream.get(unfit)[0]:
        raise UsageError(f"some {dtype.name} values do not fit {target.dtype}; convert them to float64")


def _merged(layout: Layout) -> Layout:
    """With an axis of channels. A row whose samples are all adjacent becomes one pixel of many channels."""
    size = layout.dtype.itemsize
    (slices, rows, width, channels), strides = (*layout.shape, 1)[:4], (*layout.strides, size)[:4]
    if strides[2:] == (channels * size, size):
        width, channels = 1, width * channels
    return layout._replace(shape=(slices, rows, width, channels), strides=strides)


def _words_end(layout: Layout) -> int:
    """Before which sample a tile may start, if it is to be loaded as words. That takes one word more."""
    (before, span), size = layout.extent, layout.dtype.itemsize
    possible = layout.strides[3] == size and (layout.misalignment - before) % 4 == 0
    return (span - TILE_BYTES - 4) // size if possible else 0


def is_aligned(layout: Layout) -> bool:
    """Whether every sample lies at a multiple of its size."""
    strides = (stride for length, stride in zip(layout.shape, layout.strides, strict=True) if length > 1)
    return math.gcd(layout.misalignment, *strides) % layout.dtype.itemsize == 0


@functools.cache
def _gatherer(dtype: np.dtype, aligned: bool) -> tuple[Kernel, np.dtype, bool]:
    """The kernel, the type that it loads, and whether it narrows. Types that stay share a kernel by size."""
    working = working_type(dtype)
    change = dtype.name if dtype.kind == "b" or working.itemsize != dtype.itemsize else None
    order = None if aligned and dtype.isnative else "little" if dtype.isnative else "big"
    kernel = kernels.gather(dtype.itemsize, working.itemsize, change, order)
    return kernel, np.dtype(f"u{1 if order else dtype.itemsize}"), working.itemsize < dtype.itemsize
