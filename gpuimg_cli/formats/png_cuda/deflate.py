"""Three walks over the filtered bytes: to count tokens, to measure their codes, and to write them.

In each, a thread owns a segment.
"""

from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pointer,
    atomic_add,
    block_stride,
    cuda,
    device,
    grid_stride,
    kernel,
    permute,
    pointer,
    strided,
)
from .bits import put_bits, unpacked
from .layout import (
    ADLER_SUM,
    ADLER_WEIGHTED,
    END_OF_BLOCK,
    FAN_BITS,
    FIRST_RUN,
    HEADER_BITS,
    LEVELS,
    LONGEST_RUN,
    SEGMENT,
    SIZE,
    TOKENS,
)

#: Where bytes repeat often their own codes are short, and a shorter run costs more than its literals.
SHORTEST_RUN = 5
ADLER_MODULUS = 65521


@device
def next_token(data: Pointer, at: int, end: int) -> tuple[Any, Any]:
    """The token that starts at `at`, and where the next one starts."""
    run, longest = 0, min(end - at, LONGEST_RUN) if at else 0
    while run < longest and data[at + run] == data[at - 1]:
        run += 1
    if run >= SHORTEST_RUN:
        return FIRST_RUN + run - 3, at + run
    return data[at] + 0, at + 1


@kernel
def count_tokens(data: Pointer, size: int, counts: Pointer, summary: Pointer) -> None:
    """Also adds each segment's part to Adler-32's sums, which weigh a byte by its distance from the end."""
    tally = pointer(cuda.shared.array(TOKENS, np.int32))
    for token in block_stride(TOKENS):
        tally[token] = 0
    cuda.syncthreads()  # cleared before anyone counts
    for segment in grid_stride((size + SEGMENT - 1) // SEGMENT):
        at, end = segment * SEGMENT, min((segment + 1) * SEGMENT, size)
        total = weighted = 0
        while at < end:
            token, following = next_token(data, at, end)
            atomic_add(tally, token, 1)
            count, value = following - at, data[at]
            weighted += count * total + (count * (count + 1) >> 1) * value
            total += count * value
            at = following
        atomic_add(summary, ADLER_SUM, total)
        atomic_add(summary, ADLER_WEIGHTED, (weighted + total * (size - end)) % ADLER_MODULUS)
    cuda.syncthreads()  # complete before they are passed on
    for token in block_stride(TOKENS):
        if tally[token]:
            atomic_add(counts, token, tally[token])


@kernel
def measure_segments(data: Pointer, size: int, codes: Pointer, lengths: Pointer) -> None:
    segments = (size + SEGMENT - 1) // SEGMENT
    for segment in grid_stride(segments):
        at, end = segment * SEGMENT, min((segment + 1) * SEGMENT, size)
        bits = 0
        while at < end:
            token, at = next_token(data, at, end)
            bits += unpacked(codes[token])[1]
        for level in strided(0, LEVELS, 1):
            atomic_add(lengths, level * segments + (segment >> level * FAN_BITS), bits)


@device
def start_of(segment: int, segments: int, lengths: Pointer) -> int:
    """The bits before a segment: at each level of the tree, those of its elder siblings."""
    position = HEADER_BITS
    for level in strided(0, LEVELS, 1):
        node = segment >> level * FAN_BITS
        for sibling in strided(node >> FAN_BITS << FAN_BITS, node, 1):
            position += lengths[level * segments + sibling]
    return position


@kernel
def write_segments(
    data: Pointer, size: int, codes: Pointer, lengths: Pointer, output: Pointer, summary: Pointer
) -> None:
    """The last segment's thread closes the stream."""
    segments = (size + SEGMENT - 1) // SEGMENT
    for segment in grid_stride(segments):
        at, end = segment * SEGMENT, min((segment + 1) * SEGMENT, size)
        position = start_of(segment, segments, lengths)
        pending = pending_length = 0
        while at < end:
            token, at = next_token(data, at, end)
            bits, length = unpacked(codes[token])
            if pending_length + length > 32:
                put_bits(output, position, pending)
                position += pending_length
                pending = pending_length = 0
            pending |= bits << pending_length
            pending_length += length
        put_bits(output, position, pending)
        if end == size:
            bits, length = unpacked(codes[END_OF_BLOCK])
            put_bits(output, position + pending_length, bits)
            trailer = (position + pending_length + length + 7) >> 3
            total = (1 + summary[ADLER_SUM]) % ADLER_MODULUS
            weighted = (size + summary[ADLER_WEIGHTED]) % ADLER_MODULUS
            put_bits(output, 8 * trailer, permute(weighted, total, 0x4501))  # big-endian
            summary[SIZE] = trailer + 4
