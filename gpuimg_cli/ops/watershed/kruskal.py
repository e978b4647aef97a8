"""How high each basin fills, for the multicore backend: Kruskal's algorithm on the passes between basins.

Basin 0 is the sea. A seed, where water enters, is a pass from its basin to the sea. A basin fills to the pass
that first joins it to the sea.
"""

from itertools import pairwise

import numpy as np

from ...backends.jit import Scratch, inline, jit
from .neighborhood import Neighborhood
from .spans import Spans, shifted, touching

#: The pixels whose passes are gathered at once.
_CHUNK = 2**17
#: The slots of the table that remembers recent pairs of basins, so that most are listed only once.
_SLOTS = 2**13


def water_levels(
    spans: Spans, levels: np.ndarray, basins: np.ndarray, seeds: np.ndarray, near: Neighborhood
) -> np.ndarray:
    """By basin, as the seeds are. NaN stands for no seed, and for a basin that no water reaches."""
    width, fed = levels.shape[1], np.flatnonzero(seeds == seeds)
    _, following = np.split(touching(near), 2)
    given = levels, basins, near.rows, following, Scratch(_SLOTS, np.int64), Scratch(width, np.int64)
    _find_passes.prepare(spans.ends, *given, fed, seeds)

    def gather(ends: np.ndarray, first: int, last: int) -> list[tuple[np.ndarray, np.ndarray]]:
        room, ends = len(following) * min(_CHUNK + width, spans.pixels), ends[first:last]
        pairs, heights, found = np.empty(room, np.int64), np.empty(room, levels.dtype), []
        cuts = np.flatnonzero(np.diff(np.diff(ends).cumsum() // _CHUNK)) + 1
        for begin, end in pairwise([0, *cuts, len(ends)]):
            count = _find_passes(ends[begin:end], *given, pairs, heights)
            found.append((pairs[:count].copy(), heights[:count].copy()))
        return found

    chunks = [(fed, seeds[fed]), *(chunk for band in spans.share(gather) for chunk in band)]
    pairs, heights = map(np.concatenate, zip(*chunks, strict=True))
    order = np.argsort(heights)
    water = np.full_like(seeds, np.nan)
    _join(pairs[order], heights[order], *(np.arange(len(water), dtype=np.int32) for _ in range(2)), water)
    return water


@jit
def _find_passes(
    spans: np.ndarray,
    levels: np.ndarray,
    basins: np.ndarray,
    rows: int,
    following: np.ndarray,
    recent: np.ndarray,
    columns: np.ndarray,
    pairs: np.ndarray,
    heights: np.ndarray,
) -> int:
    """List the pairs of basins that touch, each in one number, with the height at which they do."""
    count = 0
    for start, stop in spans:
        y, left = divmod(start, levels.shape[1])
        for dz, dy, dx, _ in following:
            v, first, end = shifted(levels, rows, y, left, left + stop - start, dz, dy, dx)
            here, there = basins[y, first:end], basins[v, first + dx : end + dx]
            near, far = levels[y, first:end], levels[v, first + dx : end + dx]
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
def _join(
    pairs: np.ndarray, heights: np.ndarray, parents: np.ndarray, ring: np.ndarray, water: np.ndarray
) -> None:
    """Take the passes from the lowest up. A group's basins are linked in a ring; at first each is alone."""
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
