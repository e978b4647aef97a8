import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from .terrain import NEIGHBORS, STAGNANT, TOUCHING, Terrain

#: The entries of one list in `_offsets`.
_LIST = len(NEIGHBORS) + 1


def survey(relief: np.ndarray, connectivity: int) -> tuple[Terrain, np.ndarray]:
    """The terrain, and which pixels lie in its minima."""
    height, width = relief.shape
    outlets, steps = np.empty(relief.shape, np.uint8), np.empty(relief.shape, np.int32)
    levels = relief.view(np.uint8) if relief.dtype == bool else relief
    over_bands(_find_outlets, height, levels, TOUCHING[connectivity], outlets, steps)
    offsets = _offsets(width)
    over_bands(_find_rims, height, outlets.ravel(), steps.ravel(), offsets, width)
    _cross_plateaus(outlets.ravel(), steps.ravel(), offsets, np.empty(relief.size, np.int32))
    return Terrain(outlets, steps), steps == STAGNANT


def flood(terrain: Terrain, markers: np.ndarray) -> np.ndarray:
    """Spreads the markers' labels, in place."""
    height, width = markers.shape
    outlets, steps = terrain.outlets.ravel(), terrain.steps.ravel()
    links = np.empty(markers.size, np.int32)
    over_bands(_choose_outlets, height, outlets, steps, _offsets(width), links, width)
    over_bands(_descend, height, links, markers.ravel(), width)
    return markers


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
