"""The part of a relief that the multicore backend's loops visit, so that they spend no time on walls."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit
from ...backends.scans import run_end
from .neighborhood import Neighborhood

#: A narrower wall costs less to visit than a new span does to start.
_NARROW = 16


class Spans(NamedTuple):
    #: (start, stop) in the flat image, each within a row. They hold all pixels but walls, and some walls.
    ends: np.ndarray
    pixels: int

    def share(self, loop: Callable[..., Any], *args: Any) -> list[Any]:
        """Call `loop(ends, *args, first, last)` for bands of the spans."""
        count = max(len(self.ends), 1)
        return over_bands(loop, (count, self.pixels // count), self.ends, *args)


def all_of(image: np.ndarray) -> Spans:
    starts = np.arange(len(image)) * image.shape[1]
    return Spans(np.stack([starts, starts + image.shape[1]], axis=1), image.size)


def wall_in(levels: np.ndarray, mask: np.ndarray) -> Spans:
    """Make the levels outside the mask NaN, and give the rest."""
    height, width = mask.shape
    room = np.empty((height * (width // _NARROW + 1), 2), np.int64)
    ends = room[: _find_spans(mask.view(np.uint8), levels, room)]
    return Spans(ends, int(np.diff(ends).sum()))


def touching(near: Neighborhood) -> np.ndarray:
    """(dz, dy, dx) of each neighbour that touches, and its bit in a set."""
    members = near.touching
    return np.array([(*shift, 1 << bit) for bit, shift in enumerate(near.shifts) if members >> bit & 1])


@inline
def shifted(
    image: np.ndarray, rows: int, y: int, left: int, right: int, dz: int, dy: int, dx: int
) -> tuple[int, int, int]:
    """The row of a span's neighbours at this shift, and the columns (first, end) of those that have one."""
    height, width = image.shape
    v = y + dz * rows + dy
    if 0 <= y % rows + dy < rows and 0 <= v < height:
        return v, max(left, -dx), min(right, width - dx)
    return y, 1, 1


@jit
def _find_spans(mask: np.ndarray, levels: np.ndarray, ends: np.ndarray) -> int:
    count, width = 0, mask.shape[1]
    for y in range(len(mask)):
        row, end, last = mask[y], 0, -_NARROW
        while end < width:
            x, end = end, run_end(row, end)
            if not row[x]:
                levels[y, x:end] = np.nan
                continue
            if x - last >= _NARROW:
                ends[count, 0] = y * width + x
                count += 1
            ends[count - 1, 1], last = y * width + end, end
    return count
