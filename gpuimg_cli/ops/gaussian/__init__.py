"""Gaussian smoothing, as a pass along the rows and then one along the columns.

A pass adds to each pixel its neighbours' weighted differences from it, in float32, from the first
neighbour to the last. So a flat area keeps its value exactly, and every backend rounds alike.
"""

import math

from ...backends.base import Image, Stream

LARGEST_SIGMA = 100


def gaussian(stream: Stream, image: Image, sigma: float) -> Image:
    """A grey image smoothed, as float32. Beyond the border the edge pixel repeats.

    NaN and infinities stay where they are. A NaN neighbour counts as equal to the pixel.
    """
    return stream.load(__name__).gaussian(image, _weights(sigma))


def _weights(sigma: float) -> list[float]:
    radius = int(4 * sigma + 0.5)
    bell = [math.exp(-0.5 * (offset / sigma) ** 2) if offset else 1 for offset in range(-radius, radius + 1)]
    total = math.fsum(bell)
    return [height / total for height in bell]
