"""The nearest column never moves left as x goes right. So it is first found for a few anchors in each row,
and a pixel searches only between the answers of its two anchors. Those stretches add up to the row's
length, whatever the image shows.
"""

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from .layout import BAND, CHUNK

kernels = Kernels(f"{__package__}.kernels")

#: The finest anchors are 2**FINEST chunks apart, and each coarser set 2**FAN times as far. A set's time is
#: mostly its longest search, so few sets are best (measured on an H100).
FINEST, FAN = 4, 7
#: Below this squared diagonal, 32 bits hold every sum.
NARROW = 2**30


def distance(background: Image) -> Image:
    stream, height = background.stream, background.height
    chunks = -(-background.width // CHUNK)
    beyond = height**2 + (chunks * CHUNK) ** 2  # more than any squared distance
    integer = np.int32 if beyond < NARROW else np.int64
    lifted = _lift(background, chunks * CHUNK, integer(beyond))
    rows = (lifted, height, chunks)

    coarse = (stream.empty(0, np.int32), 0, 0)
    for spacing in reversed(range(FINEST, (chunks - 1).bit_length(), FAN)):
        count = ((chunks - 1) >> spacing) + 2  # the last is on the last column
        anchors = (stream.empty(height * count, np.int32), count, spacing)
        stream.launch(kernels.place_anchors, height * count, *rows, *coarse, *anchors, threads=64)
        coarse = anchors

    result = stream.image(background.shape, np.float32)
    stream.launch(kernels.measure, height * chunks, *rows, *coarse, integer(beyond), result, threads=128)
    return result


def _lift(background: Image, columns: int, beyond: np.integer) -> Buffer:
    """x**2 + gap**2 for each pixel, with `beyond` for the squared gap of a column without background."""
    stream = background.stream
    bands = -(-background.height // BAND)
    words, gaps = stream.empty(bands * columns, np.uint32), stream.empty(2 * bands * columns, np.int32)
    lifted = stream.empty(background.height * columns, beyond.dtype)
    sizes = (background.height, bands, columns)
    stream.launch(kernels.pack_columns, words.count, background, bands, columns, words)
    stream.launch(kernels.carry_gaps, 2 * columns, words, *sizes, gaps, threads=64)
    stream.launch(kernels.lift, words.count, words, gaps, *sizes, beyond, lifted)
    return lifted
