"""The background takes the passes of `label` that find its roots. It needs no numbers."""

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Image
from ...errors import BackendError, option
from ..label.cuda import Marks, labelling
from ..label.kernels import MOST_RUNS, TILE_ROWS, TILE_WORDS, WORD

kernels = Kernels(f"{__package__}.kernels")


def enclosed(binary: Image) -> Image:
    """All but the pixels of the background that have a way to the border."""
    stream = binary.stream
    columns = -(-binary.width // WORD)
    size = binary.height * columns
    if size * MOST_RUNS >= 2**31:  # a few pixels wide, and over a hundred million high
        raise BackendError(
            f"The GPU cannot label {binary.height:,} rows. Use {option('backend', 'multicore')}."
        )
    words, parents = stream.empty(size, np.uint32), stream.empty(size * MOST_RUNS, np.int32)
    roots, covered = Marks(stream, size), stream.empty(1, np.int32)  # nothing reads it
    tiles = -(-columns // TILE_WORDS) * -(-binary.height // TILE_ROWS)
    stream.launch_blocks(labelling.label_tiles, tiles, binary, False, words, parents, roots.bits, covered)
    stream.launch(labelling.join_tiles, size, words, size, columns, False, parents, roots.totals, roots.spans)
    stream.launch(labelling.mark_roots, size, *roots.target, size, parents)
    result = stream.image(binary.shape, bool)
    stream.launch(kernels.mark_outside, 2 * sum(binary.shape), words, columns, *binary.shape, parents)
    stream.launch(kernels.fill, size, words, columns, parents, result)
    return result
