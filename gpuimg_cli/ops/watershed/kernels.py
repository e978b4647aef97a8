"""The passes in which a thread owns a pixel.

A link is the raster index of a pixel further downstream or, once that is known, `~label`.
"""

from typing import Any

from ...backends.cuda.barrier import any_in_grid
from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    clamp,
    device,
    grid_stride,
    i32,
    i64,
    kernel,
    load_words,
    select,
    split,
    store_words,
    unrolled,
)
from .terrain import JUMPS, NEIGHBORS, STAGNANT
from .worklist import mark_plateau, tile_of


@kernel
def overlap(image: Pixels, other: Pixels, both: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(both.height * both.width):
        y, x = split(pixel, both.width)
        value = image.data[y * image.pitch + x]
        both.data[y * both.pitch + x] = (value < 0 or value > 0) and other.data[y * other.pitch + x] != 0


@unrolled
def around(relief: Pixels, x: Any, y: Any, touching: Any) -> list[tuple[Any, Any]]:
    """For each of the NEIGHBORS, whether it is there and touches, and its level."""
    rows = {dy: clamp(y + dy, 0, relief.height - 1) for dy in (-1, 0, 1)}
    columns = {dx: clamp(x + dx, 0, relief.width - 1) for dx in (-1, 0, 1)}
    return [
        (
            (touching & 1 << bit != 0) & (rows[dy] == y + dy) & (columns[dx] == x + dx),
            relief.data[i64(rows[dy]) * relief.pitch + columns[dx]],
        )
        for bit, (dy, dx) in enumerate(NEIGHBORS)
    ]


@unrolled
def lowest_neighbors(relief: Pixels, x: Any, y: Any, touching: Any) -> tuple[Any, Any]:
    """The pixel's outlets, and whether they are level with it. NaN fails every comparison."""
    own = relief.data[i64(y) * relief.pitch + x]
    lowest, outlets = own, i32(0)
    for bit, (counts, level) in enumerate(around(relief, x, y, touching)):
        lower = counts & (level < lowest)
        outlets = select(lower, 1 << bit, select(counts & (level == lowest), outlets | 1 << bit, outlets))
        lowest = select(lower, level, lowest)
    return outlets, lowest == own


@kernel
def find_outlets(
    relief: Pixels,
    touching: int,
    markers: Pixels,
    outlets: Pixels,
    steps: Pixels,
    labels: Pixels,
    worklist: Pointer,
) -> None:
    """A thread owns a pixel.

    Unless `markers` is empty, it is copied to `labels`, less those on walls. A marker has no steps to go.
    """
    for pixel in grid_stride(relief.height * relief.width):
        y, x = split(pixel, relief.width)
        at = y * relief.pitch + x
        label = markers.data[at] if markers.height else i32(0)
        found, stagnant = lowest_neighbors(relief, x, y, touching)
        if markers.height:
            labels.data[at] = label if relief.data[at] == relief.data[at] else 0
        outlets.data[at], steps.data[at] = found, STAGNANT if stagnant and not label else 0
        if stagnant and found and not label:
            mark_plateau(worklist, tile_of(steps, x, y))


@unrolled
def stagnant_bytes(steps: Pixels, at: Any) -> Any:
    return sum(
        select(each == STAGNANT, 1 << 8 * i, 0) for i, each in enumerate(load_words(steps.data, at, 4))
    )


@kernel
def find_minima(steps: Pixels, quads: int, minima: Pixels) -> None:
    """A thread owns four pixels. The images have one pitch, so rows and their padding do not matter."""
    for quad in grid_stride(quads):
        store_words(minima.data, 4 * i64(quad), (stagnant_bytes(steps, 4 * i64(quad)),))


@unrolled
def downstream(steps: Pixels, x: Any, y: Any, outlets: Any) -> Any:
    """The raster index of the first of the outlets with the fewest steps. A minimum has none to go."""
    at = i64(y) * steps.pitch + x
    best, fewest = i32(0), i32(STAGNANT)
    for bit, (dy, dx) in enumerate(NEIGHBORS):
        counts = outlets & 1 << bit != 0
        further = steps.data[at + select(counts, dy * steps.pitch + dx, 0)]
        further = select(further == STAGNANT, 0, further)
        better = counts & (further < fewest)
        best, fewest = select(better, dy * steps.width + dx, best), select(better, further, fewest)
    return y * steps.width + x + best


@kernel
def link_downstream(outlets: Pixels, steps: Pixels, markers: Pixels, links: Pointer) -> None:
    """A thread owns a pixel. A minimum with no marker passes on the label 0."""
    for pixel in grid_stride(steps.height * steps.width):
        y, x = split(pixel, steps.width)
        label, found = markers.data[y * markers.pitch + x], outlets.data[y * outlets.pitch + x]
        drains = label == 0 and found != 0 and steps.data[y * steps.pitch + x] != STAGNANT
        links[pixel] = downstream(steps, x, y, found) if drains else ~label


@device
def jump(links: Pointer, labels: Pixels) -> bool:
    """Whether any link is still short of a label. Others' may be old or new: both lead there."""
    unfinished = False
    for pixel in grid_stride(labels.height * labels.width):
        link = links[pixel]
        if link >= 0:
            left = i32(JUMPS)
            while link >= 0 and left:
                link, left = links[link], i32(left - 1)
            links[pixel] = link
            if link < 0:
                y, x = split(pixel, labels.width)
                labels.data[y * labels.pitch + x] = ~link
            else:
                unfinished = True
    return unfinished


@kernel
def follow_links(links: Pointer, labels: Pixels, barrier: Pointer) -> None:
    """A thread owns a pixel and its link. The barrier shows it the others' longer links, to jump by."""
    unfinished = jump(links, labels)
    while any_in_grid(barrier, unfinished):
        unfinished = unfinished and jump(links, labels)
