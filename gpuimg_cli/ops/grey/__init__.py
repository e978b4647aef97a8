"""Grey from colour: (299 R + 587 G + 114 B + 500) // 1000, and for floats without the rounding.

Floats are weighed in float64, in that order, and a NaN comes out as the one quiet NaN. Alpha is ignored.
"""

from ...backends.base import Stream
from ...model import Array


def to_grey(stream: Stream, image: Array) -> Array:
    return image if len(image.shape) == 2 else stream.load(__name__).to_grey(image)
