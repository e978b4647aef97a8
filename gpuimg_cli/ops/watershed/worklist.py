"""The tiles that are due in each round of crossing plateaus, listed so that blocks can share them out.

It is one zeroed buffer. First come the lengths of three lists, which take turns: one is read, one grows, and
one is cleared. Then each tile has the last round for which it was listed, and then come the two lists in use.
Round 1 is never run: it only marks the tiles that hold some plateau.
"""

from typing import Any

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    atomic_max,
    device,
    grid_stride,
    i32,
    unrolled,
)
from .terrain import LISTS, TILE


@unrolled
def tile_of(image: Pixels, x: Any, y: Any) -> Any:
    return i32(y) // TILE * ((image.width - 1) // TILE + 1) + i32(x) // TILE


@unrolled
def count_tiles(image: Pixels) -> Any:
    return tile_of(image, image.width - 1, image.height - 1) + 1


@unrolled
def mark_plateau(worklist: Pointer, tile: Any) -> None:
    worklist[LISTS + tile] = 1


@unrolled
def count_due(worklist: Pointer, turn: Any) -> Any:
    return worklist[i32(turn) % LISTS]


@device
def clear_after_next(worklist: Pointer, turn: int) -> None:
    for _ in grid_stride(1):
        worklist[(turn + 2) % LISTS] = 0


@unrolled
def list_start(image: Pixels, turn: Any) -> Any:
    return LISTS + (1 + i32(turn) % 2) * count_tiles(image)


@device
def wake(worklist: Pointer, image: Pixels, tile: int, turn: int) -> None:
    """List the tile for that round, once."""
    if atomic_max(worklist, LISTS + tile, turn) < turn:
        worklist[list_start(image, turn) + atomic_add(worklist, i32(turn) % LISTS, 1)] = tile


@device
def wake_plateaus(worklist: Pointer, image: Pixels, turn: int) -> None:
    """A thread owns a tile."""
    for tile in grid_stride(count_tiles(image)):
        if worklist[LISTS + tile]:
            wake(worklist, image, tile, turn)
