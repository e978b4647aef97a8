import math

import numpy as np

from ...backends import progress

Grid = list[list[float]]


def subtract_background(image: np.ndarray, tall: int, wide: int) -> np.ndarray:
    if image.ndim == 3:
        return np.dstack([subtract_background(plane, tall, wide) for plane in np.moveaxis(image, 2, 0)])
    height, width = image.shape
    pixels = progress.listed(image)
    medians = filled(tile_medians(pixels, tall, wide))
    across = [[between(row, x, wide) for row in medians] for x in range(width)]
    result = np.empty((height, width), np.float32)
    with np.errstate(all="ignore"):
        for y in progress.rows(height):
            for x, value in enumerate(pixels[y]):
                flat = value - between(across[x], y, tall)
                result[y, x] = math.nan if math.isnan(flat) else flat
    return result


def tile_medians(pixels: Grid, tall: int, wide: int) -> Grid:
    medians = []
    for down in progress.rows(-(-len(pixels) // tall)):
        rows, line = pixels[down * tall : (down + 1) * tall], []
        for left in range(0, len(rows[0]), wide):
            values = sorted(
                value for row in rows for value in row[left : left + wide] if math.isfinite(value)
            )
            count = len(values)
            line.append(
                values[(count - 1) // 2] * 0.5 + values[count // 2] * 0.5 + 0.0 if count else math.nan
            )
        medians.append(line)
    return medians


def filled(medians: Grid) -> Grid:
    def mean_around(y: int, x: int) -> float:
        total, count = 0.0, 0
        for row in medians[max(y - 1, 0) : y + 2]:
            for median in row[max(x - 1, 0) : x + 2]:
                if not math.isnan(median):
                    total, count = total + median, count + 1
        return total / max(count, 1)

    return [
        [mean_around(y, x) if math.isnan(median) else median for x, median in enumerate(row)]
        for y, row in enumerate(medians)
    ]


def between(centres: list[float], pixel: int, tile: int) -> float:
    index, steps = divmod(pixel - tile // 2, tile)
    first, second = centres[max(index, 0)], centres[min(index + 1, len(centres) - 1)]
    return first + (second - first) * ((steps + (0 if tile % 2 else 0.5)) * (1 / tile))
