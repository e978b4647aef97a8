import math

import numpy as np

from ...backends import progress


def peaks_and_relief(depth: np.ndarray, solid: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
    height, width = depth.shape
    values, inside = progress.listed(depth), progress.listed(solid)
    across = []
    for y in progress.rows(height):
        row = [-math.inf if math.isnan(value) else value for value in values[y]]
        across.append([max(row[max(x - radius, 0) : x + radius + 1]) for x in range(width)])
    peaks, relief = np.empty((height, width), bool), np.empty_like(depth)
    for y in progress.rows(height):
        near = across[max(y - radius, 0) : y + radius + 1]
        peaks[y] = [inside[y][x] and all(row[x] <= values[y][x] for row in near) for x in range(width)]
        relief[y] = [-value for value in values[y]]
    return peaks, relief


def unreached(labels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    result = np.empty(labels.shape, bool)
    for y in progress.rows(len(labels)):
        pairs = zip(solid[y].tolist(), labels[y].tolist(), strict=True)
        result[y] = [inside and not label for inside, label in pairs]
    return result


def append(labels: np.ndarray, count: int, others: np.ndarray, more: int) -> int:
    for y in progress.rows(len(labels)):
        for x, other in enumerate(others[y].tolist()):
            if other:
                labels[y, x] = count + other
    return count + more
