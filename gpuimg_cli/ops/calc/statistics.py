"""The statistics of a grey image, on the CPU. The card shares their last steps, and so has the same bits.

Each is NaN if no sample has data.
"""

import math
from typing import Any

from ...backends.base import Stream
from ...model import Array
from ...traverse import maths, real, where
from .. import statistics, summary
from .pixels import GREATEST


def mean_and_ends(stream: Stream, grey: Array) -> tuple[float, ...]:
    from ..measure import fixed

    sums = stream.load(summary.__name__).add_up(grey, grey, None)()
    scale = float(fixed.scales(sums.least, sums.greatest)) if grey.dtype.kind == "f" else 1.0
    total = float(sums.total >> fixed.DIGIT_BITS) * 2**fixed.DIGIT_BITS + (sums.total & fixed.DIGIT)
    return from_sums(sums.pixels, total, scale, float(sums.least), float(sums.greatest))


def from_sums(count: Any, total: Any, scale: Any, least: Any, greatest: Any) -> tuple[Any, ...]:
    """The total is in units of 1 / `scale`, which is 0 if an end is infinite."""
    mean = maths.minimum(maths.maximum(maths.divide(maths.divide(total, count), scale), least), greatest)
    found = where(scale == 0, least + greatest, mean), least, greatest
    return tuple(where(count == 0, math.nan, number + 0.0) for number in found)


def median(stream: Stream, grey: Array) -> float:
    count, pairs = statistics.neighbours(stream, grey, [0.5])
    return from_middle(grey.dtype.name, count, *(pairs[0] if count else (0, 0)))


def from_middle(dtype: str, count: Any, lower: Any, upper: Any) -> Any:
    """Selection leaves infinities out, so the greatest finite float has stood in for them."""
    most = GREATEST.get(dtype, math.inf)
    lower, upper = (where(abs(each) == most, each * math.inf, real(each)) for each in (lower, upper))
    return where(count == 0, math.nan, where(lower == upper, lower, lower * 0.5 + upper * 0.5) + 0.0)
