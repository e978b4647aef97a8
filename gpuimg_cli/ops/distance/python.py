import math

import numpy as np

from ...backends import progress
from .metric import Metric


def distance(mask: np.ndarray, metric: Metric) -> np.ndarray:
    rows = [[math.inf if pixel else 0 for pixel in row] for row in progress.listed(mask)]
    squares = np.array(rows, object).reshape(metric.shape)
    for axis, weight in enumerate(metric.weights):
        lines = np.moveaxis(squares, axis, -1)
        places = list(np.ndindex(lines.shape[:-1]))
        for line in progress.rows(len(places)):
            lines[places[line]] = _lowered(lines[places[line]].tolist(), weight)
    result, unit = np.empty(mask.shape, np.float32), 1 / metric.weights[-1]
    for y in progress.rows(len(result)):
        result[y] = [math.sqrt(square * unit) for square in squares.reshape(result.shape)[y]]
    return result


def _lowered(squares: list[float], weight: int) -> list[float]:
    """Each place is nearest to one stretch of the line at most, and the stretches come in order."""
    stretches: list[tuple[float, int, float]] = []  # the first x, the place, its square
    for place, square in enumerate(squares):
        if square == math.inf:
            continue
        while stretches:
            since, other, other_square = stretches[-1]
            excess = weight * (place**2 - other**2) + square - other_square
            first = excess // (2 * weight * (place - other)) + 1
            if first > since:
                break
            stretches.pop()
        stretches.append((first if stretches else 0, place, square))

    if stretches:
        for x in reversed(range(len(squares))):
            while stretches[-1][0] > x:
                stretches.pop()
            _, place, square = stretches[-1]
            squares[x] = weight * (x - place) ** 2 + square
    return squares
