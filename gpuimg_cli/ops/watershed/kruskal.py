"""How high each basin fills, for the multicore backend: Kruskal's algorithm on the passes between basins.

Basin 0 is the sea. A seed, where water enters, is a pass from its basin to the sea. A basin fills to the pass
that first joins it to the sea.
"""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit

#: The pixels whose passes are gathered at once. Each has four at most.
_CHUNK = 2**17
#: The slots of the table that remembers recent pairs of basins, so that most are listed only once.
_SLOTS = 2**13


def water_levels(levels: np.ndarray, basins: np.ndarray, seeds: np.ndarray, connectivity: int) -> np.ndarray:
    """By basin, as the seeds are. NaN stands for no seed, and for a basin that no water reaches."""
    height, width = levels.shape
    rows = max(_CHUNK // width, 1)

    def gather(top: int, bottom: int) -> list[tuple[np.ndarray, np.ndarray]]:
        room = 4 * min(rows, height) * width
        pairs, heights, found = np.empty(room, np.int64), np.empty(room, levels.dtype), []
        for first in range(top, bottom, rows):
            count = find_passes(levels, basins, corners, pairs, heights, first, min(first + rows, bottom))
            found.append((pairs[:count].copy(), heights[:count].copy()))
        return found

    corners, fed = connectivity == 8, np.flatnonzero(seeds == seeds)
    find_passes = _find_passes.specialize(levels, basins, corners, fed, seeds, 0, 0)
    chunks = [(fed, seeds[fed]), *(chunk for band in over_bands(gather, levels.shape) for chunk in band)]
    pairs, heights = map(np.concatenate, zip(*chunks, strict=True))
    order = np.argsort(heights)
    water = np.full_like(seeds, np.nan)
    _join(pairs[order], heights[order], water)
    return water


@jit
def _find_passes(
    levels: np.ndarray,
    basins: np.ndarray,
    corners: bool,
    pairs: np.ndarray,
    heights: np.ndarray,
    top: int,
    bottom: int,
) -> int:
    """List the pairs of basins that touch, each in one number, with the height at which they do."""
    height, width = levels.shape
    recent, count = np.zeros(_SLOTS, np.int64), 0
    columns = np.empty(width, np.int64)
    for y in range(top, bottom):
        for dy, dx in ((0, 1), (1, 0), (1, -1), (1, 1)):
            if y + dy == height or (dy and dx and not corners):
                continue
            first, end = max(-dx, 0), width - max(dx, 0)
            here, there = basins[y, first:end], basins[y + dy, first + dx : end + dx]
            near, far = levels[y, first:end], levels[y + dy, first + dx : end + dx]
            for x in columns[: _borders(here, there, columns)]:
                low, high = min(here[x], there[x]), max(here[x], there[x])
                pair, level = np.int64(low) << 32 | high, max(near[x], far[x])
                slot = (low * 40503 + high) & (_SLOTS - 1)
                entry = recent[slot]
                if entry < count and pairs[entry] == pair:
                    heights[entry] = min(heights[entry], level)
                else:
                    pairs[count], heights[count], recent[slot] = pair, level, count
                    count += 1
    return count


@inline
def _borders(here: np.ndarray, there: np.ndarray, columns: np.ndarray) -> int:
    """List where two rows lie in different basins, with no branch to guess wrong. 0 is a wall here."""
    count = 0
    for x in range(len(here)):
        columns[count] = x
        count += (here[x] != there[x]) & (here[x] != 0) & (there[x] != 0)
    return count


@jit
def _join(pairs: np.ndarray, heights: np.ndarray, water: np.ndarray) -> None:
    """Take the passes from the lowest up. The basins of a group are linked in a ring."""
    parents, ring = np.arange(len(water), dtype=np.int32), np.arange(len(water), dtype=np.int32)
    for index in range(len(pairs)):
        one, other = _root(parents, pairs[index] >> 32), _root(parents, pairs[index] & 0xFFFFFFFF)
        low, high = min(one, other), max(one, other)
        if low == high:
            continue
        parents[high] = low
        if low:
            ring[low], ring[high] = ring[high], ring[low]
        else:
            while np.isnan(water[high]):
                water[high] = heights[index]
                high = ring[high]


@inline
def _root(parents: np.ndarray, basin: int) -> int:
    while parents[basin] != basin:
        parents[basin] = parents[parents[basin]]
        basin = parents[basin]
    return basin
