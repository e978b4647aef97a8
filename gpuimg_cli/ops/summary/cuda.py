from collections.abc import Callable

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from ..measure.fixed import DIGIT_BITS
from ..measure.layout import PATCH_HEIGHT, PATCH_WIDTH, digits
from ..statistics.cuda import from_keys
from . import Sums, layout

kernels = Kernels(f"{__package__}.kernels")

#: A block ends by adding its numbers to the others', so blocks are few.
_THREADS = 128
_BLOCKS_PER_MULTIPROCESSOR = 4


def add_up(grey: Image, colours: Image, under: Image | None) -> Callable[[], Sums]:
    fetched, dtype = grey.stream.fetch(totals_of(grey, colours, under)), np.dtype(grey.sample_type)
    return lambda: _read(fetched, dtype)


def totals_of(grey: Image, colours: Image, under: Image | None) -> Buffer:
    """The numbers of `layout`, on the card."""
    stream, dtype = grey.stream, np.dtype(grey.sample_type)
    totals = stream.zeros(layout.size(digits(dtype)), np.int64)
    patches = -(-grey.width // PATCH_WIDTH) * -(-grey.height // PATCH_HEIGHT)
    blocks = min(-(-patches // _THREADS), stream.device.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR)
    passes, colours = ([["ends"], ["sums"]], grey) if dtype.kind == "f" else ([["ends", "sums"]], colours)
    for parts in passes:
        kernel = kernels.add_up(dtype.name, colours.channels, under is not None, *parts)
        stream.launch_blocks(kernel, blocks, grey, colours, under or grey, totals, threads=_THREADS)
    return totals


def _read(totals: np.ndarray, dtype: np.dtype) -> Sums:
    least, greatest = from_keys(np.array([~totals[layout.LEAST], totals[layout.GREATEST]]), dtype).tolist()
    sums = iter(totals[layout.TOTAL :].tolist())
    total = sum(next(sums) << DIGIT_BITS * place for place in range(digits(dtype)))
    squares = sum(
        (1 if i == j else 2) * next(sums) << DIGIT_BITS * (i + j + place)
        for i, j in layout.pairs(digits(dtype))
        for place in range(2)
    )
    return Sums(int(totals[layout.PIXELS]), least, greatest, total, squares, int(totals[layout.SATURATED]))
