import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Image
from ..alpha import colours_of
from .kernels import BAND, SLIDERS, SORTERS, SPAN

registers, columns, ordering, sliding = (
    Kernels(f"{__package__}.kernels.{name}") for name in ("registers", "columns", "ordering", "sliding")
)

#: By the bytes of a sample, the window's size, and whether there are colours, which widen the halo: the rows
#: in a thread's tile, and the threads of a block. In a smaller block each gets more registers, and fewer run.
IN_REGISTERS = {
    (1, 3, False): (4, 256),
    (1, 3, True): (4, 128),
    (1, 5, False): (2, 128),
    (1, 5, True): (1, 96),
    (1, 7, False): (1, 64),
    (2, 3, False): (4, 128),
    (2, 3, True): (4, 128),
    (2, 5, False): (2, 128),
    (2, 5, True): (1, 128),
    (2, 7, False): (1, 96),
    (4, 3, False): (4, 128),
    (4, 3, True): (2, 128),
    (4, 5, False): (2, 128),
    (4, 5, True): (1, 128),
    (8, 3, False): (2, 128),
    (8, 3, True): (2, 128),
}
#: The same for the cubes that fit there.
CUBES_IN_REGISTERS = {(nbytes, 3, colours): (1, 128) for nbytes in (1, 2, 4) for colours in (False, True)}
#: By the bytes of a sample, the largest window at which a network beats a histogram, on an H100.
LARGEST_NETWORK = {1: 9, 2: 15, 4: 13, 8: 9}
#: The same for cubes. There the registers set the limit.
LARGEST_CUBIC_NETWORK = {1: 5, 2: 5, 4: 5, 8: 3}
#: The most samples, halos included, of the tiles that are under way at once. It bounds the working memory.
MOST_SAMPLES = 2**25
#: Of a tile of `ordering`, in a plane and in a volume. Smaller ones are mostly halo; in larger ones a level
#: has more samples to search.
LEAST_SIDE = 64, 32


def median(image: Image, size: int, slices: int) -> Image:
    result, layers = image.stream.image(image.shape, image.dtype), size if slices > 1 else 1
    fitting = CUBES_IN_REGISTERS if layers > 1 else IN_REGISTERS
    if shape := fitting.get((image.dtype.itemsize, size, image.channels > 1)):
        _in_registers(image, size, slices, *shape, result)
    elif size <= (LARGEST_CUBIC_NETWORK if layers > 1 else LARGEST_NETWORK)[image.dtype.itemsize]:
        kernel = columns.shared_columns(image.sample_type, size, layers)
        tiles = _tiles(image, slices, SPAN, BAND)
        image.stream.launch_blocks(kernel, tiles, image, slices, result, threads=SPAN)
    else:
        _by_histograms(image, size, slices, result)
    return result


def _in_registers(image: Image, size: int, slices: int, height: int, threads: int, result: Image) -> None:
    build = registers.packed if image.dtype.itemsize <= 2 else registers.wide
    kernel, tiles = build(image.sample_type, image.channels, size, height, slices > 1), image.tiles(height)
    image.stream.launch(kernel, tiles, image, result, tiles, image.height // slices, threads=threads)


def _by_histograms(image: Image, size: int, slices: int, result: Image) -> None:
    stream, bytewise, cubic = image.stream, image.dtype.itemsize == 1, slices > 1
    side = max(LEAST_SIDE[cubic], _rounded_up(size, 32))  # a plane's halo is then at most three tiles
    width, height = min(side, image.width), min(side, image.height // slices)
    room = _rounded_up((width + size - 1) * (height + size - 1) * (size if cubic else 1), 4)
    share = _rounded_up(-(-room // 255), 4)
    tiles = _tiles(image, slices, width, height)
    at_once = -(-tiles // -(-tiles * room // MOST_SAMPLES))

    levels = stream.empty(at_once * room + 4, np.uint8)  # a row is read in words, and one too many
    lists = stream.empty(0 if bytewise else 2 * at_once * room, np.uint32)
    sort = ordering.sort_tiles(image.sample_type, cubic)
    slide = sliding.slide(image.sample_type, cubic, size if size ** (2 + cubic) < 256 else 0)
    for first in range(0, tiles, at_once):
        count = min(at_once, tiles - first)
        batch = image, slices, first, count, width, height, size, room, levels
        if bytewise:
            stream.launch_blocks(ordering.copy_tiles(cubic), count, *batch, threads=SORTERS)
        else:
            stream.launch_blocks(sort, count, *batch, share, lists, threads=SORTERS)
        stream.launch(slide, count * width, *batch, share, lists, result, threads=SLIDERS)


def _tiles(image: Image, slices: int, width: int, height: int) -> int:
    return -(-image.width // width) * -(-image.height // slices // height) * slices * colours_of(image)


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step
