import math

import numpy as np

from ...backends import progress


def distance(background: np.ndarray) -> np.ndarray:
    height, width = background.shape
    gaps = [[0 if pixel else math.inf for pixel in row] for row in progress.listed(background)]
    for y in progress.rows(height - 1):
        gaps[y + 1] = [min(own, above + 1) for own, above in zip(gaps[y + 1], gaps[y], strict=True)]
    for rise in progress.rows(height - 1):
        y = height - 2 - rise
        gaps[y] = [min(own, below + 1) for own, below in zip(gaps[y], gaps[y + 1], strict=True)]
    result = np.empty((height, width), np.float32)
    for y in progress.rows(height):
        result[y] = _along_row(gaps[y])
    return result


def _along_row(gaps: list[float]) -> list[float]:
    """Each column is nearest to one stretch of the row at most, and the stretches come in order."""
    stretches: list[tuple[float, int, float]] = []  # the first x, the column, its gap
    for column, gap in enumerate(gaps):
        if gap == math.inf:
            continue
        while stretches:
            since, other, other_gap = stretches[-1]
            first = (column**2 + gap**2 - other**2 - other_gap**2) // (2 * (column - other)) + 1
            if first > since:
                break
            stretches.pop()
        stretches.append((first if stretches else 0, column, gap))

    distances = [math.inf] * len(gaps)
    if stretches:
        for x in reversed(range(len(gaps))):
            while stretches[-1][0] > x:
                stretches.pop()
            _, column, gap = stretches[-1]
            distances[x] = math.sqrt((x - column) ** 2 + gap**2)
    return distances
