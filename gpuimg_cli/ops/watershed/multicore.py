import functools
from typing import Any

import numpy as np

from ...backends.jit import inline, jit
from .kruskal import water_levels
from .spans import Spans, all_of, wall_in
from .terrain import NEIGHBORS, STAGNANT, TOUCHING, Terrain, level_type

#: The entries of one list in `_offsets`.
_LIST = len(NEIGHBORS) + 1
#: The sets of neighbours that a pixel at each border lacks.
_ABOVE, _BELOW, _LEFT, _RIGHT = 0b00000111, 0b11100000, 0b00101001, 0b10010100
_ONE = np.uintp(1)


def overlap(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels where both are nonzero, and not NaN."""
    return (image != 0) & (image == image) & (other != 0)


def survey(relief: np.ndarray, connectivity: int) -> tuple[Terrain, np.ndarray]:
    """The terrain, and which pixels lie in its minima."""
    spans = all_of(relief)
    terrain = _slopes(spans, relief, connectivity)
    _measure_plateaus(spans, terrain)
    return terrain, terrain.steps == STAGNANT


def fill_shallows(relief: np.ndarray, depth: float, connectivity: int) -> np.ndarray:
    """The reconstruction by erosion of relief + depth."""
    spans, levels = all_of(relief), relief.astype(level_type(relief.dtype), "C")
    basins, bottoms = _basins(spans, levels, connectivity)
    with np.errstate(over="ignore"):
        seeds = np.append(levels.dtype.type(np.nan), levels.ravel()[bottoms] + depth)
    spans.share(
        _raise, levels.ravel(), basins.ravel(), water_levels(spans, levels, basins, seeds, connectivity)
    )
    return levels


def reopen(
    terrain: Terrain, filled: np.ndarray, relief: np.ndarray, minima: np.ndarray, connectivity: int
) -> Terrain:
    """The terrain once the minima of `filled` are back at the relief's levels. No plateau's steps change."""
    np.copyto(filled, relief, where=minima)
    return Terrain(_slopes(all_of(filled), filled, connectivity).outlets, terrain.steps)


def flood_from(
    relief: np.ndarray, markers: np.ndarray, mask: np.ndarray | None, connectivity: int
) -> np.ndarray:
    levels = relief.astype(level_type(relief.dtype), "C")
    spans = all_of(levels) if mask is None else wall_in(levels, mask)
    marked = np.flatnonzero(markers != 0)
    marked = marked[~np.isnan(levels.ravel()[marked])]
    basins, bottoms = _basins(spans, levels, connectivity)
    seeds = np.full(len(bottoms) + 1, np.nan, levels.dtype)
    np.fmin.at(seeds, basins.ravel()[marked], levels.ravel()[marked])
    spans.share(
        _raise, levels.ravel(), basins.ravel(), water_levels(spans, levels, basins, seeds, connectivity)
    )

    terrain, labels = _slopes(spans, levels, connectivity), np.zeros(levels.shape, np.int32)
    terrain.steps.ravel()[marked] = 0
    labels.ravel()[marked] = markers.ravel()[marked]
    _measure_plateaus(spans, terrain)
    return flood(terrain, labels, spans)


def flood(terrain: Terrain, markers: np.ndarray, spans: Spans | None = None) -> np.ndarray:
    """Spreads the markers' labels, in place."""
    spans, links = spans or all_of(markers), np.empty(markers.size, np.uint32)
    spans.share(_choose_outlets, *_flat(terrain), links)
    spans.share(_descend, links, markers.ravel())
    return markers


def _slopes(spans: Spans, relief: np.ndarray, connectivity: int) -> Terrain:
    """The terrain within the spans, with all its plateaus still stagnant."""
    terrain = Terrain(np.empty(relief.shape, np.uint8), np.empty(relief.shape, np.int32))
    levels = relief.view(np.uint8) if relief.dtype == bool else relief
    spans.share(_find_outlets, levels, TOUCHING[connectivity], *terrain)
    return terrain


def _measure_plateaus(spans: Spans, terrain: Terrain) -> None:
    spans.share(_find_rims, *_flat(terrain))
    _cross_plateaus(spans.ends, *_flat(terrain), np.empty(spans.pixels + 1, np.int32))


def _basins(spans: Spans, levels: np.ndarray, connectivity: int) -> tuple[np.ndarray, np.ndarray]:
    """Areas, numbered from 1, whose pixels reach one of them without climbing; and those bottom pixels."""
    links, is_bottom = np.empty(levels.size, np.uint32), np.zeros(levels.size, bool)
    spans.share(_link_down, *_flat(_slopes(spans, levels, connectivity)), links, is_bottom)
    bottoms, basins = np.flatnonzero(is_bottom), np.zeros(levels.size, np.int32)
    basins[bottoms] = np.arange(1, len(bottoms) + 1)
    spans.share(_descend, links, basins)
    return basins.reshape(levels.shape), bottoms


def _flat(terrain: Terrain) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return terrain.outlets.ravel(), terrain.steps.ravel(), _offsets(terrain.steps.shape[1])


@functools.lru_cache(16)
def _offsets(width: int) -> np.ndarray:
    """For each set of neighbours, a list of their offsets in the flat image, which a 0 ends."""
    offsets = np.zeros((256, _LIST), np.int64)
    for members, row in enumerate(offsets):
        chosen = [dy * width + dx for bit, (dy, dx) in enumerate(NEIGHBORS) if members >> bit & 1]
        row[: len(chosen)] = chosen
    return offsets.ravel()


@jit
def _find_outlets(
    spans: np.ndarray,
    levels: np.ndarray,
    touching: int,
    outlets: np.ndarray,
    steps: np.ndarray,
    first: int,
    last: int,
) -> None:
    """The image's first and last column are done apart, which lets the rest use vector instructions."""
    height, width = levels.shape
    for start, stop in spans[first:last]:
        y, left = divmod(start, width)
        right, members = left + stop - start, touching & ~(_ABOVE * (y == 0) | _BELOW * (y == height - 1))
        rows = levels[max(y - 1, 0)], levels[y], levels[min(y + 1, height - 1)]
        for x in range(np.uintp(max(left, 1)), np.uintp(min(right, width - 1))):
            outlets[y, x], steps[y, x] = _look_around(rows, x - _ONE, x, x + _ONE, members)
        for edge in 0, width - 1:
            if left <= edge < right:
                inside = members & ~(_LEFT * (edge == 0) | _RIGHT * (edge == width - 1))
                columns = max(edge - 1, 0), edge, min(edge + 1, width - 1)
                outlets[y, edge], steps[y, edge] = _look_around(rows, *columns, inside)


@inline
def _look_around(
    rows: tuple[np.ndarray, ...], left: Any, x: Any, right: Any, members: int
) -> tuple[int, int]:
    """A pixel's outlets among these of its neighbours, and its steps."""
    above, row, below = rows
    around = above[left], above[x], above[right], row[left], row[right], below[left], below[x], below[right]
    lowest, outlets = row[x], 0
    for bit in range(len(around)):
        lowest = around[bit] if (members >> bit) & (around[bit] < lowest) else lowest
    for bit in range(len(around)):
        outlets |= (around[bit] == lowest) << bit
    return outlets & members, STAGNANT if lowest == row[x] else 0


@jit
def _find_rims(
    spans: np.ndarray, outlets: np.ndarray, steps: np.ndarray, offsets: np.ndarray, first: int, last: int
) -> None:
    """Mark the pixels that are one step from a way down. Bands look only for 0, which none of them writes."""
    for start, stop in spans[first:last]:
        for pixel in range(start, stop):
            if steps[pixel] == STAGNANT:
                entry = outlets[pixel] * _LIST
                while offsets[entry] and steps[pixel + offsets[entry]]:
                    entry += 1
                if offsets[entry]:
                    steps[pixel] = 1


@jit
def _cross_plateaus(
    spans: np.ndarray, outlets: np.ndarray, steps: np.ndarray, offsets: np.ndarray, queue: np.ndarray
) -> None:
    """A breadth-first search from the rims."""
    head = tail = 0
    for start, stop in spans:
        for pixel in range(start, stop):
            queue[tail] = pixel
            tail += steps[pixel] == 1
    while head < tail:
        pixel = queue[head]
        head += 1
        entry = outlets[pixel] * _LIST
        while offsets[entry]:
            neighbor = pixel + offsets[entry]
            if steps[neighbor] == STAGNANT:
                steps[neighbor] = steps[pixel] + 1
                queue[tail] = neighbor
                tail += 1
            entry += 1


@jit
def _choose_outlets(
    spans: np.ndarray,
    outlets: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    links: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Link each pixel to the first of its outlets with the fewest steps. A minimum has none to go."""
    for start, stop in spans[first:last]:
        for pixel in range(start, stop):
            best, fewest = pixel, STAGNANT
            entry = outlets[pixel] * _LIST
            while offsets[entry]:
                neighbor = pixel + offsets[entry]
                further = 0 if steps[neighbor] == STAGNANT else steps[neighbor]
                if further < fewest:
                    best, fewest = neighbor, further
                entry += 1
            links[pixel] = best


@jit
def _descend(spans: np.ndarray, links: np.ndarray, labels: np.ndarray, first: int, last: int) -> None:
    """Walk down to a labelled pixel, then label the path. Bands whose paths meet write the same labels."""
    for start, stop in spans[first:last]:
        for source in range(start, stop):
            end = pixel = np.uint32(source)
            while labels[end] == 0 and links[end] != end:
                end = links[end]
            while pixel != end:
                labels[pixel] = labels[end]
                pixel = links[pixel]


@jit
def _link_down(
    spans: np.ndarray,
    outlets: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    links: np.ndarray,
    is_bottom: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Link each pixel to a lower neighbour, or else to a level one that comes before it."""
    for start, stop in spans[first:last]:
        for pixel in range(start, stop):
            offset = offsets[outlets[pixel] * _LIST]
            stays = (steps[pixel] == STAGNANT) & (offset >= 0)
            links[pixel], is_bottom[pixel] = pixel if stays else pixel + offset, stays


@jit
def _raise(
    spans: np.ndarray, levels: np.ndarray, basins: np.ndarray, water: np.ndarray, first: int, last: int
) -> None:
    """Lift each pixel to its basin's water level. Where that is NaN, so is the pixel."""
    for start, stop in spans[first:last]:
        for pixel in range(np.uintp(start), np.uintp(stop)):
            level, surface = levels[pixel], water[np.uintp(basins[pixel])]
            levels[pixel] = level if level > surface else surface
