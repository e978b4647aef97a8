"""Every statistic here takes one round trip. Samples are counted by their keys (see `keys`)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Buffer, Image
from . import counted
from .layout import DIGIT_BINS, DIGIT_BITS, WINDOW_BINS

kernels = Kernels(f"{__package__}.kernels")

#: A block ends by adding its results to the others', so blocks are few and large: one load of the card.
_THREADS = 512
_BLOCKS_PER_MULTIPROCESSOR = 4


def value_range(image: Image, channels: range) -> tuple[Any, Any] | None:
    stream, dtype = image.stream, np.dtype(image.sample_type)
    ends = stream.zeros(2, np.uint64)
    wanted = _wanted(image, channels)
    stream.launch_blocks(kernels.find_ends(dtype.name), _blocks(image), image, wanted, ends, threads=_THREADS)
    inverted, greatest = stream.get(ends)
    least, most = _from_keys(np.array([~inverted, greatest]), dtype)
    return (least, most) if inverted or greatest else None


def count_integers(image: Image, least: int, shift: int, bins: int) -> np.ndarray:
    """Counts that do not fit in shared memory are split into windows, each with a share of the blocks."""
    size = min(bins, WINDOW_BINS)
    first = least - np.iinfo(image.sample_type).min
    starts = image.stream.put(np.array(range(first, first + (bins << shift), size << shift), np.uint64))
    counts = _count_windows(image, starts, shift, size, _blocks(image, sharers=starts.count))
    return image.stream.get(counts, bins)


def count_floats(image: Image, starts: np.ndarray) -> np.ndarray:
    stream = image.stream
    counts = stream.zeros(len(starts), np.uint64)
    arguments = image, _wanted(image, counted(image)), stream.put(starts), len(starts), counts
    stream.launch_blocks(kernels.count_bins(image.dtype.name), _blocks(image), *arguments, threads=_THREADS)
    return stream.get(counts)


def neighbours(image: Image, fractions: Sequence[float]) -> tuple[int, list[Any]]:
    """Radix selection: each pass counts the keys in the window around a rank, and fixes one more digit."""
    stream, targets = image.stream, 2 * len(fractions)
    wanted = stream.put(np.array(fractions, np.float64))
    starts, ranks = stream.zeros(targets, np.uint64), stream.empty(targets + 1, np.int64)
    shifts = [*range(8 * image.dtype.itemsize - DIGIT_BITS, 0, -DIGIT_BITS), 0]
    for shift in shifts:
        counts = _count_windows(image, starts, shift, DIGIT_BINS, _blocks(image))
        wider, starts = starts, stream.empty(targets, np.uint64)
        arguments = counts, wider, targets, shift, DIGIT_BINS, shift == shifts[0], wanted, ranks, starts
        stream.launch_blocks(kernels.narrow, targets, *arguments, threads=64)
    keys = stream.fetch(starts)
    count = int(stream.get(ranks)[targets])
    values = _from_keys(keys, image.dtype)
    return count, list(zip(values[::2], values[1::2], strict=True))


def distances(image: Image, centre: np.floating) -> Image:
    result = image.stream.image(image.shape, centre.dtype)
    most = np.finfo(centre.dtype).max
    image.stream.launch(kernels.distances, image.height * image.width, image, centre, most, result)
    return result


def _count_windows(image: Image, starts: Buffer, shift: int, bins: int, slices: int) -> Buffer:
    counts = image.stream.zeros(starts.count * bins, np.uint64)
    kernel = kernels.count_windows(image.sample_type)
    arguments = image, _wanted(image, counted(image)), starts, starts.count, slices, shift, bins, counts
    image.stream.launch_blocks(kernel, starts.count * slices, *arguments, threads=_THREADS)
    return counts


def _wanted(image: Image, channels: range) -> int:
    """A bit for each of a row's first samples, set if the sample counts."""
    return sum(1 << sample for sample in range(28) if sample % image.channels in channels)


def _blocks(image: Image, sharers: int = 1) -> int:
    """How many blocks read the image once between them. None gets more samples than 32 bits can count."""
    resident = image.stream.device.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR
    return min(-(-image.tiles(1) // _THREADS), max(resident // sharers, 4))


def _from_keys(keys: np.ndarray, dtype: np.dtype) -> list[Any]:
    bits = keys.astype(f"u{dtype.itemsize}")
    sign = bits.dtype.type(1 << 8 * dtype.itemsize - 1)
    if dtype.kind == "f":
        bits = np.where(bits & sign, bits ^ sign, ~bits)
    elif dtype.kind == "i":
        bits ^= sign
    return bits.view(dtype).tolist()
