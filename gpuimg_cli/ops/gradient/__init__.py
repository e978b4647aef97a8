"""The Sobel gradient's magnitude.

It is worked out in float64 and rounded once, so that the squares of float32 values neither overflow
nor vanish.
"""

from ...backends.base import Image, Stream


def gradient(stream: Stream, image: Image) -> Image:
    """A grey image's slope in values per pixel, as float32. Beyond the border the edge pixel repeats.

    NaN stays where it is, and as a neighbour counts as equal to the pixel. Equal infinities are level.
    """
    return stream.load(__name__).gradient(image)
