from typing import NamedTuple

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from .kernels import NETWORKS, THREADS

kernels = Kernels(f"{__package__}.kernels.reducing")


class Strided(NamedTuple):
    """Sample (i, j, ...) is item `start + i * steps[0] + j * steps[1] + ...` of the memory."""

    memory: Buffer
    start: int
    steps: tuple[int, ...]


def reduce(stack: Image, count: int, method: str, sigma: float, dtype: str) -> Image:
    rows, pitch = stack.height // count, stack.pitch
    result = stack.stream.image((rows, *stack.shape[1:]), dtype)
    frames = Strided(stack.view(stack.dtype), 0, (rows * pitch, pitch, 1))
    target = Strided(result.view(dtype), 0, (pitch, 1))
    reduce_into(target, frames, (count, rows, stack.width * stack.channels), method, sigma)
    return result


def reduce_into(target: Strided, frames: Strided, shape: tuple[int, ...], method: str, sigma: float) -> None:
    """The shape is (count, rows, samples of a row). Only these samples are read and written."""
    count, rows, width = shape
    source, result = frames.memory, target.memory
    sizes = NETWORKS[source.dtype.itemsize] if method == "median" else ()
    network = next((size for size in sizes if count <= size), 0)
    source.stream.launch(
        kernels.reduce_columns(source.sample_type, method, network),
        rows * width,
        *(source, *map(np.int64, (frames.start, *frames.steps))),
        *(result, *map(np.int64, (target.start, *target.steps))),
        *(count, rows, width, sigma),
        threads=THREADS,
    )
