"""The Sobel gradient's magnitude.

It is worked out in float64 and rounded once, so that the squares of float32 values neither overflow
nor vanish.
"""

from ...backends.base import Stream
from ...model import Array, Plane
from ...operation import Operation
from ..alpha import restore_alpha

HELP = """Measure the slope: the Sobel magnitude, divided by 8.

The result is float32, in values per pixel. Each colour channel is filtered alone, and alpha stays as it is.
Beyond the border the edge pixel repeats. NaN stays where it is, and as a neighbour counts as equal to the
pixel.
"""


def gradient(stream: Stream, image: Array) -> Array:
    """As float32. Equal infinities are level."""
    return restore_alpha(stream, image, stream.load(__name__).gradient(image))


def apply(stream: Stream, source: Plane) -> Plane:
    return Plane(gradient(stream, source.pixels))


OPERATION = Operation("gradient", HELP, (), apply, example="part.png edges.png")
