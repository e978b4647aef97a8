"""A rule as a kernel, a tile to each thread."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backends.cuda.kernel import Kernel, Kernels
from ..backends.cuda.stream import TILE_BYTES, CudaStream, Image
from .rules import Operand, Walk

kernels = Kernels(f"{__package__}.kernels")

#: The rows in a tile, and the threads in a block. A taller tile loads fewer rows twice, but takes more
#: registers, of which a rule's float needs two.
POINTWISE, SQUARES, FLOAT_SQUARES, CUBES = (1, 256), (4, 64), (2, 128), (2, 64)


def run(
    stream: CudaStream, walk: Walk, operands: Sequence[Any], shape: tuple[int, ...], slices: int
) -> Image:
    kernel, width, height, threads = _tiling(walk)
    result = stream.image(shape, walk.result.dtype)
    across, rows = -(-shape[1] * walk.step // width), shape[0] // slices
    tiles = across * -(-rows // height) * slices
    arguments = [stream.put(each) if isinstance(each, np.ndarray) else each for each in operands]
    stream.launch(kernel, tiles, result, across, rows, tiles, *arguments, threads=threads)
    return result


@functools.cache
def _tiling(walk: Walk) -> tuple[Kernel, int, int, int]:
    """A tile's row is whole words of every image, and 16 bytes of the result or a multiple."""
    images = [operand for operand in walk.operands if operand.form == "image"]
    width = max(_filling(walk, walk.result, TILE_BYTES), *(_filling(walk, image, 4) for image in images))
    squares = FLOAT_SQUARES if any(np.dtype(image.dtype).kind == "f" for image in images) else SQUARES
    height, threads = CUBES if walk.cubic else squares if walk.rule.radius else POINTWISE
    return kernels.tiled(walk, width, height), width, height, threads


def _filling(walk: Walk, image: Operand, size: int) -> int:
    """The fewest items whose bytes are a multiple of `size`."""
    return size // math.gcd(size, walk.group(image) * np.dtype(image.dtype).itemsize)
