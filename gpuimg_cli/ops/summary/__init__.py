"""The statistics of a whole image, or of the part under a mask.

A backend only counts, in fixed point (see `measure.fixed`). Mean and variance follow from the sums in
rational arithmetic and are rounded once, so nothing cancels and the backends agree.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...backends.base import Stream
from ...model import Array
from ..grey import to_grey


class Summary(NamedTuple):
    """Of the grey pixels that are not NaN. What is undefined is None."""

    pixels: int
    mean: float | None
    variance: float | None
    min: float | None
    max: float | None
    #: How many pixels have a colour channel at the most that their integer type holds.
    saturated: int | None


class Sums(NamedTuple):
    pixels: int
    #: Arbitrary if there are no pixels.
    least: float
    greatest: float
    #: Of the values and of their squares, in fixed point.
    total: int
    squares: int
    saturated: int


def summarise(stream: Stream, image: Array, under: Array | None) -> Callable[[], Summary]:
    """Queue the work. The callable gives the summary once the stream has been waited for.

    With `under`, a bool image or labels, only the pixels where that is not 0 count.
    """
    grey, kind = to_grey(stream, image), image.dtype.kind
    colours = image if image.shape[2:] in ((3,), (4,)) else grey
    sums = stream.load(__name__).add_up(grey, colours, under)
    return lambda: _summary(sums(), kind)


def _summary(sums: Sums, kind: str) -> Summary:
    pixels, saturated = sums.pixels, sums.saturated if kind in "iu" else None
    if not pixels:
        return Summary(0, None, None, None, None, saturated)
    least, greatest = sums.least + 0, sums.greatest + 0  # this turns -0.0 into 0.0, and bool into int
    if math.isinf(least) or math.isinf(greatest):
        mean = least + greatest
        return Summary(pixels, None if math.isnan(mean) else mean, None, least, greatest, saturated)
    from ..measure.fixed import exponents

    exponent = int(exponents(least, greatest)) if kind == "f" else 0
    mean = _quotient(sums.total, pixels, exponent)
    variance = _quotient(pixels * sums.squares - sums.total**2, pixels**2, 2 * exponent)
    return Summary(pixels, mean, variance, least, greatest, saturated)


def _quotient(dividend: int, divisor: int, exponent: int) -> float:
    """Times 2 to the exponent."""
    try:
        return math.ldexp(dividend / divisor, exponent)
    except OverflowError:  # the variance of values beyond 1e154
        return math.inf
