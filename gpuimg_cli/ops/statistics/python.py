import bisect
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...backends import progress
from . import counted


def value_range(image: np.ndarray, channels: range) -> tuple[Any, Any] | None:
    least, greatest = math.inf, -math.inf
    for value in _samples(image, channels):
        least, greatest = min(least, value), max(greatest, value)
    return (least, greatest) if least <= greatest else None


def count_integers(image: np.ndarray, least: int, shift: int, bins: int) -> np.ndarray:
    counts = [0] * bins
    for value in _samples(image):
        counts[(value - least) >> shift] += 1
    return np.array(counts)


def count_floats(image: np.ndarray, starts: np.ndarray) -> np.ndarray:
    edges, counts = starts.tolist(), [0] * len(starts)
    for value in _samples(image):
        counts[bisect.bisect_right(edges, value) - 1] += 1
    return np.array(counts)


def neighbours(image: np.ndarray, fractions: Sequence[float]) -> tuple[int, list[Any]]:
    ordered = sorted(_samples(image))
    ranks = [fraction * (len(ordered) - 1) for fraction in fractions if ordered]
    return len(ordered), [(ordered[math.floor(rank)], ordered[math.ceil(rank)]) for rank in ranks]


def distances(image: np.ndarray, centre: np.floating) -> np.ndarray:
    middle, most = float(centre), float(np.finfo(centre.dtype).max)
    result = np.empty(image.shape, centre.dtype)
    for y in progress.rows(len(image)):
        row = image[y].ravel().tolist()
        result[y].flat = [
            min(abs(value - middle), most) if math.isfinite(value) else math.nan for value in row
        ]
    return result


def _samples(image: np.ndarray, channels: range | None = None) -> Iterator[Any]:
    pixels = image.reshape(*image.shape[:2], -1)
    channels = counted(image) if channels is None else channels
    for y in progress.rows(len(pixels)):
        for pixel in pixels[y].tolist():
            for value in pixel[channels.start : channels.stop]:
                if math.isfinite(value):
                    yield value
