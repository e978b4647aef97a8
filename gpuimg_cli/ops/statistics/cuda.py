"""A statistic takes one round trip at most. Samples are counted by their keys (see `keys`)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image, Scalar
from . import counted
from .layout import DIGIT_BINS, DIGIT_BITS, FLOAT_BINS, WINDOW_BINS

kernels = Kernels(f"{__package__}.kernels")

#: A block ends by adding its results to the others', so blocks are few and large: one load of the card.
_THREADS = 512
_BLOCKS_PER_MULTIPROCESSOR = 4
#: Integers are so quickly counted that this adding matters more, and a multiprocessor gets only one block.
_COUNTING_THREADS = 1024


def value_range(image: Image, channels: range) -> tuple[Any, Any] | None:
    inverted, greatest = image.stream.get(_find_ends(image, channels, 0)[1])
    least, most = from_keys(np.array([~inverted, greatest]), np.dtype(image.sample_type)).tolist()
    return (least, most) if inverted or greatest else None


def count_integers(image: Image, least: int, shift: int, bins: int) -> np.ndarray:
    return image.stream.get(integer_counts(image, least, shift, bins)[0], bins)


def integer_counts(image: Image, least: int, shift: int, bins: int) -> tuple[Buffer, Buffer]:
    """The counts with a 0 to spare after them, and the ends as `kernels.used_bins` takes them.

    The image is read once for each window of bins. Most use few of their type's, as the ends show.
    """
    stream, blocks = image.stream, _blocks(image, _COUNTING_THREADS, 1)
    if bins > WINDOW_BINS:
        counts, ends = _find_ends(image, counted(image), bins + 1)
    else:
        counts, ends = stream.zeros(bins + 1, np.uint32), stream.empty(0, np.uint64)
    first = np.int64(least - np.iinfo(image.sample_type).min)
    arguments = *_samples(image), first, bins, shift, ends, blocks, counts
    stream.launch_blocks(kernels.count_range, blocks, *arguments, threads=_COUNTING_THREADS)
    return counts, ends


def count_floats(image: Image, starts: np.ndarray) -> np.ndarray:
    """The card lays out the same bins for itself. A constant image has only one."""
    counts = image.stream.get(float_counts(image)[0])
    return counts if len(starts) > 1 else counts.sum(keepdims=True)


def float_counts(image: Image) -> tuple[Buffer, Buffer]:
    """The counts, and the ends from which `kernels.float_bin` lays out their bins."""
    counts, ends = _find_ends(image, counted(image), FLOAT_BINS)
    kernel = kernels.count_bins(image.sample_type)
    image.stream.launch_blocks(kernel, _blocks(image), *_samples(image), ends, counts, threads=_THREADS)
    return counts, ends


def neighbours(image: Image, fractions: Sequence[float]) -> tuple[int, list[Any]]:
    keys, ranks = select(image, fractions)
    found, count = image.stream.fetch(keys), int(image.stream.get(ranks)[-1])
    values = from_keys(found, image.dtype).tolist()
    return count, list(zip(values[::2], values[1::2], strict=True))


def median_and_deviation(image: Image) -> tuple[Scalar, Scalar]:
    """Of 32 or 64 bits. They stay on the card, and are NaN where there is no finite sample."""
    centre = _median(image)
    apart, spans = image.stream.image(image.shape, centre.dtype), image.height * image.pitch // 4
    most = np.finfo(centre.sample_type).max
    image.stream.launch(kernels.distances, spans, image, spans, centre, most, apart)
    return centre, _median(apart)


def _median(image: Image) -> Scalar:
    median = Scalar(image.stream, 1, np.float32 if image.dtype == np.float32 else np.float64)
    image.stream.launch(kernels.halfway, 1, image, *select(image, [0.5]), median, threads=32)
    return median


def select(image: Image, fractions: Sequence[float]) -> tuple[Buffer, Buffer]:
    """The two keys around each fraction, and their ranks with the count of samples after them.

    This is radix selection: each pass counts the keys in the window around a rank, and fixes one more digit.
    """
    stream, targets, samples, slices = image.stream, 2 * len(fractions), _samples(image), _blocks(image)
    wanted = stream.put(np.array(fractions, np.float64))
    starts, ranks = stream.zeros(targets, np.uint64), stream.empty(targets + 1, np.int32)
    shifts = [*range(8 * image.dtype.itemsize - DIGIT_BITS, 0, -DIGIT_BITS), 0]
    for shift in shifts:
        counts, wider, starts = (
            stream.zeros(targets * DIGIT_BINS, np.uint32),
            starts,
            stream.empty(targets, np.uint64),
        )
        counting = *samples, wider, targets, slices, shift, counts
        stream.launch_blocks(kernels.count_digits, targets * slices, *counting, threads=_THREADS)
        narrowing = counts, wider, targets, shift, shift == shifts[0], wanted, ranks, starts
        stream.launch_blocks(kernels.narrow, targets, *narrowing, threads=1024)
    return starts, ranks


def _find_ends(image: Image, channels: range, bins: int) -> tuple[Buffer, Buffer]:
    """So many counts of 0 for the next kernel, which saves a fill, and the ends."""
    stream, kernel = image.stream, kernels.find_ends(image.sample_type)
    counts, ends = stream.empty(bins, np.uint32), stream.zeros(2, np.uint64)
    stream.launch_blocks(
        kernel, _blocks(image), *_samples(image, channels), ends, counts, bins, threads=_THREADS
    )
    return counts, ends


def _samples(image: Image, channels: range | None = None) -> tuple[Image, int, int]:
    """The kernels' first arguments: the image, a bit for each of a row's samples that counts, its tiles."""
    channels = counted(image) if channels is None else channels
    return (
        image,
        sum(1 << sample for sample in range(28) if sample % image.channels in channels),
        image.tiles(1),
    )


def _blocks(image: Image, threads: int = _THREADS, each: int = _BLOCKS_PER_MULTIPROCESSOR) -> int:
    return min(-(-image.tiles(1) // threads), image.stream.device.multiprocessors * each)


def from_keys(keys: np.ndarray, dtype: np.dtype) -> np.ndarray:
    bits = keys.astype(f"u{dtype.itemsize}")
    sign = bits.dtype.type(1 << 8 * dtype.itemsize - 1)
    if dtype.kind == "f":
        bits = np.where(bits & sign, bits ^ sign, ~bits)
    elif dtype.kind == "i":
        bits ^= sign
    return bits.view(dtype)
