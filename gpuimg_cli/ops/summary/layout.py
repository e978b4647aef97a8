"""The 64-bit numbers that the kernel leaves for its host code. All start at 0.

The first two are the ends of `measure.patches`, and rise. The others are sums. From `TOTAL` on come those of
each digit, and then those of the low and the high digit of each product of two digits.
"""

from itertools import combinations_with_replacement

LEAST, GREATEST, PIXELS, SATURATED, TOTAL = range(5)


def pairs(digits: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(digits), 2))


def size(digits: int) -> int:
    return TOTAL + digits + 2 * len(pairs(digits))
