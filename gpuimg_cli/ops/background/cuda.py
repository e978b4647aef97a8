import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from .layout import BINS, ROWS, STRIPS

selection, kernels = Kernels(f"{__package__}.selection"), Kernels(f"{__package__}.kernels")


def subtract_background(image: Image, tall: int, wide: int) -> Image:
    stream, rows = image.stream, -(-image.height // tall)
    medians = _tile_medians(image, tall, wide)
    across = stream.image((rows, *image.shape[1:]), np.float64)
    stream.launch(kernels.spread_across, rows * image.width, medians, wide, 1 / wide, across)
    result = stream.image(image.shape, np.float32)
    patches = (rows + 1) * -(-tall // ROWS) * image.pitch // 4
    stream.launch(kernels.subtract, patches, image, across, tall, 1 / tall, patches, result, threads=128)
    return result


def _tile_medians(image: Image, tall: int, wide: int) -> Buffer:
    """For each tile and channel. Blocks that share a tile agree on each byte between two launches."""
    stream, digits = image.stream, image.dtype.itemsize
    tiles = -(-image.height // tall) * -(-image.width // wide) * image.channels
    strips = -(-tall // ROWS) * wide
    parts = -(-strips // STRIPS)
    medians = stream.empty(tiles, np.float64)
    tallies = (
        stream.zeros(tiles * digits * (BINS + 1), np.uint64) if parts > 1 else stream.empty(0, np.uint64)
    )
    kernel, threads = selection.find_medians(image.sample_type), 256 if strips > 256 else 64
    for known in range(digits + 1 if parts > 1 else 1):
        sharers = parts if known < digits else 1
        arguments = image, tall, wide, tiles, sharers, known, tallies, medians
        stream.launch_blocks(kernel, tiles * sharers, *arguments, threads=threads)
    return medians
