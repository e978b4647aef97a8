import numpy as np

from ...backends.jit import Scratch, inline, jit
from ...backends.scans import trailing_zeros
from .kruskal import water_levels
from .neighborhood import Neighborhood
from .spans import Spans, all_of, shifted, touching, wall_in
from .terrain import STAGNANT, Terrain, level_type

#: A span is compared in multiples of so many pixels, since a loop takes what is left over one by one.
_VECTOR = 32


def overlap(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels where both are nonzero, and not NaN."""
    return (image != 0) & (image == image) & (other != 0)


def survey(relief: np.ndarray, near: Neighborhood) -> tuple[Terrain, np.ndarray]:
    """The terrain, and which pixels lie in its minima."""
    spans = all_of(relief)
    terrain = _slopes(spans, relief, near)
    _measure_plateaus(spans, terrain, near)
    return terrain, terrain.steps == STAGNANT


def fill_shallows(relief: np.ndarray, depth: float, near: Neighborhood) -> np.ndarray:
    """The reconstruction by erosion of relief + depth."""
    spans, levels = all_of(relief), relief.astype(level_type(relief.dtype), "C")
    basins, bottoms = _basins(spans, levels, near)
    with np.errstate(over="ignore"):
        seeds = np.append(levels.dtype.type(np.nan), levels.ravel()[bottoms] + depth)
    spans.share(_raise, levels.ravel(), basins.ravel(), water_levels(spans, levels, basins, seeds, near))
    return levels


def reopen(
    terrain: Terrain, filled: np.ndarray, relief: np.ndarray, minima: np.ndarray, near: Neighborhood
) -> Terrain:
    """The terrain once the minima of `filled` are back at the relief's levels. No plateau's steps change."""
    np.copyto(filled, relief, where=minima)
    return Terrain(_slopes(all_of(filled), filled, near).outlets, terrain.steps)


def flood_from(
    relief: np.ndarray, markers: np.ndarray, mask: np.ndarray | None, near: Neighborhood
) -> np.ndarray:
    levels = relief.astype(level_type(relief.dtype), "C")
    spans = all_of(levels) if mask is None else wall_in(levels, mask)
    marked = np.flatnonzero(markers != 0)
    marked = marked[~np.isnan(levels.ravel()[marked])]
    basins, bottoms = _basins(spans, levels, near)
    seeds = np.full(len(bottoms) + 1, np.nan, levels.dtype)
    np.fmin.at(seeds, basins.ravel()[marked], levels.ravel()[marked])
    spans.share(_raise, levels.ravel(), basins.ravel(), water_levels(spans, levels, basins, seeds, near))

    terrain, labels = _slopes(spans, levels, near), np.zeros(levels.shape, np.int32)
    terrain.steps.ravel()[marked] = 0
    labels.ravel()[marked] = markers.ravel()[marked]
    _measure_plateaus(spans, terrain, near)
    return flood(terrain, labels, near, spans)


def flood(
    terrain: Terrain, markers: np.ndarray, near: Neighborhood, spans: Spans | None = None
) -> np.ndarray:
    """Spreads the markers' labels, in place."""
    spans, links = spans or all_of(markers), np.empty(markers.size, np.uint32)
    spans.share(_choose_outlets, *_flat(terrain, near), links)
    spans.share(_descend, links, markers.ravel())
    return markers


def _slopes(spans: Spans, relief: np.ndarray, near: Neighborhood) -> Terrain:
    """The terrain within the spans, with all its plateaus still stagnant."""
    terrain = Terrain(np.empty(relief.shape, near.set_type), np.empty(relief.shape, np.int32))
    levels = relief.view(np.uint8) if relief.dtype == bool else relief
    lowest, found = (Scratch(relief.shape[1], dtype) for dtype in (levels.dtype, near.set_type))
    spans.share(_find_outlets, levels, near.rows, touching(near), lowest, found, *terrain)
    return terrain


def _measure_plateaus(spans: Spans, terrain: Terrain, near: Neighborhood) -> None:
    spans.share(_find_rims, *_flat(terrain, near))
    _cross_plateaus(spans.ends, *_flat(terrain, near), np.empty(spans.pixels + 1, np.int32))


def _basins(spans: Spans, levels: np.ndarray, near: Neighborhood) -> tuple[np.ndarray, np.ndarray]:
    """Areas, numbered from 1, whose pixels reach one of them without climbing; and those bottom pixels."""
    links, is_bottom = np.empty(levels.size, np.uint32), np.zeros(levels.size, bool)
    spans.share(_link_down, *_flat(_slopes(spans, levels, near), near), links, is_bottom)
    bottoms, basins = np.flatnonzero(is_bottom), np.zeros(levels.size, np.int32)
    basins[bottoms] = np.arange(1, len(bottoms) + 1)
    spans.share(_descend, links, basins)
    return basins.reshape(levels.shape), bottoms


def _flat(terrain: Terrain, near: Neighborhood) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With the offset of each neighbour in the flat image."""
    offsets = [(dz * near.rows + dy) * terrain.steps.shape[1] + dx for dz, dy, dx in near.shifts]
    return terrain.outlets.ravel(), terrain.steps.ravel(), np.array(offsets)


@inline
def _first(offsets: np.ndarray, members: int | np.integer) -> int:
    """The offset of the first in a set of neighbours. `members &= members - 1` takes it out."""
    return offsets[trailing_zeros(np.uint64(members))]


@jit
def _find_outlets(
    spans: np.ndarray,
    levels: np.ndarray,
    rows: int,
    shifts: np.ndarray,
    lowest: np.ndarray,
    found: np.ndarray,
    outlets: np.ndarray,
    steps: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Each loop takes one neighbour for a whole span, which lets it use vector instructions."""
    for start, stop in spans[first:last]:
        y, left = divmod(start, levels.shape[1])
        own = levels[y]
        right = min(left + -(-(stop - start) // _VECTOR) * _VECTOR, len(own))
        for x in range(np.uintp(left), np.uintp(right)):
            lowest[x], found[x] = own[x], 0
        for dz, dy, dx, bit in shifts:
            v, begin, end = shifted(levels, rows, y, left, right, dz, dy, dx)
            neighbors = levels[v, begin + dx : end + dx]
            _compare(neighbors, found.dtype.type(bit), lowest[begin:end], found[begin:end])
        for x in range(np.uintp(left), np.uintp(left + stop - start)):
            outlets[y, x], steps[y, x] = found[x], STAGNANT if lowest[x] == own[x] else 0


@inline
def _compare(neighbors: np.ndarray, member: np.integer, lowest: np.ndarray, outlets: np.ndarray) -> None:
    for x in range(len(neighbors)):
        level, least, found = neighbors[x], lowest[x], outlets[x]
        outlets[x] = member if level < least else found | member if level == least else found
        lowest[x] = level if level < least else least


@jit
def _find_rims(
    spans: np.ndarray, outlets: np.ndarray, steps: np.ndarray, offsets: np.ndarray, first: int, last: int
) -> None:
    """Mark the pixels that are one step from a way down. Bands look only for 0, which none of them writes."""
    for start, stop in spans[first:last]:
        for pixel in range(start, stop):
            if steps[pixel] == STAGNANT:
                level = np.int64(outlets[pixel])
                while level and steps[pixel + _first(offsets, level)]:
                    level &= level - 1
                if level:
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
        level = np.int64(outlets[pixel])
        while level:
            neighbor = pixel + _first(offsets, level)
            if steps[neighbor] == STAGNANT:
                steps[neighbor] = steps[pixel] + 1
                queue[tail] = neighbor
                tail += 1
            level &= level - 1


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
            lowest = np.int64(outlets[pixel])
            while lowest:
                neighbor = pixel + _first(offsets, lowest)
                further = 0 if steps[neighbor] == STAGNANT else steps[neighbor]
                if further < fewest:
                    best, fewest = neighbor, further
                lowest &= lowest - 1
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
            offset = _first(offsets, outlets[pixel]) if outlets[pixel] else 0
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
