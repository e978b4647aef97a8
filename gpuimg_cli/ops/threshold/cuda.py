from typing import Any

import numpy as np

from ...backends.cuda.kernel import Kernel, Kernels
from ...backends.cuda.memory import TILE_BYTES, Image, Scalar
from ..statistics import cuda as statistics
from . import rules

kernels, finding = Kernels(f"{__package__}.kernels"), Kernels(f"{__package__}.otsu")

#: There is a thread for each bin, so at most so many blocks of so many.
_BLOCKS, _THREADS = 64, 1024


def otsu(grey: Image) -> Scalar | float:
    """Of the image's type. Where sums of integers may round, they are added one by one on the host."""
    stream, dtype = grey.stream, np.dtype(grey.sample_type)
    if dtype.kind != "f" and (dtype.itemsize > 2 or grey.height * grey.width >= 2**rules.EXACT_BITS):
        return rules.otsu(stream, grey)
    level = Scalar(stream, 1, dtype)
    if dtype.kind == "f":
        stream.launch_blocks(finding.of_floats(dtype.name), 1, *statistics.float_counts(grey), level)
    else:
        least, bins = np.iinfo(dtype).min, 256**dtype.itemsize
        counts, ends = statistics.integer_counts(grey, least, 0, bins)
        arguments = counts, bins, ends, least, stream.empty(2 * _BLOCKS, np.int64), level
        stream.launch(finding.of_integers, bins, *arguments, threads=min(bins, _THREADS))
    return level


def within(grey: Image, low: np.generic, high: np.generic) -> Image:
    return _mark(kernels.within, grey, low, high)


def beyond(grey: Image, level: Scalar, invert: bool) -> Image:
    return _mark(kernels.beyond, grey, level, invert)


def _mark(kernel: Kernel, grey: Image, *bounds: Any) -> Image:
    mask = grey.stream.image(grey.shape, bool)
    spans = grey.height * grey.pitch // TILE_BYTES
    grey.stream.launch(kernel, spans, grey, mask, spans, *bounds)
    return mask
