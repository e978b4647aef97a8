from collections.abc import Callable

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image
from ..statistics.cuda import from_keys
from . import layout
from .tallies import Intensities, Outlines, Tallies

kernels = Kernels(f"{__package__}.kernels")

#: Without intensities, and with them. Fewer threads get the registers for both patches.
_THREADS = 256, 128


def tally(labels: Image, highest: int, grey: Image | None) -> Callable[[], Tallies]:
    stream, image = labels.stream, grey or labels
    dtype, (height, width) = np.dtype(image.sample_type), labels.shape
    if grey is None:
        passes, rows = [["outline"]], layout.KNOWN
    else:
        passes = [["outline", "ends"], ["weights"]] if dtype.kind == "f" else [["outline", "ends", "weights"]]
        rows = layout.moments(dtype)[-1]

    cells = np.empty(0, np.int64)
    if highest:
        table = stream.zeros(rows * highest, np.int64)
        tiles = -(-width // layout.TILE_WIDTH) * -(-height // layout.TILE_HEIGHT)
        for parts in passes:
            kernel, threads = kernels.tally(dtype.name, *parts), _THREADS[grey is not None]
            stream.launch_blocks(kernel, tiles, labels, image, table, highest, threads=threads)
        cells = stream.fetch(table)
    return lambda: _read(cells.reshape(rows, highest), width, height, dtype)


def _read(table: np.ndarray, width: int, height: int, dtype: np.dtype) -> Tallies:
    outlines = Outlines(*table[: layout.KNOWN])
    outlines = outlines._replace(left=width - outlines.left, top=height - outlines.top)
    if len(table) == layout.KNOWN:
        return outlines, None
    least, greatest = from_keys(~table[layout.LEAST], dtype), from_keys(table[layout.GREATEST], dtype)
    _, *sums, _ = np.split(table, [layout.TOTAL, *layout.moments(dtype)])
    return outlines, Intensities(table[layout.KNOWN], least, greatest, *sums)
