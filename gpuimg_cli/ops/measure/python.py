import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from ...backends import progress
from .fixed import BITS, DIGIT, DIGIT_BITS, LEAST_EXPONENT, ZOOMED_BITS, is_wide
from .tallies import Intensities, Outlines, Spreads, Tallies

Places = list[tuple[int, int]]


def tally(
    labels: np.ndarray, highest: int, grey: np.ndarray | None, known: np.ndarray
) -> Callable[[], Tallies]:
    objects = _objects(labels, highest)
    outlines = Outlines(*np.array([_outline(places) for places in objects], np.int64).reshape(-1, 7).T)
    objects = objects if known is labels else _objects(known, highest)
    intensities = None if grey is None else _intensities(objects, progress.listed(grey))
    return lambda: (outlines, intensities)


def spread(labels: np.ndarray, highest: int, grey: np.ndarray, known: np.ndarray) -> Callable[[], Spreads]:
    area = np.array([len(places) for places in _objects(labels, highest)], np.int64)
    objects, rows = _objects(known, highest), progress.listed(grey)
    count, ends, sums = np.zeros_like(area), np.zeros((2, highest)), np.zeros((2, 2, highest), np.int64)
    for index in progress.rows(highest):
        if values := [rows[y][x] for x, y in objects[index] if not math.isnan(rows[y][x])]:
            count[index], ends[:, index] = len(values), (min(values), max(values))
            squares = _zoomed_squares(values) if is_wide(grey.dtype) else [value * value for value in values]
            for digits, number in zip(sums, (sum(in_units(values)), sum(squares)), strict=True):
                digits[:, index] = number & DIGIT, number >> DIGIT_BITS
    return lambda: Spreads(area, count, *ends, *sums)


def elect(labels: np.ndarray, highest: int, parents: np.ndarray) -> Callable[[], np.ndarray]:
    rows, winners = progress.listed(parents), []
    for places in filter(None, _objects(labels, highest)):
        votes = Counter(rows[y][x] for x, y in places if rows[y][x])
        winners.append(max(sorted(votes), key=votes.__getitem__, default=0))
    return lambda: np.array(winners, np.int64)


def _objects(labels: np.ndarray, highest: int) -> list[Places]:
    objects: list[Places] = [[] for _ in range(highest)]
    for y in progress.rows(len(labels)):
        for x, label in enumerate(labels[y].tolist()):
            if label:
                objects[label - 1].append((x, y))
    return objects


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
    return [int(value) for value in _scaled(values)]


def _scaled(values: list[Any]) -> list[Any]:
    if not isinstance(values[0], float):
        return values
    largest = max(map(abs, values))
    exponent = max(math.frexp(largest)[1] - BITS, LEAST_EXPONENT)
    return [0 if largest == math.inf else math.ldexp(value, -exponent) for value in values]


def _zoomed_squares(values: list[Any]) -> list[int]:
    scaled = _scaled(values)
    origin = min(scaled)
    zoom = 2.0 ** (ZOOMED_BITS - math.frexp(max(max(scaled) - origin, 1))[1])
    return [int(zoomed * zoomed) for zoomed in ((value - origin) * zoom for value in scaled)]
