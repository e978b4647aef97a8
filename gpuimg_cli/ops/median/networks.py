"""The median of a square of sorted columns, by minimum and maximum alone.

Sort the columns, then the rows, then the diagonals that run from lower left to upper right. Each sort leaves
the earlier ones intact, and rules out the places that more than half of the window is known to lie above, or
below (Paeth, 1990). The few that remain are sorted in the end.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

#: Each pair is a compare-and-swap, which leaves the lesser value in the first place.
Swaps = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Network:
    low: Callable[[Any, Any], Any]
    high: Callable[[Any, Any], Any]

    def sort(self, values: Sequence[Any]) -> list[Any]:
        return self.ranked(values, range(len(values)))

    def ranked(self, values: Sequence[Any], ranks: range) -> list[Any]:
        """The values that sorting would put in these places."""
        values = list(values)
        if len(values) == 5 and ranks == range(2, 3):
            # Neither the least nor the greatest of four can be the middle of five.
            a, b, c, d, e = values
            low, high = self.low, self.high
            values, ranks = [high(low(a, b), low(c, d)), low(high(a, b), high(c, d)), e], range(1, 2)
        for i, j, lesser, greater in _plan(len(values), ranks):
            a, b = values[i], values[j]
            values[i], values[j] = lesser and self.low(a, b), greater and self.high(a, b)
        return values[ranks.start : ranks.stop]

    def median(self, size: int, row: Callable[[int], Sequence[Any]]) -> Any:
        """`row(y)` has the value of rank y of each column. It is asked for late, to spare registers."""
        half = size * size // 2 + 1
        grid: dict[tuple[int, int], Any] = {}
        for y in range(size):
            open_ = [x for x in range(size) if max((y + 1) * (x + 1), (size - y) * (size - x)) <= half]
            places = range(open_[0], open_[-1] + 1)
            grid.update(zip(((y, x) for x in places), self.ranked(row(y), places), strict=True))

        def at_most(y: int, x: int) -> int:
            """How many values cannot exceed the one at this place, once the diagonals are sorted."""
            return sum(min(size, y + x - upper + 1) for upper in range(y + 1))

        finalists = []
        for total in range(2 * size - 1):
            diagonal = [(y, x) for y, x in grid if y + x == total]
            open_ = [
                rank
                for rank, (y, x) in enumerate(diagonal)
                if max(at_most(y, x), at_most(size - 1 - y, size - 1 - x)) <= half
            ]
            if open_:
                finalists += self.ranked([grid[place] for place in diagonal], range(open_[0], open_[-1] + 1))
        middle = len(finalists) // 2  # by symmetry, as many were ruled out above as below
        return self.ranked(finalists, range(middle, middle + 1))[0]


@functools.cache
def _plan(count: int, ranks: range) -> list[tuple[int, int, bool, bool]]:
    """The swaps that these ranks need, each with whether its lesser and its greater value are used."""
    swaps = _merge_exchange(count)
    mirrored = [(count - 1 - j, count - 1 - i) for i, j in swaps]
    plans = (_pruned(each, set(ranks)) for each in (swaps, mirrored))
    return min(plans, key=lambda plan: sum(lesser + greater for _, _, lesser, greater in plan))


def _pruned(swaps: Swaps, used: set[int]) -> list[tuple[int, int, bool, bool]]:
    plan = []
    for i, j in reversed(swaps):
        if used & {i, j}:
            plan.append((i, j, i in used, j in used))
            used |= {i, j}
    return plan[::-1]


def _merge_exchange(count: int) -> Swaps:
    """Batcher's sorting network."""
    powers = [1 << bit for bit in reversed(range((count - 1).bit_length()))]
    swaps = []
    for p in powers:
        for distance, phase in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            swaps += [(i, i + distance) for i in range(count - distance) if i & p == phase]
    return swaps
