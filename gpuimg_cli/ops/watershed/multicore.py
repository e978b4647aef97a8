import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from .kruskal import water_levels
from .terrain import NEIGHBORS, STAGNANT, TOUCHING, Terrain, level_type

#: The entries of one list in `_offsets`.
_LIST = len(NEIGHBORS) + 1


def overlap(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels where both are nonzero, and not NaN."""
    return (image != 0) & (image == image) & (other != 0)


def survey(relief: np.ndarray, connectivity: int) -> tuple[Terrain, np.ndarray]:
    """The terrain, and which pixels lie in its minima."""
    terrain = _slopes(relief, connectivity)
    _measure_plateaus(terrain)
    return terrain, terrain.steps == STAGNANT


def fill_shallows(relief: np.ndarray, depth: float, connectivity: int) -> np.ndarray:
    """The reconstruction by erosion of relief + depth."""
    levels = relief.astype(level_type(relief.dtype))
    basins, bottoms = _basins(levels, connectivity)
    with np.errstate(over="ignore"):
        seeds = np.append(levels.dtype.type(np.nan), levels.ravel()[bottoms] + depth)
    over_bands(_raise, levels.shape, levels, basins, water_levels(levels, basins, seeds, connectivity))
    return levels


def reopen(
    terrain: Terrain, filled: np.ndarray, relief: np.ndarray, minima: np.ndarray, connectivity: int
) -> Terrain:
    """The terrain once the minima of `filled` are back at the relief's levels. No plateau's steps change."""
    np.copyto(filled, relief, where=minima)
    return Terrain(_slopes(filled, connectivity).outlets, terrain.steps)


def flood_from(
    relief: np.ndarray, markers: np.ndarray, mask: np.ndarray | None, connectivity: int
) -> np.ndarray:
    levels = relief.astype(level_type(relief.dtype))
    if mask is not None:
        np.copyto(levels, np.nan, where=~mask)
    marked = np.flatnonzero((markers != 0) & (levels == levels))
    basins, bottoms = _basins(levels, connectivity)
    seeds = np.full(len(bottoms) + 1, np.nan, levels.dtype)
    np.fmin.at(seeds, basins.ravel()[marked], levels.ravel()[marked])
    over_bands(_raise, levels.shape, levels, basins, water_levels(levels, basins, seeds, connectivity))

    terrain, labels = _slopes(levels, connectivity), np.zeros(levels.shape, np.int32)
    terrain.steps.ravel()[marked] = 0
    labels.ravel()[marked] = markers.ravel()[marked]
    _measure_plateaus(terrain)
    return flood(terrain, labels)


def flood(terrain: Terrain, markers: np.ndarray) -> np.ndarray:
    """Spreads the markers' labels, in place."""
    height, width = markers.shape
    outlets, steps = terrain.outlets.ravel(), terrain.steps.ravel()
    links = np.empty(markers.size, np.int32)
    over_bands(_choose_outlets, (height, width), outlets, steps, _offsets(width), links, width)
    over_bands(_descend, (height, width), links, markers.ravel(), width)
    return markers


def _slopes(relief: np.ndarray, connectivity: int) -> Terrain:
    """The terrain with all its plateaus still stagnant."""
    terrain = Terrain(np.empty(relief.shape, np.uint8), np.empty(relief.shape, np.int32))
    levels = relief.view(np.uint8) if relief.dtype == bool else relief
    over_bands(_find_outlets, levels.shape, levels, TOUCHING[connectivity], *terrain)
    return terrain


def _measure_plateaus(terrain: Terrain) -> None:
    height, width = terrain.steps.shape
    outlets, steps, offsets = terrain.outlets.ravel(), terrain.steps.ravel(), _offsets(width)
    over_bands(_find_rims, (height, width), outlets, steps, offsets, width)
    _cross_plateaus(outlets, steps, offsets, np.empty(steps.size, np.int32))


def _basins(levels: np.ndarray, connectivity: int) -> tuple[np.ndarray, np.ndarray]:
    """Areas, numbered from 1, whose pixels reach one of them without climbing; and those bottom pixels."""
    height, width = levels.shape
    outlets, steps = (part.ravel() for part in _slopes(levels, connectivity))
    links, is_bottom = np.empty(levels.size, np.int32), np.empty(levels.size, bool)
    over_bands(_link_down, (height, width), outlets, steps, _offsets(width), links, is_bottom, width)
    bottoms, basins = np.flatnonzero(is_bottom), np.zeros(levels.size, np.int32)
    basins[bottoms] = np.arange(1, len(bottoms) + 1)
    over_bands(_descend, (height, width), links, basins, width)
    return basins.reshape(levels.shape), bottoms


def _offsets(width: int) -> np.ndarray:
    """For each set of neighbours, a list of their offsets in the flat image, which a 0 ends."""
    offsets = np.zeros((256, _LIST), np.int64)
    for members, row in enumerate(offsets):
        chosen = [dy * width + dx for bit, (dy, dx) in enumerate(NEIGHBORS) if members >> bit & 1]
        row[: len(chosen)] = chosen
    return offsets.ravel()


@jit
def _find_outlets(
    levels: np.ndarray, touching: int, outlets: np.ndarray, steps: np.ndarray, top: int, bottom: int
) -> None:
    """Each loop takes one neighbour for a whole row, which lets it use vector instructions."""
    for y in range(top, bottom):
        lowest = levels[y].copy()
        outlets[y] = 0
        for bit in range(len(NEIGHBORS)):
            dy, dx = NEIGHBORS[bit]
            if touching >> bit & 1 and 0 <= y + dy < len(levels):
                first, end = max(-dx, 0), len(lowest) - max(dx, 0)
                neighbors = levels[y + dy, first + dx : end + dx]
                _compare(neighbors, np.uint8(1 << bit), lowest[first:end], outlets[y, first:end])
        for x in range(len(lowest)):
            steps[y, x] = STAGNANT if lowest[x] == levels[y, x] else 0


@inline
def _compare(neighbors: np.ndarray, member: np.uint8, lowest: np.ndarray, outlets: np.ndarray) -> None:
    for x in range(len(neighbors)):
        level, least, found = neighbors[x], lowest[x], outlets[x]
        outlets[x] = member if level < least else np.uint8(found | member) if level == least else found
        lowest[x] = level if level < least else least


@jit
def _find_rims(
    outlets: np.ndarray, steps: np.ndarray, offsets: np.ndarray, width: int, top: int, bottom: int
) -> None:
    """Mark the pixels that are one step from a way down. Bands look only for 0, which none of them writes."""
    for pixel in range(top * width, bottom * width):
        if steps[pixel] == STAGNANT:
            entry = outlets[pixel] * _LIST
            while offsets[entry] and steps[pixel + offsets[entry]]:
                entry += 1
            if offsets[entry]:
                steps[pixel] = 1


@jit
def _cross_plateaus(outlets: np.ndarray, steps: np.ndarray, offsets: np.ndarray, queue: np.ndarray) -> None:
    """A breadth-first search from the rims."""
    head = tail = 0
    for pixel in range(len(steps)):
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
    outlets: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    links: np.ndarray,
    width: int,
    top: int,
    bottom: int,
) -> None:
    """Link each pixel to the first of its outlets with the fewest steps. A minimum has none to go."""
    for pixel in range(top * width, bottom * width):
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
def _descend(links: np.ndarray, labels: np.ndarray, width: int, top: int, bottom: int) -> None:
    """Walk down to a labelled pixel, then label the path. Bands whose paths meet write the same labels."""
    for start in range(top * width, bottom * width):
        end = pixel = start
        while labels[end] == 0 and links[end] != end:
            end = links[end]
        while pixel != end:
            labels[pixel] = labels[end]
            pixel = links[pixel]


@jit
def _link_down(
    outlets: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    links: np.ndarray,
    is_bottom: np.ndarray,
    width: int,
    top: int,
    bottom: int,
) -> None:
    """Link each pixel to a lower neighbour, or else to a level one that comes before it."""
    for pixel in range(top * width, bottom * width):
        offset = offsets[outlets[pixel] * _LIST]
        stays = (steps[pixel] == STAGNANT) & (offset >= 0)
        links[pixel], is_bottom[pixel] = pixel if stays else pixel + offset, stays


@jit
def _raise(levels: np.ndarray, basins: np.ndarray, water: np.ndarray, top: int, bottom: int) -> None:
    """Lift each pixel to its basin's water level. Where that is NaN, so is the pixel."""
    for y in range(top, bottom):
        for x in range(levels.shape[1]):
            level, surface = levels[y, x], water[basins[y, x]]
            levels[y, x] = level if level > surface else surface
