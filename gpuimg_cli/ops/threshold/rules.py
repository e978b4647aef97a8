"""The rules that find a level in an image. With no finite sample to go by, nothing is above theirs."""

import math

import numpy as np

from ...backends.base import Stream
from ...model import Array
from .. import statistics
from ..statistics.histograms import Histogram

#: The standard deviation of normal noise whose median absolute deviation is 1.
SIGMA_PER_MAD = 1.4826
#: A float32 holds any count of so many bits.
EXACT_BITS = 24


def otsu(stream: Stream, grey: Array) -> float:
    return parting(statistics.histogram(stream, grey))


def parting(histogram: Histogram | None) -> float:
    """The level that sets the means of the two sides furthest apart, weighted by their sizes.

    The variance is flat at its peak, where rounding picks the bin. So the precision is scikit-image's:
    float32 for the counts, and the values' own for the means.
    """
    if histogram is None:
        return math.inf
    values, counts = histogram.values, histogram.counts.astype(np.float32)
    if len(values) == 1:
        return float(values[0])
    with np.errstate(under="ignore"):
        # A power of two changes no rounding, and keeps the squares of huge and tiny floats in range.
        scaled = (
            np.ldexp(values, -math.frexp(np.abs(values).max())[1]) if values.dtype.kind == "f" else values
        )
        moments = counts * scaled
        below, above = np.cumsum(counts)[:-1], np.cumsum(counts[::-1])[-2::-1]
        spread = np.cumsum(moments)[:-1]  # in place from here on, since there may be a million bins
        spread /= below
        upper = np.cumsum(moments[::-1], out=moments[::-1])[-2::-1]
        upper /= above
        spread -= upper
        spread *= spread
        spread *= below * above
        return float(values[np.argmax(spread)])


def above_noise(stream: Stream, grey: Array, sigmas: float) -> float:
    found = statistics.median_and_deviation(stream, grey)
    if found is None:
        return math.inf
    median, deviation = found
    return median + sigmas * SIGMA_PER_MAD * deviation if deviation else median
