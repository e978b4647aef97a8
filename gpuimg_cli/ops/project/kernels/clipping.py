"""The mean of a column without its outliers."""

import sys
from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import device, f64, maximum, minimum, select, square_root, strided, unrolled
from ....backends.cuda.keys import to_key
from .. import ROUNDS
from .columns import Column, Tally, folding, mean_of, number_of, tallying
from .medians import by_selection

_LARGEST = sys.float_info.max


@unrolled
def _bounds(centre: Any, squares: Any, count: Any, sigma: Any) -> tuple[Any, Any]:
    """They are finite, so that no infinity is within them."""
    reach = sigma * square_root(squares / f64(count))
    return maximum(centre - reach, -_LARGEST), minimum(centre + reach, _LARGEST)


def clipping(dtype: np.dtype) -> Any:
    """Makes `clipped_mean(column, sigma)`. The values still kept are always those between two keys."""
    tally, median = tallying(dtype), by_selection(dtype)

    @folding
    def add_squares(squares: Any, value: Any, present: Any, kept: Tally, mean: Any) -> Any:
        key, distance = to_key(value, dtype), f64(value) - mean
        return select(present & (kept[2] <= key) & (key <= kept[3]), squares + distance * distance, squares)

    @device
    def clipped_mean(column: Column, sigma: float) -> Any:
        low, high = -_LARGEST, _LARGEST
        kept = tally(column, low, high)
        for _ in strided(0, ROUNDS, 1):
            if not kept[0]:
                break
            squares = add_squares(column, f64(0), (kept, mean_of(kept)))
            low, high = _bounds(median(column, kept), squares, kept[0], sigma)
            least, greatest = number_of(kept[2], column), number_of(kept[3], column)
            if low <= least and greatest <= high:
                break
            kept = tally(column, maximum(low, least), minimum(high, greatest))
        return mean_of(tally(column, low, high))

    return clipped_mean
