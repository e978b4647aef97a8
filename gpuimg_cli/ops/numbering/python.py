import math

import numpy as np

from ...backends import progress
from . import FRACTIONAL, HIGHEST, NEGATIVE, TOO_HIGH


def convert(image: np.ndarray) -> tuple[np.ndarray, int, int]:
    labels, faults = np.zeros(image.shape, np.int32), 0
    for y in progress.rows(len(image)):
        for x, value in enumerate(image[y].tolist()):
            if value < 0:
                faults |= NEGATIVE
            elif value > HIGHEST:
                faults |= TOO_HIGH
            elif not math.isnan(value):
                labels[y, x] = int(value)
                faults |= FRACTIONAL * (int(value) != value)
    return labels, int(labels.max()), faults


def distinct(labels: np.ndarray, highest: int) -> np.ndarray:
    found = {label for y in progress.rows(len(labels)) for label in labels[y].tolist()}
    return np.array(sorted(found - {0}), np.int32)


def close_up(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    ranks = {number: rank for rank, number in enumerate([0, *numbers.tolist()])}
    return np.array(
        [[ranks[label] for label in labels[y].tolist()] for y in progress.rows(len(labels))], "i4"
    )
