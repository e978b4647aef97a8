import math
from collections.abc import Callable

import numpy as np

from ...backends import progress
from ..measure.python import in_units
from . import Sums


def add_up(grey: np.ndarray, colours: np.ndarray, under: np.ndarray | None) -> Callable[[], Sums]:
    white = np.iinfo(grey.dtype).max if grey.dtype.kind in "iu" else None
    values, saturated = [], 0
    for y in progress.rows(len(grey)):
        pixels = np.atleast_3d(colours)[y].tolist()
        for x, value in enumerate(grey[y].tolist()):
            if (under is None or under[y, x]) and not math.isnan(value):
                values.append(value)
                saturated += white in pixels[x][:3]
    units = in_units(values) if values else []
    ends = min(values, default=0), max(values, default=0)
    sums = Sums(len(values), *ends, sum(units), sum(unit * unit for unit in units), saturated)
    return lambda: sums
