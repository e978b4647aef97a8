"""How high each pixel is flooded: Boruvka's algorithm on the passes between basins.

A basin is named after one of its pixels, its root. In each round every basin finds its lowest pass, fills
up to it, and joins what lies behind: another basin, or the sea. A seed is a pass to the sea. Each round
at least halves the number of basins, however far the water has to go.

Among equal passes a basin takes the one to the least name, so the only cycles are two basins that choose
each other. A pixel's `ways` are the set of its neighbours that may still lie in another basin, and SEED.
"""

from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_min,
    cast,
    grid_stride,
    i32,
    i64,
    kernel,
    maximum,
    select,
    split,
    u32,
    unrolled,
)
from ...backends.cuda.keys import from_key, to_key
from .kernels import around
from .terrain import NEIGHBORS

SEA = -1
SEED = 1 << len(NEIGHBORS)
#: `targets` holds names plus one, or this where a basin has no pass.
NO_TARGET = 2**32 - 1


@unrolled
def lifted(value: Any, rise: Any, levels: Pixels) -> Any:
    return cast(value, levels.data.dtype) + rise


@kernel
def lift(relief: Pixels, rise: float, levels: Pixels) -> None:
    """A thread owns a pixel. Even a rise of 0 turns -0.0 into 0.0, so that equal levels have equal keys."""
    for pixel in grid_stride(relief.height * relief.width):
        y, x = split(pixel, relief.width)
        levels.data[y * levels.pitch + x] = lifted(relief.data[y * relief.pitch + x], rise, levels)


@kernel
def wall_off(mask: Pixels, levels: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        if not mask.data[y * mask.pitch + x]:
            levels.data[y * levels.pitch + x] = np.nan


@kernel
def find_seeds(markers: Pixels, levels: Pixels, seeds: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        at = y * levels.pitch + x
        seeds.data[at] = levels.data[at] if markers.data[y * markers.pitch + x] else np.nan


@kernel
def empty_minima(relief: Pixels, minima: Pixels, levels: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        at = y * levels.pitch + x
        if minima.data[at]:
            levels.data[at] = relief.data[at]


@unrolled
def way_down(levels: Pixels, seeds: Pixels, x: Any, y: Any, touching: Any) -> tuple[Any, Any]:
    """The pixel's ways, and its link: to the sea, or the first of the lowest among it and its neighbours."""
    at = i64(y) * levels.pitch + x
    own, seed = levels.data[at], seeds.data[at]
    ways, lowest, down, across = i32(0), own, i32(0), i32(0)
    neighbors = list(enumerate(around(levels, x, y, touching)))
    for bit, (counts, level) in neighbors[3::-1] + neighbors[4:]:
        ways |= select(counts & (level == level), 1 << bit, 0)
        better = counts & (level <= lowest if bit < 4 else level < lowest)
        dy, dx = NEIGHBORS[bit]
        lowest, down, across = (
            select(better, level, lowest),
            select(better, dy, down),
            select(better, dx, across),
        )
    below = seeds.data[at + down * levels.pitch + across]
    outdone = ((down | across) != 0) & (below <= seed)
    ways = select(outdone | (seed != seed), ways, ways | SEED)
    at_sea = (seed <= own) | (own != own)  # no pixel has a way to a wall, so that may count as sea
    return select(at_sea, 0, ways), select(at_sea, SEA, (y + down) * levels.width + x + across)


@kernel
def link_down(levels: Pixels, seeds: Pixels, touching: int, ways: Pointer, basins: Pointer) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        ways[pixel], basins[pixel] = way_down(levels, seeds, x, y, touching)


@kernel
def find_roots(
    basins: Pointer,
    pixels: int,
    jumps: int,
    spill_levels: Pointer,
    targets: Pointer,
    go_on: Pointer,
    turn: int,
) -> None:
    """A thread owns a pixel, and clears a root's last pass. Links may be old or new: both lead there."""
    unfinished = False
    for pixel in grid_stride(pixels):
        first = basin = basins[pixel]
        if basin == pixel:
            spill_levels[pixel], targets[pixel] = -1, NO_TARGET  # all bits set, which is above every key
        left = jumps
        while basin != SEA:
            further = basins[basin]
            if further == basin:
                break
            if left == 0:
                unfinished = True
                break
            basin, left = further, i32(left - 1)
        if basin != first:
            basins[pixel] = basin
    if unfinished:
        go_on[0] = turn


@unrolled
def lowest_pass(levels: Pixels, seeds: Pixels, basins: Pointer, pixel: Any, ways: Any) -> Any:
    """The ways that still lead out of the pixel's basin, and the key and the target of the lowest."""
    y, x = split(pixel, levels.width)
    at = i64(y) * levels.pitch + x
    own, basin = levels.data[at], basins[pixel]
    left = ways & SEED
    lowest = select(left != 0, seeds.data[select(left != 0, at, 0)], np.inf)
    target = select(left != 0, u32(SEA + 1), u32(NO_TARGET))
    for bit, (dy, dx) in enumerate(NEIGHBORS):
        counts = ways & 1 << bit != 0
        other = basins[pixel + select(counts, dy * levels.width + dx, 0)]
        level = maximum(own, levels.data[at + select(counts, dy * levels.pitch + dx, 0)])
        out, name = other != basin, u32(other + 1)
        better = out & ((level < lowest) | ((level == lowest) & (name < target)))
        left |= select(out, 1 << bit, 0)
        lowest, target = select(better, level, lowest), select(better, name, target)
    return left, to_key(lowest, levels.data.dtype), target


@kernel
def find_spill_levels(
    levels: Pixels, seeds: Pixels, basins: Pointer, ways: Pointer, spill_levels: Pointer
) -> None:
    """A thread owns a pixel. An outdated spill level is too high, and only costs a needless atomic."""
    for pixel in grid_stride(levels.height * levels.width):
        before = ways[pixel]
        if before:
            basin, left = basins[pixel], i32(0)
            if basin != SEA:
                left, key, _ = lowest_pass(levels, seeds, basins, pixel, before)
                if left and key < spill_levels[basin]:
                    atomic_min(spill_levels, basin, key)
            if left != before:
                ways[pixel] = left


@kernel
def find_targets(
    levels: Pixels, seeds: Pixels, basins: Pointer, ways: Pointer, spill_levels: Pointer, targets: Pointer
) -> None:
    """A thread owns a pixel. It takes a pass of its own, as a key and a name may not fit in one atomic."""
    for pixel in grid_stride(levels.height * levels.width):
        if ways[pixel]:
            basin = basins[pixel]
            _, key, target = lowest_pass(levels, seeds, basins, pixel, ways[pixel])
            if key == spill_levels[basin] and target < targets[basin]:
                atomic_min(targets, basin, target)


@unrolled
def level_of(key: Any, levels: Pixels) -> Any:
    return from_key(key, levels.data.dtype)


@kernel
def spill(
    spill_levels: Pointer, targets: Pointer, levels: Pixels, basins: Pointer, go_on: Pointer, turn: int
) -> None:
    """A thread owns a pixel. Of two basins that choose each other, the first stays, for another round."""
    for pixel in grid_stride(levels.height * levels.width):
        basin = basins[pixel]
        if basin == SEA or targets[basin] == NO_TARGET:
            continue
        y, x = split(pixel, levels.width)
        spill_level = level_of(spill_levels[basin], levels)
        if levels.data[y * levels.pitch + x] < spill_level:
            levels.data[y * levels.pitch + x] = spill_level
        if basin == pixel:
            other = i32(targets[basin] - 1)
            if basin < other and i32(targets[other] - 1) == basin:
                go_on[0] = turn
            else:
                basins[pixel] = other
