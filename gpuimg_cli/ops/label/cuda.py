import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, CudaStream, Image, Scalar
from ...errors import BackendError, option
from ..measure import cuda as measuring
from . import MOST_PIXELS
from .kernels import MOST_RUNS, PIECES, SHARES, TILE_ROWS, TILE_WORDS, WORD

tiling = Kernels(f"{__package__}.kernels.tiles")
joining = Kernels(f"{__package__}.kernels.seams")
rooting = Kernels(f"{__package__}.kernels.forest")
dropping = Kernels(f"{__package__}.kernels.dropping")
ranking = Kernels(f"{__package__}.kernels.ranks")

#: Each block of the scan adds up the totals of all the spans before its own, so there must be few.
MOST_SPANS, LEAST_SPAN = 1024, 4 * PIECES
#: Beyond so many pixels, waiting for the count of the objects costs less than room for all that could be.
MOST_UNCOUNTED = 2**27


class Marks:
    """Words of bits. One kernel clears the `totals`, the next marks some bits, and `rank` numbers those."""

    def __init__(self, stream: CudaStream, words: int) -> None:
        self.bits = stream.empty(words, np.uint32)
        self.ranks = stream.empty(words, np.int32)
        span_bits = max(LEAST_SPAN - 1, (words - 1) // MOST_SPANS).bit_length()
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


class Forest:
    """The runs of a mask, joined into objects. Their `roots` are marked, and `covered` is 0 as yet."""

    def __init__(self, binary: Image, corners: bool, slices: int) -> None:
        stream, height = binary.stream, binary.height // max(slices, 1)
        self.columns = columns = -(-binary.width // WORD)
        size = binary.height * columns
        _check_count(size * MOST_RUNS, binary)
        self.words = words = stream.empty(size, np.uint32)
        self.parents = parents = stream.empty(size * MOST_RUNS, np.int32)
        self.roots = roots = Marks(stream, size)
        self.covered = Scalar(stream, 1, np.int32)
        across, down = -(-columns // TILE_WORDS), -(-binary.height // TILE_ROWS)
        self.tiles = across * down

        stream.launch_blocks(
            tiling.label_tiles, self.tiles, binary, height, corners, words, parents, roots.bits
        )
        runs, tops = (words, size, columns, height, corners, parents), (down - 1) * columns * SHARES
        seams, cleared = tops + (across - 1) * binary.height, (roots.totals, roots.spans, self.covered)
        stream.launch(joining.join_tiles, seams, *runs, tops, seams, *cleared, threads=128)
        if slices > 1:
            stream.launch(joining.join_slices, size - height * columns, *runs)
        stream.launch_blocks(rooting.mark_roots, -(-size // PIECES), *roots.target, size, parents)


def border_of(image: Image, slices: int) -> tuple[int, int, int, int]:
    """For `border_pixel`: the count of its items, and the image's width, height and depth."""
    depth = max(slices, 1)
    height = image.height // depth
    count = 2 * (image.height + depth * image.width + height * image.width * (slices > 0))
    _check_count(count, image)
    return count, image.width, height, depth


def _check_count(count: int, image: Image) -> None:
    """Kernels count in 32 bits. Only a huge image that is a few pixels thin has more runs or border."""
    if count > MOST_PIXELS:
        raise BackendError(
            f"The GPU cannot label {image.height:,} rows of {image.width:,} pixels. "
            f"Use {option('backend', 'multicore')}."
        )


def components(binary: Image, connectivity: int, slices: int) -> tuple[Image, Scalar, Scalar]:
    stream, forest = binary.stream, Forest(binary, connectivity == 8, slices)
    count, labels = forest.roots.rank(), stream.image(binary.shape, np.int32)
    runs = forest.words, forest.parents, forest.roots.bits, forest.roots.ranks
    stream.launch_blocks(tiling.write_labels, forest.tiles, *runs, labels, forest.covered)
    return labels, count, forest.covered


def drop(
    labels: Image, count: Scalar | int, least: int, most: int, clear_border: bool, slices: int
) -> tuple[Image, Scalar]:
    """There is room for as many objects as pixels, but only what `count` needs of it is touched."""
    stream, room = labels.stream, labels.height * labels.width
    highest: Buffer
    if isinstance(count, Scalar):
        room, highest = room if room <= MOST_UNCOUNTED else int(count), count
    else:
        room, highest = count, stream.put(np.array([count], np.int32))
    areas, kept = stream.empty(room + 1, np.int32), Marks(stream, room // WORD + 1)
    result = stream.image(labels.shape, np.int32)

    stream.launch(dropping.clear, kept.bits.count, highest, areas, kept.totals, kept.spans)
    measuring.add_areas(labels, areas)
    if clear_border:
        border = border_of(labels, slices)
        stream.launch(dropping.forget_border, border[0], labels, *border, areas)
    stream.launch(dropping.mark_kept, kept.bits.count, *kept.target, highest, areas, least, most)
    left = kept.rank()
    stream.launch(dropping.renumber, labels.tiles(1), labels, kept.bits, kept.ranks, result)
    return result, left
