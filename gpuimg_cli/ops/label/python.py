from collections import Counter

import numpy as np

from ...backends import progress

SIDES = [(-1, 0), (0, -1), (0, 1), (1, 0)]
CORNERS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


def components(binary: np.ndarray, connectivity: int) -> tuple[np.ndarray, int, int]:
    """Flood each object from the first of its pixels that the scan meets."""
    height, width = binary.shape
    steps = SIDES + CORNERS if connectivity == 8 else SIDES
    pixels = progress.listed(binary)
    labels = [[0] * width for _ in range(height)]
    count = 0
    for y in progress.rows(height):
        for x in range(width):
            if pixels[y][x] and not labels[y][x]:
                count += 1
                labels[y][x] = count
                frontier = [(y, x)]
                while frontier:
                    row, column = frontier.pop()
                    for dy, dx in steps:
                        v, u = row + dy, column + dx
                        if 0 <= v < height and 0 <= u < width and pixels[v][u] and not labels[v][u]:
                            labels[v][u] = count
                            frontier.append((v, u))
    return np.array(labels, np.int32), count, sum(map(sum, pixels))


def drop(labels: np.ndarray, count: int, least: int, most: int, clear_border: bool) -> tuple[np.ndarray, int]:
    rows = progress.listed(labels)
    kept = {label for label, area in _areas(rows).items() if least <= area <= most}
    if clear_border:
        kept -= {*rows[0], *rows[-1], *(row[0] for row in rows), *(row[-1] for row in rows)}
    numbers = {label: number for number, label in enumerate(sorted(kept), 1)}
    result = [[numbers.get(label, 0) for label in rows[y]] for y in progress.rows(len(rows))]
    return np.array(result, np.int32), len(kept)


def _areas(rows: list[list[int]]) -> Counter[int]:
    return Counter(label for y in progress.rows(len(rows)) for label in rows[y] if label)
