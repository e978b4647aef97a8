"""Between strided views and the pitched images that kernels work on."""

import functools
import math

import numpy as np

from ....arrays import split_shape, working_type
from ....errors import UsageError
from ..kernel import Kernel, Kernels
from ..memory import ROW_ALIGNMENT, TALLEST_TILE, TILE_BYTES, Buffer, Image
from ..stream import CudaStream
from .views import View, c_strides

kernels = Kernels(f"{__package__}.kernels")

_working_type = functools.cache(working_type)


def gather(stream: CudaStream, view: View) -> Image:
    """A view of two or three axes as an image of its working type. A lone channel's axis is dropped."""
    if view.shape[2:] == (1,):
        view = view._replace(shape=view.shape[:2], strides=view.strides[:2])
    dtype = _working_type(view.dtype)
    if dtype == view.dtype and _is_an_image(view):
        return Image(stream, view.shape, dtype, view.address)
    image = stream.image(view.shape, dtype)
    _copy(view, image, image.pitch)
    return image


def _is_an_image(view: View) -> bool:
    """Whether it is byte for byte an image with no padding, so that no kernel can reach beyond it."""
    return (
        view.dtype.kind != "b"  # its True may be any byte
        and view.address % TILE_BYTES == 0
        and view.shape[0] % TALLEST_TILE == 0
        and math.prod(view.shape[1:]) % ROW_ALIGNMENT == 0
        and view.strides == c_strides(view.shape, view.dtype.itemsize)
    )


def packed(image: Image) -> Buffer:
    """The samples in C order, in memory that the buffer owns: the image itself, where that is so already."""
    samples, size = image.width * image.channels, image.dtype.itemsize
    if image.owns and samples == image.pitch:
        return image
    # The result is gathered as one row, whose pixels are the image's rows.
    shape, strides = (1, image.height, samples), (0, image.pitch * size, size)
    tiles = -(-image.height * image.row_bytes // TILE_BYTES)
    flat = image.stream.empty(tiles * TILE_BYTES // size, image.dtype)
    _copy(View(image.address, shape, strides, np.dtype(image.sample_type), image), flat, 0)
    return flat


def to_host(stream: CudaStream, view: View) -> np.ndarray:
    """An image or a stack, of any number of axes."""
    leading, _ = split_shape(view.shape)
    shape, strides = view.shape[len(leading) :], view.strides[len(leading) :]
    planes = []
    for index in np.ndindex(leading):
        address = view.address + sum(at * stride for at, stride in zip(index, view.strides, strict=False))
        image = gather(stream, view._replace(address=address, shape=shape, strides=strides))
        planes.append(stream.download(image, pooled=False))
        stream.wait()
    return (np.stack(planes) if leading else planes[0]).reshape(view.shape)


def _copy(view: View, target: Buffer, pitch: int) -> None:
    stream = target.stream
    height, width, channels = shape = (*view.shape, 1)[:3]
    strides = [stride if length > 1 else 0 for length, stride in zip(shape, (*view.strides, 0), strict=False)]
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    before, span = sum(-reach for reach in reaches if reach < 0), sum(map(abs, reaches)) + view.dtype.itemsize

    kernel, unit, narrows = _plan(view.dtype, math.gcd(view.address, *strides) % view.dtype.itemsize == 0)
    size = unit.itemsize
    source = Buffer(stream, span // size, unit, view.address - before)
    words = Buffer(stream, target.nbytes // 4, np.uint32, target.address)
    unfit = stream.zeros(1, np.uint32) if narrows else words
    across = -(-width * channels * target.dtype.itemsize // TILE_BYTES)
    downwards = 0 < abs(strides[0]) < abs(strides[1])
    stream.launch(
        kernel,
        height * across,
        source,
        *(np.int64(offset // size) for offset in (before, *strides)),
        height,
        width * channels,
        channels,
        words,
        np.int64(pitch * target.dtype.itemsize // 4),
        downwards,
        unfit,
    )
    if narrows and stream.get(unfit)[0]:
        raise UsageError(f"some {view.dtype.name} values do not fit {target.dtype}; convert them to float64")


@functools.cache
def _plan(dtype: np.dtype, aligned: bool) -> tuple[Kernel, np.dtype, bool]:
    """The kernel, the type that it loads, and whether it narrows. Types that stay share a kernel by size."""
    working = working_type(dtype)
    change = dtype.name if dtype.kind == "b" or working.itemsize != dtype.itemsize else None
    order = None if aligned and dtype.isnative else "little" if dtype.isnative else "big"
    kernel = kernels.gather(dtype.itemsize, working.itemsize, change, order)
    return kernel, np.dtype(f"u{1 if order else dtype.itemsize}"), working.itemsize < dtype.itemsize
