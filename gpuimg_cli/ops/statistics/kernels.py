"""Counting samples in shared memory. `wanted` has a bit for each sample of a row, with a period of four."""

import math
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    atomic_max,
    block_items,
    block_stride,
    cast,
    clamp,
    cuda,
    device,
    f64,
    grid_stride,
    i32,
    i64,
    kernel,
    load_words,
    pointer,
    select,
    split,
    strided,
    unrolled,
)
from ...backends.cuda.keys import key_type, to_key
from ...backends.cuda.memory import TILE_BYTES
from ...backends.cuda.tiles import Tiling
from .layout import DIGIT_BINS, FLOAT_BINS, WINDOW_BINS

#: To find a rank, a digit's bins are summed in groups.
GROUP_BINS = 32
GROUPS = DIGIT_BINS // GROUP_BINS
#: A sample that does not count goes to a bin that nobody reads, which costs less than a branch. Each
#: thread of a warp has its own, after the real ones.
SPARE_BINS = 32


def _tiles_in_row(image: Pixels, dtype: np.dtype) -> Any:
    width = TILE_BYTES // dtype.itemsize
    return (image.width * image.channels + width - 1) // width


@unrolled
def _tiles(image: Pixels, dtype: Any) -> Any:
    return _tiles_in_row(image, np.dtype(dtype)) * image.height


def _load(image: Pixels, wanted: Any, tile: Any, dtype: np.dtype) -> list[tuple[Any, Any]]:
    """Each sample in 16 bytes of a row, and whether it counts: inside the image, wanted and finite."""
    tiling = Tiling(dtype, channels=1, radius=0, height=1)
    y, column = split(tile, _tiles_in_row(image, dtype))
    x = column * tiling.width
    words = load_words(image.data, i64(y) * image.pitch + x, TILE_BYTES // 4)
    inside = clamp(image.width * image.channels - x, 0, tiling.width)
    counting = wanted >> (x & 3) & (1 << inside) - 1
    samples = [(tiling.sample(words, at), counting & 1 << at != 0) for at in range(tiling.width)]
    if dtype.kind == "f":
        return [(value, counts & (-math.inf < value) & (value < math.inf)) for value, counts in samples]
    return samples


@device
def _spare(bins: int) -> int:
    return i32(bins + (cuda.threadIdx.x & SPARE_BINS - 1))


@device
def _clear(local: Pointer, bins: int) -> None:
    for slot in block_stride(bins):
        local[slot] = 0
    cuda.syncthreads()  # no thread counts into a bin that is yet to be cleared


@device
def _publish(local: Pointer, bins: int, counts: Pointer, first: int) -> None:
    """A thread reads the bins that it clears, so the next `_clear` may follow with no barrier between."""
    cuda.syncthreads()  # the block's counts are complete
    for slot in block_stride(bins):
        if local[slot]:
            atomic_add(counts, first + slot, local[slot])


def find_ends(dtype: str) -> Any:
    sample, key = np.dtype(dtype), key_type(dtype)

    @unrolled
    def widen(image: Pixels, wanted: Any, tile: Any, inverted: Any, greatest: Any) -> tuple[Any, Any]:
        for value, counts in _load(image, wanted, tile, sample):
            found = to_key(value, sample)
            opposite = found ^ np.iinfo(key).max
            inverted = select(counts & (opposite > inverted), opposite, inverted)
            greatest = select(counts & (found > greatest), found, greatest)
        return inverted, greatest

    @kernel
    def find_ends(image: Pixels, wanted: int, ends: Pointer) -> None:
        """A thread owns tiles of 16 bytes. The least key is kept inverted, so both ends rise from zero."""
        local = pointer(cuda.shared.array(2, key))
        _clear(local, 2)
        inverted = greatest = cast(0, key)
        for tile in grid_stride(_tiles(image, sample)):
            inverted, greatest = widen(image, wanted, tile, inverted, greatest)
        atomic_max(local, 0, inverted)
        atomic_max(local, 1, greatest)
        cuda.syncthreads()  # the block's ends are final
        for end in block_stride(2):
            atomic_max(ends, end, local[end])

    return find_ends


def count_windows(dtype: str) -> Any:
    sample, key, slots = np.dtype(dtype), key_type(dtype), WINDOW_BINS + SPARE_BINS

    @unrolled
    def count_tile(image: Pixels, wanted: Any, tile: Any, window: Any, local: Pointer, spare: Any) -> None:
        start, shift, bins = window
        for value, counts in _load(image, wanted, tile, sample):
            slot = cast(to_key(value, sample) - cast(start, key), key) >> shift  # below the start, it wraps
            atomic_add(local, select(counts & (slot < bins), i32(slot), spare), 1)

    @kernel
    def count_windows(
        image: Pixels,
        wanted: int,
        starts: Pointer,
        windows: int,
        slices: int,
        shift: int,
        bins: int,
        counts: Pointer,
    ) -> None:
        """A block owns one window of keys over one slice of the image, and a thread tiles of that slice.

        A window has `bins` bins of `1 << shift` keys. One that repeats the window before it is left out.
        """
        local = pointer(cuda.shared.array(slots, np.uint32))
        threads, spare = cuda.blockDim.x, _spare(WINDOW_BINS)
        for item in block_items(windows * slices):
            part, window = split(item, windows)
            start = starts[window]
            if window == 0 or start != starts[window - 1]:
                _clear(local, bins)
                for tile in strided(
                    part * threads + cuda.threadIdx.x, _tiles(image, sample), slices * threads
                ):
                    count_tile(image, wanted, tile, (start, shift, bins), local, spare)
                _publish(local, bins, counts, window * bins)

    return count_windows


@kernel
def narrow(
    counts: Pointer,
    starts: Pointer,
    targets: int,
    shift: int,
    bins: int,
    is_first: int,
    fractions: Pointer,
    ranks: Pointer,
    narrowed: Pointer,
) -> None:
    """A block owns a target rank, and moves its window to the bin that holds it. A thread sums groups.

    `ranks` count from the start of each window. The first window holds every key: its total sets the two
    ranks around each fraction, and is kept after the last of them.
    """
    sums = pointer(cuda.shared.array(GROUPS, np.int64))
    groups = i32(bins // GROUP_BINS)  # as a constant, it would unroll the loops until registers spill
    for target in block_items(targets):
        window = i64(target)
        while window > 0 and starts[window - 1] == starts[target]:
            window -= 1
        first = window * bins
        for group in block_stride(groups):
            sums[group] = _sum(counts, first + group * GROUP_BINS, GROUP_BINS)
        cuda.syncthreads()  # every group is summed
        if cuda.threadIdx.x == 0:
            if is_first:
                total = _sum(sums, 0, groups)
                place = fractions[target >> 1] * f64(total - 1)
                ranks[target] = i64(place) + i64(target & 1 == 1 and f64(i64(place)) < place)
                if target == 0:
                    ranks[targets] = total
            chosen, rank = _locate(sums, 0, groups, ranks[target])
            slot, rank = _locate(counts, first + chosen * GROUP_BINS, GROUP_BINS, rank)
            ranks[target] = rank
            narrowed[target] = _advanced(starts[target], chosen * GROUP_BINS + slot, shift)
        cuda.syncthreads()  # the sums are read before the next target's replace them


@device
def _sum(counts: Pointer, first: int, length: int) -> int:
    total = i64(0)
    for slot in strided(0, length, 1):
        total += i64(counts[first + slot])
    return total


@device
def _locate(counts: Pointer, first: int, length: int, rank: int) -> tuple[int, int]:
    """Which of the bins holds a rank, and the rank within it. No load waits for the one before."""
    passed = before = total = i64(0)
    for slot in strided(0, length, 1):
        total += i64(counts[first + slot])
        if total <= rank and slot < length - 1:
            passed, before = passed + 1, total
    return passed, rank - before


@unrolled
def _advanced(start: Any, slot: Any, shift: Any) -> Any:
    return start + (cast(slot, np.uint64) << shift)


def count_bins(dtype: str) -> Any:
    sample, slots = np.dtype(dtype), FLOAT_BINS + SPARE_BINS

    @unrolled
    def count_tile(image: Pixels, wanted: Any, tile: Any, edges: Pointer, local: Pointer, spare: Any) -> None:
        """A sample's bin is the last that starts at or below it, found by bisection."""
        found = []
        for value, counts in _load(image, wanted, tile, sample):
            slot = i32(0)
            for bit in reversed(range(FLOAT_BINS.bit_length() - 1)):
                slot = select(edges[slot + (1 << bit)] <= value, slot + (1 << bit), slot)
            found.append(select(counts, slot, spare))
        for slot in found:  # after all the searches, which can then overlap
            atomic_add(local, slot, 1)

    @kernel
    def count_bins(image: Pixels, wanted: int, starts: Pointer, bins: int, counts: Pointer) -> None:
        """A thread owns tiles of 16 bytes. There are FLOAT_BINS bins at most."""
        edges = pointer(cuda.shared.array(FLOAT_BINS, sample))
        local = pointer(cuda.shared.array(slots, np.uint32))
        for edge in block_stride(FLOAT_BINS):
            edges[edge] = starts[edge] if edge < bins else cast(math.inf, sample)
        _clear(local, bins)  # its barrier also stands between the edges and their readers
        for tile in grid_stride(_tiles(image, sample)):
            count_tile(image, wanted, tile, edges, local, _spare(FLOAT_BINS))
        _publish(local, bins, counts, 0)

    return count_bins


@unrolled
def _distance(value: Any, centre: Any, most: Any) -> Any:
    """NaN for what is not finite; and a distance that overflows still counts, as the greatest."""
    apart = select(value < centre, centre - value, value - centre)
    finite = (-math.inf < f64(value)) & (f64(value) < math.inf)
    return select(finite, select(apart < most, apart, most), math.nan)


@kernel
def distances(image: Pixels, centre: Any, most: Any, result: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(image.height * image.width):
        y, x = split(pixel, image.width)
        for channel in strided(0, image.channels, 1):
            at = y * image.pitch + x * image.channels + channel
            result.data[at] = _distance(image.data[at], centre, most)
