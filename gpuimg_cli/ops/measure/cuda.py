from collections.abc import Callable

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Buffer, Image
from ..statistics.cuda import from_keys
from . import layout
from .tallies import Intensities, Outlines, Tallies

kernels = Kernels(f"{__package__}.kernels")


def tally(labels: Image, highest: int, grey: Image | None) -> Callable[[], Tallies]:
    dtype, (height, width) = np.dtype((grey or labels).sample_type), labels.shape
    if grey is None:
        passes, rows = [["outline"]], layout.KNOWN
    else:
        passes = [["outline", "ends"], ["weights"]] if dtype.kind == "f" else [["outline", "ends", "weights"]]
        rows = layout.moments(dtype)[-1]
    table = (
        labels.stream.fetch(_table(labels, highest, grey, rows, passes)) if highest else np.empty(0, np.int64)
    )
    return lambda: _read(table.reshape(rows, highest), width, height, dtype)


def areas(labels: Image, highest: int) -> Buffer:
    """By label, from 1 on."""
    return _table(labels, highest, None, 1, [["area"]])


def _table(labels: Image, highest: int, grey: Image | None, rows: int, passes: list[list[str]]) -> Buffer:
    stream, image = labels.stream, grey or labels
    table = stream.zeros(rows * highest, np.int64)
    tiles = -(-labels.width // layout.TILE_WIDTH) * -(-labels.height // layout.TILE_HEIGHT)
    threads = 128 if grey else 256  # fewer threads get the registers for a second patch
    for parts in passes:
        kernel = kernels.tally(image.sample_type, *parts)
        stream.launch_blocks(kernel, tiles, labels, image, table, highest, threads=threads)
    return table


def _read(table: np.ndarray, width: int, height: int, dtype: np.dtype) -> Tallies:
    outlines = Outlines(*table[: layout.KNOWN])
    outlines = outlines._replace(left=width - outlines.left, top=height - outlines.top)
    if len(table) == layout.KNOWN:
        return outlines, None
    least, greatest = from_keys(~table[layout.LEAST], dtype), from_keys(table[layout.GREATEST], dtype)
    _, *sums, _ = np.split(table, [layout.TOTAL, *layout.moments(dtype)])
    return outlines, Intensities(table[layout.KNOWN], least, greatest, *sums)
