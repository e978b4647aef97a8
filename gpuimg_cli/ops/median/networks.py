"""The median of a square of sorted columns, by minimum and maximum alone.

Sort the columns, then the rows, then the diagonals that run from lower left to upper right. Each sort
leaves the earlier ones intact, and in the end only three places can hold the median (Paeth, 1990).
The compiler drops every comparison whose result is not used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

#: The fewest compare-and-swap steps that sort so many values.
_SORTERS = {
    3: ((0, 1), (1, 2), (0, 1)),
    5: ((0, 1), (3, 4), (2, 4), (2, 3), (0, 3), (0, 2), (1, 4), (1, 3), (1, 2)),
}


@dataclass(frozen=True)
class Network:
    low: Callable[[Any, Any], Any]
    high: Callable[[Any, Any], Any]

    def sort(self, values: Sequence[Any]) -> list[Any]:
        values = list(values)
        for i, j in _SORTERS[len(values)]:
            values[i], values[j] = self.low(values[i], values[j]), self.high(values[i], values[j])
        return values

    def middle(self, values: Sequence[Any]) -> Any:
        """Of three or five values."""
        low, high = self.low, self.high
        if len(values) == 5:
            # Neither the least nor the greatest of four can be the middle of five.
            a, b, c, d, e = values
            values = high(low(a, b), low(c, d)), low(high(a, b), high(c, d)), e
        a, b, c = values
        return high(low(a, b), low(high(a, b), c))

    def median(self, columns: Sequence[Sequence[Any]]) -> Any:
        """Of three or five sorted columns."""
        size = len(columns)
        rows = list(zip(*columns, strict=True))
        if size == 3:
            return self.middle([reduce(self.high, rows[0]), self.middle(rows[1]), reduce(self.low, rows[2])])
        grid = [self.sort(row) for row in rows]
        above, on, below = (
            [grid[y][total - y] for y in range(size) if 0 <= total - y < size] for total in (3, 4, 5)
        )
        return self.middle([reduce(self.high, above), self.middle(on), reduce(self.low, below)])
