import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...backends import progress
from .fixed import BITS, DIGIT, DIGIT_BITS, LEAST_EXPONENT
from .tallies import Intensities, Outlines, Tallies

Places = list[tuple[int, int]]


def tally(labels: np.ndarray, highest: int, grey: np.ndarray | None) -> Callable[[], Tallies]:
    objects: list[Places] = [[] for _ in range(highest)]
    for y in progress.rows(len(labels)):
        for x, label in enumerate(labels[y].tolist()):
            if label:
                objects[label - 1].append((x, y))
    outlines = Outlines(*np.array([_outline(places) for places in objects], np.int64).reshape(-1, 7).T)
    intensities = None if grey is None else _intensities(objects, progress.listed(grey))
    return lambda: (outlines, intensities)


def _outline(places: Places) -> list[int]:
    xs, ys = zip(*places or [(0, 0)], strict=True)
    return [len(places), sum(xs), sum(ys), min(xs), min(ys), max(xs) + 1, max(ys) + 1]


def _intensities(objects: list[Places], rows: list[list[Any]]) -> Intensities:
    known, ends = np.zeros(len(objects), np.int64), np.zeros((2, len(objects)))
    sums = np.zeros((3, 3, len(objects)), np.int64)
    for index in progress.rows(len(objects)):
        places = [(x, y) for x, y in objects[index] if not math.isnan(rows[y][x])]
        if values := [rows[y][x] for x, y in places]:
            known[index], ends[:, index] = len(values), (min(values), max(values))
            total = moment_x = moment_y = 0
            for (x, y), weight in zip(places, in_units(values), strict=True):
                total, moment_x, moment_y = total + weight, moment_x + weight * x, moment_y + weight * y
            for digits, number in zip(sums, (total, moment_x, moment_y), strict=True):
                digits[:, index] = number & DIGIT, number >> DIGIT_BITS & DIGIT, number >> BITS
    return Intensities(known, *ends, *sums)


def in_units(values: list[Any]) -> list[int]:
    """The whole numbers that stand for the values of one object."""
    if not isinstance(values[0], float):
        return values
    largest = max(map(abs, values))
    exponent = max(math.frexp(largest)[1] - BITS, LEAST_EXPONENT)
    return [0 if largest == math.inf else int(math.ldexp(value, -exponent)) for value in values]
