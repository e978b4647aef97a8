import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, CudaStream, Image, Scalar
from ...errors import BackendError, option
from ..measure import cuda as measuring
from .kernels import MOST_RUNS, PIECES, TILE_ROWS, TILE_WORDS, WORD

labelling = Kernels(f"{__package__}.kernels.components")
dropping = Kernels(f"{__package__}.kernels.dropping")
ranking = Kernels(f"{__package__}.kernels.ranks")

#: Each block of the scan adds up the totals of all the spans before its own, so there must be few.
MOST_SPANS = 1024


class Marks:
    """Words of bits. One kernel clears the `totals`, the next marks some bits, and `rank` numbers those."""

    def __init__(self, stream: CudaStream, words: int) -> None:
        self.bits = stream.empty(words, np.uint32)
        self.ranks = stream.empty(words, np.int32)
        span_bits = max(PIECES - 1, (words - 1) // MOST_SPANS).bit_length()
        self.spans = ((words - 1) >> span_bits) + 1
        self.totals = stream.empty(self.spans, np.int32)
        #: The first arguments of the kernel that marks.
        self.target = (self.bits, self.totals, span_bits)

    def rank(self) -> Scalar:
        """Gives the count of the marks."""
        stream = self.bits.stream
        count = Scalar(stream, 1, np.int32)
        stream.launch_blocks(ranking.rank_marks, self.spans, *self.target, self.bits.count, self.ranks, count)
        return count


def components(binary: Image, connectivity: int) -> tuple[Image, Scalar, Scalar]:
    stream = binary.stream
    corners = connectivity == 8
    columns = -(-binary.width // WORD)
    size = binary.height * columns
    if size * MOST_RUNS >= 2**31:  # a few pixels wide, and over a hundred million high
        raise BackendError(
            f"The GPU cannot label {binary.height:,} rows. Use {option('backend', 'multicore')}."
        )
    words, parents = stream.empty(size, np.uint32), stream.empty(size * MOST_RUNS, np.int32)
    roots, covered = Marks(stream, size), stream.scalar(np.int32)
    labels = stream.image(binary.shape, np.int32)

    tiles = -(-columns // TILE_WORDS) * -(-binary.height // TILE_ROWS)
    stream.launch_blocks(labelling.label_tiles, tiles, binary, corners, words, parents, roots.bits, covered)
    stream.launch(
        labelling.join_tiles, size, words, size, columns, corners, parents, roots.totals, roots.spans
    )
    stream.launch(labelling.mark_roots, size, *roots.target, size, parents)
    count = roots.rank()
    stream.launch(labelling.write_labels, size * WORD // 4, words, parents, roots.bits, roots.ranks, labels)
    return labels, count, covered


def drop(
    labels: Image, count: Scalar | int, least: int, most: int, clear_border: bool
) -> tuple[Image, Scalar]:
    """There is room for as many objects as pixels, but only what `count` needs of it is touched."""
    stream, room = labels.stream, labels.height * labels.width
    highest: Buffer
    if isinstance(count, Scalar):
        highest = count
    else:
        room, highest = count, stream.put(np.array([count], np.int32))
    areas, kept = stream.empty(room + 1, np.int32), Marks(stream, room // WORD + 1)
    result = stream.image(labels.shape, np.int32)

    stream.launch(dropping.clear, kept.bits.count, highest, areas, kept.totals, kept.spans)
    measuring.add_areas(labels, areas)
    if clear_border:
        stream.launch(dropping.forget_border, max(labels.shape), labels, areas)
    stream.launch(dropping.mark_kept, kept.bits.count, *kept.target, highest, areas, least, most)
    left = kept.rank()
    stream.launch(dropping.renumber, labels.tiles(1), labels, kept.bits, kept.ranks, result)
    return result, left
