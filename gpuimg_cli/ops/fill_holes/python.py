import numpy as np

from ...backends import progress
from ..label.python import components


def enclosed(background: np.ndarray) -> np.ndarray:
    labels, *_ = components(background, 4)
    rows = progress.listed(labels)
    outside = {*rows[0], *rows[-1], *(row[0] for row in rows), *(row[-1] for row in rows)} - {0}
    result = np.empty(labels.shape, bool)
    for y in progress.rows(len(rows)):
        result[y] = [label not in outside for label in rows[y]]
    return result
