"""The union-find forest of a whole image. Every parent in it was once the root of its part of a tile.

No node has a parent above itself, and every parent that a node has ever had belongs to its object. So a
stale load only shows an older way towards the root, and the atomic in `unite` finds out if it is none.
"""

from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pointer,
    atomic_add,
    atomic_min,
    block_items,
    block_stride,
    count_ones,
    cuda,
    device,
    i32,
    kernel,
    maximum,
    minimum,
    pointer,
    split,
    trailing_zeros,
    u32,
    unrolled,
)
from . import MOST_RUNS, PIECES
from .runs import without_lowest

#: The parents, and the count of the words.
Forest = tuple[Pointer, int]


@unrolled
def cell(forest: Forest, node: Any) -> Any:
    """Where its parent is kept. The first runs of all words come first, since most words have few."""
    index, run = split(node, MOST_RUNS)
    return run * forest[1] + index


@unrolled
def parent_of(forest: Forest, node: Any) -> Any:
    return forest[0][cell(forest, node)]


@device
def unite(forest: Forest, a: int, b: int) -> None:
    """The greater of the two climbs until it meets the other, or is a root and goes under it.

    So a long way to the other's root is never walked. Each node that is passed moves up to its grandparent.
    """
    parents = forest[0]
    a, b = parent_of(forest, a), parent_of(forest, b)
    while a != b:
        high, b = maximum(a, b), minimum(a, b)
        a = parent_of(forest, high)
        if a == high:
            a = atomic_min(parents, cell(forest, high), b)
            if a == high:
                break
            # Another thread gave `high` a parent first. That parent is still to be united with b.
        elif a != b:
            parent, a = a, parent_of(forest, a)
            if a != parent:
                parents[cell(forest, high)] = a


@device
def climb(forest: Forest, index: int, tile_roots: int) -> int:
    """Point a word's tile roots at their objects' roots, and give those that are such roots themselves.

    It publishes every step, and others leap by it, so a chain of n tile roots takes about log n steps.
    """
    rest, found = u32(tile_roots), u32(0)
    while rest:
        run = trailing_zeros(rest)
        node = i32(index * MOST_RUNS + run)
        parent = parent_of(forest, node)
        if parent == node:
            found = u32(found | 1 << run)
        else:
            grandparent = parent_of(forest, parent)
            while grandparent != parent:
                forest[0][cell(forest, node)] = parent = grandparent
                grandparent = parent_of(forest, parent)
        rest = without_lowest(rest)
    return found


@kernel
def mark_roots(roots: Pointer, totals: Pointer, span_bits: int, count: int, parents: Pointer) -> None:
    """Leave only the objects' roots marked. A thread owns a word, and a block PIECES of them, in one span.

    The block counts its marks first. Among specks, an atomic for each word took longer than all other passes.
    """
    marked = pointer(cuda.shared.array(1, np.int32))
    for item in block_items((count - 1) // PIECES + 1):
        first = i32(item * PIECES)
        if cuda.threadIdx.x == 0:
            marked[0] = 0
        cuda.syncthreads()  # the count has begun
        for word in block_stride(min(PIECES, count - first)):
            index = i32(first + word)
            roots[index] = found = climb((parents, count), index, roots[index])
            if found:
                atomic_add(marked, 0, count_ones(found))
        cuda.syncthreads()  # it is whole
        if cuda.threadIdx.x == 0 and marked[0]:
            atomic_add(totals, first >> span_bits, marked[0])
