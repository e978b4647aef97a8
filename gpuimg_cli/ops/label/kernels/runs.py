"""The runs of a packed word, and the forest that joins them. It may lie in shared or in global memory.

No node has a parent above itself, and every parent that a node has ever had belongs to its object. So a
stale load only shows an older way towards the root, and the atomic in `unite` finds out if it is none.

A forest is the parents, and whether they lie in shared memory. There atomics are cheap enough for every
access, which lets a race checker vouch for the kernel.
"""

from typing import Any

from ....backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_min,
    atomic_or,
    count_ones,
    device,
    i32,
    i64,
    load_words,
    minimum,
    select,
    u32,
    unrolled,
)
from . import WORD

Forest = tuple[Pointer, bool]


@unrolled
def pack(binary: Pixels, y: Any, column: Any) -> Any:
    """A word of the image, without the padding."""
    x = i32(column) * WORD
    row, half = i64(y) * binary.pitch, WORD // 2
    halves = row + x, row + minimum(x + half, binary.pitch - half)  # a row may end with half a word
    word = u32(0)
    for i, four in enumerate(four for at in halves for four in load_words(binary.data, at, 4)):
        word |= u32((four & 0x01010101) * 0x10204080) >> 28 << 4 * i  # the product gathers four bits
    padding = select(binary.width - x < WORD, x - binary.width + WORD, 0)
    return word & (u32(0xFFFFFFFF) >> padding)


@unrolled
def starts(word: Any) -> Any:
    return word & (word ^ (word << 1))


@unrolled
def count_runs(word: Any) -> Any:
    return count_ones(starts(word))


@unrolled
def run_at(word: Any, bit: Any) -> Any:
    """The last run that starts at or before the bit; -1 if none does."""
    return count_ones(starts(word) << (31 - i32(bit))) - 1


@unrolled
def contacts(word: Any, above: Any, corners: Any) -> Any:
    """A bit for each two runs that touch, where the later one starts. `corners` is 1 if they count, or 0."""
    return starts(word) & (above | above << corners) | starts(above) & (word | word << corners)


@unrolled
def without_lowest(bits: Any) -> Any:
    return bits & (bits - 1)


@unrolled
def run_at_lowest(word: Any, bits: Any) -> Any:
    """`run_at` the lowest of `bits`."""
    return count_ones(starts(word) & (bits ^ (bits - 1))) - 1


@device
def parent_of(forest: Forest, node: int) -> int:
    parents, shared = forest
    return atomic_or(parents, node, 0) if shared else parents[node]


@device
def find(forest: Forest, node: int) -> int:
    """The root. Each node on the way is moved up to its grandparent, which keeps the trees low."""
    parents, shared = forest
    parent = parent_of(forest, node)
    while parent != node:
        grandparent = parent_of(forest, parent)
        if grandparent != parent:
            if shared:
                atomic_min(parents, node, grandparent)
            else:
                parents[node] = grandparent
        node, parent = parent, grandparent
    return node


@device
def root_of(parents: Pointer, node: int) -> int:
    """In a forest that no longer changes."""
    while parents[node] != node:
        node = parents[node]
    return node


@device
def unite(forest: Forest, a: int, b: int) -> None:
    while a != b:
        a, b = find(forest, a), find(forest, b)
        if a != b:
            high, b = max(a, b), min(a, b)
            a = atomic_min(forest[0], high, b)
            if a == high:
                break
            # Another thread gave `high` a parent first. That parent is still to be united with b.


@device
def join_above(forest: Forest, node: int, word: int, above_node: int, above: int, corners: int) -> None:
    """Unite the runs of a word with those of the word above. The nodes are those of their first runs."""
    bits = contacts(word, above, corners)
    while bits:
        unite(forest, i32(node + run_at_lowest(word, bits)), i32(above_node + run_at_lowest(above, bits)))
        bits = without_lowest(bits)


@device
def join_left(forest: Forest, node: int, dx: int, dy: int, words: Any, corners: int) -> None:
    """Unite across a word's left edge. The words to its left and above it start `dx` and `dy` nodes back.

    Of the side and the two corners one link is enough: `join_above` implies the others.
    """
    word, left, above, above_left = words
    if word & 1 and left >> 31:
        first, other, other_node = node, left, i32(node - dx)
    elif corners and word & 1 and above_left >> 31:
        first, other, other_node = node, above_left, i32(node - dx - dy)
    elif corners and above & 1 and left >> 31:
        first, other, other_node = i32(node - dy), left, i32(node - dx)
    else:
        return
    unite(forest, first, i32(other_node + count_runs(other) - 1))
