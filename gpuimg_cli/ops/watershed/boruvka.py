"""How high each pixel is flooded: Boruvka's algorithm on the passes between basins.

A basin is named after one of its pixels, its root. In each round every basin fills to its spill level, which
is that of its lowest pass, and joins its receiver behind that pass: another basin, or the sea. A seed, where
water enters, is a pass to the sea. Each round at least halves the number of basins, however far the water has
to go. Among equal passes a basin takes the one to the least name, so the only cycles are two basins that
choose each other.

A pixel's `exits` are the set of its neighbours that may still lie in another basin, and SEED. Only roots and
pixels with exits take part in a round. Each warp lists those of its own pixels in `active`, in the slots that
`grid_stride` gives its threads, up to an `end` of its own. The other pixels are raised once, at last.
"""

from typing import Any

import numpy as np

from ...backends.cuda.barrier import any_in_grid, sync_grid
from ...backends.cuda.intrinsics import (
    WARP,
    Pixels,
    Pointer,
    atomic_min,
    ballot,
    cast,
    count_ones,
    cuda,
    device,
    grid_stride,
    i32,
    i64,
    kernel,
    maximum,
    select,
    split,
    strided,
    u32,
    unrolled,
)
from ...backends.cuda.keys import from_key, to_key
from .kernels import around
from .terrain import JUMPS, NEIGHBORS

SEA = -1
SEED = 1 << len(NEIGHBORS)
#: `receivers` holds names plus one, or this where a basin has no pass.
NO_RECEIVER = 2**32 - 1
#: The levels, the seeds, the basins and the exits.
Land = tuple[Pixels, Pixels, Pointer, Pointer]


@unrolled
def lifted(value: Any, rise: Any, levels: Pixels) -> Any:
    """Even a rise of 0 turns -0.0 into 0.0, so that equal levels have equal keys."""
    return cast(value, levels.data.dtype) + rise


@kernel
def lift(relief: Pixels, mask: Pixels, markers: Pixels, depth: float, levels: Pixels, seeds: Pixels) -> None:
    """A thread owns a pixel. Outside the mask it is a wall, and on a marker it has a seed `depth` above it.

    An empty mask or image of markers stands for one that is set everywhere.
    """
    for pixel in grid_stride(relief.height * relief.width):
        y, x = split(pixel, relief.width)
        at = y * relief.pitch + x
        value = relief.data[at]
        inside, marked = not mask.height or mask.data[at] != 0, not markers.height or markers.data[at] != 0
        levels.data[at] = lifted(value, 0, levels) if inside else np.nan
        seeds.data[at] = lifted(value, depth, levels) if inside and marked else np.nan


@kernel
def empty_minima(relief: Pixels, minima: Pixels, levels: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        at = y * levels.pitch + x
        if minima.data[at]:
            levels.data[at] = lifted(relief.data[at], 0, levels)


@unrolled
def way_down(levels: Pixels, seeds: Pixels, x: Any, y: Any, touching: Any) -> tuple[Any, Any]:
    """The pixel's exits, and its link: to the sea, or the first of the lowest among it and its neighbours."""
    at = i64(y) * levels.pitch + x
    own, seed = levels.data[at], seeds.data[at]
    exits, lowest, down, across = i32(0), own, i32(0), i32(0)
    neighbors = list(enumerate(around(levels, x, y, touching)))
    for bit, (counts, level) in neighbors[3::-1] + neighbors[4:]:
        exits |= select(counts & (level == level), 1 << bit, 0)
        better = counts & (level <= lowest if bit < 4 else level < lowest)
        dy, dx = NEIGHBORS[bit]
        lowest, down, across = (
            select(better, level, lowest),
            select(better, dy, down),
            select(better, dx, across),
        )
    below = seeds.data[at + down * levels.pitch + across]
    outdone = ((down | across) != 0) & (below <= seed)
    exits = select(outdone | (seed != seed), exits, exits | SEED)
    at_sea = (seed <= own) | (own != own)  # no pixel has a way to a wall, so that may count as sea
    return select(at_sea, 0, exits), select(at_sea, SEA, (y + down) * levels.width + x + across)


@kernel
def link_down(
    levels: Pixels, seeds: Pixels, touching: int, exits: Pointer, basins: Pointer, active: Pointer
) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(levels.height * levels.width):
        y, x = split(pixel, levels.width)
        exits[pixel], basins[pixel] = way_down(levels, seeds, x, y, touching)
        active[pixel] = pixel


@device
def find_roots(active: Pointer, end: int, basins: Pointer, spill_levels: Pointer, receivers: Pointer) -> bool:
    """Whether any link is still short of its root. Others' may be old or new: both lead there."""
    unfinished = False
    for slot in grid_stride(end):
        pixel = active[slot]
        first = basin = basins[pixel]
        if basin == pixel:
            spill_levels[pixel], receivers[pixel] = -1, NO_RECEIVER  # all bits set, which is above every key
        left = i32(JUMPS)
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
    return unfinished


@unrolled
def lowest_pass(levels: Pixels, seeds: Pixels, basins: Pointer, pixel: Any, exits: Any) -> Any:
    """The exits that still lead out of the pixel's basin, and the key and the receiver of the lowest."""
    y, x = split(pixel, levels.width)
    at = i64(y) * levels.pitch + x
    own, basin = levels.data[at], basins[pixel]
    left = exits & SEED
    lowest = select(left != 0, seeds.data[select(left != 0, at, 0)], np.inf)
    receiver = select(left != 0, u32(SEA + 1), u32(NO_RECEIVER))
    for bit, (dy, dx) in enumerate(NEIGHBORS):
        counts = exits & 1 << bit != 0
        other = basins[pixel + select(counts, dy * levels.width + dx, 0)]
        level = maximum(own, levels.data[at + select(counts, dy * levels.pitch + dx, 0)])
        out, name = other != basin, u32(other + 1)
        better = out & ((level < lowest) | ((level == lowest) & (name < receiver)))
        left |= select(out, 1 << bit, 0)
        lowest, receiver = select(better, level, lowest), select(better, name, receiver)
    return left, to_key(lowest, levels.data.dtype), receiver


@device
def offer_pass(land: Land, pixel: int, spill_levels: Pointer) -> bool:
    """Whether the pixel stays active. An outdated spill level is too high, and only costs an atomic."""
    levels, seeds, basins, exits = land
    basin, before = basins[pixel], exits[pixel]
    if basin == SEA:
        return False
    left, key, _ = lowest_pass(levels, seeds, basins, pixel, before)
    if left and key < spill_levels[basin]:
        atomic_min(spill_levels, basin, key)
    if left != before:
        exits[pixel] = left
    return left != 0 or basin == pixel


@device
def find_spill_levels(land: Land, active: Pointer, end: int, spill_levels: Pointer) -> int:
    """The list closes up, and this gives its new end. A warp has read a row of slots when it has voted."""
    threads, lane = i32(cuda.gridDim.x * cuda.blockDim.x), i32(cuda.threadIdx.x % WARP)
    start, kept = i32(cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x - lane), i32(0)
    for first in strided(start, end, threads):
        pixel = active[first + lane] if first + lane < end else i32(-1)
        stays = pixel >= 0 and offer_pass(land, pixel, spill_levels)
        votes = ballot(stays)
        if stays:
            row, column = split(kept + count_ones(votes & (1 << lane) - 1), WARP)
            active[start + row * threads + column] = pixel
        kept = i32(kept + count_ones(votes))
    row, column = split(kept, WARP)
    return i32(min(start + row * threads + column, end))


@unrolled
def level_of(key: Any, levels: Pixels) -> Any:
    return from_key(key, levels.data.dtype)


@unrolled
def place_of(pixel: Any, levels: Pixels) -> Any:
    y, x = split(pixel, levels.width)
    return i64(y) * levels.pitch + x


@device
def find_receivers(land: Land, active: Pointer, end: int, spill_levels: Pointer, receivers: Pointer) -> None:
    """It takes a pass of its own, as a key and a name may not fit in one atomic."""
    levels, seeds, basins, exits = land
    for slot in grid_stride(end):
        pixel = active[slot]
        basin, own, ways = basins[pixel], levels.data[place_of(pixel, levels)], exits[pixel]
        if own <= level_of(spill_levels[basin], levels):
            _, key, receiver = lowest_pass(levels, seeds, basins, pixel, ways)
            if key == spill_levels[basin] and receiver < receivers[basin]:
                atomic_min(receivers, basin, receiver)


@device
def spill(land: Land, active: Pointer, end: int, spill_levels: Pointer, receivers: Pointer) -> bool:
    """Whether another round is needed: of two basins that choose each other, the first stays."""
    levels, _, basins, _ = land
    unfinished = False
    for slot in grid_stride(end):
        pixel = active[slot]
        basin, at = basins[pixel], place_of(pixel, levels)
        own, level, receiver = levels.data[at], level_of(spill_levels[basin], levels), receivers[basin]
        if receiver == NO_RECEIVER:
            continue
        if own < level:
            levels.data[at] = level
        if basin == pixel:
            other = i32(receiver - 1)
            if basin < other and i32(receivers[other] - 1) == basin:
                unfinished = True
            else:
                basins[pixel] = other
    return unfinished


@device
def raise_to_roots(levels: Pixels, basins: Pointer) -> None:
    """A pixel left the list with a link to that round's root, and that root to a later round's. The water
    stands as high as the highest of them, and it does no harm if another thread has raised one already.
    """
    for pixel in grid_stride(levels.height * levels.width):
        last, root = pixel, basins[pixel]
        if root != SEA:
            own = highest = levels.data[place_of(pixel, levels)]
            while root != SEA and root != last:
                highest, last, root = (
                    maximum(highest, levels.data[place_of(root, levels)]),
                    root,
                    basins[root],
                )
            if highest > own:
                levels.data[place_of(pixel, levels)] = highest


@kernel
def fill_basins(
    levels: Pixels,
    seeds: Pixels,
    exits: Pointer,
    basins: Pointer,
    active: Pointer,
    spill_levels: Pointer,
    receivers: Pointer,
    barrier: Pointer,
) -> None:
    """A thread owns slots of the list. Each pass reads what other blocks wrote in the pass before."""
    land, end, more_rounds = (levels, seeds, basins, exits), i32(levels.height * levels.width), True
    while True:
        unfinished = True
        while True:
            unfinished = unfinished and find_roots(active, end, basins, spill_levels, receivers)
            if not any_in_grid(barrier, unfinished):
                break
        if not more_rounds:
            break
        end = find_spill_levels(land, active, end, spill_levels)
        sync_grid(barrier)
        find_receivers(land, active, end, spill_levels, receivers)
        sync_grid(barrier)
        more_rounds = any_in_grid(barrier, spill(land, active, end, spill_levels, receivers))
    raise_to_roots(levels, basins)
