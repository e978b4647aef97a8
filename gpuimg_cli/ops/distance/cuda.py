"""The nearest place never moves back as x goes along a line. So it is first found for a few anchors in each,
and a pixel searches only between the answers of its two anchors. Those stretches add up to the line's
length, whatever the image shows.
"""

from typing import Any

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from .layout import BAND, CHUNK
from .metric import Metric

gaps = Kernels(f"{__package__}.gaps")
kernels = Kernels(f"{__package__}.kernels")

#: The finest anchors are 2**FINEST chunks apart, and each coarser set 2**FAN times as far. A set's time is
#: mostly its longest search, so few sets are best (measured on an H100).
FINEST, FAN = 4, 7
#: Below this squared diagonal, 32 bits hold every sum.
NARROW = 2**30


def distance(mask: Image, metric: Metric) -> Image:
    stream, rows = mask.stream, mask.height
    integer: Any = np.int32 if metric.beyond < NARROW else np.int64
    beyond, weights = integer(metric.beyond), [*map(integer, metric.weights)]
    chunks = [-(-length // CHUNK) for length in metric.shape]
    volume = len(chunks) == 3
    lanes = chunks[2] * CHUNK if volume else 1

    lifted = _lift(mask, metric.shape, lanes, weights[0], weights[1], beyond)
    if volume:
        columns = _anchored(lifted, chunks[1], lanes, weights[1])
        count, lifted = lifted.count // CHUNK, stream.empty(rows * lanes, integer)
        sizes = count, lanes, metric.shape[1], weights[2], beyond
        stream.launch(kernels.lower_columns, count, *columns, *sizes, lifted, threads=128)
        del columns
    lines = _anchored(lifted, chunks[-1], 1, weights[-1])
    result = stream.image(mask.shape, np.float32)
    stream.launch(kernels.measure, rows * chunks[-1], *lines, beyond, result, threads=128)
    return result


def _lift(
    mask: Image, shape: tuple[int, ...], lanes: int, first: Any, second: Any, beyond: np.integer
) -> Buffer:
    """The squared gaps along the first axis, as lines along the second. Those two have these weights."""
    stream, (layers, length) = mask.stream, shape[:2]
    bands, columns = -(-layers // BAND), -(-length // CHUNK) * CHUNK * lanes
    words, carried = stream.empty(bands * columns, np.uint32), stream.empty(2 * bands * columns, np.int32)
    lifted = stream.empty(layers * columns, beyond.dtype)
    sizes = (layers, bands, columns)
    stream.launch(gaps.pack_columns, words.count, mask, *sizes, lanes, length, words)
    stream.launch(gaps.carry_gaps, 2 * columns, words, *sizes, carried, threads=64)
    stream.launch(gaps.lift, words.count, words, carried, *sizes, lanes, first, second, beyond, lifted)
    return lifted


def _anchored(lifted: Buffer, chunks: int, lanes: int, weight: np.integer) -> tuple[Any, ...]:
    """The lines and their finest anchors, as the first arguments of a kernel."""
    stream, lines = lifted.stream, (lifted, chunks, weight, 1 / int(weight))
    coarse = (stream.empty(0, np.int32), 0, 0)
    for spacing in reversed(range(FINEST, (chunks - 1).bit_length(), FAN)):
        count = ((chunks - 1) >> spacing) + 2  # the last is on the last place
        total = lifted.count // (chunks * CHUNK) * count
        anchors = (stream.empty(total, np.int32), count, spacing)
        stream.launch(kernels.place_anchors, total, *lines, *coarse, *anchors, total, lanes, threads=64)
        coarse = anchors
    return *lines, *coarse
