"""Numbers the marked bits of an array of words from 1, in order: a scan that takes one launch.

The kernel that marks also counts the marks in each span of `1 << span_bits` words. It may leave the
words after its last mark unwritten.
"""

from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pointer,
    atomic_add,
    block_items,
    block_stride,
    count_ones,
    cuda,
    device,
    grid_stride,
    i32,
    kernel,
    pointer,
    strided,
    unrolled,
)
from . import PIECES

GROUP = 16
SUMS = 1 + PIECES // GROUP


@device
def clear_totals(totals: Pointer, spans: int) -> None:
    """For the kernel before the one that marks, which saves a launch."""
    for span in grid_stride(spans):
        totals[span] = 0


@unrolled
def number_of(marks: Pointer, ranks: Pointer, index: Any, bit: Any) -> Any:
    return ranks[index] + count_ones(marks[index] << (31 - i32(bit)))


@kernel
def rank_marks(
    marks: Pointer, totals: Pointer, span_bits: int, words: int, ranks: Pointer, count: Pointer
) -> None:
    """Count the marks before each word that has any. A block owns a span, and a thread a piece of it."""
    pieces = pointer(cuda.shared.array(PIECES, np.int32))
    sums = pointer(cuda.shared.array(SUMS, np.int32))  # of the earlier spans, then of each group of pieces
    length = i32((1 << span_bits) // PIECES)
    last = i32((words - 1) >> span_bits)
    for span in block_items(last + 1):
        if totals[span] == 0 and span != last:
            continue
        start = i32(span << span_bits)
        used = min(i32(PIECES), i32((((words - 1 - start) * PIECES) >> span_bits) + 1))
        cuda.syncthreads()  # the last span's sums have been read
        for group in block_stride(SUMS):
            sums[group] = 0
        cuda.syncthreads()  # they are zero before anything is added

        earlier = i32(0)
        for other in block_stride(span):
            earlier = i32(earlier + totals[other])
        if earlier:
            atomic_add(sums, 0, earlier)
        for piece in block_stride(used):
            found = i32(0)
            for index in strided(start + piece * length, min(start + (piece + 1) * length, words), 1):
                found = i32(found + count_ones(marks[index]))
            pieces[piece] = found
            if found:
                atomic_add(sums, 1 + piece // GROUP, found)
        cuda.syncthreads()  # the sums are whole

        for piece in block_stride(used):
            rank = i32(0)
            for group in strided(0, 1 + piece // GROUP, 1):
                rank = i32(rank + sums[group])
            for other in strided(piece - piece % GROUP, piece, 1):
                rank = i32(rank + pieces[other])
            for index in strided(start + piece * length, min(start + (piece + 1) * length, words), 1):
                ranks[index] = rank
                rank = i32(rank + count_ones(marks[index]))
        if span == last and cuda.threadIdx.x == 0:
            count[0] = sums[0] + totals[span]
