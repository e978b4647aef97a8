"""PNG's row filters. Each byte is stored as its difference from a guess made of its neighbours."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    block_items,
    block_stride,
    cast,
    cuda,
    i32,
    i64,
    kernel,
    load_words,
    permute,
    pointer,
    select,
    split,
    store_words,
    strided,
    u32,
    unrolled,
    view,
)
from ...backends.cuda.stream import TILE_BYTES
from ...backends.cuda.tiles import Words, words_of

NONE, SUB, UP, AVERAGE, PAETH = range(5)
KINDS = 5


def linear(kind: Any, left: Any, up: Any) -> Any:
    """The guess of every filter but Paeth's."""
    halves_of_left = select(kind == SUB, 2, select(kind == AVERAGE, 1, 0))
    halves_of_up = select(kind == UP, 2, select(kind == AVERAGE, 1, 0))
    return (left * halves_of_left + up * halves_of_up) >> 1


def paeth(left: Any, up: Any, corner: Any) -> Any:
    """Whichever neighbour is nearest to left + up - corner."""
    to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - corner - corner)
    return select((to_left <= to_up) & (to_left <= to_corner), left, select(to_up <= to_corner, up, corner))


@unrolled
def sample_bytes(image: Pixels) -> Any:
    return image.data.dtype.itemsize


@unrolled
def residues(image: Pixels, y: Any, at: Any) -> list[Any]:
    """What each of the five filters makes of byte `at` of row y, in PNG's big-endian order."""
    size, data = image.data.dtype.itemsize, view(image.data, np.uint8)
    pixel, pitch = image.channels * size, i64(image.pitch) * size
    here = y * pitch + (at ^ size - 1)

    def byte(present: Any, back: Any) -> Any:
        return select(present, i32(data[here - select(present, back, 0)]), 0)

    left, up, corner = (
        byte(at >= pixel, pixel),
        byte(y > 0, pitch),
        byte((at >= pixel) & (y > 0), pitch + pixel),
    )
    guesses = [*(linear(kind, left, up) for kind in range(PAETH)), paeth(left, up, corner)]
    return [i32(cast(data[here] - guess, np.int8)) for guess in guesses]


@unrolled
def add_sizes(sums: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
    return [total + abs(number) for total, number in zip(sums, numbers, strict=True)]


@kernel
def filter_rows(image: Pixels, filtered: Pointer) -> None:
    """A block owns a row, and gives it the filter that leaves the smallest differences."""
    costs = pointer(cuda.shared.array(KINDS, np.int32))
    row_bytes = image.width * image.channels * sample_bytes(image)
    for y in block_items(image.height):
        for kind in block_stride(KINDS):
            costs[kind] = 0
        cuda.syncthreads()  # cleared before anyone adds
        sums = (i32(0), i32(0), i32(0), i32(0), i32(0))
        for at in block_stride(row_bytes):
            sums = add_sizes(sums, residues(image, y, at))
        for kind in strided(0, KINDS, 1):
            atomic_add(costs, kind, sums[kind])
        cuda.syncthreads()  # complete before anyone chooses
        best = 0
        for kind in strided(1, KINDS, 1):
            if costs[kind] < costs[best]:
                best = kind
        cuda.syncthreads()  # chosen before they are cleared for the next row
        start = y * (1 + row_bytes)
        filtered[start] = best
        for at in block_stride(row_bytes):
            filtered[start + 1 + at] = residues(image, y, at)[best]


def unfilter_rows(size: int, channels: int) -> Any:
    pixel_bytes = size * channels

    def restore(words: Words, before: Words, above: Words, above_before: Words, guess: Any) -> Words:
        """16 bytes, from the 16 to their left and the 32 over both."""
        if size == 2:  # bytes are filtered each on its own, so they can take the host's order first
            words = [permute(word, 0, 0x2301) for word in words]
        row, upper, residue = _bytes(before), _bytes([*above_before, *above]), _bytes(words)
        for at in range(TILE_BYTES, 2 * TILE_BYTES):
            left, up, corner = row[at - pixel_bytes], upper[at], upper[at - pixel_bytes]
            row.append((residue[at - TILE_BYTES] + guess(left, up, corner)) & 0xFF)
        return tuple(words_of(row[TILE_BYTES:], 1))

    @unrolled
    def undo_paeth(words: Words, before: Words, above: Words, above_before: Words) -> Words:
        return restore(words, before, above, above_before, paeth)

    @unrolled
    def undo_linear(words: Words, before: Words, above: Words, above_before: Words, kind: Any) -> Words:
        return restore(words, before, above, above_before, lambda left, up, _: linear(kind, left, up))

    @kernel
    def unfilter(image: Pixels, kinds: Pointer) -> None:
        """In place, by one block. A byte needs those to its left and above, so the work moves as a diagonal:
        a thread owns every so-manyth row, and stays 16 bytes behind the thread of the row above.

        One block is slow for one image, but leaves the rest of the card to the others under way.
        """
        threads, nothing = cuda.blockDim.x, (u32(0), u32(0), u32(0), u32(0))
        across = (image.width * pixel_bytes + TILE_BYTES - 1) // TILE_BYTES
        period = max(across, threads)  # steps from the start of a thread's row to the start of its next
        last_band, last_thread = split(image.height - 1, threads)
        steps = last_band * period + last_thread + across if cuda.blockIdx.x == 0 else 0
        before: Words = nothing
        above_before: Words = nothing
        for step in strided(0, steps, 1):
            band, column = split(max(step - cuda.threadIdx.x, 0), period)
            y = band * threads + cuda.threadIdx.x
            if step >= cuda.threadIdx.x and column < across and y < image.height:
                if column == 0:
                    before = above_before = nothing
                at = y * image.pitch + column * (TILE_BYTES // size)
                words = load_words(image.data, at, 4)
                above = load_words(image.data, at - image.pitch, 4) if y else nothing
                if kinds[y] == PAETH:
                    before = undo_paeth(words, before, above, above_before)
                else:
                    before = undo_linear(words, before, above, above_before, kinds[y])
                store_words(image.data, at, before)
                above_before = above
            cuda.syncthreads()  # the row below reads these bytes in the next step

    return unfilter


def _bytes(words: Words) -> list[Any]:
    return [i32(permute(word, 0, 0x4440 + byte)) for word in words for byte in range(4)]
